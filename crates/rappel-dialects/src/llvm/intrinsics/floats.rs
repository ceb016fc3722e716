//! Intrinsics on floats.

use rappel_core::prelude::*;

use super::rules::*;
use crate::llvm::{FastMath, struct_fields};

ops! {
    /// The square root.
    Sqrt = "llvm.intr.sqrt",
    /// e to a power.
    Exp = "llvm.intr.exp",
    /// 2 to a power.
    Exp2 = "llvm.intr.exp2",
    /// 10 to a power.
    Exp10 = "llvm.intr.exp10",
    /// The natural logarithm.
    Log = "llvm.intr.log",
    /// The logarithm to base 2.
    Log2 = "llvm.intr.log2",
    /// The logarithm to base 10.
    Log10 = "llvm.intr.log10",
    /// The absolute value.
    FAbs = "llvm.intr.fabs",
    /// Rounds up.
    Ceil = "llvm.intr.ceil",
    /// Rounds down.
    Floor = "llvm.intr.floor",
    /// Rounds towards zero.
    Trunc = "llvm.intr.trunc",
    /// Rounds to the nearest integer, and ties away from zero.
    Round = "llvm.intr.round",
    /// Rounds to the nearest integer, and ties to an even one.
    RoundEven = "llvm.intr.roundeven",
    /// Rounds in the current mode, and may signal that the result is inexact.
    Rint = "llvm.intr.rint",
    /// Rounds in the current mode, without signalling.
    NearbyInt = "llvm.intr.nearbyint",
    /// The sine.
    Sin = "llvm.intr.sin",
    /// The cosine.
    Cos = "llvm.intr.cos",
    /// The tangent.
    Tan = "llvm.intr.tan",
    /// The inverse sine.
    ASin = "llvm.intr.asin",
    /// The inverse cosine.
    ACos = "llvm.intr.acos",
    /// The inverse tangent.
    ATan = "llvm.intr.atan",
    /// The hyperbolic sine.
    Sinh = "llvm.intr.sinh",
    /// The hyperbolic cosine.
    Cosh = "llvm.intr.cosh",
    /// The hyperbolic tangent.
    Tanh = "llvm.intr.tanh" {
        operands { value: Floats }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: SameAs(value) }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// `lhs` to the power `rhs`.
    Pow = "llvm.intr.pow",
    /// The angle of the point (`rhs`, `lhs`).
    ATan2 = "llvm.intr.atan2",
    /// `lhs` with the sign of `rhs`.
    CopySign = "llvm.intr.copysign",
    /// The greater operand, or the one that is not NaN.
    MaxNum = "llvm.intr.maxnum",
    /// The lesser operand, or the one that is not NaN.
    MinNum = "llvm.intr.minnum",
    /// The greater operand, or NaN if either is.
    Maximum = "llvm.intr.maximum",
    /// The lesser operand, or NaN if either is.
    Minimum = "llvm.intr.minimum" {
        operands { lhs: Floats, rhs: SameAs(lhs) }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: SameAs(lhs) }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// `a * b + c`, rounded once.
    Fma = "llvm.intr.fma",
    /// `a * b + c`, rounded once or twice, whichever is faster.
    FMulAdd = "llvm.intr.fmuladd" {
        operands { a: Floats, b: SameAs(a), c: SameAs(a) }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: SameAs(a) }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// `value` to an integer power.
    PowI = "llvm.intr.powi",
    /// `value` times 2 to an integer power.
    LdExp = "llvm.intr.ldexp" {
        operands { value: Floats, power: SignlessInteger }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: Compatible }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// A struct of the fraction and the binary exponent.
    FrExp = "llvm.intr.frexp" {
        operands { value: Floats }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: Compatible }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// A struct of the sine and the cosine.
    SinCos = "llvm.intr.sincos" {
        operands { value: Floats }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: Compatible }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
        verify gives_a_pair
    }

    /// Rounds to a C `long`, and ties away from zero.
    LRound = "llvm.intr.lround",
    /// Rounds to a C `long` in the current mode.
    LRint = "llvm.intr.lrint",
    /// Rounds to a C `long long` in the current mode.
    LlRint = "llvm.intr.llrint" {
        operands { value: Floats }
        results { result: Compatible }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// Rounds to a C `long long`, and ties away from zero.
    LlRound = "llvm.intr.llround" {
        operands { value: LlvmFloat }
        results { result: Compatible }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// Whether the value is in one of the classes that `bit` has a bit for.
    IsFpClass = "llvm.intr.is.fpclass" {
        operands { value: Floats }
        attrs { bit: u32 }
        results { result: Compatible }
        traits [Pure]
    }

    /// Converts an unsigned integer to a float, in a given floating-point environment.
    ConstrainedUIToFP = "llvm.intr.experimental.constrained.uitofp",
    /// Converts a signed integer to a float, in a given floating-point environment.
    ConstrainedSIToFP = "llvm.intr.experimental.constrained.sitofp",
    /// Narrows a float, in a given floating-point environment.
    ConstrainedFPTrunc = "llvm.intr.experimental.constrained.fptrunc" {
        operands { value: Compatible }
        attrs { rounding as "roundingmode": RoundingMode, exceptions as "fpExceptionBehavior": ExceptionBehavior }
        results { result: Compatible }
        effects []
        format "$value $rounding $exceptions attr-dict `:` type($value) `to` type($result)"
    }

    /// Widens a float, in a given floating-point environment.
    ConstrainedFPExt = "llvm.intr.experimental.constrained.fpext" {
        operands { value: Compatible }
        attrs { exceptions as "fpExceptionBehavior": ExceptionBehavior }
        results { result: Compatible }
        effects []
        format "$value $exceptions attr-dict `:` type($value) `to` type($result)"
    }
}

enums! {
    /// How a constrained intrinsic rounds.
    RoundingMode: I64 {
        TowardZero = 0 "towardzero", ToNearest = 1 "tonearest", Upward = 2 "upward", Downward = 3 "downward",
        ToNearestAway = 4 "tonearestaway", Dynamic = 7 "dynamic",
    }

    /// How far a constrained intrinsic keeps floating-point exceptions.
    ExceptionBehavior: I64 { Ignore = 0 "ignore", MayTrap = 1 "maytrap", Strict = 2 "strict" }
}

fn gives_a_pair(cx: &Verifier, op: SinCos) -> Result<()> {
    let ty = cx.ty(op.value);
    let is_pair = struct_fields(cx.ctx, cx.result_type()).is_some_and(|fields| fields[..] == [ty, ty]);
    ensure!(is_pair, "the result must be a struct of two `{}`", cx.show(ty));
    Ok(())
}
