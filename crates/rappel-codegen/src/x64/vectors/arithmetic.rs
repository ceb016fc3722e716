//! Arithmetic and comparisons on packed vectors.

use rappel_llvm::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Operation, Type};

use super::{AND, CMPPS, OR, PSHUFD, Shift, Unit, XOR, on_floats, sign_bit};
use crate::function::Result;
use crate::function::split::{Kind, Packed, Val};
use crate::function::steps::Part;
use crate::x64::native::Form;

// For lanes of 1, 2, 4 and 8 bytes.
const ADD: [u32; 4] = [0x66_0F_FC, 0x66_0F_FD, 0x66_0F_FE, 0x66_0F_D4];
pub(super) const SUBTRACT: [u32; 4] = [0x66_0F_F8, 0x66_0F_F9, 0x66_0F_FA, 0x66_0F_FB];
const EQUAL: [u32; 4] = [0x66_0F_74, 0x66_0F_75, 0x66_0F_76, 0x66_0F_38_29];
const GREATER: [u32; 4] = [0x66_0F_64, 0x66_0F_65, 0x66_0F_66, 0x66_0F_38_37];
/// The whole products of the low halves of lanes of 8 bytes.
const PMULUDQ: u32 = 0x66_0F_F4;
/// What `cmpps` tests, by its immediate.
pub(super) const FLOAT_TESTS: [FloatPredicate; 8] = {
    use FloatPredicate::*;
    [Oeq, Olt, Ole, Uno, Une, Uge, Ugt, Ord]
};

impl Unit<'_, '_> {
    /// `shape` is that of the operands.
    pub(super) fn operate(
        &mut self,
        operation: Operation,
        shape: Packed,
        ty: Type,
        all: &[Val],
    ) -> Result<Option<Val>> {
        use BinaryOp::*;
        let (bytes, is_float, integers) =
            (shape.bytes, shape.is_float(), self.s.integers_type(shape.count, shape.bytes));
        let compared = match (operation, all) {
            (Operation::FNeg, &[a]) => {
                return self.each(ty, [a], |u, [a]| Some(u.with(XOR, a, bytes, sign_bit(bytes))));
            }
            (Operation::Binary(op), &[a, b]) => {
                return match (op, shape.lane) {
                    (_, Kind::Float(_)) => self.each(ty, [a, b], |u, [a, b]| u.float_binary(op, bytes, a, b)),
                    (And | Or | Xor, _) | (_, Kind::Int(16..)) | (Add | Sub, Kind::Int(8)) => {
                        let count = self.s.uniform(b).and_then(|count| u8::try_from(count).ok());
                        self.each(ty, [a, b], |u, [a, b]| u.integer_binary(op, bytes, a, b, count))
                    }
                    (Mul | Shl | LShr | AShr, Kind::Int(8)) => {
                        let extension = if op == AShr { CastOp::SExt } else { CastOp::ZExt };
                        self.in_wider_lanes(op, [extension, CastOp::Trunc], Type::I16, [a, b])
                    }
                    // A `float` has so many more digits that rounding twice does no harm.
                    (FAdd | FSub | FMul | FDiv, Kind::Short(_)) => {
                        self.in_wider_lanes(op, [CastOp::FPExt, CastOp::FPTrunc], Type::FLOAT, [a, b])
                    }
                    _ => Ok(None),
                };
            }
            (Operation::ICmp(predicate), &[a, b]) => {
                self.each(integers, [a, b], |u, [a, b]| Some(u.compare(predicate, bytes, a, b)))?
            }
            (Operation::FCmp(predicate), &[a, b]) if is_float => {
                self.each(integers, [a, b], |u, [a, b]| Some(u.compare_floats(predicate, bytes, a, b)))?
            }
            _ => None,
        };
        compared.map(|lanes| self.s.mask_of(lanes)).transpose()
    }

    fn in_wider_lanes(
        &mut self,
        op: BinaryOp,
        casts: [CastOp; 2],
        lane: Type,
        [a, b]: [Val; 2],
    ) -> Result<Option<Val>> {
        let (wider, [there, back]) = (self.s.vector_type(self.s.lane_count(a.ty), lane), casts.map(Operation::Cast));
        let both = [self.s.operate(there, wider, &[a])?, self.s.operate(there, wider, &[b])?];
        let result = self.s.operate(Operation::Binary(op), wider, &both)?;
        self.s.operate(back, a.ty, &[result]).map(Some)
    }

    pub(super) fn float_binary(&mut self, op: BinaryOp, bytes: u32, a: Part, b: Part) -> Option<Part> {
        Some(match op {
            BinaryOp::FAdd => self.commuting(on_floats(0x58, bytes), a, b),
            BinaryOp::FMul => self.commuting(on_floats(0x59, bytes), a, b),
            BinaryOp::FSub => self.binary(on_floats(0x5C, bytes), a, b),
            BinaryOp::FDiv => self.binary(on_floats(0x5E, bytes), a, b),
            _ => return None,
        })
    }

