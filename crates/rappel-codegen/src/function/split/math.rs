//! The intrinsics on floats of any format. What the target has no instruction for goes to the C library.

use rappel_llvm::BinaryOp::{And, FAdd, FDiv, FMul, Or, Xor};
use rappel_llvm::FloatPredicate::{Oeq, Oge, Ogt, Olt, Uno};
use rappel_llvm::{CastOp, IntPredicate, Intrinsic, Type};

use super::{Kind, Splitter, Val, Vals};
use crate::function::Result;
use crate::function::steps::{Class, FloatOp, IntOp, Part};

impl Splitter<'_> {
    pub(super) fn float_intrinsic(&mut self, which: Intrinsic, ty: Type, all: &[Val]) -> Result<Option<Val>> {
        use Intrinsic::*;
        let (a, b) = (all[0], all[all.len().min(2) - 1]);
        let result = match which {
            Fabs => self.with_sign(a, None),
            Copysign => self.with_sign(a, Some(b)),
            IsFpclass => {
                let Some(classes) = self.known(b.part()) else { return Ok(None) };
                self.is_of_classes(a, classes).map(|flag| Val::one(ty, flag))
            }
            Fmuladd => self.apply(FMul, a, b).and_then(|product| self.apply(FAdd, product, all[2])),
            Powi if self.width_of(b.ty) <= 64 && self.known(b.part()).is_some() => self.constant_power(a, b),
            _ if matches!(self.kind(a.ty)?, Kind::Short(_)) => self.in_wider_format(which, ty, all),
            Canonicalize => self.power_of_two(ty, Part::ZERO).and_then(|one| self.apply(FMul, a, one)),
            Minnum => self.math_library("fmin", ty, all),
            Maxnum => self.math_library("fmax", ty, all),
            Minimum | Maximum | Minimumnum | Maximumnum => {
                let ordered = self.extreme(matches!(which, Maximum | Maximumnum), a, b)?;
                self.unless_nan(which, a, b, ordered)
            }
            FptosiSat | FptouiSat => self.saturated_integer(which == FptosiSat, ty, a),
            Lround | Llround | Lrint | Llrint if self.width_of(ty) > 64 => {
                let whole = self.intrinsic(if matches!(which, Lround | Llround) { Round } else { Rint }, a.ty, all)?;
                self.cast_to(CastOp::FPToSI, ty, whole)
            }
            Powi if self.width_of(b.ty) <= 32 => {
                let exponent = self.resized(Type::I32, b, true)?;
                self.library(&format!("__powi{}2", self.format(ty).mode), ty, &[a, exponent])
            }
            Ldexp => {
                let exponent = self.clamped_to_int(b)?;
                self.math_library("ldexp", ty, &[a, exponent])
            }
            Sincos | Modf | Frexp => self.with_two_results(which, ty, a),
            Sqrt | Exp | Exp2 | Exp10 | Log | Log2 | Log10 | Pow | Fma | Sin | Cos | Tan | Asin | Acos | Atan
            | Atan2 | Sinh | Cosh | Tanh | Ceil | Floor | Trunc | Round | Roundeven | Rint | Nearbyint | Lround
            | Llround | Lrint | Llrint => self.math_library(which.keyword(), ty, all),
            _ => return Ok(None),
        };
        result.map(Some)
    }

    /// For `half` and `bfloat`.
    fn in_wider_format(&mut self, which: Intrinsic, ty: Type, all: &[Val]) -> Result<Val> {
        let (llvm, short) = (self.llvm, all[0].ty);
        // In a `float`, the sum would be rounded twice.
        let wider =
            if which == Intrinsic::Fma && self.format(short).fraction == 10 { Type::DOUBLE } else { Type::FLOAT };
        let widen = |ty| if ty == short { wider } else { ty };
        let narrow = |s: &mut Self, value: Val| if value.ty == wider { s.reformat(short, value) } else { Ok(value) };
        let mut arguments = Vals::new();
        for &argument in all {
            arguments.push(if argument.ty == short { self.reformat(wider, argument)? } else { argument });
        }
        let Some(second) = ty.part(llvm, 1) else {
            let result = self.intrinsic(which, widen(ty), &arguments)?;
            return narrow(self, result);
        };
        let results = self.intrinsic(which, llvm.struct_type(&[wider, widen(second)]), &arguments)?;
        let (first, second) = (self.member(results, 0)?, self.member(results, 1)?);
        let (first, second) = (narrow(self, first)?, narrow(self, second)?);
        self.both(ty, first, second)
    }

    /// The magnitude of `a`, with the sign of another float or with none.
    fn with_sign(&mut self, a: Val, other: Option<Val>) -> Result<Val> {
        if let Kind::Float(class) = self.kind(a.ty)? {
            let sign = 1 << (class.bits() - 1);
            let mut result = self.with_mask(FloatOp::And, class, a.part(), sign - 1);
            if let Some(other) = other {
                let sign = self.with_mask(FloatOp::And, class, other.part(), sign);
                result = self.float(FloatOp::Or, class, result, sign);
            }
            return Ok(Val::one(a.ty, result));
        }
        let mut result = self.magnitude_bits(a)?.0;
        if let Some(other) = other {
            let (bits, sign) = self.bits_and_sign(other)?;
            let sign = self.apply(And, bits, sign)?;
            result = self.apply(Or, result, sign)?;
        }
        self.reinterpret(a.ty, result)
    }

    /// A float as an integer without its sign, and whether that was set.
    fn magnitude_bits(&mut self, a: Val) -> Result<(Val, Part)> {
        let (bits, sign) = self.bits_and_sign(a)?;
        let rest = self.apply_with(Xor, sign, -1)?;
        Ok((self.apply(And, bits, rest)?, self.is_negative(bits)))
    }

    /// From the lowest bit of `classes`: signalling and quiet NaNs, and then the numbers from -∞ to +∞.
    fn is_of_classes(&mut self, a: Val, classes: i64) -> Result<Part> {
        let (format, (magnitude, is_negative)) = (self.format(a.ty), self.magnitude_bits(a)?);
        let (fraction, top) = (format.fraction, format.bits - 1);
        // It counts how far the magnitude is along: zero, subnormal, normal, infinite, signalling, quiet.
        let mut rank = Part::ZERO;
        for (predicate, bits) in [
            (IntPredicate::Ugt, 0..0),
            (IntPredicate::Ugt, 0..fraction),
            (IntPredicate::Uge, fraction..top),
            (IntPredicate::Ugt, fraction..top),
            (IntPredicate::Uge, fraction - 1..top),
        ] {
            let bound = self.ones(magnitude.ty, bits)?;
            let is_past = self.holds(predicate, magnitude, bound)?;
            rank = self.int(IntOp::Add, Class::I32, rank, is_past);
        }
        if format.stored > fraction {
            // The x87 takes for a NaN whatever has a leading bit that does not go with its exponent.
            let words = self.parts(magnitude);
            let has_exponent = self.compare(IntPredicate::Ne, 16, words[1], Part::ZERO);
            let leading = self.shift(IntOp::LShr, Class::I64, words[0], 63);
            let is_invalid = self.int(IntOp::Xor, Class::I32, has_exponent, leading);
            rank = self.select(Class::I32, is_invalid, Part::small(4), rank);
        }
        let [negative, positive] = [[5, 4, 3, 2, 0, 1], [6, 7, 8, 9, 0, 1]]
            .map(|by_rank| Part::small(by_rank.iter().rfold(0, |table, bit| table << 1 | classes >> bit & 1) as i32));
        let table = self.select(Class::I32, is_negative, negative, positive);
        Ok(self.int(IntOp::LShr, Class::I32, table, rank))
    }

    /// By squaring, with the same products as LLVM.
    fn constant_power(&mut self, mut square: Val, exponent: Val) -> Result<Val> {
        let exponent = self.as_index(exponent)?;
        let (exponent, one) = (self.known(exponent).unwrap_or(0), self.power_of_two(square.ty, Part::ZERO)?);
        let (mut rest, mut product) = (exponent.unsigned_abs(), None);
        while rest != 0 {
            if rest & 1 == 1 {
                product = Some(product.map_or(Ok(square), |product| self.apply(FMul, product, square))?);
            }
            rest >>= 1;
            if rest != 0 {
                square = self.apply(FMul, square, square)?;
            }
        }
        let product = product.unwrap_or(one);
        if exponent < 0 { self.apply(FDiv, one, product) } else { Ok(product) }
    }

    /// The greater or the less of two that are no NaNs, where -0 is less than +0.
    fn extreme(&mut self, is_greater: bool, a: Val, b: Val) -> Result<Val> {
        let is_beyond = self.floats_hold(if is_greater { Ogt } else { Olt }, a, b)?;
        let (is_equal, (bits, _)) = (self.floats_hold(Oeq, a, b)?, self.bits_and_sign(a)?);
        let is_negative = self.is_negative(bits);
        let by_sign = self.int_with(IntOp::Xor, Class::I32, is_negative, is_greater.into());
        let is_first = self.select(Class::I32, is_equal, by_sign, is_beyond);
        self.choose(is_first, a, b)
    }

    /// `minimum` and `maximum` give the operand that is a NaN, and their siblings the other. If none is, it is `ordered`.
    pub fn unless_nan(&mut self, which: Intrinsic, a: Val, b: Val, ordered: Val) -> Result<Val> {
        let gives_nan = matches!(which, Intrinsic::Minimum | Intrinsic::Maximum);
        [(b, a), (a, b)].into_iter().try_fold(ordered, |result, (tested, other)| {
            let is_nan = self.floats_hold(Uno, tested, tested)?;
            self.choose(is_nan, if gives_nan { tested } else { other }, result)
        })
    }

    fn saturated_integer(&mut self, is_signed: bool, ty: Type, a: Val) -> Result<Val> {
        let (bits, zero) = (self.width_of(ty), self.zero(a.ty)?);
        let digits = bits - u32::from(is_signed);
        let (least, most) = (self.ones(ty, digits..bits)?, self.ones(ty, 0..digits)?);
        let (limit, magnitude) = (self.power_of_two(a.ty, Part::small(digits as i32))?, self.with_sign(a, None)?);
        let within = self.cast_to(if is_signed { CastOp::FPToSI } else { CastOp::FPToUI }, ty, a)?;
        let is_positive = self.floats_hold(Ogt, a, zero)?;
        let bound = self.choose(is_positive, most, least)?;
        let is_outside = self.floats_hold(Oge, magnitude, limit)?;
        let result = self.choose(is_outside, bound, within)?;
        let counts = if is_signed { self.floats_hold(Oeq, a, a)? } else { is_positive };
        let zero = self.zero(ty)?;
        self.choose(counts, result, zero)
    }

    fn clamped_to_int(&mut self, mut a: Val) -> Result<Val> {
        if self.width_of(a.ty) > 32 {
            for (which, bound) in [(Intrinsic::Smax, i32::MIN), (Intrinsic::Smin, i32::MAX)] {
                let bound = self.number(a.ty, bound.into())?;
                a = self.intrinsic(which, a.ty, &[a, bound])?;
            }
        }
        self.resized(Type::I32, a, true)
    }

    /// The C library stores the second result, and for `sincos` the first too.
    fn with_two_results(&mut self, which: Intrinsic, ty: Type, a: Val) -> Result<Val> {
        // A result from the x87 passes through the first 16 bytes.
        let scratch = self.scratch(48);
        let places = [16, 32].map(|offset| self.offset(scratch, offset));
        let [first, second] = places.map(|place| Val::one(Type::PTR, self.pointer(place)));
        let first = if which == Intrinsic::Sincos {
            self.math_library("sincos", Type::VOID, &[a, first, second])?;
            self.load_value(a.ty, places[0], false)?
        } else {
            self.math_library(which.keyword(), a.ty, &[a, second])?
        };
        let second = if which == Intrinsic::Frexp {
            let exponent = self.load_value(Type::I32, places[1], false)?;
            self.resized(ty.part(self.llvm, 1).unwrap_or(Type::I32), exponent, true)?
        } else {
            self.load_value(a.ty, places[1], false)?
        };
        self.both(ty, first, second)
    }
}
