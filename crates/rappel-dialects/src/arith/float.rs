//! Arithmetic on floats.

use rappel_core::prelude::*;

use super::{CmpFPredicate, FastMath};

ops! {
    /// Flips a float's sign.
    NegF = "arith.negf" {
        operands { value: SameAs(result) }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$value (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
    }

    /// Adds floats.
    AddF = "arith.addf",
    /// Multiplies floats.
    MulF = "arith.mulf",
    /// The greater of two floats, or NaN if either is. Negative zero is less than zero.
    MaximumF = "arith.maximumf",
    /// The lesser of two floats, or NaN if either is. Negative zero is less than zero.
    MinimumF = "arith.minimumf",
    /// The greater of two floats. If one is NaN, the other.
    MaxNumF = "arith.maxnumf",
    /// The lesser of two floats. If one is NaN, the other.
    MinNumF = "arith.minnumf" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: FloatLike }
        traits [Pure, Elementwise, Commutative]
        format "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
    }

    /// Subtracts floats.
    SubF = "arith.subf",
    /// Divides floats.
    DivF = "arith.divf",
    /// The remainder of a float division, with the dividend's sign.
    RemF = "arith.remf" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { fastmath: FastMath = FastMath::NONE }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($result)"
    }

    /// Compares floats.
    CmpF = "arith.cmpf" {
        operands { lhs: FloatLike, rhs: SameAs(lhs) }
        attrs { predicate: CmpFPredicate, fastmath: FastMath = FastMath::NONE }
        results { result: BoolsLike(lhs) }
        traits [Pure, Elementwise]
        format "$predicate `,` $lhs `,` $rhs (`fastmath` `` $fastmath^)? attr-dict `:` type($lhs)"
    }
}
