//! What the patterns of elementwise ops share, so that each deals only with scalars and with vectors of one row.

use rappel_dialects::arith::FastMath;
use rappel_dialects::llvm;

use crate::arith::rounding::{is_native, nearest, widen};
use crate::formula::{Term, evaluate};
use crate::prelude::*;
use crate::vector::is_multidimensional;

/// Adds a pattern that is given an n-D vector row by row.
pub(crate) fn add_by_rows(
    table: &mut Patterns,
    def: &'static OpDef,
    pattern: impl Fn(&mut Lowering, Parts) -> Result<Outcome> + Send + Sync + 'static,
) {
    table.add_untyped(def, move |cx, op| {
        if !is_multidimensional(cx.ctx, cx.result_type()) {
            return pattern(cx, op);
        }
        let results =
            cx.elementwise(op.operands, &cx.result_types(), &mut |cx, rows, types| rebuild(cx, op, rows, types))?;
        cx.replace(&results)
    });
}

/// As [`add_by_rows`]. A float that LLVM has no type for is given as an `f64`, and the result is rounded back.
pub(crate) fn add_on_floats(
    table: &mut Patterns,
    def: &'static OpDef,
    pattern: impl Fn(&mut Lowering, Parts) -> Result<Outcome> + Send + Sync + 'static,
) {
    add_by_rows(table, def, move |cx, op| match cx.ty(op.operands[0]).lane(cx.ctx).as_float() {
        Some(kind) if !is_native(kind) => compute_in_f64(cx, op, kind),
        _ => pattern(cx, op),
    });
}

/// Replaces the op in hand by a formula of its operands.
pub(crate) fn replace_by<const N: usize, const M: usize>(
    cx: &mut Lowering,
    op: Parts,
    formula: impl for<'f> FnOnce([Term<'f>; N]) -> [Term<'f>; M],
) -> Result<Outcome> {
    let results = evaluate(cx, fastmath_of(op), std::array::from_fn(|index| op.operands[index]), formula)?;
    cx.replace(&results)
}

#[inline]
pub(crate) fn fastmath_of(op: Parts) -> FastMath {
    op.props.last().and_then(|&flags| FastMath::from_attr(op.ctx, flags?)).unwrap_or_default()
}

/// Builds the op again on other operands.
fn rebuild(cx: &mut Lowering, op: Parts, operands: &[Value], results: &[Type]) -> Result<Values> {
    let mut state = cx.state(op.def, operands, results);
    state.props.copy_from_slice(op.props);
    cx.build_state(&mut state)
}

/// `f64` has more than twice the digits of these formats, so rounding twice gives what rounding once would.
fn compute_in_f64(cx: &mut Lowering, op: Parts, kind: FloatKind) -> Result<Outcome> {
    let ctx = cx.ctx;
    let widened = |ty: &Type| if ty.lane(ctx).is_float() { ty.with_element(ctx, Type::F64) } else { *ty };
    let types: Types = cx.result_types().iter().map(widened).collect();
    let operands = convert_floats(cx, op.operands, widen)?;
    let results = rebuild(cx, op, &operands, &types)?;
    let results = convert_floats(cx, &results, |result| nearest(result, kind))?;
    cx.replace(&results)
}

fn convert_floats(cx: &mut Lowering, values: &[Value], convert: impl Fn(Term) -> Term) -> Result<Values> {
    let convert = |&value| {
        evaluate(cx, FastMath::NONE, [value], |[term]| [if term.lane().is_float() { convert(term) } else { term }])
    };
    values.iter().map(convert).map(|converted| Ok(converted?[0])).collect()
}

/// Applies a scalar function to each element, where LLVM has none for vectors.
pub(crate) fn map_lanes(
    cx: &mut Lowering,
    operands: &[Value],
    function: &dyn Fn(&mut Lowering, &[Value]) -> Result<Value>,
) -> Result<Value> {
    let ty = cx.ty(operands[0]);
    let Some(vector) = ty.as_vector(cx.ctx) else { return function(cx, operands) };
    let length = vector.shape.last().copied().unwrap_or(1);
    let fill_lane = |cx: &mut Lowering, result, position| {
        let lane = |&operand| cx.emit_as(llvm::ExtractElement { vector: operand, position }, vector.element);
        let lanes = operands.iter().map(lane).collect::<Result<Values>>()?;
        let value = function(cx, &lanes)?;
        cx.emit_as(llvm::InsertElement { vector: result, value, position }, ty)
    };
    if length <= MOST_UNROLLED_LANES && !vector.is_scalable() {
        return (0..length).try_fold(operands[0], |result, lane| {
            let position = cx.int(Type::I64, lane);
            fill_lane(cx, result, position)
        });
    }
    let (first, mut count) = (cx.int(Type::I64, 0), cx.int(Type::I64, length));
    if vector.is_scalable() {
        let vscale = cx.emit_as(llvm::intrinsics::VScale {}, Type::I64)?;
        count = cx.mul(vscale, count)?;
    }
    let mut turn = |cx: &mut Lowering, position, carried: &[Value]| Ok(smallvec![fill_lane(cx, carried[0], position)?]);
    Ok(cx.for_loop(first, count, &operands[..1], &mut turn)?[0])
}

/// A longer vector is worth a loop.
const MOST_UNROLLED_LANES: i64 = 32;
