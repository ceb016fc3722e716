//! Instructions whose results are defined, but for the bits of a NaN, which nothing is let see.

use rappel_llvm::{
    Access, BinaryOp, Call, CastOp, FloatKind, FloatPredicate, IntPredicate, Operation, Ordering, RmwOp, Type,
    TypeKind, Value,
};

use crate::program::{BUFFER_BYTES, Maker, access};
use crate::types::{self, Family, in_each_lane, shaped_like};

impl Maker<'_> {
    pub fn intrinsic(&mut self, name: &str, overloads: &[Type], result: Type, arguments: &[Value]) -> Value {
        let callee = self.llvm.function_address(self.llvm.intrinsic(&format!("llvm.{name}"), overloads));
        self.function.call(Call::new(callee, arguments, result))
    }

    fn int(&self, ty: Type, number: i64) -> Value {
        in_each_lane(self.llvm, ty, self.llvm.int(ty.lane(self.llvm), number))
    }

    fn compare(&mut self, operation: Operation, a: Value, b: Value) -> Value {
        self.push(operation, shaped_like(self.llvm, a.ty(), Type::I1), &[a, b])
    }

    fn select(&mut self, flag: Value, if_set: Value, if_clear: Value) -> Value {
        self.push(Operation::Select, if_set.ty(), &[flag, if_set, if_clear])
    }

    pub fn without_nan(&mut self, value: Value) -> Value {
        let is_number = self.compare(Operation::FCmp(FloatPredicate::Ord), value, value);
        self.select(is_number, value, self.llvm.zero(value.ty()))
    }

    /// All its bits, as `i64`s.
    pub fn words(&mut self, value: Value) -> Vec<Value> {
        let (llvm, ty) = (self.llvm, value.ty());
        if let Some(count) = ty.part_count(llvm) {
            let operation = if ty.is_vector(llvm) { Operation::ExtractElement } else { Operation::ExtractValue };
            let indices: Vec<_> = (0..count.min(3)).map(|_| self.rng.u64(..count)).collect();
            let member = |index| {
                let member = self.push(operation, ty.part(llvm, index).unwrap(), &[value, Value::i32(index as i32)]);
                self.words(member)
            };
            return indices.into_iter().flat_map(member).collect();
        }
        let bits = ty.number_width(llvm).unwrap();
        if ty.float_kind(llvm).is_some() {
            let number = self.without_nan(value);
            let integer = self.cast(CastOp::Bitcast, llvm.integer_type(bits), number);
            return self.words(integer);
        }
        let word = |start: u32| {
            let high = if start == 0 { value } else { self.binary(BinaryOp::LShr, value, llvm.int(ty, start.into())) };
            self.resize(Type::I64, high)
        };
        (0..bits).step_by(64).map(word).collect()
    }

    fn resize(&mut self, ty: Type, value: Value) -> Value {
        let [from, to] = [value.ty(), ty].map(|ty| ty.lane(self.llvm).integer_width(self.llvm));
        let extension = self.choice(&[CastOp::ZExt, CastOp::SExt]);
        if from == to { value } else { self.cast(if from < to { extension } else { CastOp::Trunc }, ty, value) }
    }

    pub fn make_value(&mut self) -> Value {
        let (llvm, ty) = (self.llvm, self.any_type());
        let (a, b, lane) = (self.pick(ty), self.pick(ty), ty.lane(llvm));
        let has_intrinsics = self.family != Family::Scalars;
        match (self.rng.u8(..20), lane.integer_width(llvm), lane.float_kind(llvm)) {
            (0, ..) => self.through_memory(a, b),
            (1, ..) => self.in_buffer(),
            (2, ..) => {
                let flags = self.choice(&[Type::I1, shaped_like(llvm, ty, Type::I1)]);
                let flag = self.pick(flags);
                self.select(flag, a, b)
            }
            (_, None, None) => self.member(a),
            (3..7, ..) if ty.is_vector(llvm) => self.across_lanes(a, b),
            (16..19, ..) if ty.is_vector(llvm) => self.whole_vectors(a, b),
            (7..10, ..) => self.convert(ty),
            (10..12, bits, _) => {
                let int = Operation::ICmp(self.choice(IntPredicate::ALL));
                let float = Operation::FCmp(self.choice(FloatPredicate::ALL));
                let flag = self.compare(if bits.is_some() { int } else { float }, a, b);
                let other = self.pick(ty);
                let (if_set, if_clear) = self.choice(&[(a, other), (a, b), (b, a)]);
                if self.rng.bool() { flag } else { self.select(flag, if_set, if_clear) }
            }
            (12..15, Some(bits), _) if has_intrinsics => self.integer_intrinsic(bits, a, b),
            (12..15, None, _) if has_intrinsics => self.float_intrinsic(a, b),
            (_, Some(bits), _) => self.integer_arithmetic(bits, a, b),
            (15, ..) => self.push(Operation::FNeg, ty, &[a]),
            _ => {
                use BinaryOp::*;
                let op = self.choice(&[FAdd, FAdd, FAdd, FSub, FSub, FMul, FMul, FDiv, FRem]);
                self.binary(if op == FRem && lane.float_kind(llvm) == Some(FloatKind::Fp128) { FDiv } else { op }, a, b)
            }
        }
    }

    fn integer_arithmetic(&mut self, bits: u32, a: Value, b: Value) -> Value {
        let (ty, op) = (a.ty(), self.choice(&BinaryOp::ALL[..if bits < 3 { 3 } else { 13 }]));
        let op = if bits < 3 { self.choice(&[op, BinaryOp::And, BinaryOp::Or, BinaryOp::Xor]) } else { op };
        let b = match op {
            BinaryOp::Shl | BinaryOp::LShr | BinaryOp::AShr => {
                self.binary(BinaryOp::URem, b, self.int(ty, bits.into()))
            }
            BinaryOp::UDiv | BinaryOp::SDiv | BinaryOp::URem | BinaryOp::SRem => {
                let next = self.binary(BinaryOp::Add, b, self.int(ty, 1));
                let is_unsafe = self.compare(Operation::ICmp(IntPredicate::Ule), next, self.int(ty, 1));
                self.select(is_unsafe, self.int(ty, 3), b)
            }
            _ => b,
        };
        self.binary(op, a, b)
    }

    fn integer_intrinsic(&mut self, bits: u32, a: Value, b: Value) -> Value {
        let (llvm, ty) = (self.llvm, a.ty());
        let names = "smax smin umax umin sadd.sat uadd.sat ssub.sat usub.sat ctpop bitreverse bswap abs ctlz cttz fshl \
            fshr sadd uadd ssub usub smul umul";
        match self.choice(&names.split_whitespace().collect::<Vec<_>>()) {
            "bswap" if !bits.is_multiple_of(16) => a,
            name @ ("ctpop" | "bitreverse" | "bswap") => self.intrinsic(name, &[ty], ty, &[a]),
            name @ ("abs" | "ctlz" | "cttz") => self.intrinsic(name, &[ty], ty, &[a, Value::bool(false)]),
            // LLVM cannot compile these.
            "fshl" | "fshr" if bits > 128 && !bits.is_power_of_two() => a,
            name @ ("fshl" | "fshr") => {
                let (low, count) = (self.choice(&[a, b]), self.pick(ty));
                self.intrinsic(name, &[ty], ty, &[a, low, count])
            }
            name @ ("sadd" | "uadd" | "ssub" | "usub" | "smul" | "umul") => {
                let pair = llvm.struct_type(&[ty, shaped_like(llvm, ty, Type::I1)]);
                self.intrinsic(&format!("{name}.with.overflow"), &[ty], pair, &[a, b])
            }
            name => self.intrinsic(name, &[ty], ty, &[a, b]),
        }
    }

    fn float_intrinsic(&mut self, a: Value, b: Value) -> Value {
        let (llvm, ty) = (self.llvm, a.ty());
        let is_common = matches!(ty.lane(llvm), Type::FLOAT | Type::DOUBLE);
        let names = [
            "fabs",
            "copysign",
            "sqrt",
            "floor",
            "ceil",
            "trunc",
            "round",
            "rint",
            "roundeven",
            "maximum",
            "minimum",
            "fma",
        ];
        match self.choice(&names[..if is_common { names.len() } else { 2 }]) {
            "copysign" => {
                let sign = self.without_nan(b);
                self.intrinsic("copysign", &[ty], ty, &[a, sign])
            }
            "fma" => {
                let addend = self.pick(ty);
                self.intrinsic("fma", &[ty], ty, &[a, b, addend])
            }
            name @ ("maximum" | "minimum") => self.intrinsic(name, &[ty], ty, &[a, b]),
            name => self.intrinsic(name, &[ty], ty, &[a]),
        }
    }

    /// From a value of another type that has as many lanes.
    fn convert(&mut self, ty: Type) -> Value {
        let (llvm, to) = (self.llvm, ty.lane(self.llvm));
        let from =
            Some(self.any_type().lane(llvm)).filter(|from| from.number_width(llvm).is_some()).unwrap_or(Type::I64);
        let (value, is_signed) = (self.pick(shaped_like(llvm, ty, from)), self.rng.bool());
        let [from_bits, to_bits] = [from, to].map(|ty| ty.number_width(llvm).unwrap());
        let kinds = [from, to].map(|ty| ty.float_kind(llvm));
        // For these LLVM rounds twice, or calls what not every system has.
        if kinds.contains(&Some(FloatKind::BFloat)) && ![from, to].contains(&Type::FLOAT) {
            return value;
        }
        match kinds {
            [None, None] => self.resize(ty, value),
            [None, Some(_)] if from_bits == to_bits && from_bits != 80 && self.rng.bool() => {
                self.cast(CastOp::Bitcast, ty, value)
            }
            [None, Some(_)] => {
                let value = crate::edges::without_llvm_faults(&mut self.function, llvm, value, to, is_signed);
                self.cast(if is_signed { CastOp::SIToFP } else { CastOp::UIToFP }, ty, value)
            }
            [Some(_), None] => {
                let limit = |is_negative| {
                    let exponent = (to_bits - u32::from(is_signed)) as i32;
                    in_each_lane(llvm, value.ty(), types::float(llvm, from, is_negative, exponent, 0))
                };
                let least = if is_signed { limit(true) } else { llvm.zero(value.ty()) };
                let is_below = self.compare(Operation::FCmp(FloatPredicate::Olt), value, limit(false));
                let is_above = self.compare(Operation::FCmp(FloatPredicate::Ogt), value, least);
                let fits = self.binary(BinaryOp::And, is_below, is_above);
                let value = self.select(fits, value, llvm.zero(value.ty()));
                self.cast(if is_signed { CastOp::FPToSI } else { CastOp::FPToUI }, ty, value)
            }
            _ if from_bits == to_bits => value,
            _ => self.cast(if from_bits < to_bits { CastOp::FPExt } else { CastOp::FPTrunc }, ty, value),
        }
    }

    fn member(&mut self, aggregate: Value) -> Value {
        let (llvm, ty) = (self.llvm, aggregate.ty());
        let index = self.rng.u64(..ty.part_count(llvm).unwrap());
        let (member, index) = (self.pick(ty.part(llvm, index).unwrap()), Value::i32(index as i32));
        match self.rng.bool() {
            true => self.push(Operation::InsertValue, ty, &[aggregate, member, index]),
            false => self.push(Operation::ExtractValue, member.ty(), &[aggregate, index]),
        }
    }

    fn across_lanes(&mut self, a: Value, b: Value) -> Value {
        let (llvm, ty) = (self.llvm, a.ty());
        let (count, lane) = (ty.part_count(llvm).unwrap() as i64, ty.lane(llvm));
        let index = if self.rng.bool() { self.index(count) } else { Value::i64(self.rng.i64(0..count)) };
        match (self.rng.u8(..6), lane.integer_width(llvm)) {
            (0, _) => self.push(Operation::ExtractElement, lane, &[a, index]),
            (1, _) => {
                let element = self.pick(lane);
                self.push(Operation::InsertElement, ty, &[a, element, index])
            }
            (2, Some(_)) => {
                let name = self.choice(&["add", "mul", "and", "or", "xor", "smax", "smin", "umax", "umin"]);
                self.intrinsic(&format!("vector.reduce.{name}"), &[ty], lane, &[a])
            }
            (2, None) => {
                let (name, start) = (self.choice(&["fadd", "fmul"]), self.pick(lane));
                self.intrinsic(&format!("vector.reduce.{name}"), &[ty], lane, &[start, a])
            }
            (3, Some(bits)) if count * i64::from(bits) <= 256 => {
                self.cast(CastOp::Bitcast, llvm.integer_type(count as u32 * bits), a)
            }
            _ => {
                let (other, is_splat) = (self.rng.u32(1..20), self.rng.u8(..4) == 0);
                let length = self.choice(&[count as u32, count as u32, other]);
                let vector = |element| llvm.ty(TypeKind::Vector { count: length, is_scalable: false, element });
                let lanes =
                    (0..length).map(|_| Value::i32(self.rng.i32(0..if is_splat { 1 } else { 2 * count as i32 })));
                let mask = llvm.aggregate(vector(Type::I32), lanes.collect());
                self.push(Operation::ShuffleVector, vector(lane), &[a, b, mask])
            }
        }
    }

    /// One of two values, from an array that is allocated where it is used.
    fn through_memory(&mut self, a: Value, b: Value) -> Value {
        if self.family == Family::Vectors {
            return self.through_fixed_room(a, b);
        }
        let (ty, alignment) = (a.ty(), self.choice(&[1, 16, 128]));
        let (extra, mark) = (self.index(600), self.intrinsic("stacksave", &[Type::PTR], Type::PTR, &[]));
        let count = if self.rng.bool() { self.binary(BinaryOp::Add, extra, Value::i64(2)) } else { Value::i32(2) };
        let array = self.push(Operation::Alloca { element: ty, alignment }, Type::PTR, &[count]);
        let chosen = self.index(2);
        let [second, chosen] =
            [Value::i32(1), chosen].map(|at| self.push(Operation::GetElementPtr(ty), Type::PTR, &[array, at]));
        self.push(Operation::Store(access(alignment)), Type::VOID, &[a, array]);
        self.push(Operation::Store(access(1)), Type::VOID, &[b, second]);
        let loaded = self.push(Operation::Load(access(1)), ty, &[chosen]);
        if self.rng.bool() {
            self.intrinsic("stackrestore", &[Type::PTR], Type::VOID, &[mark]);
        }
        loaded
    }

    /// An access to the buffer that leaves all its bits defined.
    fn in_buffer(&mut self) -> Value {
        let (llvm, bytes) = (self.llvm, self.choice(&[1, 2, 4, 8, 8, 3, 7]));
        let (ty, index) = (llvm.integer_type(8 * bytes as u32), self.index(10));
        let index = self.binary(BinaryOp::Add, index, Value::i64(2));
        let pointer = self.push(Operation::GetElementPtr(ty), Type::PTR, &[self.buffer, index]);
        let (operand, atomic) = (self.pick(ty), Access { ordering: Ordering::SeqCst, ..access(bytes) });
        let (size, is_volatile) = (Value::i64(self.rng.i64(0..BUFFER_BYTES - 100)), Value::bool(false));
        match self.rng.u8(..8) {
            0 if bytes.is_power_of_two() => {
                let integral: Vec<_> = RmwOp::ALL.iter().copied().filter(|op| !op.keyword().starts_with('f')).collect();
                let op = self.choice(&integral);
                return self.push(Operation::AtomicRmw(op, atomic), ty, &[pointer, operand]);
            }
            1 if bytes.is_power_of_two() => {
                let present = self.push(Operation::Load(atomic), ty, &[pointer]);
                let operands = [pointer, self.choice(&[present, llvm.zero(ty)]), operand];
                let pair = llvm.struct_type(&[ty, Type::I1]);
                return self.push(Operation::CmpXchg(atomic, Ordering::SeqCst), pair, &operands);
            }
            2 => {
                let arguments = [pointer, self.buffer, size, is_volatile];
                self.intrinsic("memmove", &[Type::PTR, Type::PTR, Type::I64], Type::VOID, &arguments)
            }
            3 => {
                let (name, byte) = (self.choice(&["memset", "memset.inline"]), self.pick(Type::I8));
                self.intrinsic(name, &[Type::PTR, Type::I64], Type::VOID, &[pointer, byte, size, is_volatile])
            }
            4 | 5 => self.push(Operation::Store(access(1)), Type::VOID, &[operand, pointer]),
            _ => {
                let loaded = self.push(Operation::Load(access(1)), ty, &[pointer]);
                return self.integer_arithmetic(8 * bytes as u32, operand, loaded);
            }
        };
        self.push(Operation::Load(access(1)), ty, &[self.buffer])
    }
}
