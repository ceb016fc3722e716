//! Doing with fewer buffers, where a function is compiled: what nothing uses goes, and an op overwrites its own input.

use rappel_core::builtin::UnrealizedCast;
use rappel_core::prelude::*;
use rappel_dialects::linalg::{Structured, needed_operands};
use rappel_dialects::{bufferization, tensor};
use rappel_passes::Rewriter;

use super::Scope;
use crate::build::types_of;

/// An op with more operands is not searched for one to overwrite.
const MOST_OPERANDS: usize = 32;

/// Whether an update may land in a buffer that the program sees in another way, and so matter even if it is not used.
pub fn has_loans(scope: &Scope, rw: &Rewriter, root: Op, ops: &[Op]) -> bool {
    let function = rw.at(root);
    scope.converts(function) && scope.writes_an_argument(function)
        || ops.iter().any(|&op| rw.at(op).get::<bufferization::ToTensor>().is_some_and(|adoption| adoption.writable))
}

/// Takes out those of the ops that give tensors which nothing needs.
pub fn drop_unused(rw: &mut Rewriter, ops: &[Op], has_loans: bool) {
    let casts: Vec<Op> = ops.iter().copied().filter(|&op| rw.at(op).is::<UnrealizedCast>()).collect();
    cancel_casts(rw, &casts);
    for &id in ops.iter().rev() {
        let (ctx, op) = (rw.ctx, rw.at(id));
        let is_on_tensors = types_of(op).any(|ty| ty.is_tensor(ctx));
        let may_write = || {
            !op.regions().is_empty()
                || op.has(Trait::Elementwise)
                || op.aliases().any(|alias| alias.1 == Aliasing::Updates)
        };
        if is_on_tensors
            && !op.result_types().is_empty()
            && rw.is_alive(id)
            && !(has_loans && may_write())
            && rw.is_dead(id)
        {
            rw.erase(id);
        }
    }
}

/// Where a chain of casts leads through tensors back to its first types, the first values stand for its end.
fn cancel_casts(rw: &mut Rewriter, casts: &[Op]) {
    let mut starts = HashMap::<Op, Op>::new();
    for &cast in casts {
        let op = rw.at(cast);
        let is_source = |maker: &OpRef| op.body.results(maker.id).eq(op.operands().iter().copied());
        let previous = op.operands().first().and_then(|&input| op.definition_of(input)).filter(is_source);
        let previous = previous.filter(|maker| maker.is::<UnrealizedCast>()).map(|maker| maker.id);
        let start = previous.and_then(|maker| starts.get(&maker).copied());
        starts.insert(cast, start.unwrap_or(cast));
        let leads_back = |&first: &Op| op.at(first).operand_types().eq(op.result_types().iter().copied());
        let has_tensors = types_of(op).any(|ty| ty.is_tensor(op.ctx));
        if let Some(first) =
            [Some(cast), previous, start].into_iter().flatten().find(leads_back).filter(|_| has_tensors)
        {
            let values = Values::from_slice(rw.body().operands(first));
            rw.take(cast).replace(&values);
        }
    }
}

/// Where the op works out a new tensor element by element from one that nothing else uses, that becomes its destination.
pub fn reuse_input(rw: &mut Rewriter, id: Op) {
    let op = rw.at(id);
    let is_empty = |value| rw.definition::<tensor::Empty>(value).is_some();
    let Some(&output) = op.operands().last().filter(|&&output| is_empty(output)) else { return };
    let Some(structured) = Structured::of(op).filter(|_| op.operands().len() <= MOST_OPERANDS) else { return };
    let last = op.operands().len() - 1;
    if structured.outputs().len() != 1
        || !structured.map(op.ctx, last).is_permutation(op.ctx)
        || needed_operands(op).is_none_or(|needed| needed[last])
    {
        return;
    }
    let is_spare = |&input: &Value| {
        let maker = op.definition_of(input).filter(|maker| op.body.block_of(maker.id) == op.body.block_of(id));
        let in_step =
            (0..last).filter(|&at| op.operands()[at] == input && structured.maps[at] == structured.maps[last]);
        rw.ty(input) == rw.ty(output)
            && rw.use_count(input) == in_step.count()
            && maker.is_some_and(|maker| maker.callee().is_some() || Structured::of(maker).is_some())
    };
    if let Some(input) = structured.inputs().iter().copied().find(is_spare) {
        rw.set_operand(id, last, input);
    }
}
