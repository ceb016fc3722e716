//! Dense constants, which stay raw bytes from the parser to the writer.
//!
//! A number takes a whole number of little-endian bytes, and its unused high bits are zero.
//! `index` takes 8 bytes, and a complex number is its real part and then its imaginary part.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::Arc;

use num_bigint::{BigInt, Sign};

use super::{Attr, AttrKind, Context, Type};
use crate::diagnostic::Result;
use crate::ensure;
use crate::source::Source;

/// The fewest bytes for which a constant keeps its whole file in use.
const WORTH_SHARING: usize = 1 << 10;

/// The elements of a vector, tensor or memref of static shape, in row-major order. Made by [`Context::dense`].
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub struct Dense<'a> {
    pub ty: Type,
    /// Every element, or just one if they are all the same.
    pub bytes: &'a [u8],
}

impl Context {
    /// `bytes` holds every element of `ty`, or one for all.
    pub fn dense(&self, ty: Type, mut bytes: Vec<u8>) -> Attr {
        let size = ty.element_or_self(self).dense_size(self).unwrap_or(0);
        if repeats(&bytes, size) {
            bytes = bytes[..size].to_vec();
        }
        self.adopt_dense(ty, bytes)
    }

    /// Dense elements from MLIR's [raw form](Dense::raw). `ty` holds numbers.
    pub(crate) fn dense_from_raw(&self, ty: Type, mut bytes: Vec<u8>) -> Result<Attr> {
        let (element, count) = (ty.element_or_self(self), ty.element_count(self).unwrap_or(u64::MAX));
        let (size, width) = (element.dense_size(self).unwrap_or(1), number_width(self, element));
        let mut fits = bytes.len() == size || count.checked_mul(size as u64) == Some(bytes.len() as u64);
        if element.integer_width(self) == Some(1) {
            let is_splat = matches!(bytes[..], [0 | 0xFF]);
            fits = is_splat || count.div_ceil(8) == bytes.len() as u64;
            let count = if is_splat || !fits { 1 } else { count as usize };
            bytes = (0..count).map(|bit| bytes.get(bit / 8).map_or(0, |byte| byte >> (bit % 8) & 1)).collect();
        } else if width == 0 {
            bytes.fill(0);
        } else if !width.is_multiple_of(8) {
            let part = width.div_ceil(8) as usize;
            bytes.chunks_exact_mut(part).for_each(|number| number[part - 1] &= (1 << (width % 8)) - 1);
        }
        ensure!(fits, "the length of this data does not suit `{}`", self.show(ty));
        Ok(self.dense(ty, bytes))
    }

    /// Dense elements from bytes of a file, in MLIR's [raw form](Dense::raw). Many of them stay there, if they need no change.
    pub fn dense_in(&self, ty: Type, source: &Arc<Source>, place: Range<usize>) -> Result<Attr> {
        let (element, bytes) = (ty.element_or_self(self), &source.text()[place.clone()]);
        let (size, width) = (element.dense_size(self).unwrap_or(1), number_width(self, element));
        let is_whole =
            ty.element_count(self).and_then(|count| count.checked_mul(size as u64)) == Some(bytes.len() as u64);
        if is_whole && bytes.len() >= WORTH_SHARING && width > 0 && width.is_multiple_of(8) && !repeats(bytes, size) {
            return Ok(self.share_dense(ty, source, place));
        }
        self.dense_from_raw(ty, bytes.to_vec())
    }

    /// Dense elements from integer or float attributes: one for each element, or one for all.
    /// A complex element takes two.
    pub fn dense_of(&self, ty: Type, numbers: impl IntoIterator<Item = Attr>) -> Attr {
        let mut bytes = Vec::new();
        numbers.into_iter().for_each(|number| number.append_bytes(self, &mut bytes));
        self.dense(ty, bytes)
    }

    /// The bytes of every element of `sparse<indices, values> : ty`, whose size the caller has bounded. Of two values
    /// for one place, the first counts.
    pub fn expand_sparse(&self, ty: Type, indices: Dense, values: Dense) -> Vec<u8> {
        let (shape, size) = (ty.shape(self).expect("elements have a shape"), values.element_size(self));
        let mut bytes = vec![0; ty.element_count(self).expect("the size is bounded") as usize * size];
        let count = if indices.is_splat(self) { values.count(self).min(1) } else { values.count(self) };
        for entry in (0..count as usize).rev() {
            let index = |axis| indices.element(self, entry * shape.len() + axis).as_int(self).expect("a checked index");
            let place = shape.iter().enumerate().fold(0, |outer, (axis, length)| outer * length + index(axis));
            bytes[place as usize * size..][..size].copy_from_slice(values.element_bytes(self, entry));
        }
        bytes
    }

