//! `vector.reduction`, `vector.scan` and `vector.fma`.

use rappel_dialects::vector::{self, dimensions, vector_of};

use super::combine::{Reducer, combine, multiply_add};
use super::rows::*;
use crate::prelude::*;

pub fn reduction(cx: &mut Lowering, op: vector::Reduction, mask: Option<Value>) -> Result<Value> {
    let row = Rows::of(cx, op.source)?.row(cx, 0)?;
    Reducer { kind: op.kind, fastmath: op.fastmath }.reduce(cx, row, mask, op.acc)
}

pub fn lower_fma(cx: &mut Lowering, op: vector::Fma) -> Result<Outcome> {
    let results = cx.elementwise(&[op.lhs, op.rhs, op.acc], &[cx.result_type()], &mut |cx, rows, _| {
        Ok(smallvec![multiply_add(cx, rows[0], rows[1], rows[2])?])
    })?;
    cx.replace(&results)
}

/// An exclusive scan starts with the initial value. An inclusive one starts with the first element, as in MLIR.
pub fn lower_scan(cx: &mut Lowering, op: vector::Scan) -> Result<Outcome> {
    let (ctx, mut source, mut initial) = (cx.ctx, Rows::of(cx, op.source)?, Rows::of(cx, op.initial)?);
    let (shape, dimension, mut rest) =
        (source.shape, op.reduction_dim as usize, dimensions(vector_of(ctx, source.shape.ty)));
    rest.remove(dimension);
    let agree = vector::vector_with(ctx, rest, shape.ty.lane(ctx)) == initial.shape.ty;
    ensure!(
        agree,
        "this op has no meaning, as `{}` is not a slice of `{}`",
        ctx.show(initial.shape.ty),
        ctx.show(shape.ty)
    );
    let results = match dimension == shape.outer.len() {
        true => scan_lanes(cx, op, &mut source, &mut initial)?,
        false => scan_rows(cx, op, &mut source, &mut initial)?,
    };
    cx.replace(&results)
}

fn scan_rows<'a>(
    cx: &mut Lowering<'a>,
    op: vector::Scan,
    source: &mut Rows<'a>,
    initial: &mut Rows<'a>,
) -> Result<[Value; 2]> {
    let (shape, dimension) = (source.shape, op.reduction_dim as usize);
    let (size, stride) = (shape.outer[dimension] as usize, (shape.strides()[dimension] / shape.length) as usize);
    let (mut rows, mut lasts) = (Values::new(), Values::new());
    for index in 0..shape.row_count() {
        let step = index / stride % size;
        let row = match (step, op.inclusive) {
            (0, true) => source.row(cx, index)?,
            (0, false) => initial.row(cx, index / size / stride * stride + index % stride)?,
            _ => {
                let next = source.row(cx, if op.inclusive { index } else { index - stride })?;
                combine(cx, op.kind, rows[index - stride], next)?
            }
        };
        rows.push(row);
        lasts.extend((step == size - 1).then_some(row));
    }
    Ok([cx.join(shape.ty, &rows)?, cx.join(initial.shape.ty, &lasts)?])
}

fn scan_lanes<'a>(
    cx: &mut Lowering<'a>,
    op: vector::Scan,
    source: &mut Rows<'a>,
    initial: &mut Rows<'a>,
) -> Result<[Value; 2]> {
    let (shape, mut lasts) = (source.shape, Values::new());
    let result = shape.build(cx, |cx, index| {
        let (row, zero, lag) = (source.row(cx, index)?, cx.index(0), cx.index((!op.inclusive).into()));
        let first = if op.inclusive { extract_lane(cx, row, zero)? } else { initial.element(cx, index as i64)? };
        let inits = [insert_lane(cx, row, zero, first)?, first];
        let last = shape.for_lanes(cx, 1, &inits, |cx, lane, carried| {
            let from = cx.sub(lane, lag)?;
            let next = extract_lane(cx, row, from)?;
            let sum = combine(cx, op.kind, carried[1], next)?;
            Ok(smallvec![insert_lane(cx, carried[0], lane, sum)?, sum])
        })?;
        lasts.push(last[1]);
        Ok(last[0])
    })?;
    Ok([result, initial.shape.pack(cx, &lasts)?])
}
