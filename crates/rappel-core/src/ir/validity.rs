//! What the builtin types and attributes may be made of. Every reader checks this, and all else relies on it.

use super::{Attr, AttrKind, Context, DYNAMIC, Type, TypeKind};
use crate::declare::Trait;
use crate::diagnostic::Result;
use crate::{bail, ensure};

/// A builtin type or attribute that has an element type.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub enum Holder {
    Complex,
    Vector,
    Tensor,
    MemRef,
    DenseArray,
}

impl Holder {
    /// Checks that it may have elements of this type.
    pub fn check(self, ctx: &Context, element: Type) -> Result<()> {
        use TypeKind::{Complex, Opaque, Record, Vector};
        let (kind, is_scalar) = (element.kind(ctx), element.is_scalar(ctx));
        let (holder, is_allowed) = match self {
            Self::Complex => ("complex number", is_scalar && element != Type::INDEX),
            Self::Vector => ("vector", is_scalar || element.has_trait(ctx, Trait::VectorElement)),
            Self::Tensor => {
                ("tensor", is_scalar || matches!(kind, Complex(_) | Vector(_) | Record { .. } | Opaque { .. }))
            }
            Self::MemRef => {
                let is_builtin = is_scalar || matches!(kind, Complex(_) | Vector(_)) || element.is_memref(ctx);
                ("memref", is_builtin || element.has_trait(ctx, Trait::MemRefElement))
            }
            Self::DenseArray => {
                let is_whole = element.bit_width(ctx).is_some_and(|width| width == 1 || (width > 0 && width % 8 == 0));
                ensure!(
                    is_whole,
                    "an array holds `i1`, or integers or floats of whole bytes, not `{}`",
                    ctx.show(element)
                );
                return Ok(());
            }
        };
        ensure!(is_allowed, "a {holder} cannot hold `{}`", ctx.show(element));
        Ok(())
    }
}

impl Attr {
    /// If it is the layout of a memref, the rank of that.
    pub(crate) fn layout_rank(self, ctx: &Context) -> Option<usize> {
        match self.kind(ctx) {
            AttrKind::Strided { strides, .. } => Some(strides.len()),
            AttrKind::AffineMap(map) => Some(map.dims as usize),
            _ => None,
        }
    }
}

impl Context {
    /// Checks that a memref of this rank may have this layout.
    pub fn check_layout(&self, layout: Attr, rank: usize) -> Result<()> {
        let Some(own) = layout.layout_rank(self) else { bail!("`{}` cannot be a layout", self.show(layout)) };
        ensure!(own == rank, "the layout is for rank {own}, but the memref has rank {rank}");
        Ok(())
    }

    /// Checks that a memref may be in this memory space.
    pub fn check_memory_space(&self, space: Attr) -> Result<()> {
        use AttrKind::{BigInt, Dictionary, Int, Opaque, Record, String, TypedString};
        let is_allowed = matches!(
            space.kind(self),
            String(_) | Int { .. } | BigInt { .. } | TypedString { .. } | Dictionary(_) | Record { .. } | Opaque { .. }
        );
        ensure!(is_allowed, "`{}` cannot be a memory space", self.show(space));
        Ok(())
    }

    /// Checks that dense or sparse elements may have this type.
    pub fn check_type_of_elements(&self, ty: Type) -> Result<()> {
        let is_static = ty.shape(self).is_some_and(|shape| !shape.contains(&DYNAMIC));
        ensure!(is_static, "the type of elements must have a static shape, and `{}` has none", self.show(ty));
        Ok(())
    }

    /// `sparse<indices, values> : ty`, of dense elements. It takes time in the number of indices, even of a splat.
    pub fn sparse(&self, ty: Type, indices: Attr, values: Attr) -> Result<Attr> {
        let shape_of = |attr: Attr| attr.ty(self).and_then(|ty| ty.shape(self)).unwrap_or_default();
        let (sizes, lists) = (ty.shape(self).unwrap_or_default(), shape_of(indices));
        let rank = sizes.len() as i64;
        let is_paired = lists.get(..1) == Some(shape_of(values));
        let fits = is_paired && (lists[1..] == [rank] || (lists.len() == 1 && rank == 1));
        ensure!(fits, "there must be one list of {rank} indices for each value");
        let positions = indices.as_dense(self).into_iter().flat_map(|dense| dense.elements(self));
        let mut bounded = positions.zip(sizes.iter().cycle());
        let is_within =
            bounded.all(|(index, &size)| index.as_int(self).is_some_and(|index| (0..size).contains(&index)));
        ensure!(is_within, "an index lies outside `{}`", self.show(ty));
        Ok(self.attr(AttrKind::Sparse { ty, indices, values }))
    }
}
