//! Making steps that compute, load and store. What is constant is folded, and so are addresses and conditions.

use rappel_llvm::{FloatPredicate, IntPredicate};

use super::steps::{Address, BitsOp, Class, Condition, FloatOp, IntOp, Op, Part, Step, Steps, Test};

impl IntOp {
    pub fn commutes(self) -> bool {
        matches!(self, Self::Add | Self::Mul | Self::And | Self::Or | Self::Xor | Self::UMulHigh | Self::SMulHigh)
    }
}

pub fn zero_extended(value: i64, bits: u32) -> u64 {
    value as u64 & u64::MAX >> (64 - bits)
}

pub fn sign_extended(value: i64, bits: u32) -> i64 {
    value << (64 - bits) >> (64 - bits)
}

impl Steps {
    /// The operands must be right in all the bits of the class that the result depends on.
    pub fn int(&mut self, op: IntOp, class: Class, a: Part, b: Part) -> Part {
        let bits = class.bits();
        let (a, b) = if op.commutes() && self.known(a).is_some() { (b, a) } else { (a, b) };
        let known = self.known(b).map(|b| sign_extended(b, bits));
        if let Some(simpler) = known.and_then(|b| self.with_constant(op, class, a, b)) {
            return simpler;
        }
        let width = match (op, known) {
            (IntOp::And, _) => self.width(a).min(self.width(b)),
            (IntOp::Or | IntOp::Xor, _) => self.width(a).max(self.width(b)),
            (IntOp::LShr, Some(count)) => self.width(a).min(bits).saturating_sub(count as u32 % bits),
            _ => bits,
        };
        let result = self.push(Op::Int(op), class, 0, [a, b]);
        self.narrowed(result, width.min(bits))
    }

    fn with_constant(&mut self, op: IntOp, class: Class, a: Part, b: i64) -> Option<Part> {
        use IntOp::*;
        let bits = class.bits();
        if let Some(result) = self.known(a).and_then(|a| fold(op, bits, sign_extended(a, bits), b)) {
            return Some(self.integer(sign_extended(result, bits)));
        }
        let unsigned = zero_extended(b, bits);
        Some(match (op, b) {
            (Add | Sub | Or | Xor | Shl | LShr | AShr | RotateLeft, 0) | (Mul | UDiv | SDiv, 1) | (And, -1) => a,
            (Mul | And, 0) | (URem | SRem, 1) => Part::ZERO,
            (Mul, _) if unsigned.is_power_of_two() => self.shift(Shl, class, a, unsigned.ilog2()),
            (UDiv, _) if unsigned.is_power_of_two() => self.shift(LShr, class, a, unsigned.ilog2()),
            (URem, _) if unsigned.is_power_of_two() => self.int_with(And, class, a, b.wrapping_sub(1)),
            (UDiv, _) if b > 1 => self.unsigned_quotient(class, a, unsigned),
            (SDiv, 2..) => self.signed_quotient(class, a, unsigned),
            (URem | SRem, 2..) => {
                let quotient = self.int_with(if op == URem { UDiv } else { SDiv }, class, a, b);
                let whole = self.int_with(Mul, class, quotient, b);
                self.int(Sub, class, a, whole)
            }
            (Xor, 1) => {
                let step = self.nearby_maker(a)?;
                let Op::Compare(Condition { test, class }) = step.op else { return None };
                self.test(opposite(test)?, class, step.operands[0], step.operands[1])
            }
            _ => return None,
        })
    }

    /// Granlund and Montgomery's division by multiplying, for a divisor that is no power of two.
    fn unsigned_quotient(&mut self, class: Class, a: Part, divisor: u64) -> Part {
        let (bits, log) = (class.bits(), divisor.ilog2());
        let factor = (((2 << log) - u128::from(divisor)) << bits) / u128::from(divisor) + 1;
        let high = self.int_with(IntOp::UMulHigh, class, a, factor as i64);
        let rest = self.int(IntOp::Sub, class, a, high);
        let half = self.shift(IntOp::LShr, class, rest, 1);
        let sum = self.int(IntOp::Add, class, half, high);
        self.shift(IntOp::LShr, class, sum, log)
    }

