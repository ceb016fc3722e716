//! Intrinsics on integers.

use rappel_core::prelude::*;

use super::rules::*;

ops! {
    /// Reverses the order of the bits.
    BitReverse = "llvm.intr.bitreverse",
    /// Reverses the order of the bytes.
    ByteSwap = "llvm.intr.bswap",
    /// Counts the bits that are set.
    CtPop = "llvm.intr.ctpop" {
        operands { value: Integers }
        results { result: SameAs(value) }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// Counts the leading zeros.
    Ctlz = "llvm.intr.ctlz",
    /// Counts the trailing zeros.
    Cttz = "llvm.intr.cttz" {
        operands { value: Integers }
        attrs { is_zero_poison: bool }
        results { result: SameAs(value) }
        traits [Pure]
    }

    /// The absolute value.
    Abs = "llvm.intr.abs" {
        operands { value: Integers }
        attrs { is_int_min_poison: bool }
        results { result: Compatible }
        traits [Pure]
    }

    /// The greater operand, as signed.
    SMax = "llvm.intr.smax",
    /// The lesser operand, as signed.
    SMin = "llvm.intr.smin",
    /// The greater operand, as unsigned.
    UMax = "llvm.intr.umax",
    /// The lesser operand, as unsigned.
    UMin = "llvm.intr.umin",
    /// Adds, and clamps to the signed range.
    SAddSat = "llvm.intr.sadd.sat",
    /// Adds, and clamps to the unsigned range.
    UAddSat = "llvm.intr.uadd.sat",
    /// Subtracts, and clamps to the signed range.
    SSubSat = "llvm.intr.ssub.sat",
    /// Subtracts, and clamps to the unsigned range.
    USubSat = "llvm.intr.usub.sat",
    /// Shifts left, and clamps to the signed range.
    SShlSat = "llvm.intr.sshl.sat",
    /// Shifts left, and clamps to the unsigned range.
    UShlSat = "llvm.intr.ushl.sat" {
        operands { lhs: Integers, rhs: SameAs(lhs) }
        results { result: SameAs(lhs) }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// Joins `high` and `low`, shifts them left, and gives the high half.
    FShl = "llvm.intr.fshl",
    /// Joins `high` and `low`, shifts them right, and gives the low half.
    FShr = "llvm.intr.fshr" {
        operands { high: Integers, low: SameAs(high), amount: SameAs(high) }
        results { result: SameAs(high) }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// -1, 0 or 1, as `lhs` is less than, equal to or greater than `rhs`, both signed.
    SCmp = "llvm.intr.scmp",
    /// -1, 0 or 1, as `lhs` is less than, equal to or greater than `rhs`, both unsigned.
    UCmp = "llvm.intr.ucmp" {
        operands { lhs: Integers, rhs: SameAs(lhs) }
        results { result: Integers }
        traits [Pure]
        format "`(` operands `)` attr-dict `:` functional-type(operands, results)"
    }

    /// A struct of the sum and whether it overflows as signed.
    SAddWithOverflow = "llvm.intr.sadd.with.overflow",
    /// A struct of the sum and whether it overflows as unsigned.
    UAddWithOverflow = "llvm.intr.uadd.with.overflow",
    /// A struct of the difference and whether it overflows as signed.
    SSubWithOverflow = "llvm.intr.ssub.with.overflow",
    /// A struct of the difference and whether it overflows as unsigned.
    USubWithOverflow = "llvm.intr.usub.with.overflow",
    /// A struct of the product and whether it overflows as signed.
    SMulWithOverflow = "llvm.intr.smul.with.overflow",
    /// A struct of the product and whether it overflows as unsigned.
    UMulWithOverflow = "llvm.intr.umul.with.overflow" {
        operands { lhs: Integers, rhs: Integers }
        results { result: Compatible }
        traits [Pure]
        verify has_one_element_type
    }
}

fn has_one_element_type(cx: &Verifier, op: SAddWithOverflow) -> Result<()> {
    let [lhs, rhs] = [op.lhs, op.rhs].map(|value| cx.ty(value).lane(cx.ctx));
    ensure!(lhs == rhs, "the operands must have one element type, but have `{}` and `{}`", cx.show(lhs), cx.show(rhs));
    Ok(())
}
