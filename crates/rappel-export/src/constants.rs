//! From attributes to LLVM's constants. Dense data stays bytes, and splats and zeroes stay one value.

use std::borrow::Cow;

use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::types::float_kind;
use crate::{Export, ll};

impl Export<'_> {
    /// The constant of type `ty` that an attribute stands for. An integer is extended or truncated to fit.
    #[inline]
    pub fn constant(&mut self, ty: ll::Type, value: Attr) -> Result<ll::Value> {
        match value.kind(self.ctx) {
            AttrKind::Int { value, .. } if ty.integer_width(self.llvm).is_some() => Ok(self.llvm.int(ty, value)),
            _ => self.other_constant(ty, value),
        }
    }

    fn other_constant(&mut self, ty: ll::Type, value: Attr) -> Result<ll::Value> {
        let (ctx, llvm) = (self.ctx, self.llvm);
        let misfit = || misfit(ctx, llvm, value, ty);
        match value.kind(ctx) {
            AttrKind::BigInt { .. } if ty.integer_width(llvm).is_some() => {
                Ok(llvm.big_int(ty, value.as_big_int(ctx).unwrap_or_default()))
            }
            AttrKind::Float { ty: own, .. } if has_same_bits(ctx, llvm, own, ty) => {
                Ok(llvm.from_bits(ty, value.as_float_bits(ctx).unwrap_or(0)))
            }
            AttrKind::String(text) | AttrKind::TypedString { text, .. } => {
                Some(llvm.byte_string(text.bytes(ctx))).filter(|string| string.ty() == ty).ok_or_else(misfit)
            }
            AttrKind::Array(items) if ty.part_count(llvm) == Some(items.len() as u64) => {
                let part = |(index, &item)| self.constant(ty.part(llvm, index as u64).unwrap_or_default(), item);
                Ok(llvm.aggregate(ty, items.iter().enumerate().map(part).collect::<Result<_>>()?))
            }
            AttrKind::SymbolRef { root, nested: [] } if ty.address_space(llvm).is_some() => self.address_of(root, ty),
            AttrKind::Dense(dense) if dense.is_splat(ctx) && dense.count(ctx) > 0 => {
                self.splat(ty, dense.element(ctx, 0), 1)
            }
            AttrKind::Dense(_) | AttrKind::DenseResource { .. } | AttrKind::Sparse { .. } => self.elements(ty, value),
            AttrKind::DenseStrings { strings, .. } => match (strings, ty.part_count(llvm)) {
                (&[only], Some(count)) if count <= limits::EXPANDED_ELEMENTS => {
                    Ok(llvm.splat(ty, self.constant(ty.part(llvm, 0).unwrap_or_default(), only.into())?))
                }
                _ => self.constant(ty, ctx.array(&strings.iter().map(|&text| text.into()).collect::<Vec<_>>())),
            },
            _ if value.is::<llvm::ZeroAttr>(ctx) => Ok(llvm.zero(ty)),
            _ if value.is::<llvm::UndefAttr>(ctx) => Ok(ll::Value::Undef(ty)),
            _ if value.is::<llvm::PoisonAttr>(ctx) => Ok(ll::Value::Poison(ty)),
            _ => Err(misfit()),
        }
    }

    /// The address of a symbol that an attribute names, as a pointer of type `ty`.
    fn address_of(&mut self, name: Name, ty: ll::Type) -> Result<ll::Value> {
        let (symbol, llvm) = (self.symbol(name)?, self.llvm);
        let space = |op: OpRef| match (op.get::<llvm::Global>(), op.get::<llvm::Alias>(), op.get::<llvm::IFunc>()) {
            (Some(global), ..) => Some(global.addr_space),
            (_, Some(alias), _) => llvm::address_space(op.ctx, op.body.ty(alias.aliasee(op)?)),
            (.., None) if !op.has(Trait::Function) => None,
            _ => Some(llvm.target.stated_layout.program_space),
        };
        let Some(space) = self.lookup(name).and_then(space) else {
            bail!("`{}` is not a function or a global of this module", self.ctx.show(self.ctx.symbol_ref(name)))
        };
        let address = ll::Value::Symbol(llvm.pointer_type(space), symbol);
        if address.ty() == ty {
            return Ok(address);
        }
        let (operation, flags) = (ll::Operation::Cast(ll::CastOp::AddrSpaceCast), ll::Flags::NONE);
        Ok(llvm.constant(ty, ll::ConstantKind::Expression { operation, flags, operands: [address].into() }))
    }

    /// `copies` is how often the arrays around this one repeat it.
    fn splat(&mut self, ty: ll::Type, element: Attr, copies: u64) -> Result<ll::Value> {
        let (part, copies) = match *ty.kind(self.llvm) {
            ll::TypeKind::Array { count: 0, .. } => return Ok(ll::Value::Zero(ty)),
            ll::TypeKind::Array { count, element } => (element, copies.saturating_mul(count)),
            ll::TypeKind::Vector { count, element, .. } => (element, copies.saturating_mul(count.into())),
            _ => {
                let leaf = self.constant(ty, element)?;
                return if leaf.is_zero() || copies <= limits::EXPANDED_ELEMENTS { Ok(leaf) } else { Err(too_large()) };
            }
        };
        Ok(self.llvm.splat(ty, self.splat(part, element, copies)?))
    }

    fn elements(&mut self, ty: ll::Type, value: Attr) -> Result<ll::Value> {
        let (ctx, llvm) = (self.ctx, self.llvm);
        let (own, leaves) = (value.ty(ctx).unwrap_or_default(), Leaves::of(ctx, llvm, ty, value)?);
        let size = leaves.source.dense_size(ctx).unwrap_or(1);
        let bytes = match value.kind(ctx) {
            AttrKind::Sparse { indices, values, .. } => Cow::Owned(expand_sparse(ctx, own, indices, values)?),
            _ => Cow::Borrowed(
                raw_bytes(ctx, value).ok_or_else(|| Error::new("the file does not give this resource's data"))?,
            ),
        };
        let wanted = leaves.count.saturating_mul(size as u64);
        ensure!(
            bytes.len() as u64 == wanted,
            "the data has {} bytes, but `{}` takes {wanted}",
            bytes.len(),
            ctx.show(own)
        );
        if has_same_bits(ctx, llvm, leaves.source, leaves.target) {
            return Ok(llvm.data(ty, &bytes));
        }
        let Some(width) = leaves.target.integer_width(llvm).filter(|_| !leaves.source.is_float()) else {
            return Err(misfit(ctx, llvm, value, ty));
        };
        if leaves.count.saturating_mul(width.div_ceil(64).into()) > limits::EXPANDED_ELEMENTS {
            return Err(too_large());
        }
        let (resized_type, mut resized) = (ctx.integer_type(width), Vec::new());
        for number in bytes.chunks(size).map(|bytes| ctx.number_from_bytes(leaves.source, bytes)) {
            ctx.big_int(resized_type, number.as_big_int(ctx).unwrap_or_default()).append_bytes(ctx, &mut resized);
        }
        Ok(llvm.data(ty, &resized))
    }

    /// Whether the bytes of dense elements are just what a variable of type `ty` holds in memory.
    pub(crate) fn is_memory_image(&self, ty: ll::Type, value: Attr) -> bool {
        let (ctx, llvm) = (self.ctx, self.llvm);
        let (Some(bytes), Ok(leaves)) = (raw_bytes(ctx, value), Leaves::of(ctx, llvm, ty, value)) else { return false };
        let width = leaves.target.number_width(llvm).unwrap_or(0);
        let is_packed = leaves.count.checked_mul(width.into()) == Some(8 * bytes.len() as u64)
            && ty.size(llvm) == Some(bytes.len() as u64);
        is_packed
            && has_same_bits(ctx, llvm, leaves.source, leaves.target)
            && (width == 8 || !llvm.layout.is_big_endian)
    }
}

