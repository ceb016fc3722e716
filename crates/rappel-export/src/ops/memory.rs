//! Addresses, accesses and atomics. An alignment that is not given comes from the data layout.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::{given_alignment, stack};
use crate::ll::{Access, Flags, Operation};
use crate::{Export, Hooks, Operands, ll};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.add(alloca);
    hooks.add(element_address);
    hooks.add(load);
    hooks.add(store);
    hooks.add(read_modify_write);
    hooks.add(compare_exchange);
    hooks.add(fence);
    hooks.add_for(llvm::VaArg::DEF, |cx| cx.emit(Operation::VaArg, Flags::NONE));
}

fn alloca(cx: &mut Export, op: llvm::Alloca) -> Result<()> {
    let element = cx.ty(op.element)?;
    let alignment = given_alignment(op.alignment)?.unwrap_or(alignment_of(cx, element)?.preferred);
    let (alloca, flags) = (Operation::Alloca { element, alignment }, Flags::INALLOCA.when(op.inalloca));
    let wanted = cx.result_type()?;
    let Some(own) = stack::unlike(cx, wanted)? else { return cx.emit(alloca, flags) };
    let slot = cx.function.push(alloca, flags, own, &[cx.value(op.count)]);
    cx.emit_with(stack::CAST, Flags::NONE, &[slot])
}

fn element_address(cx: &mut Export, op: llvm::GetElementPtr) -> Result<()> {
    let mut operands = Operands::new();
    operands.push(cx.value(op.base));
    for index in op.all_indices() {
        operands.push(match index {
            llvm::GepIndex::Constant(index) => ll::Value::i32(index),
            llvm::GepIndex::Dynamic(index) => cx.value(index),
        });
    }
    let is_in_bounds = op.no_wrap.contains(llvm::NoWrap::INBOUNDS_FLAG);
    let signed = if is_in_bounds { Flags::INBOUNDS } else { Flags::NUSW.when(op.no_wrap.contains(llvm::NoWrap::NUSW)) };
    let (element, flags) = (cx.ty(op.element)?, signed | Flags::NUW.when(op.no_wrap.contains(llvm::NoWrap::NUW)));
    cx.emit_with(Operation::GetElementPtr(element), flags, &operands)
}

fn load(cx: &mut Export, op: llvm::Load) -> Result<()> {
    let ty = cx.result_type()?;
    let alignment = given_alignment(op.alignment)?.unwrap_or(alignment_of(cx, ty)?.abi);
    cx.emit(Operation::Load(access(cx, alignment, op.ordering, op.syncscope)), Flags::VOLATILE.when(op.is_volatile))
}

fn store(cx: &mut Export, op: llvm::Store) -> Result<()> {
    let alignment = given_alignment(op.alignment)?.unwrap_or(alignment_of(cx, cx.value(op.value).ty())?.abi);
    cx.emit(Operation::Store(access(cx, alignment, op.ordering, op.syncscope)), Flags::VOLATILE.when(op.is_volatile))
}

fn read_modify_write(cx: &mut Export, op: llvm::AtomicRmw) -> Result<()> {
    let kind = ll::RmwOp::from_keyword(op.kind.keyword().trim_start_matches('_')).unwrap_or_default();
    let access = access(cx, atomic_alignment(cx, op.alignment, op.value)?, op.ordering, op.syncscope);
    cx.emit(Operation::AtomicRmw(kind, access), Flags::VOLATILE.when(op.is_volatile))
}

fn compare_exchange(cx: &mut Export, op: llvm::CmpXchg) -> Result<()> {
    let access = access(cx, atomic_alignment(cx, op.alignment, op.value)?, op.success_ordering, op.syncscope);
    let flags = Flags::WEAK.when(op.is_weak) | Flags::VOLATILE.when(op.is_volatile);
    cx.emit(Operation::CmpXchg(access, ordering(op.failure_ordering)), flags)
}

fn fence(cx: &mut Export, op: llvm::Fence) -> Result<()> {
    cx.emit(Operation::Fence(ordering(op.ordering), cx.string(op.syncscope.unwrap_or_default())), Flags::NONE)
}

#[inline]
fn access(cx: &Export, alignment: u64, order: llvm::AtomicOrdering, scope: Option<Name>) -> Access {
    Access { alignment, ordering: ordering(order), scope: cx.string(scope.unwrap_or_default()) }
}

fn ordering(order: llvm::AtomicOrdering) -> ll::Ordering {
    use ll::Ordering::*;
    // Number 3 is not used.
    [NotAtomic, Unordered, Monotonic, Acquire, Acquire, Release, AcqRel, SeqCst][order as usize]
}

/// That of the type, up to the most that an instruction can state.
#[inline]
fn alignment_of(cx: &Export, ty: ll::Type) -> Result<ll::Alignment> {
    const MOST: u64 = 1 << 32;
    let Some(mut natural) = ty.stated_alignment(cx.llvm) else {
        bail!("the LLVM type `{:.300}` has no size", ty.show(cx.llvm))
    };
    (natural.abi, natural.preferred) = (natural.abi.min(MOST), natural.preferred.min(MOST));
    Ok(natural)
}

/// By default, an atomic value is aligned to its whole size.
fn atomic_alignment(cx: &Export, given: Option<u64>, value: Value) -> Result<u64> {
    let size = cx.value(value).ty().store_size(cx.llvm).unwrap_or(0);
    ensure!(size.is_power_of_two(), "the size of an atomic value must be a power of two, not {size} bytes");
    ensure!(size <= 1 << 28, "an atomic value has at most 2^28 bytes, which is the limit");
    Ok(given_alignment(given)?.unwrap_or(size))
}
