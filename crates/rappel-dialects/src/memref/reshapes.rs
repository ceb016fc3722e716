//! Views of the same elements in another shape.

#![allow(non_upper_case_globals)]

use std::ops::Range;

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::fields::all_items;
use rappel_core::prelude::*;

use super::{Shared, check_identity_layout, check_shared, has_identity_layout};
use super::{may_be_equal, op_name, ranked, strides_of, times, wrong_result};
use crate::index_list::{self, DYNAMIC_INDEX_LIST};

const Sizes: TypeRule = TypeRule::Is("a memref of rank 1 of signless integers or `index`", |ctx, ty| {
    let is_size = |element: Type| element == Type::INDEX || element.is_signless_integer(ctx);
    ty.as_memref(ctx).is_some_and(|memref| memref.rank() == 1 && is_size(memref.element))
});

checked_attrs! {
    /// For each dimension of the smaller rank, those of the greater rank that make it up.
    Reassociation = Codec::new("an array of arrays of `i64`", |ctx, attr| {
        let is_i64 = |item: Attr| matches!(item.kind(ctx), AttrKind::Int { ty: Type::I64, .. });
        all_items(ctx, attr, |group| all_items(ctx, group, is_i64))
    });
}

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

/// The dimensions in each group of a valid reassociation.
#[doc(hidden)]
pub fn groups(ctx: &Context, reassociation: Attr) -> impl Iterator<Item = Range<usize>> {
    reassociation.as_array(ctx).unwrap_or_default().iter().scan(0, |end, group| {
        let start = *end;
        *end += group.as_array(ctx)?.len();
        Some(start..*end)
    })
}

fn check_reshape(cx: &Verifier, op: Reshape) -> Result<()> {
    let (source, result) = (cx.ty(op.source), cx.result_type());
    check_shared(cx, source, result, &[Shared::Element])?;
    check_identity_layout(cx, source)?;
    check_identity_layout(cx, result)?;
    let Some(rank) = result.shape(cx.ctx).map(<[i64]>::len) else { return Ok(()) };
    let fits = cx.ty(op.shape).shape(cx.ctx) == Some(&[rank as i64]);
    ensure!(fits, "the result has rank {rank}, so the shape must have that static length");
    Ok(())
}

fn check_groups(ctx: &Context, reassociation: Attr, collapsed: &[i64], expanded: &[i64]) -> Result<()> {
    let (lists, rank) = (reassociation.as_array(ctx).unwrap_or_default(), collapsed.len());
    ensure!(rank <= expanded.len(), "the collapsed rank, {rank}, is above the expanded one, {}", expanded.len());
    ensure!(lists.len() == rank, "there must be {rank} groups of dimensions, but there are {}", lists.len());
    if rank == 0 {
        ensure!(expanded.iter().all(|&size| size == 1), "only dimensions of size 1 make up a memref of rank 0");
        return Ok(());
    }
    let listed = lists.iter().flat_map(|list| list.as_array(ctx).unwrap_or_default()).map(|dim| dim.as_int(ctx));
    ensure!(
        listed.eq((0..expanded.len() as i64).map(Some)),
        "the groups must list the {} dimensions in order",
        expanded.len()
    );
    for (index, (group, &size)) in groups(ctx, reassociation).zip(collapsed).enumerate() {
        let sizes = &expanded[group];
        if sizes.contains(&DYNAMIC) || size == DYNAMIC {
            let agree = sizes.contains(&DYNAMIC) && size == DYNAMIC;
            ensure!(agree, "collapsed dimension {index} must be dynamic just if one of its group is");
        } else {
            let product = sizes.iter().copied().fold(1, times);
            ensure!(product == size, "group {index} has {product} elements, but its collapsed dimension has {size}");
        }
    }
    Ok(())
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
    check_groups(ctx, op.reassociation, ranked(ctx, source).shape, shape)?;
    check_layout(cx, source, |outer| {
        let mut strides = SmallVec::from_elem(1, shape.len());
        for (group, mut stride) in groups(ctx, op.reassociation).zip(outer.iter().copied()) {
            for dim in group.rev() {
                (strides[dim], stride) = (stride, times(stride, shape[dim]));
            }
        }
        Ok(strides)
    })?;
    let given = op.static_output_shape;
    ensure!(given.len() == shape.len(), "`output_shape` must have {} sizes, but it has {}", shape.len(), given.len());
    index_list::check("sizes", given, op.output_shape)?;
    match shape.iter().zip(given).position(|(&size, &given)| size != DYNAMIC && size != given) {
        Some(dim) => bail!("`output_shape` and the result's type disagree on dimension {dim}"),
        None => Ok(()),
    }
}

fn check_collapse(cx: &Verifier, op: CollapseShape) -> Result<()> {
    let (ctx, source) = (cx.ctx, cx.ty(op.source));
    let shape = ranked(ctx, source).shape;
    check_groups(ctx, op.reassociation, ranked(ctx, cx.result_type()).shape, shape)?;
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
