//! Casts between packed vectors. Those that change the size of lanes go by halves of 16 bytes.

use rappel_llvm::{BinaryOp, CastOp, FloatKind, IntPredicate, Operation, Type};

use super::{AND, INTERLEAVE, SHUFPS, Shift, Unit};
use crate::function::Result;
use crate::function::split::{Kind, Packed, Parts, Val};
use crate::function::steps::{Class, Part};
use crate::x64::native::{Form, Native};

const CVTDQ2PS: u32 = 0x0F_5B;

impl Unit<'_, '_> {
    /// The unit has the result's class.
    pub(super) fn cast(
        &mut self,
        op: CastOp,
        shapes @ [from, to]: [Packed; 2],
        ty: Type,
        a: Val,
    ) -> Result<Option<Val>> {
        use CastOp::*;
        use Class::{F32, F64};
        use Kind::{Float, Int, Short};
        let words = self.s.integers_type(to.count, 4);
        let by_words = |u: &mut Self, first, second| {
            let words = u.s.operate(Operation::Cast(first), words, &[a])?;
            u.s.operate(Operation::Cast(second), ty, &[words]).map(Some)
        };
        match (op, from.lane, to.lane) {
            (SExt, Int(1), _) => self.s.mask_as(a, to.bytes).map(Some),
            (_, Int(1), Int(_)) => {
                let lanes = self.s.mask_as(a, to.bytes)?;
                self.each(ty, [lanes], |u, [lanes]| Some(u.with(AND, lanes, to.bytes, 1)))
            }
            (_, Int(32), Int(1)) => self.each(ty, [a], |u, [a]| {
                let top = u.shift(Shift::Left, 4, a, 31);
                Some(u.shift(Shift::Signed, 4, top, 31))
            }),
            (_, Int(bits), Int(1)) => by_words(self, if bits < 32 { ZExt } else { Trunc }, Trunc),
            (_, Int(before), Int(after)) if before == after => Ok(Some(a.as_type(ty))),
            (_, Int(before), Int(after)) if before > after => self.truncate(shapes, ty, a),
            (_, Int(_), Int(_)) => self.widen(shapes, ty, a, |u, low| u.extend(op == SExt, shapes, low)),
            (SIToFP, Int(..32), Float(_)) => by_words(self, SExt, SIToFP),
            (UIToFP, Int(..32), Float(_)) => by_words(self, ZExt, SIToFP),
            (SIToFP, Int(32), Float(F32)) => self.each(ty, [a], |u, [a]| Some(u.unary(CVTDQ2PS, a))),
            (UIToFP, Int(32), Float(F32)) => self.each(ty, [a], |u, [a]| u.unsigned_to_float(a)),
            (SIToFP, Int(32), Float(F64)) => self.widen(shapes, ty, a, |u, low| u.doubling(0xF3_0F_E6, low)),
            (FPToSI | FPToUI, Float(_), Int(8 | 16)) => by_words(self, FPToSI, Trunc),
            (FPToSI, Float(F32), Int(32)) => self.each(ty, [a], |u, [a]| Some(u.unary(0xF3_0F_5B, a))),
            (FPToSI, Float(F64), Int(32)) => self.halving(Native::new(Form::Unary, 0x66_0F_E6), shapes, ty, a),
            (FPExt, Float(F32), Float(F64)) => self.widen(shapes, ty, a, |u, low| u.doubling(0x0F_5A, low)),
            (FPTrunc, Float(F64), Float(F32)) => self.halving(Native::new(Form::Unary, 0x66_0F_5A), shapes, ty, a),
            (FPExt, Short(FloatKind::BFloat), Float(F32)) => self.widen(shapes, ty, a, |u, low| {
                let words = u.extend(false, shapes, low);
                u.shift(Shift::Left, 4, words, 16)
            }),
            (FPExt, Short(FloatKind::Half), Float(F32)) if self.features.v3 => {
                self.widen(shapes, ty, a, |u, low| u.doubling(0x66_0F_38_13, low))
            }
            (FPTrunc, Float(F32), Short(FloatKind::Half)) if self.features.v3 => {
                self.halving(Native::new(Form::Outward, 0x66_0F_3A_1D).with_immediate(), shapes, ty, a)
            }
            _ => Ok(None),
        }
    }

    /// Both halves convert exactly, so only their sum is rounded.
    fn unsigned_to_float(&mut self, a: Part) -> Option<Part> {
        let halves = [self.with(AND, a, 4, 0xFFFF), self.shift(Shift::Right, 4, a, 16)];
        let ([low, high], scale) = (halves.map(|half| self.unary(CVTDQ2PS, half)), 65536f32.to_bits());
        let scale = self.repeated(4, scale.into());
        let high = self.float_binary(BinaryOp::FMul, 4, high, scale)?;
        self.float_binary(BinaryOp::FAdd, 4, high, low)
    }

