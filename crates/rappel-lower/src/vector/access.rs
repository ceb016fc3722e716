//! Reading and writing one row, whatever its stride, mask and element type.

use rappel_dialects::llvm::{self, NoWrap, intrinsics};

use super::masks::{or_all_set, unless_all_set};
use super::rows::*;
use crate::memref::natural_alignment;
use crate::prelude::*;

/// Where the lanes of a row lie in memory.
#[derive(Clone, Copy)]
pub struct Access<'a> {
    pub shape: Shape<'a>,
    pub address: Value,
    /// In elements.
    pub stride: Value,
    pub alignment: u32,
    pub nontemporal: bool,
}

impl Access<'_> {
    /// The access that starts `count` elements further on.
    pub fn advanced(self, cx: &mut Lowering, count: Value) -> Result<Self> {
        if cx.known_int(count) == Some(0) {
            return Ok(self);
        }
        let address = cx.offset_address(self.address, count, self.shape.element, NoWrap::NONE)?;
        Ok(Self { address, alignment: self.alignment.min(natural_alignment(cx, self.shape.element)?), ..self })
    }

    /// The row type that LLVM lays out just as the memref's elements lie, if there is one. A vector packs its lanes
    /// bit to bit, while an array pads each element: `i1` to a byte, `i24` to four, `f80` to what the target likes.
    fn contiguous_type(&self, cx: &mut Lowering) -> Result<Option<Type>> {
        let Shape { row, element, length, is_scalable, .. } = self.shape;
        if cx.known_int(self.stride) != Some(1) && (length > 1 || is_scalable) {
            return Ok(None);
        }
        Ok(match cx.convert(element)?.bit_width(cx.ctx) {
            None | Some(8 | 16 | 32 | 64 | 128) => Some(row),
            // There the padding follows the low bytes, where a wider integer has more of those.
            Some(width) if !width.div_ceil(8).is_power_of_two() && cx.options.target.layout.is_big_endian => None,
            Some(width) if width > 128 || element == Type::F80 => None,
            Some(width) => Some(row.with_element(cx.ctx, cx.ctx.integer_type(width.next_power_of_two().max(8)))),
        })
    }

    /// A row of addresses, from a row of numbers of strides, and their alignment. A greater one that an op states may
    /// hold only of its base.
    fn addresses(&self, cx: &mut Lowering, mut steps: Value) -> Result<(Value, u32)> {
        if cx.known_int(self.stride) != Some(1) {
            let ty = self.shape.row.with_element(cx.ctx, Type::INDEX);
            let (wide, stride) = (cx.resize(steps, ty, true)?, splat(cx, self.stride, ty)?);
            steps = cx.mul(wide, stride)?;
        }
        let alignment = self.alignment.min(natural_alignment(cx, self.shape.element)?);
        Ok((cx.offset_address(self.address, steps, self.shape.element, NoWrap::NONE)?, alignment))
    }

    /// `passthru` gives the lanes that the mask leaves clear.
    pub fn read(&self, cx: &mut Lowering, mask: Option<Value>, passthru: Option<Value>) -> Result<Value> {
        let Self { address, alignment, nontemporal, .. } = *self;
        let Some(ty) = self.contiguous_type(cx)? else {
            let steps = self.shape.steps(cx, Type::INDEX)?;
            return self.gather(cx, steps, mask, passthru);
        };
        let row = match mask.and_then(|mask| unless_all_set(cx, mask)) {
            Some(mask) => {
                let pass_thru = passthru.map(|row| retype(cx, row, ty)).transpose()?;
                cx.emit_as(intrinsics::MaskedLoad { address, mask, pass_thru, alignment, nontemporal }, ty)?
            }
            None => {
                cx.emit_as(llvm::Load { address, alignment: Some(alignment.into()), nontemporal, ..default() }, ty)?
            }
        };
        retype(cx, row, self.shape.row)
    }

    pub fn write(&self, cx: &mut Lowering, mask: Option<Value>, row: Value) -> Result<()> {
        let Self { address, alignment, nontemporal, .. } = *self;
        let Some(ty) = self.contiguous_type(cx)? else {
            let steps = self.shape.steps(cx, Type::INDEX)?;
            return self.scatter(cx, steps, mask, row);
        };
        let value = retype(cx, row, ty)?;
        match mask.and_then(|mask| unless_all_set(cx, mask)) {
            Some(mask) => cx.effect(intrinsics::MaskedStore { value, address, mask, alignment }),
            None => {
                cx.effect(llvm::Store { value, address, alignment: Some(alignment.into()), nontemporal, ..default() })
            }
        }
    }

    pub fn gather(
        &self,
        cx: &mut Lowering,
        steps: Value,
        mask: Option<Value>,
        passthru: Option<Value>,
    ) -> Result<Value> {
        let (mask, (addresses, alignment)) = (or_all_set(cx, mask, self.shape.row), self.addresses(cx, steps)?);
        cx.emit_as(
            intrinsics::MaskedGather { addresses, mask, pass_thru: passthru.as_slice(), alignment },
            self.shape.row,
        )
    }

    pub fn scatter(&self, cx: &mut Lowering, steps: Value, mask: Option<Value>, value: Value) -> Result<()> {
        let (mask, (addresses, alignment)) = (or_all_set(cx, mask, self.shape.row), self.addresses(cx, steps)?);
        cx.effect(intrinsics::MaskedScatter { value, addresses, mask, alignment })
    }
}

