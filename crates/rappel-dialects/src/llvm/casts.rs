//! Conversions between types.

use rappel_core::prelude::*;

use super::attributes::Dereferenceable;
use super::constraints::*;
use super::enums::Overflow;
use super::types::{address_space, is_pointer};

ops! {
    /// Reads the same bits as another type.
    Bitcast = "llvm.bitcast" {
        operands { value: NonAggregate }
        results { result: NonAggregate }
        traits [Pure]
        format "$value attr-dict `:` type($value) `to` type($result)"
        verify keeps_pointers
    }

    /// Gives the same place in another address space.
    AddrSpaceCast = "llvm.addrspacecast" {
        operands { value: Pointers }
        results { result: Pointers }
        traits [Pure]
        aliases { result: ViewOf(value) }
        format "$value attr-dict `:` type($value) `to` type($result)"
    }

    /// Makes a pointer of an address.
    IntToPtr = "llvm.inttoptr" {
        operands { value: Integers }
        attrs { dereferenceable: Option<Is<Dereferenceable>> }
        results { result: Pointers }
        effects []
        speculatable if promises_nothing
        format "$value (`dereferenceable` `` $dereferenceable^)? attr-dict `:` type($value) `to` type($result)"
        verify gives_one_pointer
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
        verify widens
    }

    /// Widens an integer with zeros.
    ZExt = "llvm.zext" {
        operands { value: Integers }
        attrs { is_non_negative as "nonNeg": Unit }
        results { result: Integers }
        traits [Pure]
        format "(`nneg` $is_non_negative^)? $value attr-dict `:` type($value) `to` type($result)"
        verify widens
    }

    /// Keeps an integer's low bits.
    Trunc = "llvm.trunc" {
        operands { value: Integers }
        attrs { overflow as "overflowFlags": Native<Overflow> = Overflow::NONE }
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

fn promises_nothing(_: OpRef, op: IntToPtr) -> bool {
    op.dereferenceable.is_none()
}

fn keeps_pointers(cx: &Verifier, op: Bitcast) -> Result<()> {
    let (ctx, from, to) = (cx.ctx, cx.ty(op.value), cx.result_type());
    match (address_space(ctx, from.lane(ctx)), address_space(ctx, to.lane(ctx))) {
        (None, None) => {}
        (Some(from_space), Some(to_space)) => {
            ensure!(is_pointer(ctx, from) == is_pointer(ctx, to), "a pointer and a vector of pointers do not convert");
            ensure!(from_space == to_space, "the address space cannot change; `llvm.addrspacecast` does that");
        }
        _ => bail!("only a pointer converts to a pointer; see `llvm.ptrtoint` and `llvm.inttoptr`"),
    }
    Ok(())
}

fn widens(cx: &Verifier, _: ()) -> Result<()> {
    let (ctx, from, to) = (cx.ctx, cx.ty(cx.op.operands()[0]), cx.result_type());
    let (from_lane, to_lane) = (from.lane(ctx), to.lane(ctx));
    ensure!(
        from.with_element(ctx, to_lane) == to,
        "`{}` and `{}` must have the same shape",
        cx.show(from),
        cx.show(to)
    );
    let is_wider = to_lane.integer_width(ctx) > from_lane.integer_width(ctx);
    ensure!(is_wider, "`{}` is not wider than `{}`", cx.show(to), cx.show(from));
    Ok(())
}

fn gives_one_pointer(cx: &Verifier, op: IntToPtr) -> Result<()> {
    check_dereferenceable(cx, op.dereferenceable)
}

pub(super) fn check_dereferenceable(cx: &Verifier, attr: Option<Attr>) -> Result<()> {
    ensure!(attr.is_none() || is_pointer(cx.ctx, cx.result_type()), "only a pointer can be `dereferenceable`");
    Ok(())
}
