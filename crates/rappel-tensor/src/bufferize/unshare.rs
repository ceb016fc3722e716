//! Where a slice is taken, changed and put back into a tensor that must be copied anyway, that copy is made first, so
//! that the slice needs none of its own.

use rappel_core::prelude::*;
use rappel_dialects::{bufferization, tensor};
use rappel_passes::Rewriter;

use super::Scope;
use super::makers::dynamic_sizes;
use super::plan::{Kind, Origin, Plan, Verdict};
use super::slices::extracts_for;

/// Gives whether there was any such place. The plan then no longer holds.
pub fn run(scope: &Scope, plan: &Plan, rw: &mut Rewriter) -> Result<bool> {
    let mut has_changed = false;
    for touch in &plan.touches {
        let (Verdict::Blocked(_), Kind::Write { keeps, .. }) = (touch.verdict, touch.kind) else { continue };
        let Some(slice) = slice_put_back(plan, rw, touch.op) else { continue };
        let (origin, needs_elements) = (plan.origin_of(touch.value), keeps || touch.refills);
        if keeps {
            scope.tell_of_copy(plan, rw.at(touch.op), touch, origin != Origin::Fixed);
        } else if origin != Origin::Undefined && !touch.refills {
            continue;
        }
        let ty = rw.take(slice).ty(touch.value);
        let sizes = &if needs_elements { Values::new() } else { dynamic_sizes(rw, touch.value)? };
        let copy = bufferization::AllocTensor { sizes, copy: needs_elements.then_some(touch.value), ..default() };
        let copy = rw.emit_as(copy, ty)?;
        rw.set_operand(slice, 0, copy);
        rw.set_operand(touch.op, 1, copy);
        has_changed = true;
    }
    Ok(has_changed)
}

/// The op that has taken, in the same block, the slice that `insertion` puts back changed.
fn slice_put_back(plan: &Plan, rw: &Rewriter, insertion: Op) -> Option<Op> {
    let source = rw.at(insertion).get::<tensor::InsertSlice>()?.source;
    let head = plan.chains.head(rw.at(insertion), source);
    let slice = rw.body().defining_op(head)?;
    let is_near = rw.body().block_of(slice) == rw.body().block_of(insertion);
    (head != source && is_near && rw.use_count(head) <= 2 && extracts_for(rw.at(slice), insertion)).then_some(slice)
}
