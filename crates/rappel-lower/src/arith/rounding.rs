//! Conversions between float formats in integer arithmetic, for the formats and rounding modes that LLVM lacks.
//!
//! Each rounds once. A value too large for its format becomes infinity, or else NaN, or else the largest value.

use rappel_core::prelude::*;
use rappel_dialects::arith::RoundingMode;
use rappel_dialects::llvm;

use crate::formula::Term;

/// Whether LLVM has a type for this format. The others are stored as integers.
pub(crate) fn is_native(kind: FloatKind) -> bool {
    use FloatKind::*;
    matches!(kind, F16 | BF16 | F32 | F64 | F80 | F128)
}

/// The `f64` that equals a narrower float. Any other float stays as it is.
pub(crate) fn widen(value: Term) -> Term {
    if value.width() < 64 { nearest(value, FloatKind::F64) } else { value }
}

pub(crate) fn nearest(value: Term, to: FloatKind) -> Term {
    convert(value, to, RoundingMode::ToNearestEven)
}

/// Converts between any two formats.
pub(crate) fn convert(value: Term, to: FloatKind, mode: RoundingMode) -> Term {
    let from = value.kind();
    if from == to {
        value
    } else if !is_native(from) {
        convert(decode(value), to, mode)
    } else if is_native(to) && to.width() > from.width() {
        value.cast(llvm::FPExt::DEF, Type::float(to))
    } else if from.width() == 16 || (from == FloatKind::F32 && to == FloatKind::F8E8M0FNU) {
        // `round` needs a source that reaches at least as low as the target.
        convert(widen(value), to, mode)
    } else if mode == RoundingMode::ToNearestEven && llvm_narrows(from, to) {
        value.cast(llvm::FPTrunc::DEF, Type::float(to))
    } else {
        round(value, to, mode)
    }
}

/// For the other casts to 16 bits, LLVM calls functions that a runtime may lack, or that round twice.
fn llvm_narrows(from: FloatKind, to: FloatKind) -> bool {
    use FloatKind::*;
    matches!((from, to), (_, F32 | F64 | F80) | (F32, F16 | BF16) | (F64, F16))
}

/// The `f32` that equals a value of a format that is stored as an integer.
fn decode(value: Term) -> Term {
    let kind = value.kind();
    let (mantissa, largest) = (kind.mantissa_width(), kind.largest() as i128);
    let bits = value.bits().resize(32);
    if kind == FloatKind::TF32 {
        return (bits << 13).as_float(FloatKind::F32);
    }
    let magnitude = bits & !(kind.sign_bit() as i128);
    let normal = (magnitude << i128::from(23 - mantissa)) + (i128::from(127 - kind.bias()) << 23);
    let normal = normal.as_float(FloatKind::F32);
    let lowest = match kind {
        FloatKind::F8E8M0FNU => normal.like(kind.decode(0)),
        _ => magnitude.cast(llvm::SIToFP::DEF, Type::F32) * kind.decode(1),
    };
    let mut result = normal.unless(magnitude.lt(1 << mantissa), lowest);
    if kind.has_nan() {
        let is_zero_pattern = kind.sign_bit() as i128 == largest + 1;
        let is_nan = if is_zero_pattern { bits.equals(largest + 1) } else { magnitude.gt(largest) };
        result = result.unless(is_nan, f64::NAN);
    }
    if kind.has_infinity() {
        result = result.unless(magnitude.equals(largest + 1), f64::INFINITY);
    }
    (result.bits() | (bits ^ magnitude) << i128::from(32 - kind.width())).as_float(FloatKind::F32)
}

/// The pattern of the greatest finite value, as [`magnitude_of`] gives it.
fn largest_magnitude(kind: FloatKind) -> i128 {
    if kind == FloatKind::F80 { (0x7FFF << 63) - 1 } else { kind.largest() as i128 }
}

/// The exponent and the fraction, without the sign or the integer bit that `f80` stores.
fn magnitude_of(bits: Term, kind: FloatKind) -> Term {
    let unsigned = bits & (kind.sign_bit() - 1) as i128;
    if kind == FloatKind::F80 { unsigned >> 64 << 63 | unsigned & i128::from(i64::MAX) } else { unsigned }
}

