//! The `memref` dialect: buffers, views of them, and access to their elements.

mod access;
mod allocation;
mod casts;
mod dma;
mod globals;
mod queries;
mod reshapes;
mod slices;

use rappel_core::prelude::*;

pub use crate::shapes::groups;
use crate::shapes::{Shared, check_dynamic_sizes, check_indices, check_shared, may_be_equal};
pub use access::{AtomicRmw, AtomicYield, Copy, GenericAtomicRmw, Load, Prefetch, Store};
pub use allocation::{Alloc, Alloca, AllocaScope, AllocaScopeReturn, Dealloc, Realloc};
pub use casts::{AssumeAlignment, Cast, DistinctObjects, MemorySpaceCast, Transpose, View};
pub use dma::{DmaStart, DmaWait};
pub use globals::{GetGlobal, Global};
pub use queries::{Dim, ExtractAlignedPointerAsIndex, ExtractStridedMetadata, Rank};
pub use reshapes::{CollapseShape, ExpandShape, Reshape};
pub use slices::{ReinterpretCast, Subview};

/// On a `memref.alloc`: the program stops with a message if the size overflows or there is no memory.
pub const CHECKED: &str = "rappel.checked";
/// On a `memref.copy` of ranked memrefs: it seldom runs, so it is a call and not loops.
pub const RARE: &str = "rappel.rare";

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "memref",
    ops: &[access::OPS, allocation::OPS, casts::OPS, dma::OPS, globals::OPS, queries::OPS, reshapes::OPS, slices::OPS],
    ..Dialect::EMPTY
};

/// Names a result after its op: `%alloc`, `%subview`.
fn op_name(op: OpRef, _: usize) -> Option<String> {
    op.def().name.strip_prefix("memref.").map(String::from)
}

/// A type that a declared constraint has shown to be a ranked memref.
fn ranked(ctx: &Context, ty: Type) -> MemRefType<'_> {
    ty.as_memref(ctx).unwrap_or(MemRefType { shape: &[], element: Type::NONE, layout: None, space: None })
}

/// Whether the layout, as a map, is the identity. Of the strided ones only `strided<[1]>` is.
fn has_identity_layout(ctx: &Context, memref: MemRefType) -> bool {
    memref.layout.is_none_or(|layout| layout.kind(ctx) == AttrKind::Strided { offset: 0, strides: &[1] })
}

fn strides_of(cx: &Verifier, ty: Type) -> Result<Strides> {
    let Some(strides) = ranked(cx.ctx, ty).strides(cx.ctx) else { bail!("`{}` must be strided", cx.show(ty)) };
    Ok(strides)
}

fn check_alignment(alignment: Option<i64>) -> Result<()> {
    let alignment = alignment.unwrap_or(1);
    ensure!(alignment > 0 && alignment.count_ones() == 1, "the alignment must be a power of two, not {alignment}");
    Ok(())
}

fn check_identity_layout(cx: &Verifier, ty: Type) -> Result<()> {
    let is_identity = ty.as_memref(cx.ctx).is_none_or(|memref| has_identity_layout(cx.ctx, memref));
    ensure!(is_identity, "`{}` must have the identity layout", cx.show(ty));
    Ok(())
}

/// For a result whose type follows from the op's other parts.
fn wrong_result(cx: &Verifier, wanted: MemRefType) -> Error {
    let (wanted, found) = (cx.show(wanted.intern(cx.ctx)), cx.show(cx.result_type()));
    Error::new(format_args!("the result must be `{wanted}`, but it is `{found}`"))
}
