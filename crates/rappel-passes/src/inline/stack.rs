//! A callee's stack slots. Left where the call was, they would pile up in a loop, so they move to the caller's start.

use rappel_core::prelude::*;
use rappel_dialects::{build, llvm};

use crate::Rewriter;
use crate::memory::MemoryOps;

/// How many types are looked at for a slot's size, since a short text can stand for very many.
const MOST_TYPES: u32 = 1024;

/// What a function puts on the stack until it returns.
#[derive(Default)]
pub(super) struct Slots {
    pub values: Vec<Value>,
    pub bytes: u64,
}

impl Slots {
    /// `None` unless each has a known size, and is made at most once in a call.
    pub fn of(table: &MemoryOps, function: OpRef) -> Option<Self> {
        let mut slots = Self::default();
        slots.gather(table, function, true).map(|()| slots)
    }

    fn gather(&mut self, table: &MemoryOps, holder: OpRef, runs_once: bool) -> Option<()> {
        for op in holder.children() {
            let runs_once = runs_once && op.body.previous_block(op.body.block_of(op.id)?).is_none();
            if op.own_effects().has(Effect::AllocateOnStack) {
                let is_constant =
                    |&value: &Value| op.definition_of(value).is_some_and(|op| op.has(Trait::ConstantLike));
                let is_plain = op.own_effects().only(Effect::AllocateOnStack) && op.regions().is_empty();
                (runs_once && is_plain && op.operands().iter().all(is_constant)).then_some(())?;
                self.bytes = self.bytes.checked_add(slot_bytes(table, op)?)?;
                self.values.push(op.result(0));
            } else if !op.regions().is_empty() && !op.has(Trait::AllocationScope) {
                self.gather(table, op, runs_once && matches!(op.runs(), Some(Runs::Once | Runs::Maybe)))?;
            }
        }
        Some(())
    }
}

/// About how much of the stack an op takes.
fn slot_bytes(table: &MemoryOps, op: OpRef) -> Option<u64> {
    let (ctx, &[ty]) = (op.ctx, op.result_types()) else { return None };
    let bytes_of = |ty| bytes_of(ctx, ty, &mut { MOST_TYPES });
    let bytes = match op.get::<llvm::Alloca>() {
        Some(slot) if slot.inalloca => None,
        Some(slot) => {
            bytes_of(slot.element)?.checked_mul(build::stated_int(ctx, op.body, slot.count)?.try_into().ok()?)
        }
        None if !ty.is_memref(ctx) => bytes_of(table.contents(op)?),
        None => {
            let memref = ty.as_memref(ctx).filter(|memref| memref.layout.is_none())?;
            let mut sizes = op.operands().iter().map(|&size| build::known_int(ctx, op.body, size));
            memref.shape.iter().try_fold(bytes_of(memref.element)?, |bytes, &size| {
                bytes.checked_mul(u64::try_from(if size == DYNAMIC { sizes.next()?? } else { size }).ok()?)
            })
        }
    };
    bytes?.checked_add(op.attr("alignment").and_then(|alignment| alignment.as_int(ctx)).unwrap_or(0).unsigned_abs())
}

/// Looks at no more than `steps` types.
fn bytes_of(ctx: &Context, ty: Type, steps: &mut u32) -> Option<u64> {
    *steps = steps.checked_sub(1)?;
    if let Some(array) = ty.get::<llvm::Array>(ctx) {
        bytes_of(ctx, array.element, steps)?.checked_mul(array.len)
    } else if let Some(fields) = llvm::struct_fields(ctx, ty) {
        fields.iter().try_fold(0_u64, |sum, &field| sum.checked_add(bytes_of(ctx, field, steps)?))
    } else if ty.lane(ctx) != ty {
        bytes_of(ctx, ty.lane(ctx), steps)?.checked_mul(ty.element_count(ctx)?)
    } else if let Some(memref) = ty.as_memref(ctx) {
        Some(24 + 16 * memref.shape.len() as u64)
    } else {
        Some(ty.bit_width(ctx).map_or(16, |bits| bits.div_ceil(8).next_power_of_two().into()))
    }
}

/// The outermost block at whose start a slot can serve every run of `call`. Threads must not come to share one.
pub(super) fn frame_of(call: OpRef) -> Option<Block> {
    let runs_in_place =
        |op: &OpRef| op.runs().is_some_and(|runs| runs != Runs::Concurrently) && !op.has(Trait::Isolated);
    let outermost = std::iter::successors(Some(call), |op| op.parent().filter(runs_in_place)).last()?;
    outermost.parent().filter(|holder| holder.has(Trait::AllocationScope))?;
    call.body.entry(call.body.region_of(call.body.block_of(outermost.id)?)?)
}

/// Moves a slot to the start of `frame`, after the constants that it takes.
pub(super) fn hoist(rw: &mut Rewriter, slot: Value, frame: Block) -> Option<()> {
    let op = rw.body().defining_op(slot)?;
    for position in 0..rw.body().operands(op).len() {
        rw.share_constant(rw.body().defining_op(rw.body().operands(op)[position])?);
    }
    rw.at_start(frame).move_here(op);
    Some(())
}
