//! Atomic updates and fences.

use rappel_core::prelude::*;

use super::constraints::*;
use super::enums::{AtomicBinOp, AtomicOrdering};
use super::metadata::{AccessGroups, AliasScopes, TbaaTags};
use super::types::{is_float, is_pointer, is_vector, literal_struct};

#[allow(non_upper_case_globals)]
const WithFlag: Derivation =
    Derivation::By("a struct of `i1` after the type", |ctx, ty| Some(literal_struct(ctx, &[ty, Type::I1])));

ops! {
    /// Combines memory with `value` in one step, and gives what was there before.
    AtomicRmw = "llvm.atomicrmw" {
        operands { address: AnyPointer, value: Any }
        attrs {
            kind as "bin_op": AtomicBinOp,
            ordering: AtomicOrdering,
            syncscope: Option<Name>,
            alignment: Option<u64>,
            is_volatile as "volatile_": Unit,
            access_groups: Option<AccessGroups>,
            alias_scopes: Option<AliasScopes>,
            noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>,
        }
        results { result: SameAs(value) }
        format "(`volatile` $is_volatile^)? $kind $address `,` $value (`syncscope` `(` $syncscope^ `)`)? $ordering
                attr-dict `:` type($address) `,` type($value)"
        verify check_update
    }

    /// Stores `value` if memory holds `expected`, in one step. Gives what was there, and whether it stored.
    CmpXchg = "llvm.cmpxchg" {
        operands { address: AnyPointer, expected: SameAs(value), value: Any }
        attrs {
            success_ordering: AtomicOrdering,
            failure_ordering: AtomicOrdering,
            syncscope: Option<Name>,
            alignment: Option<u64>,
            is_weak as "weak": Unit,
            is_volatile as "volatile_": Unit,
            access_groups: Option<AccessGroups>,
            alias_scopes: Option<AliasScopes>,
            noalias_scopes: Option<AliasScopes>,
            tbaa: Option<TbaaTags>,
        }
        results { result: WithFlag(value) }
        format "(`weak` $is_weak^)? (`volatile` $is_volatile^)? $address `,` $expected `,` $value
                (`syncscope` `(` $syncscope^ `)`)? $success_ordering $failure_ordering
                attr-dict `:` type($address) `,` type($value)"
        verify check_exchange
    }

    /// Orders the accesses before it against those after it.
    Fence = "llvm.fence" {
        attrs { ordering: AtomicOrdering, syncscope: Option<Name> }
        format "(`syncscope` `(` $syncscope^ `)`)? $ordering attr-dict"
        verify check_fence
    }
}

fn check_atomic_type(cx: &Verifier, ty: Type) -> Result<()> {
    let ctx = cx.ctx;
    let width = ty.integer_width(ctx).or(is_float(ctx, ty).then(|| ty.bit_width(ctx).unwrap_or(128)));
    ensure!(
        is_pointer(ctx, ty) || width.is_some_and(|width| width >= 8 && width.is_power_of_two()),
        "an atomic access needs a pointer, or a number of 8, 16, 32… bits, not `{}`",
        cx.show(ty)
    );
    Ok(())
}

fn check_is_ordered(ordering: AtomicOrdering) -> Result<()> {
    let is_ordered = !matches!(ordering, AtomicOrdering::NotAtomic | AtomicOrdering::Unordered);
    ensure!(is_ordered, "the ordering must be `monotonic` or stronger, not `{}`", ordering.keyword());
    Ok(())
}

/// What a load and a store have in common.
#[inline]
pub(super) fn check_access(
    cx: &Verifier,
    ty: Type,
    ordering: AtomicOrdering,
    alignment: Option<u64>,
    syncscope: Option<Name>,
) -> Result<()> {
    if ordering == AtomicOrdering::NotAtomic {
        ensure!(syncscope.is_none(), "only an atomic access has a `syncscope`");
        return Ok(());
    }
    ensure!(alignment.is_some(), "an atomic access needs an `alignment`");
    check_atomic_type(cx, ty)
}

fn check_update(cx: &Verifier, op: AtomicRmw) -> Result<()> {
    use AtomicBinOp::*;
    let (ctx, ty, kind) = (cx.ctx, cx.ty(op.value), op.kind.keyword());
    match op.kind {
        Xchg => check_atomic_type(cx, ty)?,
        FAdd | FSub | FMax | FMin | FMaximum | FMinimum => {
            let vector = ty.as_vector(ctx).filter(|vector| is_vector(ctx, ty) && !vector.is_scalable());
            let is_valid = is_float(ctx, vector.map_or(ty, |vector| vector.element));
            ensure!(is_valid, "`{kind}` needs a float or a fixed vector of floats, not `{}`", cx.show(ty));
        }
        _ => {
            let is_valid = matches!(ty.integer_width(ctx), Some(8 | 16 | 32 | 64));
            ensure!(is_valid, "`{kind}` needs an integer of 8, 16, 32 or 64 bits, not `{}`", cx.show(ty));
        }
    }
    check_is_ordered(op.ordering)
}

fn check_exchange(cx: &Verifier, op: CmpXchg) -> Result<()> {
    let ty = cx.ty(op.value);
    let is_comparable = ty.is_signless_integer(cx.ctx) || is_pointer(cx.ctx, ty);
    ensure!(is_comparable, "the values must be signless integers or pointers, not `{}`", cx.show(ty));
    check_atomic_type(cx, ty)?;
    check_is_ordered(op.success_ordering)?;
    check_is_ordered(op.failure_ordering)?;
    let releases = matches!(op.failure_ordering, AtomicOrdering::Release | AtomicOrdering::AcqRel);
    ensure!(!releases, "an exchange that fails stores nothing, so it cannot release");
    Ok(())
}

fn check_fence(_: &Verifier, op: Fence) -> Result<()> {
    let orders = op.ordering.bits() >= AtomicOrdering::Acquire.bits();
    ensure!(orders, "the ordering must be `acquire`, `release`, `acq_rel` or `seq_cst`");
    Ok(())
}
