//! Constants, however their elements are spelled.

use rappel_core::limits::VECTOR_ELEMENTS;
use rappel_dialects::{arith, llvm};

use crate::prelude::*;

pub(super) fn lower_constant(cx: &mut Lowering, arith::Constant { value }: arith::Constant) -> Result<Outcome> {
    let (ctx, ty) = (cx.ctx, cx.result_type());
    // Sharing one with its equals would gain nothing.
    if cx.convert(ty)? == ty && ty.is_float() && cx.options.optimises {
        return cx.rename(llvm::Constant::DEF, &[], Some(value));
    }
    let value = match value.kind(ctx) {
        AttrKind::Int { .. } | AttrKind::BigInt { .. } | AttrKind::Float { .. } => value,
        _ if ty.as_vector(ctx).is_none() => return cx.refuse("a constant in memory must be a `memref.global`"),
        AttrKind::Dense(_) => value,
        AttrKind::DenseResource { resource, .. } => match resource.data(ctx) {
            Some(data) => from_resource(ctx, ty, data)?,
            None => return cx.refuse("the file leaves out this resource's data"),
        },
        AttrKind::Sparse { indices, values, .. } => from_sparse(ctx, ty, indices, values)?,
        _ => return cx.refuse("a vector's elements must be numbers"),
    };
    let constant = cx.constant(value);
    cx.replace(&[constant])
}

fn size_in_bytes(ctx: &Context, ty: Type) -> Option<u64> {
    ty.element_count(ctx)?.checked_mul(ty.lane(ctx).dense_size(ctx)? as u64)
}

fn from_resource(ctx: &Context, ty: Type, data: &[u8]) -> Result<Attr> {
    let is_whole = size_in_bytes(ctx, ty) == Some(data.len() as u64);
    ensure!(is_whole, "the resource has {} bytes, which is not the size of `{}`", data.len(), ctx.show(ty));
    Ok(ctx.dense(ty, data.into()))
}

fn from_sparse(ctx: &Context, ty: Type, indices: Attr, values: Attr) -> Result<Attr> {
    let is_small = ty.element_count(ctx).is_some_and(|count| count <= VECTOR_ELEMENTS);
    ensure!(is_small, "`{}` has more than {VECTOR_ELEMENTS} elements to fill in, which is the limit", ctx.show(ty));
    let (Some(size), Some(indices), Some(values)) =
        (size_in_bytes(ctx, ty), indices.as_dense(ctx), values.as_dense(ctx))
    else {
        bail!("a vector's elements must be numbers")
    };
    let (mut bytes, shape) = (vec![0; size as usize], ty.shape(ctx).unwrap_or_default());
    // Of two values for one place, the first counts.
    for entry in (0..values.count(ctx) as usize).rev() {
        let coordinate = |axis| indices.element(ctx, entry * shape.len() + axis).as_int(ctx).unwrap_or(0);
        let place = shape.iter().enumerate().fold(0, |place, (axis, size)| place * size + coordinate(axis));
        let value = values.element_bytes(ctx, entry);
        bytes[place as usize * value.len()..][..value.len()].copy_from_slice(value);
    }
    Ok(ctx.dense(ty, bytes))
}
