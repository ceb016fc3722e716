//! The `memref` dialect. A view costs only index arithmetic, since a descriptor is plain values.

mod access;
mod allocation;
mod atomics;
mod checked;
mod copy;
pub(crate) mod descriptors;
mod fields;
mod globals;
mod lasting;
mod unranked;
mod views;

pub(crate) use allocation::{call_allocator, known_layout};
use rappel_dialects::{llvm, memref};

pub(crate) use self::access::{element_alignment, natural_alignment};
pub use self::fields::Descriptor;
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    access::register(table);
    allocation::register(table);
    atomics::register(table);
    copy::register(table);
    globals::register(table);
    views::register(table);
    table.refuse(&[memref::DmaStart::DEF, memref::DmaWait::DEF], "LLVM has no DMA engine: use `memref.copy` instead");
}

/// The type of a value that the verifier has shown to be a ranked memref.
fn ranked<'a>(cx: &Lowering<'a>, ty: Type) -> MemRefType<'a> {
    ty.as_memref(cx.ctx).expect("a ranked memref")
}

/// The strides of contiguous dimensions, of which the last has the stride `innermost`.
fn nested_strides(cx: &mut Lowering, sizes: &[Value], innermost: Value) -> Result<Values> {
    let mut strides = Values::from_elem(innermost, sizes.len());
    for dim in (1..sizes.len()).rev() {
        strides[dim - 1] = cx.mul(strides[dim], sizes[dim])?;
    }
    Ok(strides)
}

fn product(cx: &mut Lowering, sizes: &[Value]) -> Result<Value> {
    let one = cx.index(1);
    sizes.iter().rev().try_fold(one, |product, &size| cx.mul(product, size))
}

/// Replaces the op in hand by a memref.
fn replace_with_view(cx: &mut Lowering, view: &Descriptor) -> Result<Outcome> {
    let memref = cx.memref_from(cx.result_type(), view)?;
    cx.replace(&[memref])
}

/// Replaces the op in hand by a memref whose layout is the identity, or else is all in its type.
fn replace_with_buffer(cx: &mut Lowering, [allocated, aligned]: [Value; 2], sizes: Values) -> Result<Outcome> {
    let (offset, one) = (cx.index(0), cx.index(1));
    let strides = nested_strides(cx, &sizes, one)?;
    replace_with_view(cx, &Descriptor { allocated, aligned, offset, sizes, strides })
}

/// The same address as a pointer of type `ty`, which may be in another address space.
fn in_space(cx: &mut Lowering, value: Value, ty: Type) -> Result<Value> {
    if cx.ty(value) == ty { Ok(value) } else { cx.shared(llvm::AddrSpaceCast { value }, ty) }
}

/// The allocated and the aligned pointer of any memref, in the memory space of the op's result.
fn pointers(cx: &mut Lowering, memref: Value) -> Result<[Value; 2]> {
    let ty = cx.data_pointer_type(cx.result_type())?;
    let (allocated, aligned) = (unranked::pointer(cx, memref, 0)?, unranked::pointer(cx, memref, 1)?);
    Ok([in_space(cx, allocated, ty)?, in_space(cx, aligned, ty)?])
}
