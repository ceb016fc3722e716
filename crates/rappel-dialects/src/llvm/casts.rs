//! Conversions between types.

use rappel_core::prelude::*;

use super::attributes::Dereferenceable;
use super::constraints::*;
use super::enums::Overflow;

ops! {
    /// Reads the same bits as another type.
    Bitcast = "llvm.bitcast" {
        operands { value: NonAggregate }
        results { result: NonAggregate }
        traits [Pure]
        format "$value attr-dict `:` type($value) `to` type($result)"
    }

    /// Gives the same place in another address space.
    AddrSpaceCast = "llvm.addrspacecast" {
        operands { value: Pointers }
        results { result: Pointers }
        traits [Pure]
        format "$value attr-dict `:` type($value) `to` type($result)"
    }

    /// Makes a pointer of an address.
    IntToPtr = "llvm.inttoptr" {
        operands { value: Integers }
        attrs { dereferenceable: Option<Is<Dereferenceable>> }
        results { result: Pointers }
        traits [Pure]
        format "$value (`dereferenceable` `` $dereferenceable^)? attr-dict `:` type($value) `to` type($result)"
    }

    /// Gives a pointer's address.
    PtrToInt = "llvm.ptrtoint" {
        operands { value: Pointers }
        results { result: Integers }
        traits [Pure]
        format "$value attr-dict `:` type($value) `to` type($result)"
    }

    /// Widens an integer with copies of its sign.
    SExt = "llvm.sext" {
        operands { value: Integers }
        results { result: Integers }
        traits [Pure]
        format "$value attr-dict `:` type($value) `to` type($result)"
    }

    /// Widens an integer with zeros.
    ZExt = "llvm.zext" {
        operands { value: Integers }
        attrs { is_non_negative as "nonNeg": Unit }
        results { result: Integers }
        traits [Pure]
        format "(`nneg` $is_non_negative^)? $value attr-dict `:` type($value) `to` type($result)"
    }

    /// Keeps an integer's low bits.
    Trunc = "llvm.trunc" {
        operands { value: Integers }
        attrs { overflow as "overflowFlags": Overflow = Overflow::NONE }
        results { result: Integers }
        traits [Pure]
        format "$value (`overflow` `<` $overflow^ `>`)? attr-dict `:` type($value) `to` type($result)"
    }

    /// Converts a signed integer to the nearest float.
    SIToFP = "llvm.sitofp" {
        operands { value: Integers }
        results { result: Floats }
        traits [Pure]
        format "$value attr-dict `:` type($value) `to` type($result)"
    }

    /// Converts an unsigned integer to the nearest float.
    UIToFP = "llvm.uitofp" {
        operands { value: Integers }
        attrs { is_non_negative as "nonNeg": Unit }
        results { result: Floats }
        traits [Pure]
        format "(`nneg` $is_non_negative^)? $value attr-dict `:` type($value) `to` type($result)"
    }

    /// Converts a float to a signed integer, rounding towards zero.
    FPToSI = "llvm.fptosi",
    /// Converts a float to an unsigned integer, rounding towards zero.
    FPToUI = "llvm.fptoui" {
        operands { value: Floats }
        results { result: Integers }
        traits [Pure]
        format "$value attr-dict `:` type($value) `to` type($result)"
    }

    /// Converts a float to a wider one.
    FPExt = "llvm.fpext",
    /// Rounds a float to a narrower one.
    FPTrunc = "llvm.fptrunc" {
        operands { value: Floats }
        results { result: Floats }
        traits [Pure]
        format "$value attr-dict `:` type($value) `to` type($result)"
    }
}
