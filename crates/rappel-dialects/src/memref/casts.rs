//! Ops that give the same elements under another type.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::{Shared, check_alignment, check_dynamic_sizes, check_identity_layout, check_shared};
use super::{may_be_equal, op_name, ranked, strides_of, wrong_result};

const Bytes: TypeRule = TypeRule::Is("a memref of `i8` of rank 1", |ctx, ty| {
    ty.as_memref(ctx).is_some_and(|memref| memref.rank() == 1 && memref.element == Type::I8)
});

ops! {
    /// Adds to a memref's type, or drops from it, what is known of its rank, sizes, strides and offset.
    Cast = "memref.cast" {
        operands { value: AnyMemRef }
        results { result: AnyMemRef }
        effects []
        speculatable if reads_no_descriptor
        aliases { result: ViewOf(value) }
        format "$value attr-dict `:` type($value) `to` type($result)"
        result_name op_name
        verify check_cast
    }

    /// Gives the same buffer as seen from another memory space.
    MemorySpaceCast = "memref.memory_space_cast" {
        operands { value: AnyMemRef }
        results { result: AnyMemRef }
        traits [Pure]
        aliases { result: ViewOf(value) }
        format "$value attr-dict `:` type($value) `to` type($result)"
        result_name space_cast_name
        verify check_space_cast
    }

    /// Gives the same memref, with the promise that its buffer is aligned to that many bytes.
    AssumeAlignment = "memref.assume_alignment" {
        operands { memref: RankedMemRef }
        attrs { alignment: i32 }
        results { result: SameAs(memref) }
        effects []
        aliases { result: ViewOf(memref) }
        format "$memref `,` $alignment attr-dict `:` type($memref)"
        result_name assumption_name
        verify check_assumption
    }

    /// Gives the same memrefs, with the promise that no two of them overlap.
    DistinctObjects<'a> = "memref.distinct_objects" {
        operands { memrefs[*]: RankedMemRef }
        results { results[*]: SameAs(memrefs) }
        effects []
        aliases { results: ViewOf(memrefs) }
        format "$memrefs attr-dict `:` type($memrefs)"
        verify has_objects
    }

    /// Gives a view with the dimensions in another order.
    Transpose<'a> = "memref.transpose" {
        operands { source: StridedMemRef }
        attrs { permutation: AffineMap<'a> }
        results { result: StridedMemRef }
        traits [Pure]
        aliases { result: ViewOf(source) }
        format "$source custom<Permutation>($permutation) attr-dict `:` type($source) `to` type($result)"
        directives [PERMUTATION]
        result_name op_name
        verify check_transpose
    }

    /// Views the bytes from a given one onwards as a contiguous memref of any shape and element type.
    View<'a> = "memref.view" {
        operands { source: Bytes, byte_shift: Index, sizes[*]: Index }
        results { result: RankedMemRef }
        traits [Pure]
        aliases { result: ViewOf(source) }
        format "$source `[` $byte_shift `]` `` `[` $sizes `]` attr-dict `:` type($source) `to` type($result)"
        result_name op_name
        verify check_view
    }
}

/// An unranked memref's descriptor is in memory, and may be shorter than the cast claims.
fn reads_no_descriptor(op: OpRef, Cast { value }: Cast) -> bool {
    op.body.ty(value).as_memref(op.ctx).is_some()
}

/// A map without `affine_map<…>` around it.
static PERMUTATION: Directive = Directive {
    name: "Permutation",
    parse: |p, parsed, slots| p.affine_map().map(|map| parsed.set_attr(slots[0], Some(map))),
    print: |p, slots| _ = p.slot_attr(slots[0]).and_then(|map| map.as_affine_map(p.ctx)).map(|map| p.affine_map(map)),
};

fn space_cast_name(_: OpRef, _: usize) -> Option<String> {
    Some("memspacecast".into())
}

fn assumption_name(_: OpRef, _: usize) -> Option<String> {
    Some("assume_align".into())
}

fn check_cast(cx: &Verifier, op: Cast) -> Result<()> {
    let (from, to) = (cx.ty(op.value), cx.result_type());
    check_shared(cx, from, to, &[Shared::Element, Shared::Space, Shared::Shape])?;
    match (from.as_memref(cx.ctx), to.as_memref(cx.ctx)) {
        (None, None) => bail!("at least one of the two types must be ranked"),
        (Some(source), Some(result)) if source.layout != result.layout => {
            let (a, b) = (strides_of(cx, from)?, strides_of(cx, to)?);
            let agree =
                may_be_equal(a.offset, b.offset) && a.strides.iter().zip(&b.strides).all(|(&a, &b)| may_be_equal(a, b));
            ensure!(agree, "the layouts of `{}` and `{}` contradict each other", cx.show(from), cx.show(to));
            Ok(())
        }
        _ => Ok(()),
    }
}

fn check_space_cast(cx: &Verifier, op: MemorySpaceCast) -> Result<()> {
    let (from, to) = (cx.ty(op.value), cx.result_type());
    let rest = |ty: Type| (ty.element(cx.ctx), ty.as_memref(cx.ctx).map(|memref| (memref.shape, memref.layout)));
    ensure!(rest(from) == rest(to), "`{}` and `{}` may differ only in memory space", cx.show(from), cx.show(to));
    Ok(())
}

fn check_assumption(_: &Verifier, op: AssumeAlignment) -> Result<()> {
    check_alignment(Some(op.alignment.into()))
}

fn has_objects(_: &Verifier, op: DistinctObjects) -> Result<()> {
    ensure!(!op.memrefs.is_empty(), "there must be at least one memref");
    Ok(())
}

impl Transpose<'_> {
    /// The items, one for each dimension of the source, in the order of the result's dimensions.
    pub fn permute<T: Clone>(self, ctx: &Context, items: &[T]) -> SmallVec<[T; 6]> {
        self.permutation.results.iter().filter_map(|dim| items.get(dim.as_dim(ctx)? as usize)).cloned().collect()
    }
}

fn check_transpose(cx: &Verifier, op: Transpose) -> Result<()> {
    let ctx = cx.ctx;
    let (source, result) = (ranked(ctx, cx.ty(op.source)), ranked(ctx, cx.result_type()));
    let permutes = op.permutation.dims as usize == source.rank() && op.permutation.is_permutation(ctx);
    ensure!(permutes, "the map must be a permutation of the source's {} dimensions", source.rank());
    let mut layout = strides_of(cx, cx.ty(op.source))?;
    layout.strides = op.permute(ctx, &layout.strides);
    let wanted = MemRefType { shape: &op.permute(ctx, source.shape), layout: result.layout, ..source };
    let hides_a_stride = result.layout.is_none() && layout.strides.contains(&DYNAMIC);
    if wanted != result || hides_a_stride || strides_of(cx, cx.result_type())? != layout {
        return Err(wrong_result(cx, MemRefType { layout: Some(layout.intern(ctx)), ..wanted }));
    }
    Ok(())
}

fn check_view(cx: &Verifier, op: View) -> Result<()> {
    check_identity_layout(cx, cx.ty(op.source))?;
    check_identity_layout(cx, cx.result_type())?;
    check_shared(cx, cx.ty(op.source), cx.result_type(), &[Shared::Space])?;
    check_dynamic_sizes(cx, op.sizes)
}