    fn signed_quotient(&mut self, class: Class, a: Part, divisor: u64) -> Part {
        let (bits, log) = (class.bits(), divisor.ilog2());
        let sign = self.shift(IntOp::AShr, class, a, bits - 1);
        if divisor.is_power_of_two() {
            let bias = self.shift(IntOp::LShr, class, sign, bits - log);
            let biased = self.int(IntOp::Add, class, bias, a);
            return self.shift(IntOp::AShr, class, biased, log);
        }
        let factor = (1u128 << (bits + log)) / u128::from(divisor) + 1;
        let high = self.int_with(IntOp::SMulHigh, class, a, factor as i64);
        let sum = self.int(IntOp::Add, class, high, a);
        let floor = self.shift(IntOp::AShr, class, sum, log);
        self.int(IntOp::Sub, class, floor, sign)
    }

    pub fn int_with(&mut self, op: IntOp, class: Class, a: Part, b: i64) -> Part {
        let b = self.integer(sign_extended(b, class.bits()));
        self.int(op, class, a, b)
    }

    pub fn shift(&mut self, op: IntOp, class: Class, a: Part, count: u32) -> Part {
        self.int(op, class, a, Part::small(count as i32))
    }

    pub fn count_or_swap(&mut self, op: BitsOp, class: Class, a: Part) -> Part {
        self.push(Op::Bits(op), class, 0, [a])
    }

    /// From `bits` bits to 64.
    #[inline]
    pub fn zero_extend(&mut self, a: Part, bits: u32) -> Part {
        if self.width(a) <= bits {
            return a;
        }
        if let Some(value) = self.known(a) {
            return self.integer(zero_extended(value, bits) as i64);
        }
        let result = self.push(Op::ZeroExtend, Class::I64, bits as i32, [a]);
        self.narrowed(result, bits)
    }

    /// From `bits` bits to the class.
    #[inline]
    pub fn sign_extend(&mut self, a: Part, bits: u32, class: Class) -> Part {
        if bits >= class.bits() || self.width(a) < bits {
            return a;
        }
        match self.known(a) {
            Some(value) => self.integer(sign_extended(value, bits)),
            None => self.push(Op::SignExtend, class, bits as i32, [a]),
        }
    }

    /// From `bits` bits to the class, either way.
    #[inline]
    pub fn extend(&mut self, a: Part, bits: u32, class: Class, is_signed: bool) -> Part {
        match is_signed {
            _ if bits >= class.bits() => a,
            true => self.sign_extend(a, bits, class),
            false => self.zero_extend(a, bits),
        }
    }

    /// Compares integers of at most 64 bits, and gives 0 or 1.
    pub fn compare(&mut self, predicate: IntPredicate, bits: u32, a: Part, b: Part) -> Part {
        let (class, is_signed) = (Class::of_integer(bits), predicate.is_signed());
        let (a, b) = (self.extend(a, bits, class, is_signed), self.extend(b, bits, class, is_signed));
        match (self.known(a), self.known(b)) {
            (Some(a), Some(b)) => {
                let [a, b] = [a, b].map(|value| sign_extended(value, class.bits()));
                let order = if is_signed { a.cmp(&b) } else { (a as u64).cmp(&(b as u64)) };
                Part::small(predicate.holds(order).into())
            }
            (Some(_), None) => self.test(Test::Int(predicate.swapped()), class, b, a),
            _ => self.test(Test::Int(predicate), class, a, b),
        }
    }

    pub fn compare_floats(&mut self, predicate: FloatPredicate, class: Class, a: Part, b: Part) -> Part {
        match predicate {
            FloatPredicate::False => Part::ZERO,
            FloatPredicate::True => Part::ONE,
            _ => self.test(Test::Float(predicate), class, a, b),
        }
    }

