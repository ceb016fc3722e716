//! Integers of more than 64 bits, a word at a time.

use std::iter::{once, zip};

use rappel_llvm::{BinaryOp, CastOp, IntPredicate, Operation, Type};

use super::{Parts, Splitter, Val};
use crate::function::Result;
use crate::function::steps::Class::{I32, I64};
use crate::function::steps::{IntOp, Part};

/// Longer products take a loop, so that the code does not grow with the square of the width.
const MOST_UNROLLED_WORDS: usize = 4;

impl Splitter<'_> {
    /// The operands and the result are integers, and some of them are wide.
    pub(super) fn wide_integer(&mut self, operation: Operation, ty: Type, operands: &[Val]) -> Result<Val> {
        use BinaryOp::*;
        let (a, b) = (operands[0], operands[operands.len() - 1]);
        let (left, right) = (self.parts(a), self.parts(b));
        let words = match operation {
            Operation::Cast(op) => return self.resized(ty, a, op == CastOp::SExt),
            Operation::ICmp(predicate) => return Ok(Val::one(ty, self.compare_wide(predicate, a, b))),
            Operation::Binary(op @ (UDiv | SDiv | URem | SRem)) => return self.divide_wide(op, a, b),
            Operation::Binary(Add) => self.chain(IntOp::Add, &left, &right).0,
            Operation::Binary(Sub) => self.chain(IntOp::Sub, &left, &right).0,
            Operation::Binary(Mul) => self.multiply_words(&left, &right),
            Operation::Binary(And) => self.each_word(IntOp::And, &left, &right),
            Operation::Binary(Or) => self.each_word(IntOp::Or, &left, &right),
            Operation::Binary(Xor) => self.each_word(IntOp::Xor, &left, &right),
            Operation::Binary(Shl) => self.shift_words(IntOp::Shl, left, Part::ZERO, right[0]),
            Operation::Binary(op @ (LShr | AShr)) => {
                let words = self.words(a, op == AShr);
                let fill = if op == AShr { self.sign_of(&words) } else { Part::ZERO };
                self.shift_words(IntOp::LShr, words, fill, right[0])
            }
            _ => return self.refuse(operation.name(), a.ty),
        };
        self.whole(ty, &words)
    }

    fn each_word(&mut self, op: IntOp, a: &[Part], b: &[Part]) -> Parts {
        zip(a, b).map(|(&a, &b)| self.int(op, I64, a, b)).collect()
    }

    /// A sum or a difference, and what it carries or borrows.
    fn carrying(&mut self, op: IntOp, a: Part, b: Part) -> (Part, Part) {
        let result = self.int(op, I64, a, b);
        let carry = match op {
            _ if b == Part::ZERO => Part::ZERO,
            IntOp::Add if a == Part::ZERO => Part::ZERO,
            IntOp::Add => self.compare(IntPredicate::Ult, 64, result, b),
            _ => self.compare(IntPredicate::Ult, 64, a, b),
        };
        (result, carry)
    }

    /// As [`Self::carrying`], for any number of words.
    fn chain(&mut self, op: IntOp, a: &[Part], b: &[Part]) -> (Parts, Part) {
        let (mut words, mut carry) = (Parts::new(), Part::ZERO);
        for (&a, &b) in zip(a, b) {
            let (word, first) = self.carrying(op, a, b);
            let (word, second) = self.carrying(op, word, carry);
            carry = self.int(IntOp::Or, I64, first, second);
            words.push(word);
        }
        (words, carry)
    }

    fn compare_wide(&mut self, predicate: IntPredicate, a: Val, b: Val) -> Part {
        use IntPredicate::*;
        let [a, b] = [a, b].map(|operand| self.words(operand, predicate.is_signed()));
        if matches!(predicate, Eq | Ne) {
            let differences = self.each_word(IntOp::Xor, &a, &b);
            let any = differences.into_iter().fold(Part::ZERO, |any, word| self.int(IntOp::Or, I64, any, word));
            return self.compare(predicate, 64, any, Part::ZERO);
        }
        let unsigned = predicate.with_sign(false);
        (1..a.len()).fold(self.compare(unsigned, 64, a[0], b[0]), |by_lower, index| {
            let by_this = self.compare(if index + 1 == a.len() { predicate } else { unsigned }, 64, a[index], b[index]);
            let is_equal = self.compare(Eq, 64, a[index], b[index]);
            self.select(I32, is_equal, by_lower, by_this)
        })
    }

    /// `op` is `Shl` or `LShr`, and `fill` is the word that comes in.
    fn shift_words(&mut self, op: IntOp, mut words: Parts, fill: Part, count: Part) -> Parts {
        let back = if op == IntOp::Shl { IntOp::LShr } else { IntOp::Shl };
        if op == IntOp::LShr {
            words.reverse();
        }
        // Each bit of the count from the seventh on moves whole words.
        for level in 0..=(words.len() - 1).ilog2() {
            let flag = self.shift(IntOp::LShr, I32, count, 6 + level);
            for index in (0..words.len()).rev() {
                let moved = index.checked_sub(1 << level).map_or(fill, |from| words[from]);
                words[index] = self.select(I64, flag, moved, words[index]);
            }
        }
        let (known, rest) =
            (self.known(count).map(|count| count as u32 % 64), self.int_with(IntOp::Xor, I32, count, 63));
        for index in (0..words.len()).rev() {
            let (word, before) = (words[index], index.checked_sub(1).map_or(fill, |from| words[from]));
            let (kept, entering) = match known {
                Some(0) => continue,
                Some(count) => (self.shift(op, I64, word, count), self.shift(back, I64, before, 64 - count)),
                None if before == Part::ZERO => (self.int(op, I64, word, count), before),
                None => {
                    let by_one = self.shift(back, I64, before, 1);
                    (self.int(op, I64, word, count), self.int(back, I64, by_one, rest))
                }
            };
            words[index] = self.int(IntOp::Or, I64, kept, entering);
        }
        if op == IntOp::LShr {
            words.reverse();
        }
        words
    }

    /// Adds as much of `a * factor` as the sum has words for.
    fn add_product(&mut self, sum: &mut [Part], a: &[Part], factor: Part) {
        let mut carry = Part::ZERO;
        for (sum, &a) in zip(sum, a) {
            let low = self.int(IntOp::Mul, I64, a, factor);
            let fits = self.width(a) + self.width(factor) <= 64;
            let high = if fits { Part::ZERO } else { self.int(IntOp::UMulHigh, I64, a, factor) };
            let (word, first) = self.carrying(IntOp::Add, *sum, low);
            let (word, second) = self.carrying(IntOp::Add, word, carry);
            let carries = self.int(IntOp::Add, I64, first, second);
            (*sum, carry) = (word, self.int(IntOp::Add, I64, high, carries));
        }
    }

    fn multiply_words(&mut self, a: &[Part], b: &[Part]) -> Parts {
        let count = a.len();
        let mut product = Parts::from_elem(Part::ZERO, count);
        if count <= MOST_UNROLLED_WORDS {
            (0..count).for_each(|row| self.add_product(&mut product[row..], a, b[row]));
            return product;
        }
        // Horner's rule. The factor lies below the product, and both move up by a word in each round.
        let mut all = self.repeat(count, &[b, &product].concat(), |s, all| {
            let mut moved: Parts = once(Part::ZERO).chain(all[..2 * count - 1].iter().copied()).collect();
            let factor = std::mem::replace(&mut moved[count], Part::ZERO);
            s.add_product(&mut moved[count..], a, factor);
            moved
        });
        all.drain(count..).collect()
    }

    fn divide_wide(&mut self, op: BinaryOp, a: Val, b: Val) -> Result<Val> {
        use BinaryOp::*;
        let (ty, is_signed) = (a.ty, matches!(op, SDiv | SRem));
        let (left, right) = (self.words(a, is_signed), self.words(b, is_signed));
        if let Some(divisor) = self.known(right[0]).map(|divisor| divisor as u64)
            && !is_signed
            && divisor.is_power_of_two()
            && right[1..].iter().all(|&word| word == Part::ZERO)
        {
            let (op, operand) = if op == UDiv { (LShr, divisor.ilog2().into()) } else { (And, (divisor - 1) as i64) };
            return self.apply_with(op, a, operand);
        }
        if left.len() == 2 {
            let name = match op {
                UDiv => "__udivti3",
                SDiv => "__divti3",
                URem => "__umodti3",
                _ => "__modti3",
            };
            let double = self.llvm.integer_type(128);
            let operands = [self.whole(double, &left)?, self.whole(double, &right)?];
            return Ok(self.library(name, double, &operands)?.as_type(ty));
        }
        let [a_sign, b_sign] = [a, b].map(|operand| if is_signed { self.is_negative(operand) } else { Part::ZERO });
        let magnitudes = [self.negated_if(a_sign, a)?, self.negated_if(b_sign, b)?];
        let [left, right] = magnitudes.map(|magnitude| self.words(magnitude, false));
        let all = self.divide_words(&left, &right);
        let (quotient, remainder) = all.split_at(left.len());
        let (words, sign) = match op {
            UDiv | SDiv => (quotient, self.int(IntOp::Xor, I32, a_sign, b_sign)),
            _ => (remainder, a_sign),
        };
        let magnitude = self.whole(ty, words)?;
        self.negated_if(sign, magnitude)
    }

    /// Long division, a bit in each round. Gives the words of the quotient, and then those of the remainder.
    fn divide_words(&mut self, a: &[Part], b: &[Part]) -> Parts {
        let count = a.len();
        let mut start = Parts::from_slice(a);
        start.resize(2 * count, Part::ZERO);
        self.repeat(64 * count, &start, |s, all| {
            let mut all = s.shift_words(IntOp::Shl, all, Part::ZERO, Part::ONE);
            let (difference, is_less) = s.chain(IntOp::Sub, &all[count..], b);
            for (word, less) in zip(&mut all[count..], difference) {
                *word = s.select(I64, is_less, *word, less);
            }
            let digit = s.int(IntOp::Xor, I64, is_less, Part::ONE);
            all[0] = s.int(IntOp::Or, I64, all[0], digit);
            all
        })
    }

    /// A loop that takes words through so many rounds.
    fn repeat(&mut self, rounds: usize, words: &[Part], round: impl FnOnce(&mut Self, Parts) -> Parts) -> Parts {
        let header = self.new_label();
        let with_count = |words: &[Part], count| words.iter().copied().chain([count]).collect::<Parts>();
        let entry = self.edge(header, &with_count(words, Part::small(rounds as i32)));
        self.jump(entry);
        self.start(header);
        let phis = words.iter().map(|_| self.phi(I64)).collect();
        let left = self.phi(I64);
        let words = round(self, phis);
        let left = self.int(IntOp::Sub, I64, left, Part::ONE);
        let has_more = self.compare(IntPredicate::Ne, 64, left, Part::ZERO);
        self.repeat_if(has_more, header, &with_count(&words, left));
        words
    }
}
