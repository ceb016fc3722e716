//! Where the descriptor that an unranked memref points to is kept.
//!
//! Each op that makes one has a slot on the stack, which serves every turn of a loop. So whatever may outlast the turn
//! takes a copy: a block's argument to a slot of its own, a function's result and a task to the heap, and memory to the
//! module's table of *lasting* descriptors. The table also takes those that are too large for a slot.

use rappel_core::builtin::UnrealizedCast;
use rappel_dialects::llvm::{self, ICmpPredicate};
use rappel_dialects::{cf, memref, omp};

use super::lasting::intern;
use crate::prelude::*;

/// Room for the descriptor of any memref of rank 30 or less.
const SLOT_SIZE: i64 = 512;

#[inline]
pub(crate) fn is_unranked(ctx: &Context, ty: Type) -> bool {
    matches!(ty.kind(ctx), TypeKind::UnrankedMemRef { .. })
}

/// The bytes of the descriptor that an unranked memref of type `ty` and this rank points to.
pub(super) fn descriptor_size(cx: &mut Lowering, ty: Type, rank: Value) -> Result<Value> {
    let (pointer, index) = (cx.size_of(cx.data_pointer_type(ty)?)?, cx.size_of(Type::INDEX)?);
    // Two pointers and the offset, then a size and a stride for each dimension.
    let dimensions = cx.mul(rank, index)?;
    let half = cx.add(pointer, dimensions)?;
    let whole = cx.add(half, half)?;
    cx.add(whole, index)
}

/// The same memref with the descriptor that `copy` gives for the address and the size of its own.
fn moved(
    cx: &mut Lowering,
    memref: Value,
    copy: impl FnOnce(&mut Lowering, Value, Value) -> Result<Value>,
) -> Result<Value> {
    let (ty, rank, old) = (cx.ty(memref), cx.part(memref, 0)?, cx.part(memref, 1)?);
    let new = descriptor_size(cx, ty, rank).and_then(|size| copy(cx, old, size))?;
    cx.join(ty, &[rank, new])
}

/// A memref that is only passed along need not have a descriptor, as one from `ub.poison` has not.
fn is_absent(cx: &mut Lowering, address: Value) -> Result<Value> {
    cx.zero(cx.pointer).and_then(|null| cx.compare(ICmpPredicate::Eq, address, null))
}

fn copy_if_present(cx: &mut Lowering, new: Value, old: Value, size: Value) -> Result<Value> {
    let (is_absent, nothing) = (is_absent(cx, old)?, cx.index(0));
    let length = cx.select(is_absent, nothing, size)?;
    cx.copy_bytes(new, old, length).map(|()| new)
}

/// The memref with a copy of its descriptor that someone must free.
pub(crate) fn on_heap(cx: &mut Lowering, memref: Value) -> Result<Value> {
    moved(cx, memref, |cx, old, size| cx.malloc(size).and_then(|new| copy_if_present(cx, new, old, size)))
}

/// A value of any type as it may be kept in memory.
#[inline]
pub(crate) fn lasting(cx: &mut Lowering, value: Value) -> Result<Value> {
    if is_unranked(cx.ctx, cx.ty(value)) { moved(cx, value, intern) } else { Ok(value) }
}

/// The memref with a copy of its descriptor that lasts until the position is reached again.
pub(crate) fn settled(cx: &mut Lowering, memref: Value) -> Result<Value> {
    if may_escape_unseen(cx) {
        return lasting(cx, memref);
    }
    let slot = cx.stack_slot(llvm::array(cx.ctx, SLOT_SIZE as u64, Type::I8), Some(8))?;
    moved(cx, memref, |cx, old, size| {
        let name = format!("settle_descriptor.i{}", cx.options.index_width);
        cx.call_helper(&name, &[slot, old, size], cx.pointer, |cx, arguments| {
            let (slot, old, size, limit) = (arguments[0], arguments[1], arguments[2], cx.index(SLOT_SIZE));
            let fits = cx.compare(ICmpPredicate::Ule, size, limit)?;
            let new = cx.if_else(fits, &[cx.pointer], &mut |cx, fits| {
                Ok(smallvec![if fits { copy_if_present(cx, slot, old, size)? } else { intern(cx, old, size)? }])
            })?;
            Ok(new[0])
        })
    })
}

/// Gives a block's unranked arguments their own slots. One may come from another's, so they go by way of spare ones.
pub(crate) fn adopt(cx: &mut Lowering, arguments: &[Value]) -> Result<()> {
    let mut copies = Values::from_slice(arguments);
    for _ in 0..arguments.len().min(2) {
        for memref in &mut copies {
            *memref = settled(cx, *memref)?;
        }
    }
    arguments.iter().zip(copies).try_for_each(|(&argument, copy)| cx.take_parts_from(argument, copy))
}

struct HasUnseenEscapes(bool);

/// Whether a descriptor that is made here may outlast its turn through an op that another pass lowers.
pub(super) fn may_escape_unseen(cx: &mut Lowering) -> bool {
    !cx.is_at_entry() && cx.body_fact(|cx| HasUnseenEscapes(has_unseen_escapes(cx))).0
}

fn has_unseen_escapes(cx: &Lowering) -> bool {
    let (ctx, body) = (cx.ctx, &cx.body);
    // For the argument of any block but a function's first: whether this walk is the one to convert it.
    let is_converted_here = |value: Value| {
        let ValueDef::Argument(block) = body.value_def(value) else { return None };
        let region = body.region_of(block).filter(|&region| body.entry(region) == Some(block));
        let owner = region.and_then(|region| body.owner_of(region)).map(|owner| body.def(owner));
        let is_parameter = owner.is_some_and(|owner| owner.traits.has(Trait::Function));
        (!is_parameter).then(|| cx.lowers(cf::Br::DEF) && owner.is_none_or(|owner| cx.lowers(owner)))
    };
    let values = || (0..body.value_count()).map(Value::from_index);
    let ops_of = |def: &'static OpDef| (0..body.op_count()).map(Op::from_index).filter(move |&op| body.def(op) == def);
    let first_operands = |def| ops_of(def).filter_map(|op| Some(body.ty(*body.operands(op).first()?)));
    let escapes_later = |value| {
        let ty = body.ty(value);
        (ty.element(ctx).is_some_and(|element| is_unranked(ctx, element)) && !cx.lowers(memref::Store::DEF))
            || (is_unranked(ctx, ty) && is_converted_here(value) == Some(false))
    };
    // After an earlier pass, the memref is cast and travels as a struct or as its fields.
    let may_hide_one = |ty: Type| llvm::is_pointer(ctx, ty) || ty.is::<llvm::Struct>(ctx);
    let has_escaped_earlier = || {
        first_operands(UnrealizedCast::DEF).any(|ty| is_unranked(ctx, ty))
            && (values().any(|value| may_hide_one(body.ty(value)) && is_converted_here(value).is_some())
                || first_operands(llvm::Store::DEF).any(may_hide_one))
    };
    values().any(escapes_later)
        || (!cx.lowers(omp::Task::DEF) && ops_of(omp::Task::DEF).next().is_some())
        || has_escaped_earlier()
}
