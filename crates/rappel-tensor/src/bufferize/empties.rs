//! The passes on `tensor.empty`.

use rappel_core::prelude::*;
use rappel_dialects::shapes::Slice;
use rappel_dialects::{bufferization, tensor};
use rappel_passes::Rewriter;

use super::slices::is_insertion;

pub fn to_alloc_tensor(rw: &mut Rewriter) {
    for op in rw.all::<tensor::Empty>() {
        let sizes = &Values::from_slice(rw.body().operands(op));
        rw.take(op).replace_with(bufferization::AllocTensor { sizes, ..default() });
    }
}

/// Where a tensor is worked out in an empty one and then put somewhere, it is worked out there from the start.
pub fn eliminate(rw: &mut Rewriter) -> Result<()> {
    let mut ops = Vec::new();
    let puts = |def: &OpDef| is_insertion(def) || def == bufferization::MaterializeInDestination::DEF;
    rw.body().walk(Body::ROOT, &mut |op| ops.extend(puts(rw.body().def(op)).then_some(op)));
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
        } else if state.prop("restrict").is_some() && rw.ty(source).shape(ctx) == ty.shape(ctx) && is_next(rw, user, op)
        {
            rw.change(op, |state| state.props[0] = None);
            rw.take(user).emit_as(bufferization::ToTensor { buffer: source, restrict: true, writable: true }, ty)?
        } else {
            continue;
        };
        rw.set_operand(user, position, target);
        rw.body().defining_op(empty).filter(|&empty| rw.is_dead(empty)).into_iter().for_each(|empty| rw.erase(empty));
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

/// Whether `last` soon follows `first` in its block, with nothing between that could see a memref change early.
fn is_next(rw: &Rewriter, first: Op, last: Op) -> bool {
    const MOST_BETWEEN: usize = 256;
    let mut ops = std::iter::successors(Some(first), |&op| rw.body().next_op(op)).take(MOST_BETWEEN);
    ops.find(|&op| op == last || !rw.at(op).effects().is_none()) == Some(last)
}
