//! The builtin types.

use rappel_core::limits;
use rappel_core::prelude::*;

use super::cursor::{damage, sound};
use super::entries::{Decoding, Step};
use crate::format::{LATER_PLAIN_TYPES, PLAIN_TYPES, SIGNS, ty};

/// The last release in which a vector gave only the number of its scalable dimensions, which were the last ones.
const LAST_WITH_SCALABLE_COUNT: u32 = 16;

impl Decoding<'_> {
    pub(super) fn builtin_type(&mut self) -> Step<Type> {
        let (ctx, at, kind) = (self.ctx, self.cursor.at, self.cursor.number()?);
        Ok(match kind {
            ty::INTEGER => {
                let number = self.cursor.number()?;
                let width = u32::try_from(number >> 2).ok().filter(|&width| width <= limits::INTEGER_WIDTH);
                let (Some(width), Some(&sign)) = (width, SIGNS.get(number as usize & 3)) else {
                    return Err(damage(at, "an integer type has no such width or sign").into());
                };
                ctx.ty(TypeKind::Integer { width, sign })
            }
            ty::FUNCTION => ctx.function_type(&self.list(Self::ty)?, &self.list(Self::ty)?),
            ty::TUPLE => ctx.ty(TypeKind::Tuple(&self.list(Self::ty)?)),
            ty::COMPLEX => ctx.ty(TypeKind::Complex(self.element(Holder::Complex)?)),
            ty::TENSOR | ty::TENSOR_WITH_ENCODING => {
                let encoding = (kind == ty::TENSOR_WITH_ENCODING).then(|| self.attr()).transpose()?;
                ctx.ty(TypeKind::Tensor { shape: &self.shape()?, element: self.element(Holder::Tensor)?, encoding })
            }
            ty::UNRANKED_TENSOR => ctx.ty(TypeKind::UnrankedTensor(self.element(Holder::Tensor)?)),
            ty::MEMREF | ty::MEMREF_IN_SPACE => {
                let space = (kind == ty::MEMREF_IN_SPACE).then(|| self.memory_space()).transpose()?;
                let (shape, element, layout) = (self.shape()?, self.element(Holder::MemRef)?, self.attr()?);
                ctx.check_layout(layout, shape.len())?;
                MemRefType { shape: &shape, element, layout: Some(layout), space }.intern(ctx)
            }
            ty::UNRANKED_MEMREF | ty::UNRANKED_MEMREF_IN_SPACE => {
                let space = (kind == ty::UNRANKED_MEMREF_IN_SPACE).then(|| self.memory_space()).transpose()?;
                ctx.ty(TypeKind::UnrankedMemRef { space, element: self.element(Holder::MemRef)? })
            }
            ty::VECTOR | ty::SCALABLE_VECTOR => self.vector(kind == ty::SCALABLE_VECTOR)?,
            _ => match PLAIN_TYPES.iter().chain(&LATER_PLAIN_TYPES).find(|plain| plain.0 == kind) {
                Some(&(_, ty)) => ty,
                None => return Err(damage(at, format_args!("there is no kind of builtin type #{kind}")).into()),
            },
        })
    }

    pub(super) fn element(&mut self, holder: Holder) -> Step<Type> {
        let element = self.ty()?;
        holder.check(self.ctx, element)?;
        Ok(element)
    }

    fn memory_space(&mut self) -> Step<Attr> {
        let space = self.attr()?;
        self.ctx.check_memory_space(space)?;
        Ok(space)
    }

    fn shape(&mut self) -> Step<SmallVec<[i64; 8]>> {
        self.list(|d| {
            let (at, size) = (d.cursor.at, d.cursor.signed()?);
            sound!(size >= 0 || size == DYNAMIC, at, "a shape has the size {size}");
            Ok(size)
        })
    }

    fn vector(&mut self, is_scalable: bool) -> Step<Type> {
        let at = self.cursor.at;
        let is_counted = self.file.dating.producer.release().is_some_and(|release| release <= LAST_WITH_SCALABLE_COUNT);
        let mut scalable = match is_scalable {
            true if is_counted => smallvec![true; self.cursor.count()?],
            true => self.list(|d| Ok(d.cursor.byte()? != 0))?,
            false => SmallVec::new(),
        };
        let (shape, element) = (self.shape()?, self.element(Holder::Vector)?);
        if is_counted || !is_scalable {
            scalable.insert_many(0, (scalable.len()..shape.len()).map(|_| false));
        }
        sound!(scalable.len() == shape.len(), at, "a vector does not say of each dimension whether it is scalable");
        sound!(shape.iter().all(|&size| size > 0), at, "a vector's sizes must be positive");
        Ok(VectorType { shape: &shape, scalable: &scalable, element }.intern(self.ctx))
    }
}
