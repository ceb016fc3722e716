//! Loads and stores of whole vectors, or of the lanes that a mask sets.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::types::*;
use crate::shapes::check_indices;

const Offsets: TypeRule = TypeRule::Is("a vector of integers or `index` of rank 1 or more", |ctx, ty| {
    is(ctx, ty, |vector| vector.rank() > 0 && vector.element.is_integer_or_index(ctx))
});

ops! {
    /// Reads the block of a memref that starts at the indices.
    Load<'a> = "vector.load" {
        operands { base: RankedMemRef, indices[*]: Index }
        attrs { nontemporal: bool where absent(false), alignment: Option<i64> }
        results { result: AnyVector }
        effects [Read(base)]
        format "$base `[` $indices `]` attr-dict `:` type($base) `,` type($result)"
        verify check_load
    }

    /// Writes the block of a memref that starts at the indices.
    Store<'a> = "vector.store" {
        operands { value: AnyVector, base: RankedMemRef, indices[*]: Index }
        attrs { nontemporal: bool where absent(false), alignment: Option<i64> }
        effects [Write(base)]
        format "$value `,` $base `[` $indices `]` attr-dict `:` type($base) `,` type($value)"
        verify check_store
    }

    /// Reads the lanes that the mask sets, and takes the others from `passthru`.
    MaskedLoad<'a> = "vector.maskedload" {
        operands { base: RankedMemRef, indices[*]: Index, mask: RankedMask, passthru: SameAs(result) }
        attrs { alignment: Option<i64> }
        results { result: RankedVector }
        effects [Read(base)]
        format "$base `[` $indices `]` `,` $mask `,` $passthru attr-dict `:`
                type($base) `,` type($mask) `,` type($passthru) `into` type($result)"
        verify check_masked
    }

    /// Writes the lanes that the mask sets.
    MaskedStore<'a> = "vector.maskedstore" {
        operands { base: RankedMemRef, indices[*]: Index, mask: RankedMask, value: RankedVector }
        attrs { alignment: Option<i64> }
        effects [Write(base)]
        format "$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)"
        verify check_masked
    }

    /// Reads consecutive elements into the lanes that the mask sets, and takes the others from `passthru`.
    ExpandLoad<'a> = "vector.expandload" {
        operands { base: RankedMemRef, indices[*]: Index, mask: FixedMask, passthru: SameAs(result) }
        attrs { alignment: Option<i64> }
        results { result: RankedVector }
        effects [Read(base)]
        format "$base `[` $indices `]` `,` $mask `,` $passthru attr-dict `:`
                type($base) `,` type($mask) `,` type($passthru) `into` type($result)"
        verify check_packed
    }

    /// Writes the lanes that the mask sets to consecutive elements.
    CompressStore<'a> = "vector.compressstore" {
        operands { base: RankedMemRef, indices[*]: Index, mask: FixedMask, value: RankedVector }
        attrs { alignment: Option<i64> }
        effects [Write(base)]
        format "$base `[` $indices `]` `,` $mask `,` $value attr-dict `:` type($base) `,` type($mask) `,` type($value)"
        verify check_packed
    }

    /// Reads each lane that the mask sets at its own offset from the last index, and takes the others from `passthru`.
    Gather<'a> = "vector.gather" {
        operands { base: RankedBuffer, indices[*]: Index, offsets: Offsets, mask: RankedMask, passthru: SameAs(result) }
        attrs { alignment: Option<i64> }
        results { result: RankedVector }
        effects [Read(base)]
        format "$base `[` $indices `]` `[` $offsets `]` `,` $mask `,` $passthru attr-dict `:`
                type($base) `,` type($offsets) `,` type($mask) `,` type($passthru) `into` type($result)"
        verify check_scattered
    }

    /// Writes each lane that the mask sets at its own offset from the last index.
    Scatter<'a> = "vector.scatter" {
        operands { base: RankedBuffer, indices[*]: Index, offsets: Offsets, mask: RankedMask, value: RankedVector }
        attrs { alignment: Option<i64> }
        results { result[?]: RankedTensor }
        effects [Write(base)]
        aliases { result: Updates(base) }
        format "$base `[` $indices `]` `[` $offsets `]` `,` $mask `,` $value attr-dict `:`
                type($base) `,` type($offsets) `,` type($mask) `,` type($value) (`->` type($result)^)?"
        verify check_scattered
    }

    /// Views a memref's last dimensions as those of a vector element.
    TypeCast = "vector.type_cast" {
        operands { source: RankedMemRef }
        results { result: RankedMemRef }
        traits [Pure]
        aliases { result: ViewOf(source) }
        format "$source attr-dict `:` type($source) `to` type($result)"
        verify check_type_cast
    }
}

