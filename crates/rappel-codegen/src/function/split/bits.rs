//! The intrinsics on integers of any width.

use rappel_llvm::BinaryOp::{self, AShr, Add, And, LShr, Mul, Or, Shl, Sub, URem, Xor};
use rappel_llvm::IntPredicate::{Ne, Sgt, Slt, Ugt, Ult};
use rappel_llvm::{Intrinsic, Type};

use super::{Parts, Splitter, Val};
use crate::function::Result;
use crate::function::steps::{BitsOp, Class, IntOp, Part, Test};

/// Of each two neighbouring groups of 1, 2 or 4 bits, the lower.
const LOWER_GROUPS: [i64; 3] = [0x5555_5555_5555_5555, 0x3333_3333_3333_3333, 0x0F0F_0F0F_0F0F_0F0F];

impl Splitter<'_> {
    pub(super) fn integer_intrinsic(&mut self, which: Intrinsic, ty: Type, all: &[Val]) -> Result<Option<Val>> {
        use Intrinsic::*;
        let (a, b) = (all[0], all[all.len().min(2) - 1]);
        let is_signed = matches!(which, Smax | Smin | Scmp | SaddSat | SsubSat | SshlSat)
            || matches!(which, SaddWithOverflow | SsubWithOverflow | SmulWithOverflow);
        let (greater, less) = if is_signed { (Sgt, Slt) } else { (Ugt, Ult) };
        let result = match which {
            Abs => {
                let is_negative = self.is_negative(a);
                self.negated_if(is_negative, a)
            }
            Smax | Umax | Smin | Umin => {
                let is_first = self.holds(if matches!(which, Smax | Umax) { greater } else { less }, a, b)?;
                self.choose(is_first, a, b)
            }
            Scmp | Ucmp => {
                let (is_greater, is_less) = (self.holds(greater, a, b)?, self.holds(less, a, b)?);
                let order = self.int(IntOp::Sub, Class::I64, is_greater, is_less);
                self.resized(ty, Val::one(Type::I64, order), true)
            }
            Ctpop => self.count_ones(a),
            Ctlz | Cttz => self.count_zeros(which == Ctlz, a, self.known(b.part()) == Some(1)),
            Bswap | Bitreverse => self.reversed_bits(a, which == Bitreverse),
            Fshl | Fshr => self.funnel_shift(which == Fshl, a, b, all[2]),
            SaddWithOverflow | UaddWithOverflow => self.with_overflow(Add, is_signed, ty, a, b),
            SsubWithOverflow | UsubWithOverflow => self.with_overflow(Sub, is_signed, ty, a, b),
            SmulWithOverflow | UmulWithOverflow => self.with_overflow(Mul, is_signed, ty, a, b),
            SaddSat | UaddSat => self.saturating(Add, is_signed, a, b),
            SsubSat | UsubSat => self.saturating(Sub, is_signed, a, b),
            SshlSat | UshlSat => self.saturating(Shl, is_signed, a, b),
            _ => return Ok(None),
        };
        result.map(Some)
    }

    fn count_ones(&mut self, a: Val) -> Result<Val> {
        let mut sum = Val::one(Type::I64, Part::ZERO);
        match *self.words(a, false) {
            [word] => {
                sum = Val::one(Type::I64, word);
                for (level, mask) in LOWER_GROUPS.into_iter().enumerate() {
                    let upper = self.apply_with(LShr, sum, 1 << level)?;
                    let (upper, lower) = (self.apply_with(And, upper, mask)?, self.apply_with(And, sum, mask)?);
                    sum = self.apply(Add, upper, lower)?;
                }
                sum = self.apply_with(Mul, sum, 0x0101_0101_0101_0101_i64)?;
                sum = self.apply_with(LShr, sum, 56)?;
            }
            ref words => {
                for &word in words {
                    let count = self.intrinsic(Intrinsic::Ctpop, Type::I64, &[Val::one(Type::I64, word)])?;
                    sum = self.apply(Add, sum, count)?;
                }
            }
        }
        self.resized(a.ty, sum, false)
    }

    fn count_zeros(&mut self, is_leading: bool, a: Val, is_never_zero: bool) -> Result<Val> {
        let (bits, words) = (i64::from(self.width_of(a.ty)), self.words(a, false));
        let mut count = self.integer(bits);
        // The word that decides comes last.
        for turn in 0..words.len() {
            let index = if is_leading { turn } else { words.len() - 1 - turn };
            let (word, start) = (words[index], 64 * index as i64);
            let (op, passed) =
                if is_leading { (BitsOp::LeadingZeros, bits - start - 64) } else { (BitsOp::TrailingZeros, start) };
            let within = self.count_or_swap(op, Class::I64, word);
            let all = self.int_with(IntOp::Add, Class::I64, within, passed);
            let decides = if is_never_zero && turn == 0 { Part::ONE } else { self.compare(Ne, 64, word, Part::ZERO) };
            count = self.select(Class::I64, decides, all, count);
        }
        self.resized(a.ty, Val::one(Type::I64, count), false)
    }

    /// Reverses the bytes, and perhaps the bits within each.
    fn reversed_bits(&mut self, a: Val, within_bytes: bool) -> Result<Val> {
        let (bits, mut words) = (self.width_of(a.ty), Parts::new());
        let class = Class::of_integer(bits);
        for word in self.parts(a).into_iter().rev() {
            let mut word = self.count_or_swap(BitsOp::SwapBytes, class, word);
            for (level, mask) in LOWER_GROUPS.into_iter().enumerate().filter(|_| within_bytes) {
                let upper = self.shift(IntOp::LShr, class, word, 1 << level);
                let [upper, lower] = [upper, word].map(|groups| self.int_with(IntOp::And, class, groups, mask));
                let lower = self.shift(IntOp::Shl, class, lower, 1 << level);
                word = self.int(IntOp::Or, class, upper, lower);
            }
            words.push(word);
        }
        let padded = bits.next_multiple_of(class.bits());
        let reversed = self.whole(self.llvm.integer_type(padded), &words)?;
        Ok(self.apply_with(LShr, reversed, padded - bits)?.as_type(a.ty))
    }

    fn funnel_shift(&mut self, is_left: bool, high: Val, low: Val, count: Val) -> Result<Val> {
        let bits = self.width_of(high.ty);
        if matches!(bits, 32 | 64) && high.part() == low.part() {
            let class = Class::of_integer(bits);
            let count = if is_left { count.part() } else { self.int(IntOp::Sub, class, Part::ZERO, count.part()) };
            return Ok(Val::one(high.ty, self.int(IntOp::RotateLeft, class, high.part(), count)));
        }
        let ((kept, forth), (entering, back)) =
            if is_left { ((high, Shl), (low, LShr)) } else { ((low, LShr), (high, Shl)) };
        if bits == 1 {
            return Ok(kept);
        }
        // The other shift takes two steps, since none may be by the whole width.
        let (count, most) = (self.apply_with(URem, count, bits)?, self.number(count.ty, (bits - 1).into())?);
        let (rest, entering) = (self.apply(Sub, most, count)?, self.apply_with(back, entering, 1)?);
        let (kept, entering) = (self.apply(forth, kept, count)?, self.apply(back, entering, rest)?);
        self.apply(Or, kept, entering)
    }

    /// The wrapped result, and whether it is not the true one.
    fn overflowing(&mut self, op: BinaryOp, is_signed: bool, a: Val, b: Val) -> Result<(Val, Part)> {
        let (bits, result) = (self.width_of(a.ty), self.apply(op, a, b)?);
        let (class, fills_register) = (Class::of_integer(bits), matches!(bits, 32 | 64));
        let flag = match (op, is_signed) {
            (Shl, _) => {
                let back = self.apply(if is_signed { AShr } else { LShr }, result, b)?;
                self.holds(Ne, back, a)?
            }
            (Add, false) => self.holds(Ult, result, a)?,
            (Sub, false) => self.holds(Ult, a, b)?,
            (Add, true) if fills_register => self.test(Test::Overflow(IntOp::Add), class, a.part(), b.part()),
            (Sub, true) if fills_register => self.test(Test::Overflow(IntOp::Sub), class, a.part(), b.part()),
            (_, true) if fills_register => self.test(Test::Overflow(IntOp::Mul), class, a.part(), b.part()),
            (Add | Sub, true) => {
                let (changed, other) = (self.apply(Xor, result, a)?, if op == Add { result } else { a });
                let unlike = self.apply(Xor, other, b)?;
                let both = self.apply(And, changed, unlike)?;
                self.is_negative(both)
            }
            _ if fills_register => {
                let high = self.int(IntOp::UMulHigh, class, a.part(), b.part());
                self.compare(Ne, bits, high, Part::ZERO)
            }
            _ => {
                let double = self.llvm.integer_type(2 * bits);
                let (left, right) = (self.resized(double, a, is_signed)?, self.resized(double, b, is_signed)?);
                let product = self.apply(Mul, left, right)?;
                let result = self.resized(a.ty, product, false)?;
                let back = self.resized(double, result, is_signed)?;
                return Ok((result, self.holds(Ne, back, product)?));
            }
        };
        Ok((result, flag))
    }

    fn with_overflow(&mut self, op: BinaryOp, is_signed: bool, ty: Type, a: Val, b: Val) -> Result<Val> {
        let (result, flag) = self.overflowing(op, is_signed, a, b)?;
        self.both(ty, result, Val::one(Type::I1, flag))
    }

    fn saturating(&mut self, op: BinaryOp, is_signed: bool, a: Val, b: Val) -> Result<Val> {
        let bound = if is_signed {
            let top = self.width_of(a.ty) - 1;
            let (sign, most) = (self.apply_with(AShr, a, top)?, self.ones(a.ty, 0..top)?);
            self.apply(Xor, sign, most)?
        } else {
            self.number(a.ty, if op == Sub { 0 } else { -1 })?
        };
        let (result, flag) = self.overflowing(op, is_signed, a, b)?;
        self.choose(flag, bound, result)
    }
}
