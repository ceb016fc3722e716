//! The folds of linalg's ops.

use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, Packing, Structured, shape_of};
use rappel_dialects::{memref, tensor};
use rappel_passes::{Folded, Folds, Rewriter};

use super::{Filling, fill, filling_of, only_copies, structured_kinds};

/// Adds the folds.
pub fn register_folds(table: &mut Folds) {
    for def in structured_kinds() {
        table.add_for(def, |rw, _| {
            let op = Structured::of(rw.op())?;
            without_turns(rw, &op)
                .or_else(|| without_change(rw, &op))
                .or_else(|| through_casts(rw, &op))
                .or_else(|| single_turns(rw, &op))
        });
    }
    table.add::<linalg::Transpose>(two_transposes);
    for def in
        [linalg::Transpose::DEF, linalg::Broadcast::DEF, linalg::Copy::DEF, linalg::Pack::DEF, linalg::Unpack::DEF]
    {
        table.add_for(def, copy_of_fill);
    }
    for def in [linalg::Pack::DEF, linalg::Unpack::DEF] {
        table.add_for(def, there_and_back);
    }
    table.add_for(tensor::Extract::DEF, |rw, op| {
        let Filling::Value(value) = filling_of(rw, op.operands[0])? else { return None };
        rw.replace(&[value])
    });
}

fn without_turns(rw: &mut Rewriter, op: &Structured) -> Folded {
    op.is_empty(rw.ctx, rw.body()).then(|| rw.replace(&op.outputs()[..rw.op().result_types().len()]))?
}

/// An op that yields, for each output, the element at the same place of an operand that can stand for the result.
fn without_change(rw: &mut Rewriter, op: &Structured) -> Folded {
    let (ctx, block) = (rw.ctx, rw.body().entry(op.body)?);
    let only = rw.at(rw.body().first_op(block)?).get::<linalg::Yield>()?;
    let positions: HashMap<Value, usize> = rw.body().arguments(block).iter().copied().zip(0..).collect();
    let source = |(output, value): (usize, &Value)| {
        let (from, to) = (*positions.get(value)?, op.input_count + output);
        let [source, destination] = [from, to].map(|position| op.operands[position]);
        let is_same = op.maps[from] == op.maps[to]
            && op.map(ctx, to).is_permutation(ctx)
            && rw.ty(source) == rw.ty(destination)
            && (source == destination || rw.ty(source).is_tensor(ctx));
        is_same.then_some(source)
    };
    let sources: Values = only.values.iter().enumerate().map(source).collect::<Option<_>>()?;
    rw.replace(&sources[..rw.op().result_types().len()])
}

/// A memref's layout means nothing to a structured op.
fn through_casts(rw: &mut Rewriter, op: &Structured) -> Folded {
    let mut folded = None;
    for (position, &operand) in op.operands.iter().enumerate() {
        let source = rw.definition::<memref::Cast>(operand).map(|cast| cast.value);
        if let Some(source) = source.filter(|&source| rw.ty(source).shape(rw.ctx) == rw.ty(operand).shape(rw.ctx)) {
            rw.set_operand(rw.op().id, position, source);
            folded = Some(());
        }
    }
    folded
}

/// The counter of a loop that has one turn is 0.
fn single_turns(rw: &mut Rewriter, op: &Structured) -> Folded {
    let (id, sizes) = (rw.op().id, op.static_sizes(rw.ctx, rw.body()));
    let is_zero = |inner: &OpRef| inner.get::<linalg::Index>().is_some_and(|index| sizes[index.dim as usize] == 1);
    let zeros: Vec<Op> = rw.op().children().filter(is_zero).map(|inner| inner.id).collect();
    for &index in &zeros {
        let zero = rw.ctx.int(Type::INDEX, 0);
        rw.take(index).replace_with_constant(zero);
    }
    rw.take(id);
    (!zeros.is_empty()).then_some(())
}

fn two_transposes(rw: &mut Rewriter, op: linalg::Transpose) -> Folded {
    let first =
        rw.op().definition_of(op.input).filter(|&first| first.is::<linalg::Transpose>() && only_copies(first))?;
    let linalg::Transpose { input, permutation, .. } = first.view();
    let both: SmallVec<[i64; 8]> = op.permutation.iter().map(|&dimension| permutation[dimension as usize]).collect();
    let body = op.body;
    rw.replace_with(linalg::Transpose { input, output: op.output, permutation: &both, body })
}

fn copy_of_fill(rw: &mut Rewriter, op: Parts) -> Folded {
    let (&[source, destination, ..], &[ty]) = (op.operands, rw.op().result_types()) else { return None };
    let Filling::Value(value) = filling_of(rw, source)? else { return None };
    let is_padded_so = Packing::of(rw.op()).and_then(|packing| packing.padding).is_none_or(|padding| padding == value);
    if !is_padded_so || !only_copies(rw.op()) || rw.ty(value) != linalg::element_of(rw.ctx, ty) {
        return None;
    }
    let filled = fill(rw, value, destination).ok()?;
    rw.replace(&[rw.body().result(filled, 0)])
}

/// Packing what was unpacked, or the reverse. With dynamic sizes, or with padding, elements may have been dropped.
fn there_and_back(rw: &mut Rewriter, op: Parts) -> Folded {
    let earlier = rw.op().definition_of(op.operands[0]).filter(|earlier| earlier.def() != op.def)?;
    let (first, second, source) = (Packing::of(earlier)?, Packing::of(rw.op())?, earlier.operands()[0]);
    let is_same = (first.outer, first.inner, first.tiles) == (second.outer, second.inner, second.tiles)
        && second.padding.is_none()
        && rw.ty(source) == rw.result_type()
        && !shape_of(rw.ctx, rw.result_type()).contains(&DYNAMIC);
    is_same.then(|| rw.replace(&[source]))?
}