fn check_access(cx: &Verifier, base: Value, indices: &[Value], alignment: Option<i64>) -> Result<()> {
    let alignment = alignment.unwrap_or(1);
    ensure!(alignment > 0 && alignment.count_ones() == 1, "the alignment must be a power of 2, not {alignment}");
    check_indices(cx, base, indices)
}

fn check_whole(cx: &Verifier, base: Value, ty: Type) -> Result<()> {
    let (ctx, vector) = (cx.ctx, vector_of(cx.ctx, ty));
    let Some(memref) = cx.ty(base).as_memref(ctx) else { return Ok(()) };
    let is_one_element = !vector.is_scalable() && ty.element_count(ctx) == Some(1);
    let has_unit_stride =
        || memref.strides(ctx).is_some_and(|layout| layout.strides.last().is_none_or(|&last| last == 1));
    ensure!(memref.layout.is_none() || is_one_element || has_unit_stride(), "the memref's last stride must be 1");
    ensure!(vector.rank() <= memref.rank(), "the vector has a higher rank than the memref");
    let is_whole = memref.element.as_vector(ctx).is_some();
    check_type(cx, "the memref's element type", memref.element, if is_whole { ty } else { vector.element })
}

fn check_load(cx: &Verifier, op: Load) -> Result<()> {
    check_whole(cx, op.base, cx.result_type())?;
    check_access(cx, op.base, op.indices, op.alignment)
}

fn check_store(cx: &Verifier, op: Store) -> Result<()> {
    check_whole(cx, op.base, cx.ty(op.value))?;
    check_access(cx, op.base, op.indices, op.alignment)
}

/// Checks that the first `rank` dimensions of `lanes` are those of `value`.
fn check_lanes(cx: &Verifier, what: &str, lanes: Value, value: Value, rank: usize) -> Result<()> {
    let [found, wanted] = [lanes, value].map(|value| operand(cx, value).shape.iter().take(rank));
    ensure!(found.eq(wanted), "{what} must have the shape of `{}`", cx.show(cx.ty(value)));
    Ok(())
}

/// A load's parts lie as a store's do, with the pass-through value for the stored one.
fn check_masked(cx: &Verifier, op: MaskedStore) -> Result<()> {
    check_same_element(cx, cx.ty(op.base), cx.ty(op.value))?;
    check_lanes(cx, "the mask", op.mask, op.value, usize::MAX)?;
    check_access(cx, op.base, op.indices, op.alignment)
}

fn check_packed(cx: &Verifier, op: CompressStore) -> Result<()> {
    check_same_element(cx, cx.ty(op.base), cx.ty(op.value))?;
    // MLIR compares only the first dimension.
    check_lanes(cx, "the mask", op.mask, op.value, 1)?;
    check_access(cx, op.base, op.indices, op.alignment)
}

fn check_scattered(cx: &Verifier, op: Scatter) -> Result<()> {
    check_same_element(cx, cx.ty(op.base), cx.ty(op.value))?;
    check_lanes(cx, "the offsets", op.offsets, op.value, usize::MAX)?;
    check_lanes(cx, "the mask", op.mask, op.value, usize::MAX)?;
    check_access(cx, op.base, op.indices, op.alignment)
}

fn check_type_cast(cx: &Verifier, op: TypeCast) -> Result<()> {
    let ctx = cx.ctx;
    let (Some(from), Some(to)) = (cx.ty(op.source).as_memref(ctx), cx.result_type().as_memref(ctx)) else {
        return Ok(());
    };
    ensure!(from.has_static_shape(), "the source must have a static shape");
    let is_row_major = from.strides(ctx) == Some(Strides::row_major(from.shape));
    ensure!(is_row_major && to.layout.is_none(), "the source and the result must have the identity layout");
    ensure!(from.space == to.space, "the source and the result must be in the same memory space");
    check_same_element(cx, from.element, to.element)?;
    let [from, to] = [from, to].map(|memref| memref.shape.iter().chain(vector_of(ctx, memref.element).shape));
    ensure!(from.eq(to), "the source and the result must have the same shape, with that of their elements appended");
    Ok(())
}