    /// The integer or float of type `ty` that `bytes` holds.
    pub fn number_from_bytes(&self, ty: Type, bytes: &[u8]) -> Attr {
        if ty.is_float() {
            self.float_from_bits(ty, little_endian(bytes))
        } else if bytes.len() <= 8 {
            self.int(ty, little_endian(bytes) as i64)
        } else {
            self.big_int(ty, BigInt::from_bytes_le(Sign::Plus, bytes))
        }
    }
}

/// Whether there are several elements of this size, and all are the same.
fn repeats(bytes: &[u8], size: usize) -> bool {
    bytes.len() > size && bytes[size..] == bytes[..bytes.len() - size]
}

fn number_width(ctx: &Context, element: Type) -> u32 {
    element.complex_part(ctx).unwrap_or(element).bit_width(ctx).unwrap_or(64)
}

/// The value of at most 16 bytes.
fn little_endian(bytes: &[u8]) -> u128 {
    let mut padded = [0; 16];
    padded[..bytes.len()].copy_from_slice(bytes);
    u128::from_le_bytes(padded)
}

impl Type {
    /// The bytes that an element of this type takes in a dense constant, if it is a number.
    pub fn dense_size(self, ctx: &Context) -> Option<usize> {
        match self.complex_part(ctx) {
            Some(part) => Some(2 * part.dense_size(ctx)?),
            None if self == Type::INDEX => Some(8),
            None => Some(self.bit_width(ctx)?.div_ceil(8).max(1) as usize),
        }
    }
}

impl Attr {
    /// Appends an integer or a float as a dense constant holds it.
    pub fn append_bytes(self, ctx: &Context, out: &mut Vec<u8>) {
        let ty = self.ty(ctx).unwrap_or_default();
        let end = out.len() + ty.dense_size(ctx).unwrap_or(0);
        let mut append_signed = |bytes: &[u8]| {
            out.extend_from_slice(bytes);
            out.resize(end, if bytes[bytes.len() - 1] >= 0x80 { 0xFF } else { 0 });
        };
        match self.kind(ctx) {
            AttrKind::Int { value, .. } => append_signed(&value.to_le_bytes()),
            AttrKind::BigInt { bytes, .. } => append_signed(bytes),
            _ => append_signed(&self.as_float_bits(ctx).unwrap_or(0).to_le_bytes()),
        }
        if let Some(used @ 1..) = ty.bit_width(ctx).map(|width| width % 8) {
            out[end - 1] &= (1 << used) - 1;
        }
    }
}

impl<'a> Dense<'a> {
    /// The type of one element.
    pub fn element_type(&self, ctx: &Context) -> Type {
        self.ty.element_or_self(ctx)
    }

    /// The bytes that one element takes.
    pub fn element_size(&self, ctx: &Context) -> usize {
        self.element_type(ctx).dense_size(ctx).unwrap_or(1)
    }

    /// The number of elements, which saturates.
    pub fn count(&self, ctx: &Context) -> u64 {
        self.ty.element_count(ctx).unwrap_or(u64::MAX)
    }

    /// Whether one element stands for all.
    pub fn is_splat(&self, ctx: &Context) -> bool {
        self.bytes.len() == self.element_size(ctx)
    }

    /// The form in which MLIR stores them, with booleans packed eight to a byte.
    pub fn raw(&self, ctx: &Context) -> Cow<'a, [u8]> {
        let pack = |bits: &[u8]| bits.iter().rev().fold(0, |byte, bit| byte << 1 | bit);
        match self.bytes {
            bytes if self.element_type(ctx).integer_width(ctx) != Some(1) => bytes.into(),
            [1] => vec![0xFF].into(),
            bits => bits.chunks(8).map(pack).collect(),
        }
    }

    /// The bytes of the element at this row-major index.
    pub fn element_bytes(&self, ctx: &Context, index: usize) -> &'a [u8] {
        let size = self.element_size(ctx);
        if self.bytes.len() == size { self.bytes } else { &self.bytes[index * size..][..size] }
    }

    /// An element as an attribute. A complex one is an array of two.
    pub fn element(&self, ctx: &Context, index: usize) -> Attr {
        let (ty, bytes) = (self.element_type(ctx), self.element_bytes(ctx, index));
        let Some(part) = ty.complex_part(ctx) else { return ctx.number_from_bytes(ty, bytes) };
        let (real, imaginary) = bytes.split_at(bytes.len() / 2);
        ctx.array(&[ctx.number_from_bytes(part, real), ctx.number_from_bytes(part, imaginary)])
    }

    /// Each element in turn. For small constants: a splat may have billions.
    pub fn elements(self, ctx: &'a Context) -> impl ExactSizeIterator<Item = Attr> + 'a {
        (0..self.count(ctx) as usize).map(move |index| self.element(ctx, index))
    }
}