    fn halves(&mut self, shape: Packed, vector: Val) -> Parts {
        let mut halves = Parts::new();
        for part in self.s.parts(vector) {
            halves.push(part);
            if shape.class == Class::V256 && 16 * (halves.len() as u32) < shape.size() {
                halves.push(self.upper_half(part));
            }
        }
        halves
    }

    fn joined(&mut self, ty: Type, halves: &[Part]) -> Result<Option<Val>> {
        let parts = if self.is_wide() { self.in_pairs(halves, Self::of_halves) } else { halves.into() };
        self.s.whole(ty, &parts).map(Some)
    }

    /// A last one that is left over pairs with itself.
    fn in_pairs(&mut self, parts: &[Part], mut join: impl FnMut(&mut Self, Part, Part) -> Part) -> Parts {
        parts.chunks(2).map(|pair| join(self, pair[0], pair[pair.len() - 1])).collect()
    }

    /// `each` makes a register of the result from one that starts with its lanes.
    fn widen(
        &mut self,
        [from, to]: [Packed; 2],
        ty: Type,
        a: Val,
        mut each: impl FnMut(&mut Self, Part) -> Part,
    ) -> Result<Option<Val>> {
        let (halves, mut parts) = (self.halves(from, a), Parts::new());
        for start in (0..to.part_count()).map(|index| index * to.lanes_per_part() * from.bytes) {
            let low = self.slide(halves[start as usize / 16], (start % 16) as i8);
            parts.push(each(self, low));
        }
        self.s.whole(ty, &parts).map(Some)
    }

    fn doubling(&mut self, code: u32, low: Part) -> Part {
        self.native(Form::Unary, code).reading(self.class.bytes() / 2).on(self.s, self.class, [low])
    }

    fn extend(&mut self, is_signed: bool, [from, to]: [Packed; 2], low: Part) -> Part {
        let (first, last) = (from.bytes.ilog2(), to.bytes.ilog2());
        if self.features.v2 {
            let pmov =
                if is_signed { 0x66_0F_38_20 } else { 0x66_0F_38_30 } + [0, 3, 5][first as usize] + last - first - 1;
            let read = (to.lanes_per_part() * from.bytes) as u8;
            return self.native(Form::Unary, pmov).reading(read).on(self.s, self.class, [low]);
        }
        let zero = self.repeated(1, 0);
        (first..last).fold(low, |low, size| {
            let high = if is_signed { self.compare(IntPredicate::Slt, 1 << size, low, zero) } else { zero };
            self.binary(INTERLEAVE[size as usize], low, high)
        })
    }

    fn truncate(&mut self, [from, to]: [Packed; 2], ty: Type, a: Val) -> Result<Option<Val>> {
        let mut halves = self.halves(from, a);
        for size in (to.bytes.ilog2()..from.bytes.ilog2()).rev() {
            halves = self.of(Class::V128).in_pairs(&halves, |u, a, b| u.lower_halves(1 << size, [a, b]));
        }
        self.joined(ty, &halves)
    }

    /// The lower half of each lane, which has so many bytes. Packing saturates, so the lanes are brought in range.
    fn lower_halves(&mut self, bytes: u32, both: [Part; 2]) -> Part {
        let (code, [a, b]) = match bytes {
            1 => (0x66_0F_67, both.map(|part| self.with(AND, part, 2, 0xFF))),
            2 => {
                let raised = both.map(|part| self.shift(Shift::Left, 4, part, 16));
                (0x66_0F_6B, raised.map(|part| self.shift(Shift::Signed, 4, part, 16)))
            }
            _ => return self.binary_by(SHUFPS, both[0], both[1], 0x88),
        };
        self.binary(code, a, b)
    }

    /// By an instruction whose result is half as large as its operand.
    fn halving(&mut self, native: Native, [from, _]: [Packed; 2], ty: Type, a: Val) -> Result<Option<Val>> {
        const CURRENT_ROUNDING: u8 = 4;
        let (native, parts) = (native.wide(from.class == Class::V256), self.s.parts(a));
        let convert = |part| match native.has_immediate() {
            true => native.by(self.s, Class::V128, [part], CURRENT_ROUNDING),
            false => native.on(self.s, Class::V128, [part]),
        };
        let mut halves: Parts = parts.into_iter().map(convert).collect();
        if from.class == Class::V128 && halves.len() > 1 {
            halves = self.of(Class::V128).in_pairs(&halves, |u, a, b| u.binary(INTERLEAVE[3], a, b));
        }
        self.joined(ty, &halves)
    }
}
