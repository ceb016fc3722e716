//! Ops that rearrange the elements of vectors.

use rappel_dialects::llvm::{self, intrinsics};
use rappel_dialects::vector::{self, integers};

use super::rows::*;
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_shuffle);
    table.add(lower_interleave);
    table.add(lower_deinterleave);
    table.add(lower_scalable_insert);
    table.add(lower_scalable_extract);
    table.add(lower_insert_slice);
    table.add(lower_extract_slice);
    table.add(lower_shape_cast);
    table.add(lower_bitcast);
    table.add(lower_transpose);
}

fn lower_shuffle(cx: &mut Lowering, op: vector::Shuffle) -> Result<Outcome> {
    let (mut sources, to) = ([Rows::of(cx, op.lhs)?, Rows::of(cx, op.rhs)?], Shape::of_result(cx)?);
    let in_first = sources[0].shape.sizes()[0];
    let locate = |entry: i64| (entry >= 0).then(|| if entry < in_first { (0, entry) } else { (1, entry - in_first) });
    let result = if to.outer.is_empty() {
        let lane = |&entry: &i64| locate(entry).map(|(side, lane)| sources[side].lane(cx, lane)).transpose();
        let lanes = op.mask.iter().map(lane).collect::<Result<Lanes>>()?;
        assemble(cx, &lanes, to.row)?
    } else {
        let each = to.row_count() / op.mask.len();
        to.build(cx, |cx, index| match locate(op.mask[index / each]) {
            Some((side, picked)) => sources[side].row(cx, picked as usize * each + index % each),
            None => cx.poison(to.row),
        })?
    };
    cx.replace(&[result])
}

fn lower_interleave(cx: &mut Lowering, op: vector::Interleave) -> Result<Outcome> {
    let (mut lhs, mut rhs, to) = (Rows::of(cx, op.lhs)?, Rows::of(cx, op.rhs)?, Shape::of_result(cx)?);
    let result = to.build(cx, |cx, index| {
        let (lhs, rhs) = (lhs.row(cx, index)?, rhs.row(cx, index)?);
        if to.is_scalable {
            return cx.emit_as(intrinsics::VectorInterleave2 { lhs, rhs }, to.row);
        }
        let lanes: Lanes = (0..to.length as i32 / 2).flat_map(|lane| [Some((lhs, lane)), Some((rhs, lane))]).collect();
        assemble(cx, &lanes, to.row)
    })?;
    cx.replace(&[result])
}

fn lower_deinterleave(cx: &mut Lowering, op: vector::Deinterleave) -> Result<Outcome> {
    let (mut source, to) = (Rows::of(cx, op.source)?, Shape::of_result(cx)?);
    let mut half = |parity: i64| {
        to.build(cx, |cx, index| {
            if !to.is_scalable {
                return source.strided(cx, 2 * index as i64 * to.length + parity, 2, &to);
            }
            let (value, row) = (source.row(cx, index)?, cx.convert(to.row)?);
            let halves =
                cx.shared(intrinsics::VectorDeinterleave2 { value }, llvm::literal_struct(cx.ctx, &[row, row]))?;
            cx.extract_value(halves, &[parity], to.row)
        })
    };
    let halves = [half(0)?, half(1)?];
    cx.replace(&halves)
}

fn lower_scalable_insert(cx: &mut Lowering, op: vector::ScalableInsert) -> Result<Outcome> {
    check_part(cx, cx.ty(op.value), cx.ty(op.dest), op.pos)?;
    cx.replace_with(intrinsics::VectorInsert { dest: op.dest, source: op.value, position: op.pos as u64 })
}

fn lower_scalable_extract(cx: &mut Lowering, op: vector::ScalableExtract) -> Result<Outcome> {
    check_part(cx, cx.result_type(), cx.ty(op.source), op.pos)?;
    cx.replace_with(intrinsics::VectorExtract { source: op.source, position: op.pos as u64 })
}

/// A fixed part may fit once the scale is known, but a scalable one grows with the whole.
fn check_part(cx: &mut Lowering, part: Type, whole: Type, position: i64) -> Result<()> {
    let (part, whole) = (Shape::of(cx, part)?, Shape::of(cx, whole)?);
    let last = if part.is_scalable { whole.length - part.length } else { i32::MAX.into() };
    ensure!(
        (0..=last).contains(&position),
        "this op has no meaning, as the part at {position} never fits in the vector"
    );
    Ok(())
}

