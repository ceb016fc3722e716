//! Parts of a tensor that are given by offsets, sizes and strides.

use rappel_core::prelude::*;

use super::{is_static, op_name, shape_of};
use crate::index_list::DYNAMIC_INDEX_LIST;
use crate::shapes::{Shared, Slice, check_shared, kept_by_sizes};

ops! {
    /// Gives a part of a tensor. The result may leave out dimensions of size 1.
    ExtractSlice<'a> = "tensor.extract_slice" {
        operands { source: RankedTensor, offsets[*]: Index, sizes[*]: Index, strides[*]: Index }
        attrs { static_offsets: &'a [i64], static_sizes: &'a [i64], static_strides: &'a [i64] }
        results { result: RankedTensor }
        effects []
        speculatable if is_static
        aliases { result: ViewOf(source) }
        format "$source `` custom<DynamicIndexList>($offsets, $static_offsets)
                custom<DynamicIndexList>($sizes, $static_sizes)
                custom<DynamicIndexList>($strides, $static_strides)
                attr-dict `:` type($source) `to` type($result)"
        directives [DYNAMIC_INDEX_LIST]
        result_name op_name
        verify check_extraction
    }

    /// Gives `dest` with `source` in place of a part. The source may leave out dimensions of size 1.
    InsertSlice<'a> = "tensor.insert_slice" {
        operands { source: RankedTensor, dest: RankedTensor, offsets[*]: Index, sizes[*]: Index, strides[*]: Index }
        attrs { static_offsets: &'a [i64], static_sizes: &'a [i64], static_strides: &'a [i64] }
        results { result: SameAs(dest) }
        effects [Read(source), Read(dest), Write(dest)]
        speculatable if is_static
        aliases { result: Updates(dest) }
        format "$source `into` $dest `` custom<DynamicIndexList>($offsets, $static_offsets)
                custom<DynamicIndexList>($sizes, $static_sizes)
                custom<DynamicIndexList>($strides, $static_strides)
                attr-dict `:` type($source) `into` type($dest)"
        directives [DYNAMIC_INDEX_LIST]
        result_name op_name
        verify check_insertion
    }

    /// Puts one round's part into a tensor that the rounds of an `scf.forall` share.
    ParallelInsertSlice<'a> = "tensor.parallel_insert_slice" {
        operands { source: RankedTensor, dest: RankedTensor, offsets[*]: Index, sizes[*]: Index, strides[*]: Index }
        attrs { static_offsets: &'a [i64], static_sizes: &'a [i64], static_strides: &'a [i64] }
        effects [Read(source), Read(dest), Write(dest), Write]
        parents ["scf.forall.in_parallel"]
        format "$source `into` $dest `` custom<DynamicIndexList>($offsets, $static_offsets)
                custom<DynamicIndexList>($sizes, $static_sizes)
                custom<DynamicIndexList>($strides, $static_strides)
                attr-dict `:` type($source) `into` type($dest)"
        directives [DYNAMIC_INDEX_LIST]
        verify check_insertion
    }
}

fn check_extraction(cx: &Verifier, op: ExtractSlice) -> Result<()> {
    check_part(cx, op.source, cx.result_type())
}

fn check_insertion(cx: &Verifier, op: InsertSlice) -> Result<()> {
    check_part(cx, op.dest, cx.ty(op.source))
}

fn check_part(cx: &Verifier, whole: Value, part: Type) -> Result<()> {
    let (slice, shape) = (Slice::of(cx.op.parts()), shape_of(cx, whole));
    slice.check_lists(shape.len(), shape.len())?;
    check_shared(cx, cx.ty(whole), part, &[Shared::Element])?;
    if kept_by_sizes(slice.sizes.0, part.shape(cx.ctx).unwrap_or_default()).is_none() {
        let wanted = cx.show(part.with_shape(cx.ctx, slice.sizes.0));
        bail!("the slice must be `{wanted}`, or that less dimensions of size 1, but it is `{}`", cx.show(part));
    }
    slice.check_bounds(shape)
}
