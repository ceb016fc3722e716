//! Vectors whose elements are known, and rearrangements that change nothing.

use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, entries};
use rappel_dialects::vector;

use super::{Folded, Folds, add_bypass, add_identity, add_inverse, forward, has_short_elements, is_small};
use crate::Rewriter;

pub(super) fn register(table: &mut Folds) {
    for def in [vector::Broadcast::DEF, vector::ShapeCast::DEF, vector::Bitcast::DEF, vector::ExtractStridedSlice::DEF]
    {
        add_identity(table, def);
    }
    for def in [vector::Broadcast::DEF, vector::ShapeCast::DEF] {
        add_bypass(table, def, def);
    }
    add_inverse(table, vector::Bitcast::DEF, vector::Bitcast::DEF);
    for def in [
        vector::Broadcast::DEF,
        vector::ShapeCast::DEF,
        vector::Extract::DEF,
        vector::ExtractStridedSlice::DEF,
        vector::Transpose::DEF,
    ] {
        table.add_for(def, rearrange_splat);
    }
    table.add::<vector::ShapeCast>(|rw, op| {
        let elements = rw
            .constant_of(op.source)?
            .as_dense(rw.ctx)
            .filter(|dense| is_small(rw.ctx, dense.ty, dense.count(rw.ctx)))?;
        rw.replace_with_constant(rw.ctx.dense(rw.result_type(), elements.bytes.to_vec()))
    });
    table.add::<vector::Transpose>(|rw, op| op.permutation.is_sorted().then(|| forward(rw, op.source))?);
    table.add::<vector::FromElements>(|rw, op| {
        has_short_elements(rw.ctx, rw.result_type()).then_some(())?;
        let numbers: Vec<Attr> = op.elements.iter().map(|&element| rw.splat_of(element)).collect::<Option<_>>()?;
        rw.replace_with_constant(rw.ctx.dense_of(rw.result_type(), numbers))
    });
    table.add::<vector::Extract>(extract_known);
    table.add::<vector::Extract>(extract_inserted);
    table.add::<vector::Insert>(insert_known);
}

/// However a vector of equal elements is rearranged, they stay equal.
fn rearrange_splat(rw: &mut Rewriter, op: Parts) -> Folded {
    if let Some(number) = rw.splat_of(op.operands[0]) {
        return rw.replace_with_constant(number);
    }
    let source = rw.definition::<vector::Broadcast>(op.operands[0])?.source;
    match (rw.ty(source).as_vector(rw.ctx), rw.result_type().as_vector(rw.ctx)) {
        (Some(_), _) => None,
        (None, Some(_)) => rw.replace_with(vector::Broadcast { source }),
        (None, None) => forward(rw, source),
    }
}

/// The stretch of a vector's elements, in row-major order, that a known position picks.
fn stretch(rw: &Rewriter, vector: Value, numbers: &[i64], values: &[Value]) -> Option<std::ops::Range<usize>> {
    let ty = rw.ty(vector);
    let shape = ty.as_vector(rw.ctx).filter(|vector| !vector.is_scalable())?.shape;
    let (mut start, mut length) = (0, usize::try_from(ty.element_count(rw.ctx)?).ok()?);
    for (entry, &size) in entries(numbers, values).zip(shape) {
        let index = match entry {
            Mixed::Static(number) => number,
            Mixed::Dynamic(value) => rw.known_int(value)?,
        };
        length /= size as usize;
        start += Some(index).filter(|index| (0..size).contains(index))? as usize * length;
    }
    Some(start..start + length)
}

fn extract_known(rw: &mut Rewriter, op: vector::Extract) -> Folded {
    let (ctx, picked) = (rw.ctx, stretch(rw, op.source, op.static_position, op.dynamic_position)?);
    if let Some(list) = rw.definition::<vector::FromElements>(op.source) {
        return forward(rw, list.elements[picked.start]);
    }
    let dense =
        rw.constant_of(op.source)?.as_dense(ctx).filter(|dense| is_small(ctx, dense.ty, picked.len() as u64))?;
    match picked.len() {
        1 => rw.replace_with_constant(dense.element(ctx, picked.start)),
        _ => rw.replace_with_constant(ctx.dense_of(rw.result_type(), picked.map(|index| dense.element(ctx, index)))),
    }
}

/// The most insertions that an extraction looks back through.
const MOST_INSERTIONS: usize = 32;

fn extract_inserted(rw: &mut Rewriter, op: vector::Extract) -> Folded {
    let picked = stretch(rw, op.source, op.static_position, op.dynamic_position)?;
    let mut source = op.source;
    for _ in 0..MOST_INSERTIONS {
        let insert = rw.definition::<vector::Insert>(source)?;
        let written = stretch(rw, source, insert.static_position, insert.dynamic_position)?;
        if written.start < picked.end && picked.start < written.end {
            let value = insert.value;
            return (written == picked).then(|| forward(rw, value))?;
        }
        source = insert.dest;
    }
    None
}

fn insert_known(rw: &mut Rewriter, op: vector::Insert) -> Folded {
    let (ctx, written) = (rw.ctx, stretch(rw, op.dest, op.static_position, op.dynamic_position)?);
    let dest = rw.constant_of(op.dest)?.as_dense(ctx).filter(|dense| is_small(ctx, dense.ty, dense.count(ctx)))?;
    let value = rw.constant_of(op.value).filter(|value| value.as_dense(ctx).is_some()).or(rw.splat_of(op.value))?;
    let element = |index| match written.contains(&index) {
        true => value.as_dense(ctx).map_or(value, |dense| dense.element(ctx, index - written.start)),
        false => dest.element(ctx, index),
    };
    rw.replace_with_constant(ctx.dense_of(dest.ty, (0..dest.count(ctx) as usize).map(element)))
}