fn lower_insert_slice(cx: &mut Lowering, op: vector::InsertStridedSlice) -> Result<Outcome> {
    let (mut value, mut dest, offsets) =
        (Rows::of(cx, op.value)?, Rows::of(cx, op.dest)?, integers(cx.ctx, op.offsets));
    let (from, to) = (value.shape, dest.shape);
    let (strides, mut changes) = (to.strides(), Vec::new());
    for index in 0..from.row_count() {
        let within = offset(&position(index, from.outer), &strides[to.outer.len() - from.outer.len()..]);
        let (start, mut row) = (offset(&offsets, &strides) + within, value.row(cx, index)?);
        if to.is_long() && to.length > 16 * from.length {
            let (piece, (old, first)) = (row, dest.lane(cx, start)?);
            row = (0..from.length).try_fold(old, |row, lane| {
                let (source, place) = (cx.index(lane), cx.index(i64::from(first) + lane));
                extract_lane(cx, piece, source).and_then(|element| insert_lane(cx, row, place, element))
            })?;
        } else if from.length < to.length {
            let (old, first) = dest.lane(cx, start)?;
            let replaced = first..first + from.length as i32;
            let source = |lane| Some(if replaced.contains(&lane) { (row, lane - first) } else { (old, lane) });
            row = assemble(cx, &(0..to.length as i32).map(source).collect::<Lanes>(), to.row)?;
        }
        changes.push(((start / to.length) as usize, row));
    }
    let result = to.with_rows(cx, op.dest, &changes)?;
    cx.replace(&[result])
}

fn lower_extract_slice(cx: &mut Lowering, op: vector::ExtractStridedSlice) -> Result<Outcome> {
    let (mut source, to) = (Rows::of(cx, op.source)?, Shape::of_result(cx)?);
    let strides = source.shape.strides();
    let result = source.remap(cx, &to, offset(&integers(cx.ctx, op.offsets), &strides), &strides)?;
    cx.replace(&[result])
}

fn lower_shape_cast(cx: &mut Lowering, op: vector::ShapeCast) -> Result<Outcome> {
    let (mut source, to) = (Rows::of(cx, op.source)?, Shape::of_result(cx)?);
    let from = source.shape;
    if !to.is_scalable || from.length == to.length {
        let result = source.remap(cx, &to, 0, &to.strides())?;
        return cx.replace(&[result]);
    }
    // Scalable rows cannot be shuffled, so move the longest parts that both lengths are multiples of.
    let (mut length, mut rest) = (from.length, to.length);
    while rest != 0 {
        (length, rest) = (rest, length % rest);
    }
    let part_type = row_type(cx.ctx, length, true, to.element);
    let result = to.build(cx, |cx, index| {
        let mut dest = cx.poison(to.row)?;
        for position in (0..to.length as u64).step_by(length as usize) {
            let (mut part, lane) = source.lane(cx, index as i64 * to.length + position as i64)?;
            if length < from.length {
                part = cx.emit_as(intrinsics::VectorExtract { source: part, position: lane as u64 }, part_type)?;
            }
            dest = if length < to.length {
                cx.emit(intrinsics::VectorInsert { dest, source: part, position })?
            } else {
                part
            };
        }
        Ok(dest)
    })?;
    cx.replace(&[result])
}

/// An `index` or a pointer counts as 64 bits here, whatever its width.
fn lower_bitcast(cx: &mut Lowering, op: vector::Bitcast) -> Result<Outcome> {
    let (ctx, mut source, to) = (cx.ctx, Rows::of(cx, op.source)?, Shape::of_result(cx)?);
    let from = source.shape;
    ensure!(from.is_scalable == to.is_scalable, "{MIXED_SCALES}");
    let [from_bits, to_bits] = [from, to].map(|shape| {
        if shape.element.bit_width(ctx).is_some() { shape.row } else { shape.row.with_element(ctx, Type::I64) }
    });
    let result = to.build(cx, |cx, index| {
        let mut value = source.row(cx, index)?;
        if from.element == Type::INDEX {
            value = cx.resize(value, from_bits, true)?;
        } else if from_bits != from.row {
            value = cx.emit_as(llvm::PtrToInt { value }, from_bits)?;
        }
        let value = cx.emit_as(llvm::Bitcast { value }, to_bits)?;
        match to.element {
            Type::INDEX => cx.resize(value, to.row, true),
            _ if to_bits != to.row => cx.emit_as(llvm::IntToPtr { value, ..default() }, to.row),
            _ => Ok(value),
        }
    })?;
    cx.replace(&[result])
}

fn lower_transpose(cx: &mut Lowering, op: vector::Transpose) -> Result<Outcome> {
    let (mut source, to) = (Rows::of(cx, op.source)?, Shape::of_result(cx)?);
    let strides = source.shape.strides();
    let strides: Numbers = op.permutation.iter().map(|&dimension| strides[dimension as usize]).collect();
    let result = source.remap(cx, &to, 0, &strides)?;
    cx.replace(&[result])
}
