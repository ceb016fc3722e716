//! A tensor's sizes and its elements.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::{op_name, shape_of};
use crate::shapes::{check_indices, names_a_dimension};

const HasDimensions: TypeRule =
    TypeRule::Is("a tensor whose rank is not 0", |ctx, ty| ty.is_tensor(ctx) && ty.shape(ctx) != Some(&[]));

const Coordinates: TypeRule = TypeRule::Is("a ranked tensor of signless integers or `index`", |ctx, ty| {
    let element = ty.element_or_self(ctx);
    ty.is_tensor(ctx) && ty.shape(ctx).is_some() && (element == Type::INDEX || element.is_signless_integer(ctx))
});

ops! {
    /// Gives the size of a dimension.
    Dim = "tensor.dim" {
        operands { source: HasDimensions, index: Index }
        results { result: Index }
        effects []
        speculatable if names_a_dimension
        format "attr-dict $source `,` $index `:` type($source)"
        result_name op_name
    }

    /// Gives the number of dimensions.
    Rank = "tensor.rank" {
        operands { source: AnyTensor }
        results { result: Index }
        traits [Pure]
        format "$source attr-dict `:` type($source)"
        result_name op_name
    }

    /// Gives an element.
    Extract<'a> = "tensor.extract" {
        operands { source: RankedTensor, indices[*]: Index }
        results { result: ElementOf(source) }
        effects [Read(source)]
        format "$source `[` $indices `]` attr-dict `:` type($source)"
        result_name op_name
        verify check_extract
    }

    /// Gives the tensor with one element changed.
    Insert<'a> = "tensor.insert" {
        operands { value: ElementOf(dest), dest: RankedTensor, indices[*]: Index }
        results { result: SameAs(dest) }
        effects [Read(dest), Write(dest)]
        aliases { result: Updates(dest) }
        format "$value `into` $dest `[` $indices `]` attr-dict `:` type($dest)"
        result_name op_name
        verify check_insert
    }

    /// Picks a slice at each list of coordinates. The last dimension of `indices` holds one for each of `dims`.
    Gather<'a> = "tensor.gather" {
        operands { source: RankedTensor, indices: Coordinates }
        attrs { dims as "gather_dims": &'a [i64], unique: Unit }
        results { result: RankedTensor }
        effects [Read(source), Read(indices)]
        format "$source `[` $indices `]` `gather_dims` `(` $dims `)` (`unique` $unique^)? attr-dict
                `:` functional-type(operands, results)"
        result_name op_name
        verify check_gather
    }

    /// Gives `dest` with a slice of `source` at each list of coordinates, of which no two are equal.
    Scatter<'a> = "tensor.scatter" {
        operands { source: RankedTensor, dest: RankedTensor, indices: Coordinates }
        attrs { dims as "scatter_dims": &'a [i64], unique: Unit }
        results { result: RankedTensor }
        effects [Read(source), Read(indices), Read(dest), Write(dest)]
        aliases { result: Updates(dest) }
        format "$source `into` $dest `[` $indices `]` `scatter_dims` `(` $dims `)` (`unique` $unique^)? attr-dict
                `:` functional-type(operands, results)"
        result_name op_name
        verify check_scatter
    }
}

fn check_extract(cx: &Verifier, op: Extract) -> Result<()> {
    check_indices(cx, op.source, op.indices)
}

fn check_insert(cx: &Verifier, op: Insert) -> Result<()> {
    check_indices(cx, op.dest, op.indices)
}

fn check_gather(cx: &Verifier, op: Gather) -> Result<()> {
    check_picked(cx, op.source, op.indices, op.dims, cx.result_type())
}

fn check_scatter(cx: &Verifier, op: Scatter) -> Result<()> {
    ensure!(op.unique, "the coordinates must be promised to differ, with `unique`");
    check_picked(cx, op.dest, op.indices, op.dims, cx.ty(op.source))
}

/// Checks the type of the slices that `indices` picks from `whole`. Those may leave out the dimensions of `dims`.
fn check_picked(cx: &Verifier, whole: Value, indices: Value, dims: &[i64], picked: Type) -> Result<()> {
    let (ctx, shape) = (cx.ctx, shape_of(cx, whole));
    let is_listed = !dims.is_empty() && dims.is_sorted_by(|a, b| a < b);
    let is_in_range = dims.iter().all(|dim| (0..shape.len() as i64).contains(dim));
    ensure!(is_listed && is_in_range, "some of the tensor's {} dimensions must be listed, in order", shape.len());
    let Some((_, batch)) = shape_of(cx, indices).split_last().filter(|(last, _)| **last == dims.len() as i64) else {
        bail!("the last dimension of the indices must have the size {}, for that many coordinates", dims.len());
    };
    let expected = |unit: Option<i64>| {
        let size = |(dim, &size)| if dims.binary_search(&dim).is_ok() { unit } else { Some(size) };
        let sizes: Vec<i64> = batch.iter().copied().chain((0..).zip(shape).filter_map(size)).collect();
        cx.ty(whole).with_shape(ctx, &sizes)
    };
    let (full, reduced) = (expected(Some(1)), expected(None));
    ensure!(
        picked == full || picked == reduced,
        "the slices must be `{}` or `{}`, not `{}`",
        cx.show(full),
        cx.show(reduced),
        cx.show(picked)
    );
    Ok(())
}
