//! The stack: slots that are allocated once, and scopes that give back what was allocated within them.

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, intrinsics};

use super::Lowering;

/// The most bytes that a function's scopes move to its start. There they add up, and last through a recursive call.
const MOST_HOISTED: u64 = 1024;

/// The innermost [allocation scope](Lowering::allocation_scope).
#[derive(Clone, Copy, Default)]
pub(super) struct Turn {
    has_grown: bool,
    /// The [depth](super::blocks::Flow::depth) of the ops that run once in it.
    depth: Option<u32>,
}

/// Whether an earlier pass has made unranked memrefs, whose descriptors must last as long as the function.
struct HasLoweredDescriptors(bool);

impl Lowering<'_> {
    /// The address of room for one `ty`. It is allocated once, on entry, so it does not grow the stack in a loop.
    pub fn stack_slot(&mut self, ty: Type, alignment: Option<u64>) -> Result<Value> {
        let one = self.index(1);
        let (count, element) = (self.value(one)?, self.convert(ty)?);
        let mut state = OpState::of(self.ctx, llvm::Alloca { count, element, alignment, inalloca: false }, self.loc);
        state.results.push(self.pointer);
        let op = self.body.create(&state);
        match self.scope.frame {
            Some(frame) => {
                self.body.insert_after(frame, self.scope.last_constant.filter(|_| self.scope.entry == Some(frame)), op)
            }
            None => self.link(op),
        }
        Ok(self.body.result(op, 0))
    }

    /// Runs `work`, and then releases what the ops that it built have allocated on the stack. If they allocate
    /// nothing, this builds nothing.
    #[inline]
    pub fn allocation_scope<T>(&mut self, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let (block, turn) = (self.block(), Turn { has_grown: false, depth: Some(self.flow.depth + 1) });
        let (previous, outer) = (self.body.last_op(block), std::mem::replace(&mut self.scope.turn, turn));
        let result = work(self)?;
        if std::mem::replace(&mut self.scope.turn, outer).has_grown {
            self.restore_stack_to(block, previous)?;
        }
        Ok(result)
    }

    #[cold]
    fn restore_stack_to(&mut self, block: Block, previous: Option<Op>) -> Result<()> {
        let save = self.body.create(&self.state(intrinsics::StackSave::DEF, &[], &[self.pointer]));
        self.body.insert_after(block, previous, save);
        self.effect(intrinsics::StackRestore { pointer: self.body.result(save, 0) })
    }

    /// Whether one [slot](Lowering::stack_slot) of this size is to serve the op in hand on every turn of its loop.
    /// LLVM can keep a slot in registers.
    pub(crate) fn claims_slot(&mut self, bytes: u64) -> bool {
        let runs_once = self.scope.turn.depth == Some(self.flow.depth) && self.op.index() < self.source_ops;
        let total = self.scope.hoisted.saturating_add(bytes);
        let is_granted = runs_once && total <= MOST_HOISTED;
        if is_granted {
            self.scope.hoisted = total;
        }
        is_granted
    }

    #[cold]
    pub(super) fn note_stack_allocation(&mut self, op: Op) {
        let find = |cx: &Self| {
            let unranked = llvm::literal_struct(cx.ctx, &[cx.index_type(), cx.pointer]);
            let mut ops = (0..cx.source_ops).map(Op::from_index);
            HasLoweredDescriptors(
                ops.any(|op| cx.body.def(op) == llvm::InsertValue::DEF && cx.body.result_types(op) == [unranked]),
            )
        };
        let may_be_descriptor = op.index() < self.source_ops && self.body.def(op) == llvm::Alloca::DEF;
        self.scope.turn.has_grown |= !(may_be_descriptor && self.body_fact(find).0);
    }
}
