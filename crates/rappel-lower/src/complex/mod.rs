//! The lowering of `complex`, to arithmetic on the two parts.
//!
//! A function of numbers narrower than `f64` is worked out in `f64`, and rounded once.

mod functions;
mod number;

use rappel_dialects::arith::FastMath;
use rappel_dialects::complex;

use self::number::Complex;
use crate::arith::rounding::{is_native, nearest, widen};
use crate::elementwise::fastmath_of;
use crate::formula::{Term, evaluate};
use crate::math::raise;
use crate::prelude::*;

type Unary = for<'f> fn(Complex<'f>) -> Complex<'f>;
type Binary = for<'f> fn(Complex<'f>, Complex<'f>) -> Complex<'f>;

const FUNCTIONS: [(&OpDef, Unary); 13] = [
    (complex::Abs::DEF, |z| Complex { re: z.abs(), ..z }),
    (complex::Angle::DEF, |z| Complex { re: z.angle(), ..z }),
    (complex::Cos::DEF, functions::cos),
    (complex::Exp::DEF, functions::exp),
    (complex::Expm1::DEF, functions::expm1),
    (complex::Log::DEF, functions::log),
    (complex::Log1p::DEF, functions::log1p),
    (complex::Rsqrt::DEF, functions::rsqrt),
    (complex::Sign::DEF, functions::sign),
    (complex::Sin::DEF, functions::sin),
    (complex::Sqrt::DEF, functions::sqrt),
    (complex::Tan::DEF, functions::tan),
    (complex::Tanh::DEF, functions::tanh),
];

/// A unary op is given its operand twice.
const ARITHMETIC: [(&OpDef, Binary); 7] = [
    (complex::Add::DEF, |z, w| z + w),
    (complex::Sub::DEF, |z, w| z - w),
    (complex::Mul::DEF, |z, w| z * w),
    (complex::Neg::DEF, |z, _| -z),
    (complex::Conj::DEF, |z, _| z.conj()),
    (complex::Eq::DEF, |z, w| Complex { re: z.re.equals(w.re) & z.im.equals(w.im), ..z }),
    (complex::Neq::DEF, |z, w| Complex { re: z.re.differs(w.re) | z.im.differs(w.im), ..z }),
];

pub fn register(table: &mut Patterns) {
    table.add_untyped(complex::Create::DEF, |cx, op| replace_by_parts(cx, op.operands));
    table.add(lower_constant);
    table.add(lower_bitcast);
    table.add(lower_powi);
    for (def, index) in [(complex::Re::DEF, 0), (complex::Im::DEF, 1)] {
        table.add_untyped(def, move |cx, op| cx.part(op.operands[0], index).and_then(|part| cx.replace(&[part])));
    }
    for (def, formula) in ARITHMETIC {
        table.add_untyped(def, move |cx, op| lower_with(cx, op, Precision::Own, formula));
    }
    for (def, function) in FUNCTIONS {
        table.add_untyped(def, move |cx, op| lower_with(cx, op, Precision::Careful, |z, _| function(z)));
    }
    table.add_untyped(complex::Pow::DEF, |cx, op| lower_with(cx, op, Precision::Careful, functions::pow));
    table.add_untyped(complex::Atan2::DEF, |cx, op| lower_with(cx, op, Precision::Careful, functions::atan2));
    table.add_untyped(complex::Div::DEF, lower_div);
}

#[derive(Clone, Copy, PartialEq)]
enum Precision {
    /// In the parts' own type, with the op's flags.
    Own,
    /// In at least `f64`, and without the flags that would let LLVM undo the order of the steps.
    Careful,
}

fn lower_with(
    cx: &mut Lowering,
    op: Parts,
    precision: Precision,
    formula: impl for<'f> Fn(Complex<'f>, Complex<'f>) -> Complex<'f>,
) -> Result<Outcome> {
    let flags = match precision {
        Precision::Own => fastmath_of(op),
        Precision::Careful if fastmath_of(op).contains(FastMath::AFN) => FastMath::AFN,
        Precision::Careful => FastMath::NONE,
    };
    let parts = parts_of(cx, op.operands[0], op.operands[op.operands.len() - 1])?;
    let parts = evaluate(cx, flags, parts, |parts| {
        let kind = parts[0].kind();
        let [a, b, c, d] = if precision == Precision::Own && is_native(kind) { parts } else { parts.map(widen) };
        let Complex { re, im } = formula(Complex { re: a, im: b }, Complex { re: c, im: d });
        [re, im].map(|part| if part.lane().is_float() { nearest(part, kind) } else { part })
    })?;
    replace_by_parts(cx, &parts)
}