impl<'a> Access<'a> {
    pub fn expand(&self, cx: &mut Lowering<'a>, mask: Value, passthru: Value) -> Result<Value> {
        let Some(ty) = self.contiguous_type(cx)? else {
            let steps = self.packed_lanes(cx, mask)?;
            return self.gather(cx, steps, Some(mask), Some(passthru));
        };
        let pass_thru = retype(cx, passthru, ty)?;
        let row =
            cx.emit_as(intrinsics::MaskedExpandLoad { address: self.address, mask, pass_thru, ..default() }, ty)?;
        retype(cx, row, self.shape.row)
    }

    pub fn compress(&self, cx: &mut Lowering<'a>, mask: Value, row: Value) -> Result<()> {
        let Some(ty) = self.contiguous_type(cx)? else {
            let steps = self.packed_lanes(cx, mask)?;
            return self.scatter(cx, steps, Some(mask), row);
        };
        let value = retype(cx, row, ty)?;
        cx.effect(intrinsics::MaskedCompressStore { value, address: self.address, mask, ..default() })
    }

    /// Each lane lies as many strides on as the mask sets lanes before it.
    fn packed_lanes(&self, cx: &mut Lowering<'a>, mask: Value) -> Result<Value> {
        let ty = self.shape.row.with_element(cx.ctx, Type::INDEX);
        let (ones, inits) = (cx.resize(mask, ty, false)?, [cx.poison(ty)?, cx.index(0)]);
        let last = self.shape.for_lanes(cx, 0, &inits, |cx, lane, carried| {
            let one = extract_lane(cx, ones, lane)?;
            Ok(smallvec![insert_lane(cx, carried[0], lane, carried[1])?, cx.add(carried[1], one)?])
        })?;
        Ok(last[0])
    }
}

/// Adds or drops the padding of each lane.
fn retype(cx: &mut Lowering, row: Value, ty: Type) -> Result<Value> {
    if cx.ty(row) == ty { Ok(row) } else { cx.resize(row, ty, false) }
}

/// The rows of a block of a memref.
pub struct Window<'a> {
    pub first: Access<'a>,
    /// For each dimension but the last.
    strides: Values,
}

impl<'a> Window<'a> {
    /// `strides` has one for each of the shape's dimensions.
    pub fn new(
        cx: &mut Lowering,
        base: Value,
        indices: &[Value],
        shape: Shape<'a>,
        mut strides: Values,
    ) -> Result<Self> {
        let (address, alignment) = (cx.element_address(base, indices, false)?, natural_alignment(cx, shape.element)?);
        let stride = strides.pop().unwrap_or_else(|| cx.index(1));
        Ok(Self { first: Access { shape, address, stride, alignment, nontemporal: false }, strides })
    }

    /// The block along the memref's last dimensions. Where it has too few, rows follow one another.
    pub fn trailing(
        cx: &mut Lowering<'a>,
        base: Value,
        indices: &[Value],
        ty: Type,
        alignment: Option<i64>,
    ) -> Result<Self> {
        cx.convert(cx.ty(base))?;
        let (shape, mut own) = (Shape::of(cx, ty)?, cx.descriptor(base)?.strides);
        let mut strides: Values = smallvec![own.pop().unwrap_or_else(|| cx.index(1))];
        for dimension in (0..shape.outer.len()).rev() {
            let stride = match (own.pop(), shape.outer.get(dimension + 1)) {
                (Some(stride), _) => stride,
                (None, size) => {
                    let size = if let Some(&size) = size { cx.index(size) } else { shape.lane_count(cx)? };
                    cx.mul(strides[0], size)?
                }
            };
            strides.insert(0, stride);
        }
        let mut window = Self::new(cx, base, indices, shape, strides)?;
        window.first.alignment = alignment.map_or(window.first.alignment, |alignment| alignment.min(1 << 30) as u32);
        Ok(window)
    }

    pub fn row(&self, cx: &mut Lowering, index: usize) -> Result<Access<'a>> {
        let count = distance(cx, &position(index, self.first.shape.outer), &self.strides)?;
        self.first.advanced(cx, count)
    }
}

/// The number of elements from a block's start to a position in it.
pub fn distance(cx: &mut Lowering, position: &[i64], strides: &[Value]) -> Result<Value> {
    let mut sum = cx.index(0);
    for (&place, &stride) in position.iter().zip(strides) {
        let place = cx.index(place);
        let step = cx.mul(stride, place)?;
        sum = cx.add(sum, step)?;
    }
    Ok(sum)
}
