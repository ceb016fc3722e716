//! Integers of at most 64 bits, pointers, `float` and `double`.

use rappel_llvm::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Operation, Type};

use super::{Kind, Splitter, Val};
use crate::function::Result;
use crate::function::steps::{Class, FloatOp, IntOp, Op, Part};

impl Splitter<'_> {
    /// `from` is the kind of the first operand, and `to` that of the result.
    #[inline]
    pub(super) fn scalar(&mut self, operation: Operation, from: Kind, to: Kind, ty: Type, all: &[Val]) -> Result<Val> {
        let (a, b) = (all[0].part(), all[all.len() - 1].part());
        let part = match (operation, from) {
            (Operation::Binary(op), Kind::Int(bits)) => self.integer_binary(op, bits, a, b),
            (Operation::Binary(BinaryOp::FRem), Kind::Float(class)) => {
                return self.library(if class == Class::F32 { "fmodf" } else { "fmod" }, ty, all);
            }
            (Operation::Binary(op), Kind::Float(class)) => {
                let op = match op {
                    BinaryOp::FAdd => FloatOp::Add,
                    BinaryOp::FSub => FloatOp::Sub,
                    BinaryOp::FMul => FloatOp::Mul,
                    _ => FloatOp::Div,
                };
                Some(self.float(op, class, a, b))
            }
            (Operation::FNeg, Kind::Float(class)) => {
                Some(self.with_mask(FloatOp::Xor, class, a, 1 << (class.bits() - 1)))
            }
            (Operation::ICmp(predicate), Kind::Int(bits)) => Some(self.compare(predicate, bits, a, b)),
            (Operation::FCmp(predicate), Kind::Float(class)) => Some(self.compare_floats(predicate, class, a, b)),
            (Operation::Cast(op), _) => self.scalar_cast(op, from, to, a),
            _ => None,
        };
        part.map_or_else(|| self.refuse(operation.name(), all[0].ty), |part| Ok(Val::one(ty, part)))
    }

    /// A bitwise operation on a float and a constant.
    pub fn with_mask(&mut self, op: FloatOp, class: Class, a: Part, mask: u64) -> Part {
        let mask = self.vector(Class::V128, &mask.to_le_bytes());
        self.float(op, class, a, mask)
    }

    #[inline]
    fn integer_binary(&mut self, op: BinaryOp, bits: u32, mut a: Part, mut b: Part) -> Option<Part> {
        let class = Class::of_integer(bits);
        let op = match op {
            BinaryOp::Add => IntOp::Add,
            BinaryOp::Sub => IntOp::Sub,
            BinaryOp::Mul => IntOp::Mul,
            BinaryOp::And => IntOp::And,
            BinaryOp::Or => IntOp::Or,
            BinaryOp::Xor => IntOp::Xor,
            BinaryOp::Shl => IntOp::Shl,
            BinaryOp::LShr => IntOp::LShr,
            BinaryOp::AShr => IntOp::AShr,
            BinaryOp::UDiv => IntOp::UDiv,
            BinaryOp::SDiv => IntOp::SDiv,
            BinaryOp::URem => IntOp::URem,
            BinaryOp::SRem => IntOp::SRem,
            _ => return None,
        };
        if bits < class.bits() {
            let is_signed = matches!(op, IntOp::AShr | IntOp::SDiv | IntOp::SRem);
            let divides = matches!(op, IntOp::UDiv | IntOp::SDiv | IntOp::URem | IntOp::SRem);
            if divides || matches!(op, IntOp::LShr | IntOp::AShr) {
                a = self.extend(a, bits, class, is_signed);
            }
            if divides {
                b = self.extend(b, bits, class, is_signed);
            } else if bits < 8 && matches!(op, IntOp::Shl | IntOp::LShr | IntOp::AShr) {
                b = self.zero_extend(b, bits);
            }
        }
        Some(self.int(op, class, a, b))
    }

    fn scalar_cast(&mut self, op: CastOp, from: Kind, to: Kind, a: Part) -> Option<Part> {
        Some(match (op, from, to) {
            (CastOp::SExt, Kind::Int(from), Kind::Int(to)) => self.sign_extend(a, from, Class::of_integer(to)),
            (_, Kind::Int(from), Kind::Int(to)) if from < to => self.zero_extend(a, from),
            (_, Kind::Int(_), Kind::Int(_)) => a,
            (_, Kind::Float(from), Kind::Float(to)) if from == to => a,
            (_, Kind::Float(_), Kind::Float(to)) => self.push(Op::Resize, to, 0, [a]),
            (CastOp::Bitcast, _, Kind::Float(class)) => self.transfer(class, a),
            (CastOp::Bitcast, _, Kind::Int(bits)) => self.transfer(Class::of_integer(bits), a),
            (CastOp::SIToFP, Kind::Int(bits), Kind::Float(class)) => {
                let a = self.sign_extend(a, bits, Class::of_integer(bits));
                self.push(Op::ToFloat(Class::of_integer(bits)), class, 0, [a])
            }
            (CastOp::UIToFP, Kind::Int(bits), Kind::Float(class)) => {
                let a = self.zero_extend(a, bits);
                self.unsigned_to_float(class, a)
            }
            (CastOp::FPToUI, Kind::Float(class), Kind::Int(64)) => self.float_to_unsigned(class, a),
            (CastOp::FPToSI | CastOp::FPToUI, Kind::Float(class), Kind::Int(bits)) => {
                self.push(Op::ToInt(class), Class::of_integer(bits + u32::from(op == CastOp::FPToUI)), 0, [a])
            }
            _ => return None,
        })
    }

    fn unsigned_to_float(&mut self, class: Class, a: Part) -> Part {
        let small = self.push(Op::ToFloat(Class::I64), class, 0, [a]);
        if self.width(a) < 64 {
            return small;
        }
        // The bit that halving drops is kept for rounding.
        let half = self.shift(IntOp::LShr, Class::I64, a, 1);
        let odd = self.int(IntOp::And, Class::I64, a, Part::ONE);
        let half = self.int(IntOp::Or, Class::I64, half, odd);
        let half = self.push(Op::ToFloat(Class::I64), class, 0, [half]);
        let large = self.float(FloatOp::Add, class, half, half);
        let is_large = self.compare(IntPredicate::Slt, 64, a, Part::ZERO);
        self.select(class, is_large, large, small)
    }

    fn float_to_unsigned(&mut self, class: Class, a: Part) -> Part {
        let limit = self.float_constant(class, 2f64.powi(63));
        let small = self.push(Op::ToInt(class), Class::I64, 0, [a]);
        let rest = self.float(FloatOp::Sub, class, a, limit);
        let rest = self.push(Op::ToInt(class), Class::I64, 0, [rest]);
        let large = self.int_with(IntOp::Xor, Class::I64, rest, i64::MIN);
        let is_large = self.compare_floats(FloatPredicate::Oge, class, a, limit);
        self.select(Class::I64, is_large, large, small)
    }

    pub fn float_constant(&mut self, class: Class, value: f64) -> Part {
        self.bits(class, if class == Class::F32 { (value as f32).to_bits().into() } else { value.to_bits() })
    }
}
