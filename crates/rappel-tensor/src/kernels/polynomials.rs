//! `exp`, `tanh`, `erf` and `log` as straight-line arithmetic, which serves a scalar and each lane of a vector alike.
//!
//! Every op that is built is one instruction on SSE2, AVX2 and NEON, and a clamp is one on x86. Clamps let a NaN
//! through, and the arithmetic then carries it. `fit_polynomials.py`, in this crate's folder, makes the coefficients.
//! docs/kernels.md gives the errors, which hold with fused multiply-adds and without.

use std::f64::consts::{FRAC_1_SQRT_2, LN_2, LOG2_E};

use rappel_core::prelude::*;
use rappel_dialects::arith::{self, CmpFPredicate};
use rappel_dialects::math;

/// Whether [`approximate`] builds this function of such floats.
pub fn approximates(function: &OpDef, element: Type) -> bool {
    let functions = [math::Exp::DEF, math::Tanh::DEF, math::Erf::DEF, math::Log::DEF];
    matches!(element, Type::F32 | Type::F64) && functions.contains(&function)
}

/// Builds `math.exp`, `math.tanh`, `math.erf` or `math.log` of an `f32`, an `f64` or a vector of either, with
/// `math.fma` only if the processor `has_fma`. For any other op or type it builds nothing.
pub fn approximate<'a>(b: &mut impl Build<'a>, function: &OpDef, x: Value, has_fma: bool) -> Result<Option<Value>> {
    let (ctx, ty) = (b.context(), b.ir().ty(x));
    if !approximates(function, ty.lane(ctx)) {
        return Ok(None);
    }
    let (format, integer) = if ty.lane(ctx) == Type::F32 { (&SINGLE, Type::I32) } else { (&DOUBLE, Type::I64) };
    let mut lanes = Lanes { b, ty, bits: ty.with_element(ctx, integer), format, has_fma };
    let result = match function {
        _ if function == math::Exp::DEF => lanes.exp(x),
        _ if function == math::Tanh::DEF => lanes.tanh(x),
        _ if function == math::Erf::DEF => lanes.erf(x),
        _ => lanes.log(x),
    };
    result.map(Some)
}

/// A float type, and what was fitted for it. Polynomials start with their constant term.
struct Format {
    fraction_bits: i32,
    bias: i32,
    /// Where `tanh` has come to 1.
    tanh_end: f64,
    /// Where `erf` has come to 1.
    erf_end: f64,
    erf_squarings: i32,
    exp: &'static [f64],
    tanh: &'static [f64],
    log: &'static [f64],
    erf: &'static [f64],
}

#[allow(clippy::approx_constant)]
static SINGLE: Format = Format {
    fraction_bits: 23,
    bias: 127,
    tanh_end: 10.0,
    erf_end: 4.25,
    erf_squarings: 2,
    exp: &[
        1.0,
        0.5000003576278687,
        0.166666179895401,
        0.041661232709884644,
        0.00833593774586916,
        0.0014104681322351098,
        0.00019629046437330544,
    ],
    tanh: &[0.33333250880241394, -0.022133702412247658],
    log: &[0.6666677594184875, 0.39977577328681946, 0.2987106144428253],
    erf: &[
        1.128379225730896,
        0.7957668900489807,
        0.2974906861782074,
        0.08560119569301605,
        0.03666740283370018,
        -0.0020610555075109005,
        0.01608457788825035,
        -0.01064855232834816,
        0.005456592887639999,
        -0.0013761438895016909,
        0.00016936480824369937,
    ],
};

