//! Powers with an integer exponent.

use rappel_dialects::arith::FastMath;
use rappel_dialects::llvm;

use crate::arith::rounding::{nearest, widen};
use crate::elementwise::map_lanes;
use crate::formula::{Term, evaluate};
use crate::prelude::*;

/// `pow` rounds once, where a chain of products would gather errors, or overflow before it is inverted.
/// The sign is worked out apart, because a float may be too coarse to tell whether the exponent is odd.
pub(super) fn float_power<'f>(base: Term<'f>, power: Term<'f>) -> Term<'f> {
    let wide = widen(base);
    let size = wide.abs().pow(power.cast(llvm::SIToFP::DEF, wide.lane()));
    nearest(size.unless(power.resize(1), size.copysign(wide)), base.kind())
}

/// A negative power rounds towards zero, so only a base of 1 or -1 leaves anything.
pub(super) fn lower_integer_power(cx: &mut Lowering, op: Parts) -> Result<Outcome> {
    let ty = cx.result_type().lane(op.ctx);
    let name = format!("ipowi.{}", op.ctx.show(ty));
    let scalar_power = |cx: &mut Lowering, operands: &[Value]| {
        let (base, power, one) = (operands[0], operands[1], cx.int(ty, 1));
        let product = raise(cx, one, base, power, |cx, lhs, rhs| cx.emit_as(llvm::Mul { lhs, rhs, ..default() }, ty))?;
        let [result] = evaluate(cx, FastMath::NONE, [product, base, power], |[product, base, power]| {
            [product.unless(power.lt(0) & base.differs(1) & base.differs(-1), 0)]
        })?;
        Ok(result)
    };
    let result = map_lanes(cx, op.operands, &|cx, lanes| cx.call_helper(&name, lanes, ty, scalar_power))?;
    cx.replace(&[result])
}

/// Builds the loop that raises `base` to an unsigned power by squaring.
pub(crate) fn raise(
    cx: &mut Lowering,
    one: Value,
    base: Value,
    power: Value,
    multiply: impl Fn(&mut Lowering, Value, Value) -> Result<Value>,
) -> Result<Value> {
    // An `i1` cannot be shifted by one.
    let [power] = evaluate(cx, FastMath::NONE, [power], |[power]| [power.resize(power.width().max(8))])?;
    let ((turn, carried), (exit, _)) =
        (cx.new_llvm_block(&[one, base, power].map(|value| cx.ty(value)))?, cx.new_llvm_block(&[])?);
    cx.jump(turn, &[one, base, power])?;
    cx.enter(turn);
    let (result, base, power) = (carried[0], carried[1], carried[2]);
    let (product, square) = (multiply(cx, result, base)?, multiply(cx, base, base)?);
    let [result, rest, goes_on] =
        evaluate(cx, FastMath::NONE, [result, product, power], |[result, product, power]| {
            let rest = power >> 1;
            [result.unless(power.resize(1), product), rest, rest.differs(0)]
        })?;
    cx.branch_if(goes_on, (turn, &[result, square, rest]), (exit, &[]))?;
    cx.enter(exit);
    Ok(result)
}
