//! Before the plan: each op on tensors becomes one of the few kinds that the plan knows.

use rappel_core::prelude::*;
use rappel_dialects::linalg::shape_of;
use rappel_dialects::{bufferization, omp, scf, tensor, ub, vector};
use rappel_passes::Rewriter;

use super::flow::{give_to_task, keep_rounds_apart, split_edges};
use super::makers::expand_op;
use super::{Scope, globals, thrift};
use crate::build::{number_of, types_of};
use crate::linalg;

/// A constant of more elements, all equal, is filled in when the program runs.
const MOST_REPEATED: u64 = 1 << 14;

pub fn run(scope: &Scope, rw: &mut Rewriter, root: Op) -> Result<()> {
    if scope.options.owns_buffers {
        globals::order_graph(rw, root)?;
    }
    for region in SmallVec::<[Region; 1]>::from_slice(rw.body().regions(root)) {
        split_edges(rw.take(root), region)?;
    }
    let (ctx, mut ops) = (rw.ctx, Vec::new());
    let blocks = rw.body().regions(root).iter().flat_map(|&region| rw.body().blocks(region));
    blocks.for_each(|block| rw.body().walk(block, &mut |op| ops.push(op)));
    let (mut state, has_loans) = (globals::State::of(rw, &ops), thrift::has_loans(scope, rw, root, &ops));
    if scope.options.owns_buffers {
        ops.iter().for_each(|&op| state_shape(rw, op));
        thrift::drop_unused(rw, &ops, has_loans);
    }
    for op in ops {
        if !rw.is_alive(op) {
            continue;
        }
        let mut expand = || {
            let taken = rw.take(op).op();
            if scope.covers(taken.def()) {
                types_of(taken).try_for_each(|ty| scope.options.check_tensor(ctx, ty))?;
            }
            for index in 0..rw.body().regions(op).len() {
                let region = rw.body().regions(op)[index];
                split_edges(rw.take(op), region)?;
            }
            if scope.options.owns_buffers && !has_loans {
                thrift::reuse_input(rw, op);
            }
            if scope.covers(rw.body().def(op)) { expand(scope, rw.take(op), &mut state) } else { Ok(()) }
        };
        expand().map_err(|error| rw.at(op).blame(error))?;
    }
    state.finish(rw);
    Ok(())
}

/// A reshape to a static shape needs no tensor to be worked out for that.
fn state_shape(rw: &mut Rewriter, op: Op) {
    let (ctx, reshape) = (rw.ctx, rw.at(op));
    let Some(&ty) = reshape.result_types().first().filter(|_| reshape.is::<tensor::Reshape>()) else { return };
    if let Some(shape) = ty.shape(ctx).filter(|shape| !shape.is_empty() && !shape.contains(&DYNAMIC)) {
        let sizes = shape.iter().map(|&size| ctx.int(Type::INDEX, size));
        let value = ctx.dense_of(ctx.tensor_type(&[shape.len() as i64], Type::INDEX), sizes);
        let shape = rw.take(op).constant(value);
        rw.set_operand(op, 1, shape);
    }
}

