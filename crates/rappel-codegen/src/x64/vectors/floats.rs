//! Rounding, signs, minima and maxima of packed floats.

use rappel_llvm::BinaryOp::{FAdd, FSub};
use rappel_llvm::FloatPredicate::{Olt, Uge, Uno};
use rappel_llvm::Intrinsic;

use super::arithmetic::FLOAT_TESTS;
use super::{AND, CMPPS, OR, Unit, on_floats, sign_bit};
use crate::function::steps::Part;
use crate::x64::floats::{MAX, MIN, as_extreme};
use crate::x64::native::Form;

impl Unit<'_, '_> {
    fn number(&mut self, bytes: u32, value: f64) -> Part {
        self.repeated(bytes, if bytes == 4 { (value as f32).to_bits().into() } else { value.to_bits() })
    }

    fn magnitude(&mut self, bytes: u32, a: Part) -> Part {
        self.with(AND, a, bytes, !sign_bit(bytes))
    }

    /// The magnitude of `a`, with the sign of `b`.
    pub(super) fn with_sign(&mut self, bytes: u32, a: Part, b: Part) -> Part {
        let (size, sign) = (self.magnitude(bytes, a), self.with(AND, b, bytes, sign_bit(bytes)));
        self.commuting(OR, sign, size)
    }

    pub(super) fn float_unary(&mut self, which: Intrinsic, bytes: u32, a: Part) -> Option<Part> {
        let mode = match which {
            Intrinsic::Sqrt => return Some(self.unary(on_floats(0x51, bytes), a)),
            Intrinsic::Fabs => return Some(self.magnitude(bytes, a)),
            Intrinsic::Round => {
                let nearly_half = if bytes == 8 { 0.5f64.next_down() } else { 0.5f32.next_down().into() };
                let nearly_half = self.number(bytes, nearly_half);
                let step = self.with_sign(bytes, nearly_half, a);
                let sum = self.float_binary(FAdd, bytes, a, step)?;
                return self.float_unary(Intrinsic::Trunc, bytes, sum);
            }
            _ if !self.features.v2 => return self.rounded_by_adding(which, bytes, a),
            Intrinsic::Rint => 4,
            Intrinsic::Roundeven => 8,
            Intrinsic::Floor => 9,
            Intrinsic::Ceil => 10,
            Intrinsic::Trunc => 11,
            _ => 12,
        };
        Some(self.unary_by(0x66_0F_3A_08 + u32::from(bytes == 8), a, mode))
    }

    /// From `limit` on no float has a fraction, so adding that rounds. One that went the wrong way is then put right.
    fn rounded_by_adding(&mut self, which: Intrinsic, bytes: u32, a: Part) -> Option<Part> {
        let limit = self.number(bytes, 2f64.powi(if bytes == 4 { 23 } else { 52 }));
        let (size, sign) = (self.magnitude(bytes, a), self.with(AND, a, bytes, sign_bit(bytes)));
        let shift = self.commuting(OR, sign, limit);
        let shifted = self.float_binary(FAdd, bytes, a, shift)?;
        let near = self.float_binary(FSub, bytes, shifted, shift)?;
        let near_size = self.magnitude(bytes, near);
        let correction = match which {
            Intrinsic::Floor => Some((FSub, near, [a, near])),
            Intrinsic::Ceil => Some((FAdd, near, [near, a])),
            Intrinsic::Trunc => Some((FSub, near_size, [size, near_size])),
            _ => None,
        };
        let mut whole = near_size;
        if let Some((op, start, [less, greater])) = correction {
            let (is_off, one) = (self.compare_floats(Olt, bytes, less, greater), self.number(bytes, 1.0));
            let step = self.commuting(AND, is_off, one);
            let corrected = self.float_binary(op, bytes, start, step)?;
            whole = self.magnitude(bytes, corrected);
        }
        let (whole, is_small) = (self.commuting(OR, whole, sign), self.compare_floats(Olt, bytes, size, limit));
        Some(self.select(bytes, is_small, whole, a))
    }

    /// One instruction, if the mask came from comparing the very floats that it selects.
    pub(super) fn selected_extreme(&mut self, bytes: u32, mask: Part, if_set: Part, if_clear: Part) -> Option<Part> {
        let compare = (bytes >= 4).then(|| self.native(Form::Binary, on_floats(CMPPS, bytes)))?;
        let (test, [a, b, ..]) = compare.in_making(self.s, mask)?;
        let chosen = match FLOAT_TESTS.get(usize::from(test))? {
            Olt => [if_set, if_clear],
            Uge => [if_clear, if_set],
            _ => return None,
        };
        as_extreme([a, b], chosen).map(|opcode| self.binary(on_floats(opcode, bytes), chosen[0], chosen[1]))
    }

    /// `bound` is the bits that all lanes of `b` are known to have.
    pub(super) fn float_extreme(
        &mut self,
        which: Intrinsic,
        bytes: u32,
        a: Part,
        b: Part,
        bound: Option<u64>,
    ) -> Option<Part> {
        let is_least = matches!(which, Intrinsic::Minnum | Intrinsic::Minimum);
        let code = on_floats(if is_least { MIN } else { MAX }, bytes);
        let (or_a, or_b) = (self.binary(code, b, a), self.binary(code, a, b));
        let value = |bits| if bytes == 4 { f32::from_bits(bits as u32).into() } else { f64::from_bits(bits) };
        match (which, bound.map(value).filter(|bound| !bound.is_nan())) {
            (Intrinsic::Minnum | Intrinsic::Maxnum, Some(_)) => Some(or_b),
            (Intrinsic::Minnum | Intrinsic::Maxnum, None) => {
                let is_nan = self.compare_floats(Uno, bytes, a, a);
                Some(self.select(bytes, is_nan, b, or_a))
            }
            (_, Some(bound)) if bound != 0.0 || bound.is_sign_positive() == is_least => Some(or_a),
            // Adding +0 changes nothing but a -0.
            (Intrinsic::Maximum, Some(_)) => self.float_binary(FAdd, bytes, or_a, b),
            _ => {
                // The two orders differ only in the sign of a zero.
                let ordered = self.commuting(if is_least { OR } else { AND }, or_a, or_b);
                let (has_nan, nan) = (self.compare_floats(Uno, bytes, a, b), self.float_binary(FAdd, bytes, a, b)?);
                Some(self.select(bytes, has_nan, nan, ordered))
            }
        }
    }
}