    /// Gives 0 or 1.
    pub fn test(&mut self, test: Test, class: Class, a: Part, b: Part) -> Part {
        let result = self.push(Op::Compare(Condition { test, class }), Class::I32, 0, [a, b]);
        self.narrowed(result, 1)
    }

    /// What tells whether the lowest bit of a part is set, and its two operands.
    #[inline]
    pub fn condition(&self, flag: Part) -> (Condition, Part, Part) {
        match self.nearby_maker(flag).map(|step| (step.op, step.operands)) {
            Some((Op::Compare(condition), [a, b, ..])) => (condition, a, b),
            _ => (Condition { test: Test::Overlap, class: Class::I32 }, flag, Part::ONE),
        }
    }

    /// By the lowest bit of `flag`.
    pub fn select(&mut self, class: Class, flag: Part, if_set: Part, if_clear: Part) -> Part {
        match self.known(flag) {
            _ if if_set == if_clear => if_set,
            Some(flag) => [if_clear, if_set][flag as usize & 1],
            None => {
                let (condition, a, b) = self.condition(flag);
                let result = self.push(Op::Select(condition), class, 0, [a, b, if_set, if_clear]);
                self.narrowed(result, self.width(if_set).max(self.width(if_clear)))
            }
        }
    }

    pub fn float(&mut self, op: FloatOp, class: Class, a: Part, b: Part) -> Part {
        self.push(Op::Float(op), class, 0, [a, b])
    }

    /// The same bits in the other kind of register. `class` is the result's.
    pub fn transfer(&mut self, class: Class, a: Part) -> Part {
        match self.known(a) {
            Some(value) => self.bits(class, zero_extended(value, class.bits())),
            None => self.push(Op::Transfer, class, 0, [a]),
        }
    }

    /// Rounds an address that is a multiple of 16 up to a power of two.
    pub fn align_up(&mut self, address: Part, alignment: u64) -> Part {
        if alignment <= 16 {
            return address;
        }
        let past = self.int_with(IntOp::Add, Class::I64, address, alignment as i64 - 1);
        self.int_with(IntOp::And, Class::I64, past, (alignment as i64).wrapping_neg())
    }

    /// A pointer as the sum that it came from.
    #[inline]
    pub fn address(&self, pointer: Part) -> Address {
        match self.maker(pointer) {
            Some(step @ &Step { op: Op::Address { scale }, .. })
                if step.operands[1] == Part::ZERO || self.nearby_maker(pointer).is_some() =>
            {
                step.address(scale)
            }
            _ => Address::at(pointer),
        }
    }

    pub fn pointer(&mut self, address: Address) -> Part {
        let Address { base, index, scale, offset } = address;
        match self.maker(base) {
            _ if index == Part::ZERO && offset == 0 => base,
            Some(step) if step.op == Op::Frame && index == Part::ZERO && is_near(step.number, offset.into()) => {
                self.frame(step.number + offset)
            }
            _ => self.push(Op::Address { scale }, Class::I64, offset, [base, index]),
        }
    }

    #[inline]
    pub fn offset(&mut self, address: Address, offset: i64) -> Address {
        if is_near(address.offset, offset) {
            return Address { offset: address.offset + offset as i32, ..address };
        }
        Address { base: self.int_with(IntOp::Add, Class::I64, address.base, offset), ..address }
    }

