//! What only vectors have, beyond single lanes: masks, regular shuffles, and casts between shapes.

use rappel_llvm::{BinaryOp, CastOp, FloatPredicate, IntPredicate, Operation, Type, TypeKind, Value};

use crate::program::{Maker, access};
use crate::types::{constant, in_each_lane, shaped_like};

impl Maker<'_> {
    fn vector(&self, count: u32, element: Type) -> Type {
        self.llvm.ty(TypeKind::Vector { count, is_scalable: false, element })
    }

    pub fn whole_vectors(&mut self, a: Value, b: Value) -> Value {
        let (llvm, ty) = (self.llvm, a.ty());
        let (count, lane) = (ty.part_count(llvm).unwrap() as u32, ty.lane(llvm));
        let (bits, is_integer) = (lane.number_width(llvm).unwrap(), lane.integer_width(llvm).is_some());
        match self.rng.u8(..13) {
            0 | 1 if matches!(bits, 8 | 16 | 32 | 64) => self.under_a_mask(a, b),
            2 if is_integer => {
                let op = self.choice(&[BinaryOp::Shl, BinaryOp::LShr, BinaryOp::AShr]);
                let distance = llvm.int(lane, self.rng.i64(0..bits.into()));
                self.binary(op, a, in_each_lane(llvm, ty, distance))
            }
            3 if is_integer && count * bits <= 512 => {
                // LLVM folds the cast of a constant wrongly unless one width of lanes divides the other.
                let divides = |width: u32| width.max(bits).is_multiple_of(width.min(bits));
                let width = Some(8 << self.rng.u32(..4));
                let width = width.filter(|&width| (count * bits).is_multiple_of(width) && divides(width));
                let other = width.map(|width| self.vector(count * bits / width, llvm.integer_type(width)));
                let other = other.unwrap_or(llvm.integer_type(count * bits));
                let (cast, term) = (self.cast(CastOp::Bitcast, other, a), self.pick(other));
                let sum = self.binary(BinaryOp::Add, cast, term);
                self.cast(CastOp::Bitcast, ty, sum)
            }
            2 | 3 if matches!(lane, Type::FLOAT | Type::DOUBLE) => self.extreme(a, b),
            4 => {
                let (base, limit) = (self.index(5), self.index(i64::from(count) + 8));
                let mask = shaped_like(llvm, ty, Type::I1);
                self.intrinsic("get.active.lane.mask", &[mask, Type::I64], mask, &[base, limit])
            }
            5 => self.last_round(count),
            6 | 7 => self.by_comparisons(a, b, is_integer),
            8 if matches!(bits, 8 | 16 | 32 | 64) => {
                let loaded = self.push(Operation::Load(access(1)), lane, &[self.buffer]);
                if self.rng.bool() {
                    let other = self.pick(Type::I64);
                    self.push(Operation::Store(access(1)), Type::VOID, &[other, self.buffer]);
                }
                self.spread(count, loaded)
            }
            _ => self.regular_shuffle(count, a, b),
        }
    }

    fn spread(&mut self, count: u32, lane: Value) -> Value {
        let ty = self.vector(count, lane.ty());
        let first = self.push(Operation::InsertElement, ty, &[Value::Poison(ty), lane, Value::i32(0)]);
        self.push(Operation::ShuffleVector, ty, &[first, first, self.llvm.zero(self.vector(count, Type::I32))])
    }

    /// The lanes' indices against a bound, which may be far beyond them on either side.
    fn last_round(&mut self, count: u32) -> Value {
        let (near, far) = (self.index(i64::from(count) + 2), self.choice(&[0, 0, -2, 1 << 32, i64::MIN, 1 << 31]));
        let bound = self.binary(BinaryOp::Add, near, Value::i64(far));
        let indices = (0..count).map(|at| Value::i64(at.into())).collect();
        let mut both = [self.llvm.aggregate(self.vector(count, Type::I64), indices), self.spread(count, bound)];
        self.rng.shuffle(&mut both);
        let predicate = self.choice(IntPredicate::ALL);
        self.push(Operation::ICmp(predicate), self.vector(count, Type::I1), &both)
    }

    /// One of the two that are compared, by a mask that may have been combined with another.
    fn by_comparisons(&mut self, a: Value, b: Value, is_integer: bool) -> Value {
        use FloatPredicate::*;
        let (flags, mut both) = (shaped_like(self.llvm, a.ty(), Type::I1), [a, b]);
        let [mut mask, other] = [(); 2].map(|()| {
            let float = Operation::FCmp(self.choice(&[Olt, Ogt, Uge, Ule, Ole, Ult]));
            let int = Operation::ICmp(self.choice(IntPredicate::ALL));
            self.push(if is_integer { int } else { float }, flags, &both)
        });
        if self.rng.bool() {
            let known = constant(self.llvm, &mut self.rng, flags);
            let (op, other) =
                (self.choice(&[BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]), self.choice(&[other, known]));
            mask = self.binary(op, mask, other);
        }
        self.rng.shuffle(&mut both);
        self.push(Operation::Select, a.ty(), &[mask, both[0], both[1]])
    }

    /// Either zero may be the greater, and a signalling NaN may win, so neither is let through.
    fn extreme(&mut self, a: Value, b: Value) -> Value {
        let (ty, zero) = (a.ty(), self.llvm.zero(a.ty()));
        let [a, b] = [a, b].map(|value| self.binary(BinaryOp::FAdd, value, zero));
        match self.choice(&["minnum", "maxnum", "fmin", "fmax", "fminimum", "fmaximum"]) {
            name @ ("minnum" | "maxnum") => self.intrinsic(name, &[ty], ty, &[a, b]),
            name => self.intrinsic(&format!("vector.reduce.{name}"), &[ty], ty.lane(self.llvm), &[a]),
        }
    }

    /// The patterns that have instructions of their own, which chance alone would seldom hit.
    fn regular_shuffle(&mut self, count: u32, a: Value, b: Value) -> Value {
        let length = self.choice(&[count, count, count.div_ceil(2), 2 * count]);
        let (start, group, pattern) = (self.rng.u32(..2 * count), 1 << self.rng.u32(1..4), self.rng.u8(..7));
        let chosen: [u32; 8] = std::array::from_fn(|_| self.rng.u32(..group));
        let index = |at: u32| {
            let (first, within) = (at / group * group, at % group);
            match pattern {
                0 => start + at,
                1 => start / group * group + at,
                2 => 2 * at + start % 2,
                3 => first + within / 2 + start % 2 * group / 2 + at % 2 * count,
                4 => first + chosen[within as usize] + 2 * within / group * count * (start % 2),
                5 => at + chosen[at as usize % 8] % 2 * count,
                _ => chosen[(at / group) as usize % 8] * group + within,
            }
        };
        let lanes = (0..length).map(|at| Value::i32((index(at) % (2 * count)) as i32)).collect();
        let mask = self.llvm.aggregate(self.vector(length, Type::I32), lanes);
        self.push(Operation::ShuffleVector, self.vector(length, a.ty().lane(self.llvm)), &[a, b, mask])
    }

    /// One of two values. After a dynamic `alloca` LLVM would misalign the vectors that it passes on the stack.
    pub fn through_fixed_room(&mut self, a: Value, b: Value) -> Value {
        let (ty, chosen) = (a.ty(), self.index(2));
        let [second, chosen] =
            [Value::i32(1), chosen].map(|at| self.push(Operation::GetElementPtr(ty), Type::PTR, &[self.room, at]));
        self.push(Operation::Store(access(16)), Type::VOID, &[a, self.room]);
        self.push(Operation::Store(access(1)), Type::VOID, &[b, second]);
        self.push(Operation::Load(access(1)), ty, &[chosen])
    }

    /// An access to the buffer.
    fn under_a_mask(&mut self, a: Value, b: Value) -> Value {
        let (llvm, ty, lane) = (self.llvm, a.ty(), a.ty().lane(self.llvm));
        let stored = if lane.float_kind(llvm).is_some() { self.without_nan(a) } else { a };
        let [flags, offsets, pointers] = [Type::I1, Type::I8, Type::PTR].map(|lane| shaped_like(llvm, ty, lane));
        let (mask, start, offset) = (self.pick(flags), self.index(8), self.pick(offsets));
        let offset = self.binary(BinaryOp::And, offset, in_each_lane(llvm, offsets, llvm.int(Type::I8, 31)));
        let one = self.push(Operation::GetElementPtr(lane), Type::PTR, &[self.buffer, start]);
        let many = self.push(Operation::GetElementPtr(lane), pointers, &[one, offset]);
        match self.rng.u8(..9) {
            0 | 1 => return self.intrinsic("masked.load", &[ty, Type::PTR], ty, &[one, mask, b]),
            2 => return self.intrinsic("masked.gather", &[ty, pointers], ty, &[many, mask, b]),
            3 => return self.intrinsic("masked.expandload", &[ty], ty, &[one, mask, b]),
            4 | 5 => self.intrinsic("masked.store", &[ty, Type::PTR], Type::VOID, &[stored, one, mask]),
            6 => self.intrinsic("masked.scatter", &[ty, pointers], Type::VOID, &[stored, many, mask]),
            7 => self.intrinsic("masked.compressstore", &[ty], Type::VOID, &[stored, one, mask]),
            _ => self.push(Operation::Store(access(1)), Type::VOID, &[stored, one]),
        };
        self.push(Operation::Load(access(1)), ty, &[self.buffer])
    }
}
