//! The lowering of `math`, to LLVM's intrinsics where it has them and else to calls of the C library.

mod library;
mod powers;

use rappel_dialects::llvm::intrinsics as intr;
use rappel_dialects::math;

pub(crate) use self::powers::raise;
use crate::arith::rename_float_op;
use crate::arith::rounding::{is_native, widen};
use crate::elementwise::{add_by_rows, add_on_floats, replace_by};
use crate::formula::Term;
use crate::prelude::*;

type Function = fn(Term) -> Term;

/// The ops that a processor can do, on any vector.
const INSTRUCTIONS: [(&OpDef, &OpDef); 8] = [
    (math::AbsF::DEF, intr::FAbs::DEF),
    (math::Ceil::DEF, intr::Ceil::DEF),
    (math::CopySign::DEF, intr::CopySign::DEF),
    (math::Floor::DEF, intr::Floor::DEF),
    (math::Round::DEF, intr::Round::DEF),
    (math::RoundEven::DEF, intr::RoundEven::DEF),
    (math::Sqrt::DEF, intr::Sqrt::DEF),
    (math::Trunc::DEF, intr::Trunc::DEF),
];

const FUNCTIONS: [(&OpDef, Function); 23] = [
    (math::Acos::DEF, |x| x.acos()),
    (math::Acosh::DEF, |x| x.acosh()),
    (math::Asin::DEF, |x| x.asin()),
    (math::Asinh::DEF, |x| x.asinh()),
    (math::Atan::DEF, |x| x.atan()),
    (math::Atanh::DEF, |x| x.atanh()),
    (math::Cbrt::DEF, |x| x.cbrt()),
    (math::Cos::DEF, |x| x.cos()),
    (math::Cosh::DEF, |x| x.cosh()),
    (math::Erf::DEF, |x| x.erf()),
    (math::Erfc::DEF, |x| x.erfc()),
    (math::Exp::DEF, |x| x.exp()),
    (math::Exp2::DEF, |x| x.exp2()),
    (math::ExpM1::DEF, |x| x.expm1()),
    (math::Log::DEF, |x| x.log()),
    (math::Log10::DEF, |x| x.log10()),
    (math::Log1p::DEF, |x| x.log1p()),
    (math::Log2::DEF, |x| x.log2()),
    (math::Rsqrt::DEF, |x| x.like(1.0) / x.sqrt()),
    (math::Sin::DEF, |x| x.sin()),
    (math::Sinh::DEF, |x| x.sinh()),
    (math::Tan::DEF, |x| x.tan()),
    (math::Tanh::DEF, |x| x.tanh()),
];

const CLASSES: [(&OpDef, Function); 3] = [
    (math::IsFinite::DEF, |x| x.abs().lt(f64::INFINITY)),
    (math::IsInf::DEF, |x| x.is_infinite()),
    (math::IsNaN::DEF, |x| x.is_nan()),
];

pub fn register(table: &mut Patterns) {
    for (def, target) in INSTRUCTIONS {
        add_on_floats(table, def, move |cx, op| rename_float_op(cx, op, target));
    }
    for (def, function) in FUNCTIONS.into_iter().chain(CLASSES) {
        add_on_floats(table, def, move |cx, op| replace_by(cx, op, |[x]| [function(x)]));
    }
    add_by_rows(table, math::Fma::DEF, |cx, op| match cx.result_type().lane(op.ctx) {
        Type::F32 | Type::F64 => rename_float_op(cx, op, intr::Fma::DEF),
        _ => replace_by(cx, op, |[a, b, c]| [a.fma(b, c)]),
    });
    add_on_floats(table, math::Atan2::DEF, |cx, op| replace_by(cx, op, |[y, x]| [y.atan2(x)]));
    add_on_floats(table, math::PowF::DEF, |cx, op| replace_by(cx, op, |[x, y]| [x.pow(y)]));
    add_on_floats(table, math::Sincos::DEF, |cx, op| replace_by(cx, op, |[x]| [x.sin(), x.cos()]));
    add_on_floats(table, math::ClampF::DEF, |cx, op| replace_by(cx, op, |[x, min, max]| [x.minimum(max).maximum(min)]));
    add_by_rows(table, math::IsNormal::DEF, |cx, op| replace_by(cx, op, |[x]| [is_normal(x)]));
    add_by_rows(table, math::FPowI::DEF, |cx, op| replace_by(cx, op, |[x, n]| [powers::float_power(x, n)]));
    add_by_rows(table, math::IPowI::DEF, powers::lower_integer_power);
    add_by_rows(table, math::CtPop::DEF, |cx, op| cx.rename(intr::CtPop::DEF, op.operands, None));
    // The attribute says that no input gives poison.
    for (def, target) in
        [(math::AbsI::DEF, intr::Abs::DEF), (math::Ctlz::DEF, intr::Ctlz::DEF), (math::Cttz::DEF, intr::Cttz::DEF)]
    {
        add_by_rows(table, def, move |cx, op| cx.rename(target, op.operands, Some(false.into())));
    }
}

/// What is normal depends on the value's own format, even if it is compared in another.
fn is_normal(value: Term) -> Term {
    let kind = value.kind();
    let size = if is_native(kind) { value } else { widen(value) }.abs();
    let least_exponent = i32::from(kind != FloatKind::F8E8M0FNU) - kind.bias();
    size.lt(f64::INFINITY) & !size.lt(size.power_of_two(least_exponent))
}