    /// Adds `index * size`, where the index has 64 bits.
    pub fn indexed(&mut self, mut address: Address, mut index: Part, mut size: u64) -> Address {
        if let Some(index) = self.known(index) {
            return self.offset(address, index.wrapping_mul(size as i64));
        }
        if let Some(step) = self.nearby_maker(index).filter(|step| step.class == Class::I64)
            && let (Op::Int(op @ (IntOp::Add | IntOp::Sub)), Some(term)) = (step.op, self.known(step.operands[1]))
        {
            let term = if op == IntOp::Add { term } else { term.wrapping_neg() };
            (address, index) = (self.offset(address, term.wrapping_mul(size as i64)), step.operands[0]);
        }
        if let Some(step) = self.nearby_maker(index).filter(|step| step.class == Class::I64)
            && let (Op::Int(IntOp::Shl), Some(count @ 1..=3)) = (step.op, self.known(step.operands[1]))
            && size <= 8 >> count
        {
            (index, size) = (step.operands[0], size << count);
        }
        if address.index != Part::ZERO {
            address.base = self.pointer(Address { offset: 0, ..address });
        }
        let shift = size.trailing_zeros().min(3);
        let index = self.int_with(IntOp::Mul, Class::I64, index, (size >> shift) as i64);
        Address { index, scale: 1 << shift, ..address }
    }

    /// An integer of 1, 2, 4 or 8 bytes, or 4 or more into a register of any other class, whose rest is then zero.
    #[inline]
    pub fn load(&mut self, class: Class, bytes: u8, from: Address, is_volatile: bool) -> Part {
        let scale = from.scale;
        let op = if is_volatile { Op::VolatileLoad { scale, bytes } } else { Op::Load { scale, bytes } };
        let result = self.push(op, class, from.offset, [from.base, from.index]);
        self.narrowed(result, 8 * u32::from(bytes.min(8)))
    }

    /// An integer of 4 or 8 bytes that has only just been loaded, as a load into the other kind of register.
    pub fn loaded_as_float(&mut self, part: Part, size: u8) -> Option<Part> {
        const LOOK_BACK: usize = 16;
        let (step, since) = (self.nearby_maker(part)?, &self.list[part.step()?..]);
        let Op::Load { scale, bytes: bytes @ (4 | 8) } = step.op else { return None };
        let is_unchanged = bytes == size && since.len() <= LOOK_BACK && !since.iter().any(|step| step.op.has_effect());
        let class = if bytes == 4 { Class::F32 } else { Class::F64 };
        is_unchanged.then(|| self.load(class, bytes, step.address(scale), false))
    }

    /// Stores the low bytes of a part, in the sizes that [`Steps::load`] has.
    #[inline]
    pub fn store(&mut self, bytes: u8, to: Address, part: Part) {
        self.effect(Op::Store { scale: to.scale, bytes }, to.offset, [to.base, to.index, part]);
    }
}

/// Whether the sum leaves room for a frame's offset in 32 bits.
#[inline]
fn is_near(offset: i32, more: i64) -> bool {
    more.checked_add(offset.into()).is_some_and(|sum| sum.unsigned_abs() < 1 << 29)
}

/// The operands are extended with their signs.
fn fold(op: IntOp, bits: u32, a: i64, b: i64) -> Option<i64> {
    let (left, right, count) = (zero_extended(a, bits), zero_extended(b, bits), b as u32 % bits);
    Some(match op {
        IntOp::Add => a.wrapping_add(b),
        IntOp::Sub => a.wrapping_sub(b),
        IntOp::Mul => a.wrapping_mul(b),
        IntOp::And => a & b,
        IntOp::Or => a | b,
        IntOp::Xor => a ^ b,
        IntOp::Shl => a << count,
        IntOp::LShr => (left >> count) as i64,
        IntOp::AShr => a >> count,
        IntOp::UDiv => left.checked_div(right)? as i64,
        IntOp::URem => left.checked_rem(right)? as i64,
        IntOp::SDiv => a.checked_div(b)?,
        IntOp::SRem => a.checked_rem(b)?,
        IntOp::RotateLeft | IntOp::UMulHigh | IntOp::SMulHigh => return None,
    })
}

fn opposite(test: Test) -> Option<Test> {
    match test {
        Test::Int(predicate) => Some(Test::Int(predicate.opposite())),
        Test::Float(predicate) => Some(Test::Float(predicate.opposite())),
        Test::Overlap | Test::Overflow(_) => None,
    }
}