    /// `count` is what all lanes of `b` are known to be.
    fn integer_binary(&mut self, op: BinaryOp, bytes: u32, a: Part, b: Part, count: Option<u8>) -> Option<Part> {
        use BinaryOp::*;
        let size = bytes.ilog2() as usize;
        Some(match (op, count) {
            (And, _) => self.commuting(AND, a, b),
            (Or, _) => self.commuting(OR, a, b),
            (Xor, _) => self.commuting(XOR, a, b),
            (Add, _) => self.commuting(ADD[size], a, b),
            (Sub, _) => self.binary(SUBTRACT[size], a, b),
            (Mul, _) => self.multiply(bytes, a, b),
            (AShr, _) if bytes == 8 => {
                // Inverting what is negative, before and after, makes the zeros that come in ones.
                let zero = self.repeated(bytes, 0);
                let signs = self.compare(IntPredicate::Slt, bytes, a, zero);
                let positive = self.commuting(XOR, a, signs);
                let shifted = self.integer_binary(LShr, bytes, positive, b, count)?;
                self.commuting(XOR, shifted, signs)
            }
            (Shl, Some(count)) => self.shift(Shift::Left, bytes, a, count),
            (LShr, Some(count)) => self.shift(Shift::Right, bytes, a, count),
            (AShr, Some(count)) => self.shift(Shift::Signed, bytes, a, count),
            (Shl | LShr | AShr, None) if self.features.v3 && bytes >= 4 => {
                let code = 0x66_0F_38_45 + u32::from(op == AShr) + 2 * u32::from(op == Shl);
                self.native(Form::Binary, code).w(bytes == 8).on(self.s, self.class, [a, b])
            }
            _ => return None,
        })
    }

    fn multiply(&mut self, bytes: u32, a: Part, b: Part) -> Part {
        match bytes {
            2 => return self.commuting(0x66_0F_D5, a, b),
            4 if self.features.v2 => return self.commuting(0x66_0F_38_40, a, b),
            _ => {}
        }
        let [high_a, high_b] = [a, b].map(|part| self.shift(Shift::Right, 8, part, 32));
        let low = self.commuting(PMULUDQ, a, b);
        if bytes == 4 {
            let high = self.commuting(PMULUDQ, high_a, high_b);
            let evens_then_odds = self.binary_by(super::SHUFPS, low, high, 0x88);
            return self.unary_by(PSHUFD, evens_then_odds, 0xD8);
        }
        let (first, second) = (self.commuting(PMULUDQ, high_a, b), self.commuting(PMULUDQ, a, high_b));
        let middle = self.commuting(ADD[3], first, second);
        let middle = self.shift(Shift::Left, 8, middle, 32);
        self.commuting(ADD[3], low, middle)
    }

    pub(super) fn compare(&mut self, predicate: IntPredicate, bytes: u32, a: Part, b: Part) -> Part {
        use IntPredicate::*;
        let (size, is_direct) = (bytes.ilog2() as usize, bytes < 8 || self.features.v2);
        match predicate {
            Eq if is_direct => self.commuting(EQUAL[size], a, b),
            Eq => {
                let halves = self.commuting(EQUAL[2], a, b);
                let others = self.unary_by(PSHUFD, halves, 0xB1);
                self.commuting(AND, halves, others)
            }
            Sgt if is_direct => self.binary(GREATER[size], a, b),
            Sgt => {
                // Where the upper halves are equal, that of the difference is the borrow of the lower ones.
                let (equal, borrow) = (self.commuting(EQUAL[2], a, b), self.binary(SUBTRACT[3], b, a));
                let (by_lower, by_upper) = (self.commuting(AND, equal, borrow), self.binary(GREATER[2], a, b));
                let either = self.commuting(OR, by_lower, by_upper);
                self.unary_by(PSHUFD, either, 0xF5)
            }
            Ugt => {
                let [a, b] = [a, b].map(|part| self.with(XOR, part, bytes, sign_bit(bytes)));
                self.compare(Sgt, bytes, a, b)
            }
            Slt | Ult | Sge | Uge => self.compare(predicate.swapped(), bytes, b, a),
            _ => {
                let opposite = self.compare(predicate.opposite(), bytes, a, b);
                self.with(XOR, opposite, 1, 0xFF)
            }
        }
    }

    pub(super) fn compare_floats(&mut self, predicate: FloatPredicate, bytes: u32, a: Part, b: Part) -> Part {
        use FloatPredicate::*;
        if let Some(immediate) = FLOAT_TESTS.iter().position(|&direct| direct == predicate) {
            return self.binary_by(on_floats(CMPPS, bytes), a, b, immediate as u8);
        }
        let (code, both) = match predicate {
            Ogt => return self.compare_floats(Olt, bytes, b, a),
            Oge => return self.compare_floats(Ole, bytes, b, a),
            Ult => return self.compare_floats(Ugt, bytes, b, a),
            Ule => return self.compare_floats(Uge, bytes, b, a),
            One => (AND, [Une, Ord]),
            Ueq => (OR, [Oeq, Uno]),
            True => (OR, [Ord, Uno]),
            _ => (AND, [Ord, Uno]),
        };
        let [first, second] = both.map(|predicate| self.compare_floats(predicate, bytes, a, b));
        self.commuting(code, first, second)
    }
}