fn parts_of(cx: &mut Lowering, first: Value, second: Value) -> Result<[Value; 4]> {
    Ok([cx.part(first, 0)?, cx.part(first, 1)?, cx.part(second, 0)?, cx.part(second, 1)?])
}

/// A result that is not complex is the first part.
fn replace_by_parts(cx: &mut Lowering, parts: &[Value]) -> Result<Outcome> {
    let ty = cx.result_type();
    let result = if ty.complex_part(cx.ctx).is_some() { cx.join(ty, parts)? } else { parts[0] };
    cx.replace(&[result])
}

fn lower_constant(cx: &mut Lowering, op: complex::Constant) -> Result<Outcome> {
    let parts: Values = op.value.iter().map(|&part| cx.constant(part)).collect();
    replace_by_parts(cx, &parts)
}

fn lower_div(cx: &mut Lowering, op: Parts) -> Result<Outcome> {
    let is_narrow = cx.result_type().complex_part(op.ctx).and_then(|part| part.bit_width(op.ctx)) < Some(64);
    let is_finite = fastmath_of(op).contains(FastMath::NNAN | FastMath::NINF);
    lower_with(cx, op, Precision::Careful, |z, w| {
        let quotient = if is_narrow { z.plain_quotient(w) } else { z.scaled_quotient(w) };
        if is_finite { quotient } else { quotient.with_limits_of_quotient(z, w) }
    })
}

/// The real part is in the low bits, where it lies in memory on a little-endian machine.
fn lower_bitcast(cx: &mut Lowering, complex::Bitcast { value }: complex::Bitcast) -> Result<Outcome> {
    let (ctx, ty) = (cx.ctx, cx.result_type());
    if cx.ty(value) == ty {
        return cx.replace(&[value]);
    }
    let parts = match ty.complex_part(ctx) {
        Some(part) => evaluate(cx, FastMath::NONE, [value], |[whole]| {
            let (bits, half) = (whole.bits(), whole.width() / 2);
            [bits, bits >> i128::from(half)].map(|bits| bits.resize(half).reinterpret(part))
        })?,
        None => {
            let parts = [cx.part(value, 0)?, cx.part(value, 1)?];
            evaluate(cx, FastMath::NONE, parts, |[re, im]| {
                let [low, high] = [re, im].map(|part| part.bits().resize(2 * re.width()));
                [(low | high << i128::from(re.width())).reinterpret(ty); 2]
            })?
        }
    };
    replace_by_parts(cx, &parts)
}

/// For a negative power the base is inverted first, so that a tiny result does not come by way of a huge one.
fn lower_powi(cx: &mut Lowering, op: complex::Powi) -> Result<Outcome> {
    let (ctx, re, im) = (cx.ctx, cx.part(op.lhs, 0)?, cx.part(op.lhs, 1)?);
    let kind = cx.ty(re).as_float().expect("the parts are floats");
    let [re, im, power] = evaluate(cx, FastMath::NONE, [re, im, op.rhs], |[re, im, power]| {
        let (base, is_negative) = (Complex { re, im }.map(widen), power.lt(0));
        let one = base.like(1.0);
        let base = base.unless(is_negative, one.scaled_quotient(base).with_limits_of_quotient(one, base));
        [base.re, base.im, power.unless(is_negative, -power)]
    })?;
    let (part, ty) = (cx.ty(re), ctx.ty(TypeKind::Complex(cx.ty(re))));
    let name = format!("cpowi.{}.{}", ctx.show(part), ctx.show(cx.ty(power)));
    let result = cx.call_helper(&name, &[re, im, power], ty, |cx, arguments| {
        let one = [cx.float(part, 1.0), cx.float(part, 0.0)];
        let (one, base) = (cx.join(ty, &one)?, cx.join(ty, &arguments[..2])?);
        raise(cx, one, base, arguments[2], |cx, lhs, rhs| cx.emit_as(complex::Mul { lhs, rhs, ..default() }, ty))
    })?;
    let parts = [cx.part(result, 0)?, cx.part(result, 1)?];
    let parts = evaluate(cx, FastMath::NONE, parts, |parts: [Term; 2]| parts.map(|part| nearest(part, kind)))?;
    replace_by_parts(cx, &parts)
}