/// The numbers that an elements attribute and an aggregate are both made of.
struct Leaves {
    count: u64,
    source: Type,
    target: ll::Type,
}

impl Leaves {
    fn of(ctx: &Context, llvm: &ll::Context, ty: ll::Type, value: Attr) -> Result<Self> {
        let own = value.ty(ctx).unwrap_or_default();
        let (mut count, mut target) = (1u64, ty);
        while let ll::TypeKind::Array { element, .. } | ll::TypeKind::Vector { element, .. } = *target.kind(llvm) {
            let parts = target.part_count(llvm).ok_or_else(|| Error::new("a scalable constant must be a splat"))?;
            (count, target) = (count.saturating_mul(parts), element);
        }
        let element = own.element_or_self(ctx);
        match (element.complex_part(ctx), target.kind(llvm)) {
            _ if own.element_count(ctx) != Some(count) => Err(misfit(ctx, llvm, value, ty)),
            (Some(source), ll::TypeKind::Struct { fields, .. }) if fields.len() == 2 && fields[0] == fields[1] => {
                Ok(Self { count: count.saturating_mul(2), source, target: fields[0] })
            }
            (None, _) if element.is_scalar(ctx) => Ok(Self { count, source: element, target }),
            _ => Err(misfit(ctx, llvm, value, ty)),
        }
    }
}

/// The bytes that a sink was [lent](ll::Bytes::Lent) under this key. They last as long as the context.
pub fn lent_bytes(ctx: &Context, key: u32) -> &[u8] {
    Attr::from_number(key).and_then(|value| raw_bytes(ctx, value)).unwrap_or_default()
}

/// The data of dense elements or of a resource.
fn raw_bytes(ctx: &Context, value: Attr) -> Option<&[u8]> {
    match value.kind(ctx) {
        AttrKind::Dense(dense) if dense.count(ctx) == 0 => Some(&[]),
        AttrKind::Dense(dense) => Some(dense.bytes),
        AttrKind::DenseResource { resource, .. } => resource.data(ctx),
        _ => None,
    }
}

/// Whether a number of type `source` is one of type `target` as it stands. An integer may carry a float's bits.
fn has_same_bits(ctx: &Context, llvm: &ll::Context, source: Type, target: ll::Type) -> bool {
    match *target.kind(llvm) {
        ll::TypeKind::Float(kind) => float_kind(source) == Some(kind),
        ll::TypeKind::Integer(width) => source.bit_width(ctx).unwrap_or(64) == width,
        _ => false,
    }
}

fn expand_sparse(ctx: &Context, ty: Type, indices: Attr, values: Attr) -> Result<Vec<u8>> {
    let (Some(indices), Some(values)) = (indices.as_dense(ctx), values.as_dense(ctx)) else {
        bail!("sparse elements must be numbers")
    };
    let words = values.element_size(ctx).div_ceil(8) as u64;
    if ty.element_count(ctx).is_none_or(|count| count.saturating_mul(words) > limits::EXPANDED_ELEMENTS) {
        return Err(too_large());
    }
    Ok(ctx.expand_sparse(ty, indices, values))
}

#[cold]
fn misfit(ctx: &Context, llvm: &ll::Context, value: Attr, ty: ll::Type) -> Error {
    Error::new(format_args!("`{}` is not a constant of the LLVM type `{:.300}`", ctx.show(value), ty.show(llvm)))
}

#[cold]
pub(crate) fn too_large() -> Error {
    let limit = limits::EXPANDED_ELEMENTS;
    Error::new(format_args!("this constant would expand to more than {limit} elements, which is the limit"))
}
