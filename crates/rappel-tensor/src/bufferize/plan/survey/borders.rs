//! Where tensors meet memrefs: `bufferization.to_buffer` and `to_tensor`.

use rappel_core::prelude::*;
use rappel_dialects::{bufferization, memref};

use super::Survey;
use crate::bufferize::layout::{self, fits};
use crate::bufferize::plan::{Kind, Origin};

impl Survey<'_> {
    pub(super) fn expose(&mut self, op: OpRef, bufferization::ToBuffer { tensor, read_only }: bufferization::ToBuffer) {
        let (memref, ty) = (op.result(0), op.result_types()[0]);
        if self.escapes(memref)
            && (self.scope.options.owns_buffers || self.plan.origin_of(tensor) != Origin::Fixed || !read_only)
        {
            return self.touch(op.id, Some(0), tensor, Kind::Take);
        }
        if !fits(op.ctx, self.plan.layout_of(tensor), ty) {
            self.touch(op.id, Some(0), tensor, Kind::Read);
            self.define(memref, Origin::Fresh, ty);
        } else if read_only {
            self.touch(op.id, Some(0), tensor, Kind::Read);
            self.view(memref, tensor, ty);
        } else {
            self.write(op.id, Some(0), tensor, Some(memref), true);
            self.define(memref, Origin::Updated, ty);
        }
        self.exposed.extend(self.scope.options.owns_buffers.then_some(memref));
    }

    /// Whether the memref, or a view of it, is freed or goes where its uses cannot be followed.
    fn escapes(&mut self, memref: Value) -> bool {
        let rw = self.rw;
        let (body, mut views, mut seen) = (rw.body(), vec![(memref, false)], HashSet::new());
        // The buffer lasts to the end of its block, but liveness does not see what comes back from a call.
        let is_in_block = |user: OpRef| {
            let mut outwards = std::iter::successors(Some(user), |op| op.parent());
            outwards.any(|op| body.block_of(op.id) == body.defining_block(memref))
        };
        while let Some((view, is_returned)) = views.pop() {
            for (user, position) in rw.users(view).map(|(user, position)| (rw.at(user), position)) {
                let is_freed = user.accesses().any(|access| access.effect == Effect::Free && access.on == Some(view));
                let is_picked = user.aliases().any(|(_, how, _)| how == Aliasing::MayBe);
                let is_handed_on = user.has(Trait::Terminator) || !user.def().meaning.passages.is_empty();
                if is_freed || is_picked || is_handed_on || user.is::<memref::Store>() && position == 0 {
                    return true;
                }
                if is_returned && !is_in_block(user) {
                    return true;
                }
                let aliases = user.aliases().filter(|alias| alias.2 == position && !self.is_tensor(alias.0));
                views.extend(aliases.map(|alias| (alias.0, is_returned)));
                let returned = body.results(user.id).enumerate().filter(|&(index, result)| {
                    body.ty(result).is_memref(user.ctx) && self.may_return_argument(user, index) && seen.insert(result)
                });
                views.extend(returned.map(|(_, result)| (result, true)));
            }
        }
        false
    }

    /// Whether the op is a call whose memref result may be one that it is given.
    fn may_return_argument(&mut self, call: OpRef, result: usize) -> bool {
        match call.callee() {
            Some((Callee::Symbol(name), _)) => *self
                .may_be_argument
                .entry((name, result))
                .or_insert_with(|| self.scope.may_return_argument(name, result)),
            indirect => indirect.is_some(),
        }
    }

    /// Without `restrict` the memref may change, so the tensor is a copy.
    pub(super) fn adopt(
        &mut self,
        op: OpRef,
        bufferization::ToTensor { buffer, restrict, writable }: bufferization::ToTensor,
    ) {
        let (result, ty) = (op.result(0), self.rw.ty(buffer));
        match restrict && self.plan.member(buffer).is_none() {
            true => self.define(result, if writable { Origin::Lent } else { Origin::Fixed }, ty),
            false => self.define(result, Origin::Fresh, layout::of_copy(op.ctx, ty)),
        }
    }
}
