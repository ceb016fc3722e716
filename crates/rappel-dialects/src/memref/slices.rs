//! Views that are given by offsets, sizes and strides.

use rappel_core::prelude::*;

use super::{op_name, ranked, strides_of, wrong_result};
use crate::index_list::DYNAMIC_INDEX_LIST;
use crate::shapes::{Dims, Shared, Slice, check_shared, kept_by_sizes, plus, times};

ops! {
    /// Views a part of a memref. The result may leave out dimensions of size 1.
    Subview<'a> = "memref.subview" {
        operands { source: RankedMemRef, offsets[*]: Index, sizes[*]: Index, strides[*]: Index }
        attrs { static_offsets: &'a [i64], static_sizes: &'a [i64], static_strides: &'a [i64] }
        results { result: RankedMemRef }
        traits [Pure]
        aliases { result: ViewOf(source) }
        format "$source `` custom<DynamicIndexList>($offsets, $static_offsets)
                custom<DynamicIndexList>($sizes, $static_sizes)
                custom<DynamicIndexList>($strides, $static_strides)
                attr-dict `:` type($source) `to` type($result)"
        directives [DYNAMIC_INDEX_LIST]
        result_name op_name
        verify check_subview
    }

    /// Views a memref's buffer with a new offset, sizes and strides, which replace the memref's own.
    ReinterpretCast<'a> = "memref.reinterpret_cast" {
        operands { source: AnyMemRef, offsets[*]: Index, sizes[*]: Index, strides[*]: Index }
        attrs { static_offsets: &'a [i64], static_sizes: &'a [i64], static_strides: &'a [i64] }
        results { result: StridedMemRef }
        traits [Pure]
        aliases { result: ViewOf(source) }
        format "$source `to` `offset` `` `:` custom<DynamicIndexList>($offsets, $static_offsets)
                `` `,` `sizes` `` `:` custom<DynamicIndexList>($sizes, $static_sizes)
                `` `,` `strides` `` `:` custom<DynamicIndexList>($strides, $static_strides)
                attr-dict `:` type($source) `to` type($result)"
        directives [DYNAMIC_INDEX_LIST]
        result_name op_name
        verify check_reinterpretation
    }
}

impl Subview<'_> {
    /// For each dimension of the source, whether the result has it. The op must be valid.
    pub fn kept_dims(self, ctx: &Context, source: Type, result: Type) -> Dims {
        let (sizes, result) = (self.static_sizes, ranked(ctx, result));
        if sizes.len() == result.rank() {
            return smallvec![true; sizes.len()];
        }
        let layouts = ranked(ctx, source).strides(ctx).zip(result.strides(ctx));
        let by_strides =
            layouts.and_then(|(outer, own)| kept_by_strides(sizes, &self.layout(&outer).strides, &own.strides));
        // Dynamic strides all look alike, so they may point to the wrong dimensions.
        let by_strides = by_strides.filter(|kept| keep(sizes, kept).eq(result.shape));
        by_strides.or_else(|| kept_by_sizes(sizes, result.shape)).unwrap_or_default()
    }

    /// The layout before any dimension is left out.
    pub fn layout(self, source: &Strides) -> Strides {
        let scaled = |factors: &[i64]| factors.iter().zip(&source.strides).map(|(&a, &b)| times(a, b)).collect();
        let shifts: SmallVec<[i64; 6]> = scaled(self.static_offsets);
        Strides { offset: shifts.into_iter().fold(source.offset, plus), strides: scaled(self.static_strides) }
    }
}

fn keep<'a>(items: &'a [i64], kept: &'a [bool]) -> impl Iterator<Item = &'a i64> {
    items.iter().zip(kept).filter(|(_, is_kept)| **is_kept).map(|(item, _)| item)
}

/// Where some dimensions of size 1 stay and others go, the strides that are missing tell which went.
fn kept_by_strides(sizes: &[i64], strides: &[i64], reduced: &[i64]) -> Option<Dims> {
    let mut kept: Dims = sizes.iter().map(|&size| size != 1 || sizes.len() == reduced.len()).collect();
    let is_complete = |kept: &[bool]| keep(sizes, kept).count() == reduced.len();
    if !is_complete(&kept) {
        let mut missing = HashMap::<i64, isize>::new();
        strides.iter().for_each(|&stride| *missing.entry(stride).or_default() += 1);
        reduced.iter().for_each(|&stride| *missing.entry(stride).or_default() -= 1);
        for (is_kept, stride) in kept.iter_mut().zip(strides).filter(|(is_kept, _)| !**is_kept) {
            match missing.get_mut(stride)? {
                0 => *is_kept = true,
                count @ 1.. => *count -= 1,
                _ => return None,
            }
        }
    }
    is_complete(&kept).then_some(kept)
}

fn check_subview(cx: &Verifier, op: Subview) -> Result<()> {
    let (ctx, sizes) = (cx.ctx, op.static_sizes);
    let (source, result) = (ranked(ctx, cx.ty(op.source)), ranked(ctx, cx.result_type()));
    Slice::of(cx.op.parts()).check_lists(source.rank(), source.rank())?;
    check_shared(cx, cx.ty(op.source), cx.result_type(), &[Shared::Space, Shared::Element])?;
    let (full, own) = (op.layout(&strides_of(cx, cx.ty(op.source))?), strides_of(cx, cx.result_type())?);
    let fits = kept_by_sizes(sizes, result.shape).is_some()
        && full.offset == own.offset
        && kept_by_strides(sizes, &full.strides, &own.strides)
            .is_some_and(|kept| keep(&full.strides, &kept).eq(&own.strides));
    if !fits {
        let wanted = MemRefType { shape: sizes, layout: Some(full.intern(ctx)), ..source };
        if result.rank() >= source.rank() {
            return Err(wrong_result(cx, wanted));
        }
        bail!("the result must be `{}` less some dimensions of size 1", cx.show(wanted.intern(ctx)));
    }
    Slice::of(cx.op.parts()).check_bounds(source.shape)
}

/// The two ops have the same parts, so this one is read as a `Subview` too.
fn check_reinterpretation(cx: &Verifier, op: Subview) -> Result<()> {
    let (result, layout) = (ranked(cx.ctx, cx.result_type()), strides_of(cx, cx.result_type())?);
    Slice::of(cx.op.parts()).check_lists(1, result.rank())?;
    check_shared(cx, cx.ty(op.source), cx.result_type(), &[Shared::Space, Shared::Element])?;
    for (what, typed, given) in [
        ("sizes", result.shape, op.static_sizes),
        ("offset", &[layout.offset], op.static_offsets),
        ("strides", &layout.strides, op.static_strides),
    ] {
        let agree = typed.iter().zip(given).all(|(&typed, &given)| typed == DYNAMIC || typed == given);
        ensure!(agree, "where the result's type fixes the {what}, the op must give the same numbers");
    }
    Ok(())
}