fn expand(scope: &Scope, rw: &mut Rewriter, state: &mut globals::State) -> Result<()> {
    let (ctx, op, owns_buffers) = (rw.ctx, rw.op(), scope.options.owns_buffers);
    let (id, def) = (op.id, op.def());
    if def.dialect() == "ml_program" {
        return globals::expand(scope, rw, state);
    }
    if def == bufferization::DeallocTensor::DEF && owns_buffers {
        rw.erase(id);
        return Ok(());
    }
    if def == omp::Task::DEF && owns_buffers {
        return give_to_task(scope, rw, id);
    }
    let Some(&ty) = op.result_types().first().filter(|ty| ty.is_tensor(ctx)) else { return Ok(()) };
    if linalg::is_decomposed(op) {
        linalg::decompose(rw, id)
    } else if def == scf::Forall::DEF {
        keep_rounds_apart(rw, id);
        Ok(())
    } else if def == tensor::Reshape::DEF
        && [ty, rw.ty(op.operands()[0])].iter().all(|ty| matches!(ty.shape(ctx), Some([_])))
    {
        // A row stays as it is, whatever its stride.
        rw.replace_with(tensor::Cast { source: op.operands()[0] });
        Ok(())
    } else if def == vector::Mask::DEF {
        unmask(rw, id)
    } else if def == ub::Poison::DEF && ty.shape(ctx).is_some() {
        let sizes: Values =
            shape_of(ctx, ty).iter().filter(|&&size| size == DYNAMIC).map(|_| rw.int(Type::INDEX, 0)).collect();
        rw.replace_with(tensor::Empty { sizes: &sizes });
        Ok(())
    } else if let Some(number) =
        number_of(rw, op.result(0)).filter(|_| owns_buffers && ty.element_count(ctx) > Some(MOST_REPEATED))
    {
        let (value, empty) = (rw.constant(number), rw.emit_as(tensor::Empty { sizes: &[] }, ty)?);
        linalg::fill(rw, value, empty).map(|fill| rw.merge(id, fill))
    } else if ty.shape(ctx).is_none() && (def == tensor::Bitcast::DEF || is_on_every_element(op)) {
        flatten(rw, id)
    } else {
        expand_op(rw, id).map(drop)
    }
}

fn is_on_every_element(op: OpRef) -> bool {
    let picks_whole = !op.def().meaning.aliases.is_empty() && !op.operand_types().all(|ty| ty.is_tensor(op.ctx));
    op.has(Trait::Elementwise) && !picks_whole && op.operand_types().any(|ty| ty.is_tensor(op.ctx))
}

/// Makes an op on every element of unranked tensors work on them as one row.
fn flatten(rw: &mut Rewriter, op: Op) -> Result<()> {
    let (ctx, mut state) = (rw.ctx, rw.body().state(op));
    let model = state.operands.iter().copied().find(|&operand| rw.ty(operand).is_tensor(ctx));
    let model = model.expect("an op on every element has a tensor");
    let (rank, [zero, one]) =
        (rw.emit(tensor::Rank { source: model })?, [0, 1].map(|number| rw.int(Type::INDEX, number)));
    let shape = rw.emit_as(tensor::Empty { sizes: &[rank] }, ctx.tensor_type(&[DYNAMIC], Type::INDEX))?;
    let measured = rw.for_loop(zero, rank, &[shape, one], &mut |rw, index, carried| {
        let value = rw.emit(tensor::Dim { source: model, index })?;
        Ok(smallvec![
            rw.emit(tensor::Insert { value, dest: carried[0], indices: &[index] })?,
            rw.mul(carried[1], value)?
        ])
    })?;
    let length = rw.emit_as(tensor::FromElements { elements: &measured[1..] }, ctx.tensor_type(&[1], Type::INDEX))?;
    for operand in &mut state.operands {
        let ty = rw.ty(*operand);
        if ty.is_tensor(ctx) {
            *operand =
                rw.emit_as(tensor::Reshape { source: *operand, shape: length }, ty.with_shape(ctx, &[DYNAMIC]))?;
        }
    }
    let types = state.results.clone();
    state.results.iter_mut().for_each(|ty| *ty = ty.with_shape(ctx, &[DYNAMIC]));
    let flat = rw.insert(&state);
    let rows = rw.body().results(flat).zip(types);
    let results = rows
        .map(|(source, ty)| rw.emit_as(tensor::Reshape { source, shape: measured[0] }, ty))
        .collect::<Result<Values>>()?;
    rw.replace(&results);
    if expand_op(rw, flat)? { Ok(()) } else { linalg::decompose(rw, flat) }
}

/// A masked write to a tensor takes the mask as its operand, so that a copy can go before it.
fn unmask(rw: &mut Rewriter, op: Op) -> Result<()> {
    let vector::Mask { mask, body, .. } = rw.at(op).view();
    let write = rw.at(op).children().find(|inner| inner.is::<vector::TransferWrite>()).map(|write| write.id);
    if let Some(write) = write {
        let last = vector::TransferWrite::DEF.operands.len() - 1;
        rw.change_groups(write, |group, values| values.extend((group == last).then_some(mask)));
    } else if rw.at(op).children().count() > 1 {
        return Ok(());
    }
    rw.replace_with_region(body, &[]);
    Ok(())
}