#[allow(clippy::approx_constant)]
static DOUBLE: Format = Format {
    fraction_bits: 52,
    bias: 1023,
    tanh_end: 20.0,
    erf_end: 6.25,
    erf_squarings: 3,
    exp: &[
        0.9999999999999999,
        0.4999999999999992,
        0.1666666666666727,
        0.041666666666703746,
        0.008333333333234534,
        0.0013888888883418085,
        0.0001984126991058643,
        2.4801590896396685e-05,
        2.7557296023087606e-06,
        2.755614543864281e-07,
        2.5055633435496734e-08,
        2.10632205608008e-09,
        1.59048765077057e-10,
    ],
    tanh: &[
        0.33333333333333204,
        -0.022222222221610473,
        0.0021164020226224585,
        -0.00021163393721868027,
        2.118708754075114e-05,
    ],
    log: &[
        0.6666666666666734,
        0.39999999999416264,
        0.28571428742166877,
        0.22222198586547168,
        0.18183563996252147,
        0.15314051493704228,
        0.14796003279355702,
    ],
    erf: &[
        1.1283791670955126,
        0.716197243913539,
        0.1963075627414022,
        0.027162159587991824,
        0.010167694278163851,
        0.002750434388506531,
        -0.00023052162103313523,
        0.00013093556017424078,
        5.282141553984428e-05,
        -2.6916492455342344e-05,
        5.28011860800588e-06,
        2.5071181695206913e-06,
        -2.249066039249875e-06,
        9.085083704900517e-07,
        -2.1761555537639678e-07,
        2.2108384347842066e-08,
        5.510994125736913e-09,
        -3.0995717892733138e-09,
        7.519885550055748e-10,
        -1.14133197697821e-10,
        1.1150170252956251e-11,
        -6.471541142089648e-13,
        1.707822539620039e-14,
    ],
};

/// ln 2 in two parts. The first has 13 bits, so that its product with an exponent is exact.
const LN_2_PARTS: [f64; 2] = [5678.0 / 8192.0, 3.1946184945309415e-5];

/// Builds arithmetic on one type.
struct Lanes<'b, B> {
    b: &'b mut B,
    ty: Type,
    /// The integers of the same shape and width.
    bits: Type,
    format: &'static Format,
    has_fma: bool,
}

/// A value, or a number that becomes a constant.
#[derive(Clone, Copy)]
enum Term {
    Value(Value),
    Number(f64),
}

impl From<Value> for Term {
    fn from(value: Value) -> Self {
        Self::Value(value)
    }
}

impl From<f64> for Term {
    fn from(number: f64) -> Self {
        Self::Number(number)
    }
}

