//! `linalg.softmax` as two reductions and two elementwise ops, on tensors or on memrefs.

use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, element_of, shape_of};
use rappel_dialects::{arith, math, memref};
use rappel_passes::Rewriter;

use super::{empty, fill, projection, structured};

/// Replaces the op in hand, and gives the structured ops that stand for it.
pub(super) fn decompose(rw: &mut Rewriter, op: linalg::Softmax) -> Result<[Op; 6]> {
    let (ctx, ty, along) = (rw.ctx, rw.ty(op.input), op.dimension as usize);
    let (element, shape) = (element_of(ctx, ty), shape_of(ctx, ty));
    ensure!(element.is_float(), "only a tensor or a memref of floats has a softmax, not `{}`", ctx.show(ty));
    let (rank, mut kept) = (shape.len() as u32, SmallVec::<[i64; 8]>::from(shape));
    kept.remove(along);
    let (all, row) =
        (ctx.identity_map(rank), projection(ctx, rank, (0..rank).filter(|&other| other as usize != along)));
    let row_type = if ty.is_tensor(ctx) { ctx.tensor_type(&kept, element) } else { ctx.memref_type(&kept, element) };
    let scratch = empty(rw, row_type, |dimension| (op.input, dimension + usize::from(dimension >= along)))?;
    let reduce = |rw: &mut Rewriter, input, start: f64, combine: &'static OpDef| {
        let start = rw.float(element, start);
        let filled = fill(rw, start, scratch)?;
        let output = outcome(rw, filled, scratch);
        let reduced = structured(rw, &[input], &[output], smallvec![all, row], |rw, elements| {
            let mut state = OpState::new(combine, rw.location());
            state.operands.extend([elements[1], elements[0]]);
            state.results.push(element);
            rw.build_state(&mut state)
        })?;
        Ok::<_, Error>(([filled, reduced], outcome(rw, reduced, output)))
    };

    // With the greatest element taken from each, no power overflows.
    let (finding, greatest) = reduce(rw, op.input, f64::NEG_INFINITY, arith::MaxNumF::DEF)?;
    let raising = structured(rw, &[op.input, greatest], &[op.output], smallvec![all, row, all], |rw, elements| {
        let value = rw.emit(arith::SubF { lhs: elements[0], rhs: elements[1], ..default() })?;
        rw.build(math::Exp { value, ..default() }, &[element])
    })?;
    let powers = outcome(rw, raising, op.output);
    let (summing, sum) = reduce(rw, powers, 0.0, arith::AddF::DEF)?;
    let dividing = structured(rw, &[powers, sum], &[powers], smallvec![all, row, all], |rw, elements| {
        rw.build(arith::DivF { lhs: elements[0], rhs: elements[1], ..default() }, &[element])
    })?;
    if ty.is_memref(ctx) {
        rw.effect(memref::Dealloc { memref: scratch })?;
    }
    rw.merge(rw.op().id, dividing);
    Ok([finding[0], finding[1], raising, summing[0], summing[1], dividing])
}

/// What holds the elements that `op` has put in `output`: its result, or that very memref.
fn outcome(rw: &Rewriter, op: Op, output: Value) -> Value {
    rw.body().results(op).next().unwrap_or(output)
}
