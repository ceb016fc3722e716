//! The `math` dialect: the functions of a maths library.

use rappel_core::prelude::*;

use crate::arith::{FastMath, name_after_field};

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect { name: "math", ops: &[OPS], ..Dialect::EMPTY };

ops! {
    /// A float without its sign.
    AbsF = "math.absf",
    /// The inverse cosine.
    Acos = "math.acos",
    /// The inverse hyperbolic cosine.
    Acosh = "math.acosh",
    /// The inverse sine.
    Asin = "math.asin",
    /// The inverse hyperbolic sine.
    Asinh = "math.asinh",
    /// The inverse tangent.
    Atan = "math.atan",
    /// The inverse hyperbolic tangent.
    Atanh = "math.atanh",
    /// The cube root.
    Cbrt = "math.cbrt",
    /// Rounds up to a whole number.
    Ceil = "math.ceil",
    /// The cosine.
    Cos = "math.cos",
    /// The hyperbolic cosine.
    Cosh = "math.cosh",
    /// The error function.
    Erf = "math.erf",
    /// One minus the error function.
    Erfc = "math.erfc",
    /// Raises e to a power.
    Exp = "math.exp",
    /// Raises 2 to a power.
    Exp2 = "math.exp2",
    /// Raises e to a power and subtracts one, accurately near zero.
    ExpM1 = "math.expm1",
    /// Rounds down to a whole number.
    Floor = "math.floor",
    /// The natural logarithm.
    Log = "math.log",
    /// The logarithm to base 10.
    Log10 = "math.log10",
    /// The natural logarithm of one more than the value, accurately near zero.
    Log1p = "math.log1p",
    /// The logarithm to base 2.
    Log2 = "math.log2",
    /// Rounds to the nearest whole number, ties away from zero.
    Round = "math.round",
    /// Rounds to the nearest whole number, ties to even.
    RoundEven = "math.roundeven",
    /// One over the square root.
    Rsqrt = "math.rsqrt",
    /// The sine.
    Sin = "math.sin",
    /// The hyperbolic sine.
    Sinh = "math.sinh",
    /// The square root.
    Sqrt = "math.sqrt",
    /// The tangent.
    Tan = "math.tan",
    /// The hyperbolic tangent.
    Tanh = "math.tanh",
    /// Rounds towards zero to a whole number.
    Trunc = "math.trunc" {
        operands { value: SameAs(result) }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$value (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
    }

    /// The angle of the point whose x is `rhs` and whose y is `lhs`.
    Atan2 = "math.atan2",
    /// The magnitude of `lhs` with the sign of `rhs`.
    CopySign = "math.copysign",
    /// Raises a float to a float power.
    PowF = "math.powf" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
    }

    /// Raises a float to a signed integer power.
    FPowI = "math.fpowi" {
        operands { lhs: FloatLike, rhs: IntegerLike }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: SameAs(lhs) }
        traits [Pure, Elementwise]
        format "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs) `,` type($rhs)"
        verify power_has_shape
    }

    /// Computes `a * b + c` with one rounding.
    Fma = "math.fma" {
        operands { a: SameAs(result), b: SameAs(result), c: SameAs(result) }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$a `,` $b `,` $c (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
    }

    /// Limits a float to a range.
    ClampF = "math.clampf" {
        operands { value: SameAs(result), min: SameAs(result), max: SameAs(result) }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$value `to` ` ` `[` $min `,` $max `]` (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
    }

    /// The sine and the cosine.
    Sincos = "math.sincos" {
        operands { value: FloatLike }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { sin: SameAs(value), cos: SameAs(value) }
        traits [Pure, Elementwise]
        format "$value (`fastmath` `` $fastmath^)? attr-dict `:` type($value)"
        result_name name_after_field
    }

    /// Whether a float is neither infinite nor NaN.
    IsFinite = "math.isfinite",
    /// Whether a float is infinite.
    IsInf = "math.isinf",
    /// Whether a float is NaN.
    IsNaN = "math.isnan",
    /// Whether a float is finite, and neither zero nor subnormal.
    IsNormal = "math.isnormal" {
        operands { value: FloatLike }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: BoolsLike(value) }
        traits [Pure, Elementwise]
        format "$value attr-dict `:` type($value)"
    }

    /// A signed integer's magnitude.
    AbsI = "math.absi",
    /// The number of zeros above the highest set bit.
    Ctlz = "math.ctlz",
    /// The number of zeros below the lowest set bit.
    Cttz = "math.cttz",
    /// The number of set bits.
    CtPop = "math.ctpop" {
        operands { value: SameAs(result) }
        results { result: IntegerLike }
        traits [Pure, Elementwise]
        format "$value attr-dict `:` type($result)"
    }

    /// Raises a signed integer to a signed integer power.
    IPowI = "math.ipowi" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        results { result: IntegerLike }
        traits [Elementwise]
        effects []
        format "$lhs `,` $rhs attr-dict `:` type($result)"
    }
}

fn power_has_shape(cx: &Verifier, op: FPowI) -> Result<()> {
    let [base, power] = [op.lhs, op.rhs].map(|value| cx.ty(value));
    let is_alike = base.is_scalar(cx.ctx) == power.is_scalar(cx.ctx);
    ensure!(is_alike, "`{}` and `{}` must have the same shape", cx.show(base), cx.show(power));
    Ok(())
}
