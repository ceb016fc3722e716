//! The passes on `tensor.empty`.

use rappel_core::prelude::*;
use rappel_dialects::shapes::Slice;
use rappel_dialects::{bufferization, tensor};
use rappel_passes::Rewriter;

use super::slices::is_insertion;
use crate::build::ops_where;

pub fn to_alloc_tensor(rw: &mut Rewriter) {
    for op in rw.all::<tensor::Empty>() {
        let sizes = &Values::from_slice(rw.body().operands(op));
        rw.take(op).replace_with(bufferization::AllocTensor { sizes, ..default() });
    }
}

/// Where a tensor is worked out in an empty one and then put somewhere, it is worked out there from the start.
pub fn eliminate(rw: &mut Rewriter) -> Result<()> {
    let puts = |op: OpRef| is_insertion(op.def()) || op.is::<bufferization::MaterializeInDestination>();
    let ops = ops_where(rw.ctx, rw.body(), puts);
    let mut visited = HashSet::new();
    // A later one may bring the destination of an earlier one into place.
    for op in ops.into_iter().rev() {
        let (ctx, state) = (rw.ctx, rw.body().state(op));
        let Some((user, position)) = first_update(rw, state.operands[0], &mut visited) else { continue };
        let (empty, ty) = (rw.body().operands(user)[position], rw.ty(state.operands[0]));
        if rw.ty(empty) != ty || !state.operands[1..].iter().all(|&value| rw.is_available(value, user)) {
            continue;
        }
        let source = state.operands[1];
        let target = if is_insertion(state.def) {
            let Slice { offsets, sizes, strides } = Slice::of(state.parts(ctx));
            let ((static_offsets, offsets), (static_sizes, sizes), (static_strides, strides)) =
                (offsets, sizes, strides);
            let slice =
                tensor::ExtractSlice { source, offsets, sizes, strides, static_offsets, static_sizes, static_strides };
            rw.take(user).emit_as(slice, ty)?
        } else if rw.ty(source) == ty {
            source
        } else if may_adopt(rw, user, op) {
            let materialization = state.parts(ctx).view();
            rw.take(op).refill(bufferization::MaterializeInDestination { restrict: false, ..materialization });
            rw.take(user).emit_as(bufferization::ToTensor { buffer: source, restrict: true, writable: true }, ty)?
        } else {
            continue;
        };
        rw.set_operand(user, position, target);
        if let Some(empty) = rw.body().defining_op(empty).filter(|&empty| rw.is_dead(empty)) {
            rw.erase(empty);
        }
    }
    Ok(())
}

/// The update of a `tensor.empty` that `value` comes from by further updates. Each value is followed only once.
fn first_update(rw: &Rewriter, mut value: Value, visited: &mut HashSet<Value>) -> Option<User> {
    while visited.insert(value) {
        let op = rw.at(rw.body().defining_op(value)?);
        let (.., position) = op.aliases().find(|&(result, how, _)| result == value && how == Aliasing::Updates)?;
        value = op.operands()[position];
        if rw.definition::<tensor::Empty>(value).is_some() {
            return Some((op.id, position));
        }
    }
    None
}

/// Whether the updates from `first` on may be made in the memref that the op `materialization` puts them in.
fn may_adopt(rw: &Rewriter, first: Op, materialization: Op) -> bool {
    const MOST_BETWEEN: usize = 256;
    let bufferization::MaterializeInDestination { source, dest, restrict, .. } = rw.at(materialization).view();
    let mut between = Vec::new();
    for op in std::iter::successors(Some(first), |&op| rw.body().next_op(op)).take(MOST_BETWEEN) {
        if op == materialization {
            // The memref may change afterwards, so nothing that may lie in it can be used then.
            let is_used_up = |result| rw.users(result).all(|(user, _)| user == op || between.contains(&user));
            let mut results = between.iter().flat_map(|&op| rw.at(op).aliases().map(|(result, ..)| result));
            return restrict && rw.ty(dest).shape(rw.ctx) == rw.ty(source).shape(rw.ctx) && results.all(is_used_up);
        }
        // It could see the memref change early.
        if !rw.at(op).effects().is_none() {
            break;
        }
        between.push(op);
    }
    false
}