impl<'a, B: Build<'a>> Lanes<'_, B> {
    /// With x = 2n ln 2 + r, this is exp(r) 2ⁿ 2ⁿ. Unlike their product, each factor fits the exponent's field, so the
    /// last multiplication overflows and underflows as it should.
    fn exp(&mut self, x: Value) -> Result<Value> {
        // At the lower bound 2ⁿ has the bits of zero, so a masked input meets no underflow, which can be slow.
        let reach = f64::from(self.format.bias) * LN_2;
        let x = self.clamp(x, -2.0 * reach, 1.5 * reach)?;
        let (n, power) = self.nearest_power(x, LOG2_E / 2.0)?;
        let r = self.mul_add(n, -2.0 * LN_2_PARTS[0], x)?;
        let r = self.mul_add(n, -2.0 * LN_2_PARTS[1], r)?;
        let slope = self.polynomial(r, self.format.exp, 1.0)?;
        let near_one = self.mul_add(slope, r, 1.0)?;
        let halfway = self.mul(near_one, power)?;
        self.mul(halfway, power)
    }

    /// With x = n ln(2) / 2 + r and d = (r / tanh(r) - r) / 2, this is t / (t + 2d), where t = (2ⁿ - 1) d + 2ⁿ r.
    /// Since t is never less than -d, the quotient is never beyond 1.
    fn tanh(&mut self, x: Value) -> Result<Value> {
        let x = self.clamp(x, -self.format.tanh_end, self.format.tanh_end)?;
        let (n, power) = self.nearest_power(x, 2.0 * LOG2_E)?;
        let r = self.mul_add(n, -LN_2 / 2.0, x)?;
        // Both factors of t's first term are negated, so that it is -0 for n = 0 and a zero keeps its sign.
        let square = self.mul(r, r)?;
        let slope = self.polynomial(square, self.format.tanh, -0.5)?;
        let even_part = self.mul_add(slope, square, -0.5)?;
        let minus_d = self.mul_add(r, 0.5, even_part)?;
        let (factor, scaled) = (self.sub(1.0, power)?, self.mul(power, r)?);
        let t = self.mul_add(factor, minus_d, scaled)?;
        let divisor = self.mul_add(minus_d, -2.0, t)?;
        self.div(t, divisor)
    }

    /// This is w / (1 + w), which damps w's error where it is large, and is never beyond 1. As 1 + w = 1 / erfc |x|
    /// grows too fast for a polynomial, one is fitted to a root of it, and squared.
    fn erf(&mut self, x: Value) -> Result<Value> {
        let (bits, sign_bit) = (self.bits_of(x)?, self.float_bits(-0.0));
        let sign = self.with_int(IntOp::And, bits, sign_bit)?;
        let magnitude = self.with_int(IntOp::And, bits, !sign_bit)?;
        let magnitude = self.float_of(magnitude)?;
        let magnitude = self.limit(magnitude, CmpFPredicate::Ogt, self.format.erf_end)?;
        let slope = self.polynomial(magnitude, self.format.erf, 1.0)?;
        let mut w = self.mul(slope, magnitude)?;
        for left in (1..=self.format.erf_squarings).rev() {
            // (1 + w / 2k)² = 1 + (w + w² / 4k) / k
            let part = self.mul(w, 0.5_f64.powi(left + 1))?;
            w = self.mul_add(part, w, w)?;
        }
        let divisor = self.add(w, 1.0)?;
        let quotient = self.div(w, divisor)?;
        let quotient = self.bits_of(quotient)?;
        let signed = self.b.integer(IntOp::Or, quotient, sign)?;
        self.float_of(signed)
    }

    /// With x = 2ⁿ (1 + f) and s = f / (2 + f), this is n ln 2 + f - s (f - s² P(s²)).
    fn log(&mut self, x: Value) -> Result<Value> {
        let Format { fraction_bits, bias, .. } = *self.format;
        let whole = 2_f64.powi(fraction_bits);
        let is_subnormal = self.compare(x, CmpFPredicate::Olt, 2_f64.powi(1 - bias))?;
        let scaled = self.mul(x, whole)?;
        let normal = self.select(is_subnormal, scaled, x)?;

        // The exponent's field now steps at √2 times a power of two, which keeps f small on both sides of zero.
        let (bits, least) = (self.bits_of(normal)?, self.float_bits(FRAC_1_SQRT_2));
        let bits = self.with_int(IntOp::Add, bits, self.float_bits(1.0) - least)?;
        let fraction = self.with_int(IntOp::And, bits, (1 << fraction_bits) - 1)?;
        let near_one = self.with_int(IntOp::Add, fraction, least)?;
        let near_one = self.float_of(near_one)?;
        let field = self.with_int(IntOp::ShrU, bits, fraction_bits.into())?;
        let field = self.with_int(IntOp::Or, field, self.float_bits(whole))?;
        let (field, excess) = (self.float_of(field)?, whole + f64::from(bias));
        let excess = self.select(is_subnormal, excess + f64::from(fraction_bits), excess)?;
        let n = self.sub(field, excess)?;

        let (f, divisor) = (self.sub(near_one, 1.0)?, self.sub(-1.0, near_one)?);
        let minus_s = self.div(f, divisor)?;
        let square = self.mul(minus_s, minus_s)?;
        let slope = self.polynomial(square, self.format.log, -1.0)?;
        let factor = self.mul_add(slope, square, f)?;
        let of_fraction = self.mul_add(minus_s, factor, f)?;
        let usual = self.mul_add(n, LN_2, of_fraction)?;

        let is_finite = self.compare(x, CmpFPredicate::Olt, f64::INFINITY)?;
        let is_positive = self.compare(x, CmpFPredicate::Ogt, 0.0)?;
        let is_zero = self.compare(x, CmpFPredicate::Oeq, 0.0)?;
        let if_positive = self.select(is_finite, usual, x)?;
        let otherwise = self.select(is_zero, f64::NEG_INFINITY, f64::NAN)?;
        self.select(is_positive, if_positive, otherwise)
    }

    /// The whole number n that is nearest to `x * scale`, and 2ⁿ. A sum too large to have a fraction does the
    /// rounding, and its low bits are then n plus the bias.
    fn nearest_power(&mut self, x: Value, scale: f64) -> Result<(Value, Value)> {
        let large = 1.5 * 2_f64.powi(self.format.fraction_bits) + f64::from(self.format.bias);
        let sum = self.mul_add(x, scale, large)?;
        let bits = self.bits_of(sum)?;
        let power = self.with_int(IntOp::Shl, bits, self.format.fraction_bits.into())?;
        Ok((self.sub(sum, large)?, self.float_of(power)?))
    }

    /// By Horner's rule, with each coefficient times `scale`.
    fn polynomial(&mut self, x: Value, coefficients: &[f64], scale: f64) -> Result<Value> {
        let mut terms = coefficients.iter().rev().map(|coefficient| coefficient * scale);
        let highest = self.value(terms.next().expect("a polynomial has a term"));
        terms.try_fold(highest, |sum, term| self.mul_add(sum, x, term))
    }

    fn clamp(&mut self, x: Value, lower: f64, upper: f64) -> Result<Value> {
        let x = self.limit(x, CmpFPredicate::Olt, lower)?;
        self.limit(x, CmpFPredicate::Ogt, upper)
    }

    fn limit(&mut self, x: Value, beyond: CmpFPredicate, bound: f64) -> Result<Value> {
        let is_beyond = self.compare(x, beyond, bound)?;
        self.select(is_beyond, bound, x)
    }

    fn value(&mut self, term: impl Into<Term>) -> Value {
        match term.into() {
            Term::Value(value) => value,
            Term::Number(number) => self.b.float(self.ty, number),
        }
    }

    fn add(&mut self, lhs: Value, rhs: impl Into<Term>) -> Result<Value> {
        let rhs = self.value(rhs);
        self.b.emit_as(arith::AddF { lhs, rhs, ..default() }, self.ty)
    }

    fn sub(&mut self, lhs: impl Into<Term>, rhs: impl Into<Term>) -> Result<Value> {
        let (lhs, rhs) = (self.value(lhs), self.value(rhs));
        self.b.emit_as(arith::SubF { lhs, rhs, ..default() }, self.ty)
    }

    fn mul(&mut self, lhs: Value, rhs: impl Into<Term>) -> Result<Value> {
        let rhs = self.value(rhs);
        self.b.emit_as(arith::MulF { lhs, rhs, ..default() }, self.ty)
    }

    fn div(&mut self, lhs: Value, rhs: Value) -> Result<Value> {
        self.b.emit_as(arith::DivF { lhs, rhs, ..default() }, self.ty)
    }

    fn mul_add(&mut self, a: Value, b: impl Into<Term>, c: impl Into<Term>) -> Result<Value> {
        if !self.has_fma {
            return self.mul(a, b).and_then(|product| self.add(product, c));
        }
        let (b, c) = (self.value(b), self.value(c));
        self.b.emit_as(math::Fma { a, b, c, ..default() }, self.ty)
    }

    fn compare(&mut self, lhs: Value, predicate: CmpFPredicate, rhs: f64) -> Result<Value> {
        let (rhs, ty) = (self.value(rhs), self.ty.with_element(self.b.context(), Type::I1));
        self.b.emit_as(arith::CmpF { lhs, rhs, predicate, fastmath: arith::FastMath::NONE }, ty)
    }

    fn select(&mut self, condition: Value, if_so: impl Into<Term>, otherwise: impl Into<Term>) -> Result<Value> {
        let (true_value, false_value) = (self.value(if_so), self.value(otherwise));
        self.b.emit_as(arith::Select { condition, true_value, false_value }, self.ty)
    }

    fn with_int(&mut self, op: IntOp, lhs: Value, rhs: i64) -> Result<Value> {
        let rhs = self.b.int(self.bits, rhs);
        self.b.integer(op, lhs, rhs)
    }

    fn bits_of(&mut self, value: Value) -> Result<Value> {
        self.b.emit_as(arith::Bitcast { value }, self.bits)
    }

    fn float_of(&mut self, value: Value) -> Result<Value> {
        self.b.emit_as(arith::Bitcast { value }, self.ty)
    }

    /// The bits of the nearest float of this type, as a signed number.
    fn float_bits(&self, number: f64) -> i64 {
        match self.ty.lane(self.b.context()) {
            Type::F32 => ((number as f32).to_bits() as i32).into(),
            _ => number.to_bits() as i64,
        }
    }
}
