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
        AttrKind::DenseResource { resource, .. } if resource.data(ctx).is_none() => {
            return cx.refuse("the file leaves out this resource's data");
        }
        AttrKind::Sparse { .. } if ty.element_count(ctx).is_none_or(|count| count > VECTOR_ELEMENTS) => {
            bail!("`{}` has more than {VECTOR_ELEMENTS} elements to fill in, which is the limit", ctx.show(ty))
        }
        AttrKind::Dense(_) | AttrKind::DenseResource { .. } | AttrKind::Sparse { .. } => to_dense(ctx, value)?,
        _ => return cx.refuse("a vector's elements must be numbers"),
    };
    let constant = cx.constant(value);
    cx.replace(&[constant])
}

/// The bytes that dense elements of this type take.
pub(crate) fn size_in_bytes(ctx: &Context, ty: Type) -> Option<u64> {
    ty.element_count(ctx)?.checked_mul(ty.element_or_self(ctx).dense_size(ctx)? as u64)
}

/// Elements of any kind as dense ones. The caller bounds the size of sparse ones.
pub(crate) fn to_dense(ctx: &Context, elements: Attr) -> Result<Attr> {
    match elements.kind(ctx) {
        AttrKind::Dense(_) => Ok(elements),
        AttrKind::DenseResource { ty, resource } => match resource.data(ctx) {
            Some(bytes) if size_in_bytes(ctx, ty) == Some(bytes.len() as u64) => Ok(ctx.dense(ty, bytes.into())),
            _ => bail!("the resource `{}` does not hold the data of a `{}`", resource.key(ctx).text(ctx), ctx.show(ty)),
        },
        AttrKind::Sparse { ty, indices, values }
            if let Some((indices, values)) = indices.as_dense(ctx).zip(values.as_dense(ctx)) =>
        {
            Ok(ctx.dense(ty, ctx.expand_sparse(ty, indices, values)))
        }
        _ => bail!("elements that are not numbers have no lowering"),
    }
}
