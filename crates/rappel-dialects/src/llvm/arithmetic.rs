//! Arithmetic, comparisons and selection.

use rappel_core::prelude::*;

use super::constraints::*;
use super::enums::{FCmpPredicate, FastMath, ICmpPredicate, Overflow};
use crate::structured::cannot_trap;

ops! {
    /// Adds integers.
    Add = "llvm.add",
    /// Multiplies integers.
    Mul = "llvm.mul" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { overflow as "overflowFlags": Native<Overflow> = Overflow::NONE }
        results { result: Integers }
        traits [Pure, Commutative]
        format "$lhs `,` $rhs (`overflow` `<` $overflow^ `>`)? attr-dict `:` type($result)"
    }

    /// Subtracts integers.
    Sub = "llvm.sub",
    /// Shifts bits to the left.
    Shl = "llvm.shl" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { overflow as "overflowFlags": Native<Overflow> = Overflow::NONE }
        results { result: Integers }
        traits [Pure]
        format "$lhs `,` $rhs (`overflow` `<` $overflow^ `>`)? attr-dict `:` type($result)"
    }

    /// Divides unsigned integers.
    UDiv = "llvm.udiv",
    /// Divides signed integers, rounding towards zero.
    SDiv = "llvm.sdiv" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { is_exact as "isExact": Unit }
        results { result: Integers }
        effects []
        speculatable if cannot_trap
        format "(`exact` $is_exact^)? $lhs `,` $rhs attr-dict `:` type($result)"
    }

    /// Shifts bits to the right, filling with zeros.
    LShr = "llvm.lshr",
    /// Shifts bits to the right, filling with the sign.
    AShr = "llvm.ashr" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { is_exact as "isExact": Unit }
        results { result: Integers }
        traits [Pure]
        format "(`exact` $is_exact^)? $lhs `,` $rhs attr-dict `:` type($result)"
    }

    /// Gives the remainder of an unsigned division.
    URem = "llvm.urem",
    /// Gives the remainder of a signed division, with the sign of `lhs`.
    SRem = "llvm.srem" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        results { result: Integers }
        effects []
        speculatable if cannot_trap
        format "$lhs `,` $rhs attr-dict `:` type($result)"
    }

    /// Keeps the bits that are set in both.
    And = "llvm.and",
    /// Keeps the bits that are set in just one.
    Xor = "llvm.xor" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        results { result: Integers }
        traits [Pure]
        format "$lhs `,` $rhs attr-dict `:` type($result)"
    }

    /// Keeps the bits that are set in either.
    Or = "llvm.or" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { is_disjoint as "isDisjoint": Unit }
        results { result: Integers }
        traits [Pure]
        format "(`disjoint` $is_disjoint^)? $lhs `,` $rhs attr-dict `:` type($result)"
    }

    /// Adds floats.
    FAdd = "llvm.fadd",
    /// Subtracts floats.
    FSub = "llvm.fsub",
    /// Multiplies floats.
    FMul = "llvm.fmul",
    /// Divides floats.
    FDiv = "llvm.fdiv",
    /// Gives the remainder of a float division, with the sign of `lhs`.
    FRem = "llvm.frem" {
        operands { lhs: SameAs(result), rhs: SameAs(result) }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: Floats }
        traits [Pure]
        format "$lhs `,` $rhs attr-dict `:` type($result)"
    }

    /// Flips a float's sign.
    FNeg = "llvm.fneg" {
        operands { value: SameAs(result) }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: Floats }
        traits [Pure]
        format "$value attr-dict `:` type($result)"
    }

    /// Compares integers or pointers.
    ICmp = "llvm.icmp" {
        operands { lhs: IntegersOrPointers, rhs: SameAs(lhs) }
        attrs { predicate: ICmpPredicate }
        results { result: BoolsLike(lhs) }
        traits [Pure]
        format "custom<Quoted>($predicate) $lhs `,` $rhs attr-dict `:` type($lhs)"
        directives [QUOTED]
    }

    /// Compares floats.
    FCmp = "llvm.fcmp" {
        operands { lhs: Floats, rhs: SameAs(lhs) }
        attrs { predicate: FCmpPredicate, fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: BoolsLike(lhs) }
        traits [Pure]
        format "custom<Quoted>($predicate) $lhs `,` $rhs attr-dict `:` type($lhs)"
        directives [QUOTED]
    }

    /// Gives one of two values, or chooses lane by lane.
    Select = "llvm.select" {
        operands { condition: Bools, true_value: SameAs(result), false_value: SameAs(result) }
        attrs { fastmath as "fastmathFlags": FastMath = FastMath::NONE }
        results { result: Compatible }
        traits [Pure]
        aliases { result: MayBe(true_value), result: MayBe(false_value) }
        format "$condition `,` $true_value `,` $false_value attr-dict `:` type($condition) `,` type($result)"
    }

    /// Turns poison or an undefined value into some fixed value.
    Freeze = "llvm.freeze" {
        operands { value: Compatible }
        results { result: SameAs(value) }
        traits [Pure]
        format "$value attr-dict `:` type($value)"
    }
}

/// An enum's keyword, as a string.
static QUOTED: Directive = Directive {
    name: "Quoted",
    parse: |p, parsed, slots| {
        ensure!(p.at("\""), at p.loc(), "expected a predicate in quotes");
        (predicate_codec(parsed.state.def).parse)(p).map(|predicate| parsed.set_attr(slots[0], Some(predicate)))
    },
    print: |p, slots| {
        let (print, predicate) = (predicate_codec(p.op().def()).print, p.slot_attr(slots[0]).unwrap_or_default());
        print(p.text("\""), predicate);
        p.text("\"");
    },
};

fn predicate_codec(def: &OpDef) -> &rappel_core::declare::Codec {
    &def.attrs[0].codec
}
