//! The intrinsics that have instructions on packed vectors.

use rappel_llvm::{BinaryOp, IntPredicate, Intrinsic, Operation, Type};

use super::arithmetic::SUBTRACT;
use super::{AND, Unit, XOR};
use crate::function::Result;
use crate::function::split::{Kind, Packed, Parts, Val};
use crate::function::steps::{Address, Part};
use crate::x64::native::Form;

impl Unit<'_, '_> {
    /// `shape` is that of the result, or of what is stored.
    pub(super) fn intrinsic(&mut self, which: Intrinsic, shape: Packed, ty: Type, all: &[Val]) -> Result<Option<Val>> {
        use Intrinsic::*;
        let (bytes, has_masked_moves) = (shape.bytes, self.features.v3 && shape.bytes >= 4);
        match (which, shape.lane, all) {
            (MaskedLoad, _, &[from, .., mask, rest]) if has_masked_moves && self.s.uniform(mask).is_none() => {
                let moves = self.masked_moves(shape, from, mask)?.into_iter();
                let native = self.native(Form::MaskedLoad, 0x66_0F_38_2C);
                let parts: Parts =
                    moves.map(|(from, mask)| native.masked(self.s, self.class, from, [mask; 2])).collect();
                let loaded = self.s.whole(ty, &parts)?;
                match self.s.uniform(rest) {
                    Some(0) => Ok(Some(loaded)),
                    _ => self.s.operate(Operation::Select, ty, &[mask, loaded, rest]).map(Some),
                }
            }
            (MaskedStore, _, &[vector, to, .., mask]) if has_masked_moves && self.s.uniform(mask).is_none() => {
                for ((to, mask), part) in self.masked_moves(shape, to, mask)?.into_iter().zip(self.s.parts(vector)) {
                    self.native(Form::MaskedStore, 0x66_0F_38_2E).masked(self.s, self.class, to, [mask, part]);
                }
                Ok(Some(Val::VOID))
            }
            (Sqrt | Fabs | Floor | Ceil | Trunc | Rint | Nearbyint | Round | Roundeven, Kind::Float(_), &[a]) => {
                self.each(ty, [a], |u, [a]| u.float_unary(which, bytes, a))
            }
            (Copysign, Kind::Float(_), &[a, b]) => self.each(ty, [a, b], |u, [a, b]| Some(u.with_sign(bytes, a, b))),
            (Minnum | Maxnum | Minimum | Maximum, Kind::Float(_), &[a, b]) => {
                let (a, b) = if self.s.uniform(a).is_some() { (b, a) } else { (a, b) };
                let bound = self.s.uniform(b);
                self.each(ty, [a, b], |u, [a, b]| u.float_extreme(which, bytes, a, b, bound))
            }
            (Fma | Fmuladd, Kind::Float(_), &[a, b, c]) if self.features.v3 => {
                let native = self.native(Form::Fused, 0x66_0F_38_98).w(bytes == 8);
                self.each(ty, [a, b, c], |u, parts| Some(native.on(u.s, u.class, parts)))
            }
            (Fmuladd, Kind::Float(_), &[a, b, c]) => self.each(ty, [a, b, c], |u, [a, b, c]| {
                let product = u.float_binary(BinaryOp::FMul, bytes, a, b)?;
                // In this order a running sum stays in its register.
                u.float_binary(BinaryOp::FAdd, bytes, c, product)
            }),
            (Smin | Smax | Umin | Umax, _, &[a, b]) => {
                self.each(ty, [a, b], |u, [a, b]| Some(u.extreme(which, bytes, a, b)))
            }
            (Abs, _, &[a, _]) => self.each(ty, [a], |u, [a]| Some(u.absolute(bytes, a))),
            (SaddSat | UaddSat | SsubSat | UsubSat, Kind::Int(8 | 16), &[a, b]) => {
                let start = if matches!(which, SaddSat | SsubSat) { 0x66_0F_E8 } else { 0x66_0F_D8 };
                let code = start + 4 * u32::from(matches!(which, SaddSat | UaddSat)) + bytes - 1;
                self.each(ty, [a, b], |u, [a, b]| Some(u.binary(code, a, b)))
            }
            _ => Ok(None),
        }
    }

    /// The address and the mask for each register. The lanes that fill up the last one are clear.
    fn masked_moves(&mut self, shape: Packed, pointer: Val, mask: Val) -> Result<Vec<(Address, Part)>> {
        let (mask, start) = (self.s.mask_as(mask, shape.bytes)?, self.s.address(pointer.part()));
        let (mut moves, size) = (Vec::new(), u32::from(self.class.bytes()));
        for (offset, mut mask) in (0..).step_by(size as usize).zip(self.s.parts(mask)) {
            if shape.size() - offset < size {
                let real = self.s.vector(self.class, &[u8::MAX; 32][..(shape.size() - offset) as usize]);
                mask = self.commuting(AND, mask, real);
            }
            moves.push((self.s.offset(start, offset.into()), mask));
        }
        Ok(moves)
    }

    fn extreme(&mut self, which: Intrinsic, bytes: u32, a: Part, b: Part) -> Part {
        let (predicate, codes): (_, [u32; 3]) = match which {
            Intrinsic::Smin => (IntPredicate::Slt, [0x66_0F_38_38, 0x66_0F_EA, 0x66_0F_38_39]),
            Intrinsic::Smax => (IntPredicate::Sgt, [0x66_0F_38_3C, 0x66_0F_EE, 0x66_0F_38_3D]),
            Intrinsic::Umin => (IntPredicate::Ult, [0x66_0F_DA, 0x66_0F_38_3A, 0x66_0F_38_3B]),
            _ => (IntPredicate::Ugt, [0x66_0F_DE, 0x66_0F_38_3E, 0x66_0F_38_3F]),
        };
        match codes.get(bytes.ilog2() as usize) {
            // The short codes are those of SSE2.
            Some(&code) if self.features.v2 || code >> 8 == 0x66_0F => self.commuting(code, a, b),
            _ => {
                let is_a = self.compare(predicate, bytes, a, b);
                self.select(bytes, is_a, a, b)
            }
        }
    }

    fn absolute(&mut self, bytes: u32, a: Part) -> Part {
        if self.features.v2 && bytes < 8 {
            return self.unary(0x66_0F_38_1C + bytes.ilog2(), a);
        }
        let zero = self.repeated(bytes, 0);
        let signs = self.compare(IntPredicate::Slt, bytes, a, zero);
        let inverted = self.commuting(XOR, a, signs);
        self.binary(SUBTRACT[bytes.ilog2() as usize], inverted, signs)
    }
}
