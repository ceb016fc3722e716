//! `tensor.pad`. The source's element at `i` is the result's at `i + low`, so a negative amount cuts elements off.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::index_list::{Mixed, entries, split};
use rappel_dialects::linalg::shape_of;
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use super::{block_and_yield, empty, fill_from, inline_element, insert, sizes, sum, tabulate};
use crate::build::compare;

/// One dimension of a pad.
#[derive(Clone, Copy)]
struct Side {
    low: Mixed,
    high: Mixed,
    /// The source's size.
    inner: Mixed,
    /// The result's.
    outer: Mixed,
}

/// The elements along one dimension that the source and the result have in common.
struct Run {
    in_source: Mixed,
    in_result: Mixed,
    length: Mixed,
}

pub fn expand(rw: &mut Rewriter, op: Parts, ty: Type) -> Result<Value> {
    let tensor::Pad { source, low, high, static_low, static_high, body, .. } = op.view();
    let [from, to] = [rw.ty(source), ty].map(|ty| ty.element_or_self(op.ctx));
    ensure!(from == to, "the source holds `{}`, but the result `{}`", op.ctx.show(from), op.ctx.show(to));
    let (amounts, mut sides) = (entries(static_low, low).zip(entries(static_high, high)), Vec::new());
    for (((low, high), inner), &stated) in amounts.zip(sizes(rw, source)?).zip(shape_of(op.ctx, ty)) {
        let outer = if stated == DYNAMIC { padded_size(rw, inner, [low, high])? } else { Mixed::Static(stated) };
        sides.push(Side { low, high, inner, outer });
    }
    let dest = empty(rw, ty, &sides.iter().map(|side| side.outer).collect::<Vec<_>>())?;
    let (block, _) = block_and_yield(rw, body);
    if rw.body().ops(block).all(|inner| rw.at(inner).is_speculatable() && rw.at(inner).effects().is_none()) {
        return fill_from(rw, body, dest).and_then(|dest| insert_common_part(rw, source, dest, &sides));
    }
    // The region may go wrong, or show, where it runs for one of the source's elements.
    tabulate(rw, dest, |rw, at| {
        let (mut is_inside, mut indices) = (rw.int(Type::I1, 1), Values::new());
        for (&index, side) in at.iter().zip(&sides) {
            let (low, size) = (side.low.value(rw), side.inner.value(rw));
            let index = rw.sub(index, low)?;
            let is_within = compare(rw, CmpIPredicate::Ult, index, size)?;
            is_inside = rw.integer(IntOp::And, is_inside, is_within)?;
            indices.push(index);
        }
        let element = rw.if_else(is_inside, &[to], &mut |rw, is_inside| match is_inside {
            true => Ok(smallvec![rw.emit(tensor::Extract { source, indices: &indices })?]),
            false => Ok(smallvec![inline_element(rw, body, at)]),
        })?;
        Ok(element[0])
    })
}

/// What is added comes first, so that a sum that overflows cannot come back as a small size.
fn padded_size(rw: &mut Rewriter, mut size: Mixed, amounts: [Mixed; 2]) -> Result<Mixed> {
    for amount in amounts {
        size = apply(rw, IntOp::MaxS, amount, Mixed::Static(0)).and_then(|added| sum(rw, size, added))?;
    }
    for amount in amounts {
        size = apply(rw, IntOp::MinS, amount, Mixed::Static(0)).and_then(|cut| apply(rw, IntOp::Add, size, cut))?;
    }
    Ok(size)
}

fn insert_common_part(rw: &mut Rewriter, mut source: Value, dest: Value, sides: &[Side]) -> Result<Value> {
    let runs = sides.iter().map(|side| side.common_run(rw)).collect::<Result<Vec<_>>>()?;
    let column = |field: fn(&Run) -> Mixed| runs.iter().map(field).collect::<Vec<_>>();
    let lengths = column(|run| run.length);
    if lengths.contains(&Mixed::Static(0)) {
        return Ok(dest);
    }
    if lengths.iter().zip(sides).any(|(&length, side)| length != side.inner) {
        let ((static_offsets, offsets), (static_sizes, sizes)) =
            (&split(column(|run| run.in_source)), &split(lengths.clone()));
        let static_strides = &vec![1; sides.len()];
        let slice =
            tensor::ExtractSlice { source, offsets, sizes, strides: &[], static_offsets, static_sizes, static_strides };
        source = rw.emit_as(slice, rw.ty(source).with_shape(rw.ctx, static_sizes))?;
    }
    insert(rw, source, dest, &column(|run| run.in_result), &lengths)
}

impl Side {
    fn common_run(self, rw: &mut Rewriter) -> Result<Run> {
        let zero = Mixed::Static(0);
        if let (Mixed::Static(0..), Mixed::Static(0..)) = (self.low, self.high) {
            return Ok(Run { in_source: zero, in_result: self.low, length: self.inner });
        }
        let in_result = apply(rw, IntOp::MaxS, self.low, zero)?;
        let in_source = apply(rw, IntOp::Sub, in_result, self.low)?;
        let (left, room) =
            (apply(rw, IntOp::Sub, self.inner, in_source)?, apply(rw, IntOp::Sub, self.outer, in_result)?);
        let length = if [left, room].iter().any(|count| matches!(count, Mixed::Static(..=0))) {
            zero
        } else {
            apply(rw, IntOp::MinS, left, room).and_then(|least| apply(rw, IntOp::MaxS, least, zero))?
        };
        Ok(Run { in_source, in_result, length })
    }
}

/// An operation on two entries, which gives a number if it folds to one.
fn apply(rw: &mut Rewriter, op: IntOp, lhs: Mixed, rhs: Mixed) -> Result<Mixed> {
    let (lhs, rhs) = (lhs.value(rw), rhs.value(rw));
    let value = rw.integer(op, lhs, rhs)?;
    Ok(rw.known_int(value).map_or(Mixed::Dynamic(value), Mixed::Static))
}
