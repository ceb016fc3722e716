//! The `affine` dialect, in terms of `scf`, `arith`, `memref` and `vector`.

mod control;
mod expressions;
pub(crate) mod intervals;

use rappel_dialects::{affine, index_list, memref, vector};

use self::expressions::{Divisor, add, greatest, least, multiply, results_of};
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    control::register(table);
    table.add(lower_apply);
    table.add(lower_min);
    table.add(lower_max);
    table.add(lower_linearize);
    table.add(lower_delinearize);
    table.add(lower_load);
    table.add(lower_store);
    table.add(lower_vector_load);
    table.add(lower_vector_store);
    table.add(lower_prefetch);
    table.refuse(&[affine::DmaStart::DEF, affine::DmaWait::DEF], "LLVM IR has no DMA transfers: use `memref.copy`");
}

fn lower_apply(cx: &mut Lowering, op: affine::Apply) -> Result<Outcome> {
    results_of(cx, op.map, op.inputs).and_then(|results| cx.replace(&results))
}

fn lower_min(cx: &mut Lowering, op: affine::Min) -> Result<Outcome> {
    least(cx, op.map, op.inputs).and_then(|result| cx.replace(&[result]))
}

fn lower_max(cx: &mut Lowering, op: affine::Max) -> Result<Outcome> {
    greatest(cx, op.map, op.inputs).and_then(|result| cx.replace(&[result]))
}

/// The sizes of all dimensions but the outermost, which has no bearing on a result.
fn inner_sizes(cx: &mut Lowering, rank: usize, numbers: &[i64], values: &[Value]) -> Values {
    index_list::entries(numbers, values).skip(usize::from(numbers.len() == rank)).map(|size| size.value(cx)).collect()
}

fn lower_linearize(cx: &mut Lowering, op: affine::LinearizeIndex) -> Result<Outcome> {
    let sizes = inner_sizes(cx, op.coordinates.len(), op.static_basis, op.dynamic_basis);
    let mut index = op.coordinates.first().copied().unwrap_or_else(|| cx.index(0));
    for (&coordinate, size) in op.coordinates.iter().skip(1).zip(sizes) {
        index = multiply(cx, index, size).and_then(|scaled| add(cx, scaled, coordinate))?;
    }
    cx.replace(&[index])
}

fn lower_delinearize(cx: &mut Lowering, op: affine::DelinearizeIndex) -> Result<Outcome> {
    let rank = cx.op().result_types().len();
    let (mut coordinates, mut rest) = (Values::new(), op.index);
    for value in inner_sizes(cx, rank, op.static_basis, op.dynamic_basis).into_iter().rev() {
        let size = Divisor { value, is_positive: true };
        coordinates.push(size.divide(cx, AffineOperator::Mod, rest)?);
        rest = size.divide(cx, AffineOperator::FloorDiv, rest)?;
    }
    coordinates.push(rest);
    coordinates.reverse();
    cx.replace(&coordinates[..rank])
}

fn lower_load(cx: &mut Lowering, op: affine::Load) -> Result<Outcome> {
    let indices = &results_of(cx, op.map, op.inputs)?;
    cx.replace_with(memref::Load { memref: op.memref, indices, ..default() })
}

fn lower_store(cx: &mut Lowering, op: affine::Store) -> Result<Outcome> {
    let indices = &results_of(cx, op.map, op.inputs)?;
    cx.replace_with(memref::Store { value: op.value, memref: op.memref, indices, ..default() })
}

fn lower_vector_load(cx: &mut Lowering, op: affine::VectorLoad) -> Result<Outcome> {
    let indices = &results_of(cx, op.map, op.inputs)?;
    cx.replace_with(vector::Load { base: op.memref, indices, ..default() })
}

fn lower_vector_store(cx: &mut Lowering, op: affine::VectorStore) -> Result<Outcome> {
    let indices = &results_of(cx, op.map, op.inputs)?;
    cx.replace_with(vector::Store { value: op.value, base: op.memref, indices, ..default() })
}

fn lower_prefetch(cx: &mut Lowering, op: affine::Prefetch) -> Result<Outcome> {
    let affine::Prefetch { memref, is_write, locality, is_data_cache: is_data, .. } = op;
    let indices = &results_of(cx, op.map, op.inputs)?;
    cx.replace_with(memref::Prefetch { memref, indices, is_write, locality, is_data })
}
