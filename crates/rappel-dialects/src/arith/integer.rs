//! Arithmetic on integers, which have no sign of their own: each op says how it reads them.

use rappel_core::prelude::*;

use super::{CmpIPredicate, Overflow};
use crate::structured::cannot_trap;

ops! {
    /// Adds integers.
    AddI = "arith.addi" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { overflow as "overflowFlags": Overflow = Overflow::NONE }
        results { result: IntegerLike }
        traits [Pure, Elementwise, Commutative]
        format "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)"
    }

    /// Multiplies integers.
    MulI = "arith.muli" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { overflow as "overflowFlags": Overflow = Overflow::NONE }
        results { result: IntegerLike }
        traits [Pure, Elementwise, Commutative]
        format "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)"
        result_name name_vscale_multiple
    }

    /// Subtracts integers.
    SubI = "arith.subi",
    /// Shifts left.
    ShLI = "arith.shli" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { overflow as "overflowFlags": Overflow = Overflow::NONE }
        results { result: IntegerLike }
        traits [Pure, Elementwise]
        format "$lhs `,` $rhs (`overflow` `` $overflow^)? attr-dict `:` type($result)"
    }

    /// Divides unsigned integers, rounding down.
    DivUI = "arith.divui",
    /// Divides signed integers, rounding towards zero.
    DivSI = "arith.divsi" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { is_exact as "isExact": Unit }
        results { result: IntegerLike }
        traits [Elementwise]
        effects []
        speculatable if cannot_trap
        format "$lhs `,` $rhs (`exact` $is_exact^)? attr-dict `:` type($result)"
    }

    /// Shifts right, filling with zeros.
    ShRUI = "arith.shrui",
    /// Shifts right, filling with the sign.
    ShRSI = "arith.shrsi" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { is_exact as "isExact": Unit }
        results { result: IntegerLike }
        traits [Pure, Elementwise]
        format "$lhs `,` $rhs (`exact` $is_exact^)? attr-dict `:` type($result)"
    }

    /// Divides unsigned integers, rounding up.
    CeilDivUI = "arith.ceildivui",
    /// Divides signed integers, rounding up.
    CeilDivSI = "arith.ceildivsi",
    /// Divides signed integers, rounding down.
    FloorDivSI = "arith.floordivsi",
    /// The remainder of an unsigned division.
    RemUI = "arith.remui",
    /// The remainder of a signed division, with the dividend's sign.
    RemSI = "arith.remsi" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        results { result: IntegerLike }
        traits [Elementwise]
        effects []
        speculatable if cannot_trap
        format "$lhs `,` $rhs attr-dict `:` type($result)"
    }

    /// The bits that are set in both.
    AndI = "arith.andi",
    /// The bits that are set in either.
    OrI = "arith.ori",
    /// The bits that differ.
    XOrI = "arith.xori",
    /// The greater of two signed integers.
    MaxSI = "arith.maxsi",
    /// The greater of two unsigned integers.
    MaxUI = "arith.maxui",
    /// The lesser of two signed integers.
    MinSI = "arith.minsi",
    /// The lesser of two unsigned integers.
    MinUI = "arith.minui" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        results { result: IntegerLike }
        traits [Pure, Elementwise, Commutative]
        format "$lhs `,` $rhs attr-dict `:` type($result)"
    }

    /// Adds unsigned integers, and also gives the carry.
    AddUIExtended = "arith.addui_extended" {
        operands { lhs: SameAs(sum), rhs: SameAs(sum) }
        results { sum: IntegerLike, overflow: BoolLike }
        traits [Pure, Elementwise, Commutative]
        format "$lhs `,` $rhs attr-dict `:` type($sum) `,` type($overflow)"
        result_name name_after_field
    }

    /// Multiplies signed integers, and gives both halves of the product.
    MulSIExtended = "arith.mulsi_extended",
    /// Multiplies unsigned integers, and gives both halves of the product.
    MulUIExtended = "arith.mului_extended" {
        operands { lhs: IntegerLike, rhs: SameAs(lhs) }
        results { low: SameAs(lhs), high: SameAs(lhs) }
        traits [Pure, Elementwise, Commutative]
        format "$lhs `,` $rhs attr-dict `:` type($lhs)"
        result_name name_after_field
    }

    /// Compares integers.
    CmpI = "arith.cmpi" {
        operands { lhs: IntegerLike, rhs: SameAs(lhs) }
        attrs { predicate: CmpIPredicate }
        results { result: BoolsLike(lhs) }
        traits [Pure, Elementwise]
        format "$predicate `,` $lhs `,` $rhs attr-dict `:` type($lhs)"
    }
}

/// Names each result as the declaration does.
pub(crate) fn name_after_field(op: OpRef, index: usize) -> Option<String> {
    Some(op.def().results[index].name.into())
}

fn name_vscale_multiple(op: OpRef, _: usize) -> Option<String> {
    let MulI { lhs, rhs, .. } = op.view();
    [(lhs, rhs), (rhs, lhs)].into_iter().find_map(|(factor, vscale)| {
        op.definition_of(vscale).filter(|vscale| vscale.def().name == "vector.vscale")?;
        Some(format!("c{}_vscale", crate::build::stated_int(op.ctx, op.body, factor)?))
    })
}
