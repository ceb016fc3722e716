//! The one rule for a value that cannot be made: one whose type has no lowering, or a buffer whose layout is not known.
//!
//! It is left out, with the ops that take it and their results in turn, if none of them does anything that shows. A write to
//! such a buffer does not. Otherwise the ops stay, and the first that cannot be lowered is the error.

use rappel_core::prelude::*;

use crate::memref::known_layout;
use crate::types::TypeTable;

#[derive(Clone, Copy, PartialEq)]
enum Verdict {
    Unknown,
    Fine,
    NoType,
    /// A view may have it.
    NoBuffer,
}

#[derive(Default)]
pub(super) struct Idle {
    /// By type. A body without such values costs one look here for each of its own.
    verdicts: Vec<Verdict>,
}

impl Idle {
    pub fn leave_out(&mut self, ctx: &Context, types: &mut TypeTable, body: &mut Body) {
        let mut impossible = Vec::new();
        for value in (0..body.value_count()).map(Value::from_index) {
            if self.verdicts.get(body.ty(value).index()) != Some(&Verdict::Fine) {
                impossible.extend(self.maker_if_impossible(ctx, types, body, value));
            }
        }
        if !impossible.is_empty() {
            idle_ops(ctx, body, impossible).into_iter().for_each(|op| body.unlink(op));
        }
    }

    #[inline(never)]
    fn maker_if_impossible(&mut self, ctx: &Context, types: &mut TypeTable, body: &Body, value: Value) -> Option<Op> {
        let ty = body.ty(value);
        self.verdicts.resize(self.verdicts.len().max(ty.index() + 1), Verdict::Unknown);
        let verdict = &mut self.verdicts[ty.index()];
        if *verdict == Verdict::Unknown {
            *verdict = match ty.as_memref(ctx) {
                _ if types.whole(ty).is_err() => Verdict::NoType,
                Some(memref) if memref.layout.is_some() && known_layout(ctx, memref).is_none() => Verdict::NoBuffer,
                _ => Verdict::Fine,
            };
        }
        let maker = body.defining_op(value).filter(|&op| body.block_of(op).is_some())?;
        match verdict {
            Verdict::NoType => Some(maker),
            Verdict::NoBuffer => allocates(body.op(ctx, maker), value).then_some(maker),
            _ => None,
        }
    }
}

fn allocates(op: OpRef, value: Value) -> bool {
    op.accesses()
        .any(|access| access.on == Some(value) && matches!(access.effect, Effect::Allocate | Effect::AllocateOnStack))
}

/// Of the ops that depend on those in `pending`, the ones that nothing needs.
#[cold]
fn idle_ops(ctx: &Context, body: &Body, mut pending: Vec<Op>) -> HashSet<Op> {
    let (uses, mut idle) = (UseIndex::of(body), HashSet::new());
    let users = |value| uses.users(body, value).map(|(user, _)| user);
    let results = |op: Op| body.results(op).map(move |result| (op, result));
    let made = pending.iter().copied().flat_map(results);
    let mut buffers: HashSet<Value> =
        made.filter(|&(op, value)| allocates(body.op(ctx, op), value)).map(|made| made.1).collect();
    while let Some(op) = pending.pop() {
        if idle.insert(op) {
            pending.extend(body.results(op).flat_map(users));
        }
    }
    let mut viewed: Vec<Value> = buffers.iter().copied().collect();
    while let Some(buffer) = viewed.pop() {
        let views =
            users(buffer).flat_map(results).filter(|&(op, view)| body.op(ctx, op).viewed_by(view) == Some(buffer));
        viewed.extend(views.map(|(_, view)| view).filter(|&view| buffers.insert(view)));
    }

    let is_unseen =
        |access: Access| !Effects::LASTING.has(access.effect) || access.on.is_some_and(|on| buffers.contains(&on));
    let shows = |op: OpRef| {
        op.has(Trait::Terminator) || !op.regions().is_empty() || !(op.is_droppable() || op.accesses().all(is_unseen))
    };
    pending.extend(idle.iter().filter(|&&op| shows(body.op(ctx, op))));
    while let Some(op) = pending.pop() {
        if idle.remove(&op) {
            pending.extend(body.operands(op).iter().filter_map(|&operand| body.defining_op(operand)));
            // A user's pattern may yet make the buffer, and then the writes to it count.
            pending.extend(body.results(op).filter(|result| buffers.contains(result)).flat_map(users));
        }
    }
    idle
}
