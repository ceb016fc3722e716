//! Ops that tell what a memref consists of.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::{op_name, ranked, wrong_result};
use crate::shapes::names_a_dimension;

const HasDimensions: TypeRule =
    TypeRule::Is("a memref whose rank is not 0", |ctx, ty| ty.is_memref(ctx) && ty.shape(ctx) != Some(&[]));

ops! {
    /// Gives the size of a dimension.
    Dim = "memref.dim" {
        operands { source: HasDimensions, index: Index }
        results { result: Index }
        effects []
        speculatable if names_a_dimension
        format "attr-dict $source `,` $index `:` type($source)"
        result_name op_name
    }

    /// Gives the number of dimensions.
    Rank = "memref.rank" {
        operands { memref: AnyMemRef }
        results { result: Index }
        traits [Pure]
        format "$memref attr-dict `:` type($memref)"
    }

    /// Gives the address from which the offset counts.
    ExtractAlignedPointerAsIndex = "memref.extract_aligned_pointer_as_index" {
        operands { source: AnyMemRef }
        results { result: Index }
        traits [Pure]
        format "$source `:` type($source) `->` type($result) attr-dict"
        result_name pointer_name
    }

    /// Takes a memref apart into its buffer, offset, sizes and strides.
    ExtractStridedMetadata = "memref.extract_strided_metadata" {
        operands { source: StridedMemRef }
        results { base_buffer: StridedMemRef, offset: Index, sizes[*]: Index, strides[*]: Index }
        traits [Pure]
        aliases { base_buffer: ViewOf(source) }
        format "$source `:` type($source) `->` type(results) attr-dict"
        result_name metadata_name
        verify check_metadata
    }
}

fn pointer_name(_: OpRef, _: usize) -> Option<String> {
    Some("intptr".into())
}

fn metadata_name(op: OpRef, index: usize) -> Option<String> {
    let first_stride = op.result_types().len() / 2 + 1;
    let group = [0, 1, 2, first_stride].iter().position(|&first| first == index)?;
    Some(op.def().results[group].name.into())
}

fn check_metadata(cx: &Verifier, op: ExtractStridedMetadata) -> Result<()> {
    let source = ranked(cx.ctx, cx.ty(op.source));
    let (wanted, count) = (2 + 2 * source.rank(), cx.op.result_types().len());
    ensure!(count == wanted, "a memref of rank {} has {wanted} parts, but there are {count} results", source.rank());
    let base = MemRefType { shape: &[], layout: None, ..source };
    if base == ranked(cx.ctx, cx.result_type()) { Ok(()) } else { Err(wrong_result(cx, base)) }
}
