//! Views of the same elements in another shape.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::{check_identity_layout, has_identity_layout, op_name, ranked, strides_of, wrong_result};
use crate::index_list::DYNAMIC_INDEX_LIST;
use crate::shapes::{Reassociation, Shared, check_groups, check_output_shape, check_shape_length, check_shared};
use crate::shapes::{groups, may_be_equal, times};

const Sizes: TypeRule = TypeRule::Is("a memref of rank 1 of signless integers or `index`", |ctx, ty| {
    let is_size = |element: Type| element == Type::INDEX || element.is_signless_integer(ctx);
    ty.as_memref(ctx).is_some_and(|memref| memref.rank() == 1 && is_size(memref.element))
});

ops! {
    /// Views a contiguous memref in the shape that another memref holds.
    Reshape = "memref.reshape" {
        operands { source: AnyMemRef, shape: Sizes }
        results { result: AnyMemRef }
        effects [Read(shape)]
        aliases { result: ViewOf(source) }
        format "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"
        result_name op_name
        verify check_reshape
    }

    /// Splits each dimension into a group of dimensions.
    ExpandShape<'a> = "memref.expand_shape" {
        operands { source: StridedMemRef, output_shape[*]: Index }
        attrs { reassociation: Reassociation, static_output_shape: &'a [i64] }
        results { result: StridedMemRef }
        traits [Pure]
        aliases { result: ViewOf(source) }
        format "$source $reassociation `output_shape` custom<DynamicIndexList>($output_shape, $static_output_shape)
                attr-dict `:` type($source) `into` type($result)"
        directives [DYNAMIC_INDEX_LIST]
        result_name op_name
        verify check_expansion
    }

    /// Merges each group of contiguous dimensions into one.
    CollapseShape = "memref.collapse_shape" {
        operands { source: StridedMemRef }
        attrs { reassociation: Reassociation }
        results { result: StridedMemRef }
        traits [Pure]
        aliases { result: ViewOf(source) }
        format "$source $reassociation attr-dict `:` type($source) `into` type($result)"
        result_name op_name
        verify check_collapse
    }
}

fn check_reshape(cx: &Verifier, op: Reshape) -> Result<()> {
    let (source, result) = (cx.ty(op.source), cx.result_type());
    check_shared(cx, source, result, &[Shared::Element])?;
    check_identity_layout(cx, source)?;
    check_identity_layout(cx, result)?;
    check_shape_length(cx, op.shape)
}

/// Checks that the result is the source in another shape, with the strides that `restride` makes of the source's.
fn check_layout(cx: &Verifier, source: Type, restride: impl Fn(&[i64]) -> Result<SmallVec<[i64; 6]>>) -> Result<()> {
    let (memref, result) = (ranked(cx.ctx, source), ranked(cx.ctx, cx.result_type()));
    let mut wanted = MemRefType { shape: result.shape, layout: None, ..memref };
    if !has_identity_layout(cx.ctx, memref) {
        let Strides { offset, strides } = strides_of(cx, source)?;
        wanted.layout = Some(Strides { offset, strides: restride(&strides)? }.intern(cx.ctx));
    }
    if wanted == result { Ok(()) } else { Err(wrong_result(cx, wanted)) }
}

fn check_expansion(cx: &Verifier, op: ExpandShape) -> Result<()> {
    let (ctx, source) = (cx.ctx, cx.ty(op.source));
    let shape = ranked(ctx, cx.result_type()).shape;
    check_groups(cx, op.reassociation, ranked(ctx, source).shape, shape)?;
    check_layout(cx, source, |outer| {
        let mut strides = SmallVec::from_elem(1, shape.len());
        for (group, mut stride) in groups(ctx, op.reassociation).zip(outer.iter().copied()) {
            for dim in group.rev() {
                (strides[dim], stride) = (stride, times(stride, shape[dim]));
            }
        }
        Ok(strides)
    })?;
    check_output_shape(shape, op.static_output_shape, op.output_shape)?;
    match shape.iter().zip(op.static_output_shape).position(|(&size, &given)| size != DYNAMIC && size != given) {
        Some(dim) => bail!("`output_shape` and the result's type disagree on dimension {dim}"),
        None => Ok(()),
    }
}

fn check_collapse(cx: &Verifier, op: CollapseShape) -> Result<()> {
    let (ctx, source) = (cx.ctx, cx.ty(op.source));
    let shape = ranked(ctx, source).shape;
    check_groups(cx, op.reassociation, ranked(ctx, cx.result_type()).shape, shape)?;
    check_layout(cx, source, |strides| {
        groups(ctx, op.reassociation).map(|group| merged_stride(&shape[group.clone()], &strides[group])).collect()
    })
}

/// The stride of the innermost dimension whose size is not 1. Which that is may be known only at run time.
fn merged_stride(sizes: &[i64], strides: &[i64]) -> Result<i64> {
    ensure!(!sizes.is_empty(), "a group of dimensions cannot be empty");
    let innermost = sizes.iter().rposition(|&size| size != 1).unwrap_or(0);
    let merged = if innermost == 0 || sizes[innermost] != DYNAMIC { strides[innermost] } else { DYNAMIC };
    let mut stride = merged;
    for dim in (1..sizes.len()).rev() {
        stride = times(stride, sizes[dim]);
        let is_contiguous = sizes[dim - 1] == 1 || may_be_equal(stride, strides[dim - 1]);
        ensure!(is_contiguous, "the dimensions of a group must be contiguous in memory");
    }
    Ok(merged)
}
