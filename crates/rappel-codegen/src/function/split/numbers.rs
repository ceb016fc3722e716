//! Shorthands for writing an operation on numbers of any type in terms of others.

use std::ops::Range;

use rappel_llvm::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Intrinsic, Operation, Type};

use super::{Kind, Parts, Splitter, Val};
use crate::function::Result;
use crate::function::steps::{Class, IntOp, Part};

impl Kind {
    /// An integer, a pointer or a float, of any width.
    pub fn is_number(self) -> bool {
        self.is_scalar() || matches!(self, Self::Wide(_) | Self::Short(_) | Self::Extended | Self::Quad)
    }
}

impl Splitter<'_> {
    /// `None` unless it is one of those that compute with numbers, and is given such.
    pub(super) fn number_intrinsic(&mut self, which: Intrinsic, ty: Type, arguments: &[Val]) -> Result<Option<Val>> {
        match arguments.first().map(|first| self.kind(first.ty)).transpose()? {
            _ if arguments.iter().any(|argument| argument.ty.is_vector(self.llvm)) => Ok(None),
            Some(Kind::Int(_) | Kind::Wide(_)) => self.integer_intrinsic(which, ty, arguments),
            Some(kind) if kind.is_number() => self.float_intrinsic(which, ty, arguments),
            _ => Ok(None),
        }
    }

    /// The bits of a number or a pointer.
    pub fn width_of(&self, ty: Type) -> u32 {
        ty.number_width(self.llvm).unwrap_or(64)
    }

    pub fn apply(&mut self, op: BinaryOp, a: Val, b: Val) -> Result<Val> {
        self.operate(Operation::Binary(op), a.ty, &[a, b])
    }

    pub fn apply_with(&mut self, op: BinaryOp, a: Val, b: impl Into<i64>) -> Result<Val> {
        let b = self.number(a.ty, b.into())?;
        self.apply(op, a, b)
    }

    /// Compares integers, and gives 0 or 1.
    pub fn holds(&mut self, predicate: IntPredicate, a: Val, b: Val) -> Result<Part> {
        self.operate(Operation::ICmp(predicate), Type::I1, &[a, b]).map(Val::part)
    }

    pub fn floats_hold(&mut self, predicate: FloatPredicate, a: Val, b: Val) -> Result<Part> {
        self.operate(Operation::FCmp(predicate), Type::I1, &[a, b]).map(Val::part)
    }

    pub fn cast_to(&mut self, op: CastOp, ty: Type, a: Val) -> Result<Val> {
        if a.ty == ty { Ok(a) } else { self.operate(Operation::Cast(op), ty, &[a]) }
    }

    /// An integer constant.
    pub fn number(&mut self, ty: Type, value: i64) -> Result<Val> {
        let mut words = Parts::from_elem(self.integer(value >> 63), self.part_count(ty)? as usize);
        words[0] = self.integer(value);
        self.whole(ty, &words)
    }

    /// The integer that has just these bits set.
    pub fn ones(&mut self, ty: Type, bits: Range<u32>) -> Result<Val> {
        let below = |end: u32, word: u32| ((1u128 << end.saturating_sub(64 * word).min(64)) - 1) as i64;
        let indices = 0..self.part_count(ty)?;
        let words: Parts = indices.map(|word| self.integer(below(bits.end, word) & !below(bits.start, word))).collect();
        self.whole(ty, &words)
    }

    /// Truncates or extends an integer.
    pub fn resized(&mut self, ty: Type, a: Val, is_signed: bool) -> Result<Val> {
        let extends = self.width_of(ty) > self.width_of(a.ty);
        let mut words = if extends { self.words(a, is_signed) } else { self.parts(a) };
        let fill = if is_signed { self.sign_of(&words) } else { Part::ZERO };
        words.resize(self.part_count(ty)? as usize, fill);
        self.whole(ty, &words)
    }

    /// The parts of an integer, with the last one extended to 64 bits.
    pub fn words(&mut self, a: Val, is_signed: bool) -> Parts {
        let mut words = self.parts(a);
        let last = words.len() - 1;
        let bits = self.width_of(a.ty) - 64 * last as u32;
        words[last] = self.extend(words[last], bits, Class::I64, is_signed);
        words
    }

    /// -1 if the words are those of a negative number, else 0.
    pub(super) fn sign_of(&mut self, words: &[Part]) -> Part {
        self.shift(IntOp::AShr, Class::I64, words[words.len() - 1], 63)
    }

    pub(super) fn is_negative(&mut self, a: Val) -> Part {
        let words = self.parts(a);
        let last = words.len() - 1;
        let bits = self.width_of(a.ty) - 64 * last as u32;
        self.compare(IntPredicate::Slt, bits, words[last], Part::ZERO)
    }

    pub(super) fn negated_if(&mut self, flag: Part, a: Val) -> Result<Val> {
        let zero = self.zero(a.ty)?;
        let negated = self.apply(BinaryOp::Sub, zero, a)?;
        self.choose(flag, negated, a)
    }

    /// The struct that has these two fields.
    pub(super) fn both(&mut self, ty: Type, first: Val, second: Val) -> Result<Val> {
        let mut parts = self.parts(first);
        parts.extend(self.parts(second));
        self.whole(ty, &parts)
    }
}
