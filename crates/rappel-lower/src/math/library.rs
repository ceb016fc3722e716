//! The real functions of the C library, as methods of a term.

use rappel_dialects::llvm::{self, intrinsics as intr};

use crate::arith::rounding::{is_native, nearest, widen};
use crate::elementwise::map_lanes;
use crate::formula::Term;
use crate::prelude::*;

/// Each method has its name in C, its other arguments, and the intrinsic that stands for it, if there is one.
macro_rules! functions {
    ($($name:ident($($other:ident)?) $(= $intrinsic:ident)?,)*) => {$(
        pub fn $name(self $(, $other: Self)?) -> Self {
            self.call(stringify!($name), None$(.or(Some(intr::$intrinsic::DEF)))?, &[$($other)?])
        }
    )*};
}

impl Term<'_> {
    functions! {
        acos() = ACos, asin() = ASin, atan() = ATan, atan2(x) = ATan2, cos() = Cos, sin() = Sin, tan() = Tan,
        acosh(), asinh(), atanh(), cosh() = Cosh, sinh() = Sinh, tanh() = Tanh,
        exp() = Exp, exp2() = Exp2, expm1(), log() = Log, log10() = Log10, log1p(), log2() = Log2,
        cbrt(), erf(), erfc(), hypot(other), pow(power) = Pow,
    }

    pub fn abs(self) -> Self {
        self.apply(intr::FAbs::DEF, &[])
    }

    pub fn sqrt(self) -> Self {
        self.apply(intr::Sqrt::DEF, &[])
    }

    pub fn copysign(self, sign: Self) -> Self {
        self.apply(intr::CopySign::DEF, &[sign])
    }

    /// Rounds once in every format. For `bf16` LLVM would round to `f32` first, on all but a GPU.
    pub fn fma(self, factor: Self, addend: Self) -> Self {
        let kind = self.kind();
        if is_native(kind) && (kind != FloatKind::BF16 || self.is_for_gpu()) {
            return self.apply(intr::Fma::DEF, &[factor, addend]);
        }
        // The product is exact. An inexact sum is made odd, so that it is no tie in the narrow format.
        let (product, addend) = (widen(self) * widen(factor), widen(addend));
        let sum = product + addend;
        let share = sum - product;
        let lost = (product - (sum - share)) + (addend - share);
        let (bits, is_inexact) = (sum.bits(), lost.abs().gt(0.0));
        let odd = (bits - ((bits ^ lost.bits()) >> 63)) | 1;
        nearest(bits.unless(is_inexact, odd).as_float(FloatKind::F64), kind)
    }

    pub fn fmod(self, divisor: Self) -> Self {
        self.call("fmod", Some(llvm::FRem::DEF), &[divisor])
    }

    pub fn maximum(self, other: Self) -> Self {
        self.extreme(intr::Maximum::DEF, other, (self, other))
    }

    pub fn minimum(self, other: Self) -> Self {
        self.extreme(intr::Minimum::DEF, other, (other, self))
    }

    /// Gives `other` if the pair ascends, or NaN if either is. LLVM's x86 back end fails on wide types.
    fn extreme(self, intrinsic: &'static OpDef, other: Self, (first, second): (Self, Self)) -> Self {
        if self.width() <= 64 {
            return self.apply(intrinsic, &[other]);
        }
        let ascends = first.lt(second) | (first.equals(second) & first.bits().lt(0));
        self.unless(ascends | other.is_nan(), other)
    }

    pub fn is_infinite(self) -> Self {
        self.abs().equals(f64::INFINITY)
    }

    fn call(self, name: &str, intrinsic: Option<&'static OpDef>, others: &[Self]) -> Self {
        // LLVM turns these intrinsics into a call for each element, which it cannot do for a scalable vector.
        if let Some(intrinsic) = intrinsic.filter(|_| !self.is_scalable()) {
            return self.apply(intrinsic, others);
        }
        let (kind, suffix) = match self.kind() {
            FloatKind::F64 => (FloatKind::F64, ""),
            FloatKind::F80 => (FloatKind::F80, "l"),
            FloatKind::F128 => (FloatKind::F128, "f128"),
            _ => (FloatKind::F32, "f"),
        };
        let arguments: Values = std::iter::once(&self).chain(others).map(|&term| nearest(term, kind).value).collect();
        let (name, lane) = ([name, suffix].concat(), Type::float(kind));
        let call =
            |cx: &mut Lowering, lanes: &[Value]| Ok(cx.call_external(&name, lanes, Some(lane))?.unwrap_or_default());
        nearest(self.build(lane, |cx, _| map_lanes(cx, &arguments, &call)), self.kind())
    }
}