fn round(value: Term, to: FloatKind, mode: RoundingMode) -> Term {
    let (from, bits) = (value.kind(), value.bits());
    let (magnitude, is_negative) = (magnitude_of(bits, from), bits.lt(0));
    let shrinks = match mode {
        RoundingMode::TowardZero => Some(is_negative.like(1)),
        RoundingMode::Upward => Some(is_negative),
        RoundingMode::Downward => Some(!is_negative),
        RoundingMode::ToNearestEven | RoundingMode::ToNearestAway => None,
    };
    let rounded = round_magnitude(magnitude, from, to, |significand, shift| {
        let all_dropped = (shift.like(1) << shift) - 1;
        match shrinks {
            Some(shrinks) => all_dropped.unless(shrinks, 0),
            None if mode == RoundingMode::ToNearestAway => (all_dropped >> 1) + 1,
            None => (all_dropped >> 1) + (significand >> shift & 1),
        }
    });

    let (infinity, largest) = (largest_magnitude(from) + 1, largest_magnitude(to));
    let mut limit = rounded.like(largest + i128::from(to.has_nan()));
    if let Some(shrinks) = shrinks {
        limit = limit.unless(shrinks & magnitude.lt(infinity), largest);
    }
    let mut result = rounded.min(limit);
    if to.has_infinity() {
        result = result.unless(magnitude.gt(infinity), (largest + 1) | 1 << (to.mantissa_width() - 1));
    }
    if to == FloatKind::F80 {
        let exponent = result >> 63;
        result = exponent << 64 | exponent.min(1) << 63 | result & i128::from(i64::MAX);
    }
    let has_sign = if to.has_negative_zero() { is_negative } else { is_negative & result.differs(0) };
    result.unless(has_sign, result | to.sign_bit() as i128).resize(to.width()).as_float(to)
}

/// The magnitude in `to`'s layout, with no upper limit. `increment` gives what to add to a significand before its
/// low bits are shifted out.
fn round_magnitude<'f>(
    magnitude: Term<'f>,
    from: FloatKind,
    to: FloatKind,
    increment: impl Fn(Term<'f>, Term<'f>) -> Term<'f>,
) -> Term<'f> {
    let [wide, narrow] = [from, to].map(|kind| i128::from(kind.mantissa_width()));
    // `f8E8M0FNU` has no zero. It is rounded as if it had one, a step below its lowest pattern.
    let missing_zero = i128::from(to == FloatKind::F8E8M0FNU);
    // Exponents count from the lowest normal one, which the subnormals share.
    let exponent = ((magnitude >> wide) - 1).max(0);
    let significand = magnitude - (exponent << wide);
    let exponent = exponent + (i128::from(to.bias() - from.bias()) + missing_zero);
    let kept_exponent = exponent.max(0);
    let shift = (kept_exponent - exponent + (wide - narrow)).min(wide + 2);
    let rounded = (kept_exponent << narrow) + ((significand + increment(significand, shift)) >> shift);
    if missing_zero == 1 { (rounded - 1).max(0) } else { rounded }
}

/// The nearest value of a format with at most 11 significant bits.
pub(super) fn from_integer(value: Term, is_signed: bool, to: FloatKind) -> Term {
    let exact = if value.width() <= 53 {
        integer_to_f64(value, is_signed)
    } else if is_signed {
        let is_negative = value.lt(0);
        let magnitude = integer_to_f64(with_sticky_bit(value.unless(is_negative, -value)), false);
        magnitude.unless(is_negative, -magnitude)
    } else {
        integer_to_f64(with_sticky_bit(value), false)
    };
    nearest(exact, to)
}

fn integer_to_f64(value: Term, is_signed: bool) -> Term {
    value.cast(if is_signed { llvm::SIToFP::DEF } else { llvm::UIToFP::DEF }, Type::F64)
}

/// Keeps about the top 40 bits of an unsigned integer, and sets the last of those if any below it was set.
/// The result fits in an `f64`, and rounds to a narrow format as the integer does.
fn with_sticky_bit(value: Term) -> Term {
    let exponent = integer_to_f64(value, false).bits() >> 52;
    let dropped = (value.like(1) << (exponent - (1023 + 40)).max(0).resize(value.width())) - 1;
    (value | ((value & dropped) + dropped)) & !dropped
}
