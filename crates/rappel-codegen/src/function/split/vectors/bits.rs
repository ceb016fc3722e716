//! A vector as its bits: constants and `bitcast`. Lanes that are no whole bytes follow each other bit by bit.

use rappel_llvm::{BinaryOp, IntPredicate, Operation, Type, Value};

use super::Packed;
use crate::function::Result;
use crate::function::split::{Kind, Parts, Splitter, Val, Vals};
use crate::function::steps::{Class, IntOp, Part};

impl Splitter<'_> {
    pub(in crate::function::split) fn vector_constant(&mut self, value: Value) -> Result<Val> {
        let (llvm, ty) = (self.llvm, value.ty());
        if let Some(shape) = self.packed(ty)
            && let Some((bytes, 1)) = value.image(llvm)
        {
            let chunks = bytes[..shape.size() as usize].chunks(shape.class.bytes().into());
            let parts: Parts = chunks.map(|chunk| self.vector(shape.class, chunk)).collect();
            return self.whole(ty, &parts);
        }
        let lanes = (0..self.lane_count(ty)).map(|index| match value.part(llvm, index.into()) {
            Some(lane) => self.value(lane),
            None => self.refuse("constant", ty),
        });
        let lanes = lanes.collect::<Result<Vals>>()?;
        self.of_lanes(ty, &lanes)
    }

    pub(super) fn lane_width(&self, ty: Type) -> u32 {
        self.width_of(ty.lane(self.llvm))
    }

    /// Of a vector whose lanes are no whole bytes: the integer that has all its bits.
    pub(super) fn bits_type(&self, ty: Type) -> Option<Type> {
        let width = self.lane_width(ty);
        (ty.is_vector(self.llvm) && !width.is_multiple_of(8))
            .then(|| self.llvm.integer_type(width * self.lane_count(ty)))
    }

    /// A `bitcast` to or from a vector, unless it has to go through memory.
    pub(in crate::function::split) fn reinterpret_vector(&mut self, ty: Type, value: Val) -> Result<Option<Val>> {
        let as_lane = |kind| Packed::new(kind, 1, 16);
        let result = match (self.bits_type(value.ty), self.bits_type(ty)) {
            _ if ty == value.ty => value,
            (Some(integer), _) => {
                let bits = self.joined_bits(integer, value)?;
                self.reinterpret(ty, bits)?
            }
            (None, Some(integer)) => {
                let bits = self.reinterpret(integer, value)?;
                self.split_bits(ty, bits)?
            }
            (None, None) => match (self.packed(value.ty), self.packed(ty)) {
                (Some(_), Some(_)) => value.as_type(ty),
                (Some(_), None) if let Some(shape) = as_lane(self.kind(ty)?) => {
                    Val::one(ty, self.machine.extract_lanes(self, shape, value.part(), 0..1)[0])
                }
                (None, Some(_)) if let Some(shape) = as_lane(self.kind(value.ty)?) => {
                    Val::one(ty, self.machine.build(self, shape, &[value.part()]))
                }
                _ => return Ok(None),
            },
        };
        Ok(Some(result))
    }

    /// `integer` is the vector's [`Splitter::bits_type`].
    pub(super) fn joined_bits(&mut self, integer: Type, vector: Val) -> Result<Val> {
        let width = self.lane_width(vector.ty);
        let mut fields = Vec::new();
        match self.packed(vector.ty).filter(|_| !self.is_known(vector)) {
            Some(shape) => {
                let each = shape.lanes_per_part();
                for (index, part) in (0..).zip(self.parts(vector)) {
                    let bits = self.machine.mask_bits(self, shape.class, part);
                    fields.push((bits, each.min(shape.count - index * each)));
                }
            }
            None => {
                for lane in self.lanes(vector)? {
                    fields.extend(self.parts(lane).into_iter().zip(word_widths(width)));
                }
            }
        }
        let (mut words, mut start) = (vec![Part::ZERO; self.part_count(integer)? as usize], 0);
        for (field, bits) in fields {
            let (field, word, shift) = (self.zero_extend(field, bits), start as usize / 64, start % 64);
            let low = self.shift(IntOp::Shl, Class::I64, field, shift);
            words[word] = self.int(IntOp::Or, Class::I64, words[word], low);
            if shift + bits > 64 {
                words[word + 1] = self.shift(IntOp::LShr, Class::I64, field, 64 - shift);
            }
            start += bits;
        }
        self.whole(integer, &words)
    }

    /// The reverse of [`Splitter::joined_bits`].
    pub(super) fn split_bits(&mut self, ty: Type, integer: Val) -> Result<Val> {
        let (words, element, width) = (self.parts(integer), ty.lane(self.llvm), self.lane_width(ty));
        if let Some(shape) = self.packed(ty).filter(|_| !self.is_known(integer)) {
            return self.mask_of_bits(ty, shape, &words);
        }
        let mut lanes = Vals::new();
        for index in 0..self.lane_count(ty) {
            let starts = (index * width..).step_by(64).zip(word_widths(width));
            let parts: Parts = starts.map(|(start, bits)| self.field(&words, start, bits)).collect();
            lanes.push(self.whole(element, &parts)?);
        }
        self.of_lanes(ty, &lanes)
    }

    fn mask_of_bits(&mut self, ty: Type, shape: Packed, words: &[Part]) -> Result<Val> {
        let each = shape.lanes_per_part();
        let (numbers, flags) = (self.vector_type(each, Type::I32), self.vector_type(each, Type::I1));
        let powers: Vals = (0..each).map(|index| Val::one(Type::I32, Part::small(1 << index))).collect();
        let (powers, mut parts) = (self.of_lanes(numbers, &powers)?, Parts::new());
        for index in 0..shape.part_count() {
            let bits = self.field(words, index * each, each);
            let all = self.splat(each, Val::one(Type::I32, bits))?;
            let own = self.operate(Operation::Binary(BinaryOp::And), numbers, &[all, powers])?;
            parts.push(self.operate(Operation::ICmp(IntPredicate::Eq), flags, &[own, powers])?.part());
        }
        self.whole(ty, &parts)
    }

    fn field(&mut self, words: &[Part], start: u32, bits: u32) -> Part {
        let (word, shift) = (start as usize / 64, start % 64);
        let low = self.shift(IntOp::LShr, Class::I64, words[word], shift);
        if shift + bits <= 64 {
            return low;
        }
        let high = self.shift(IntOp::Shl, Class::I64, words[word + 1], 64 - shift);
        self.int(IntOp::Or, Class::I64, low, high)
    }

    /// Whether all lanes of a mask are set, or with `is_any` whether one is. `None` if it has too many.
    pub(super) fn mask_test(&mut self, mask: Val, is_any: bool) -> Result<Option<Part>> {
        let Some(integer) = self.bits_type(mask.ty) else { return Ok(None) };
        let Kind::Int(count) = self.kind(integer)? else { return Ok(None) };
        let bits = self.joined_bits(integer, mask)?.part();
        let (predicate, other) = if is_any { (IntPredicate::Ne, 0) } else { (IntPredicate::Eq, -1) };
        Ok(Some(self.compare(predicate, count, bits, Part::small(other))))
    }
}

/// How many bits each part of an integer has.
fn word_widths(width: u32) -> impl Iterator<Item = u32> {
    (0..width).step_by(64).map(move |start| (width - start).min(64))
}
