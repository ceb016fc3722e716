//! What integer arithmetic gives for known operands. Passes, lowering and LLVM's constants all fold by these rules.

use std::ops::{BitAnd, BitOr, BitXor, Shl, Shr};

use num_traits::{Signed, ToPrimitive};

/// A number with room for any product of two operands: `i128` for widths up to 64, and else `BigInt`.
pub trait Exact:
    Signed
    + Clone
    + Ord
    + ToPrimitive
    + Shl<u32, Output = Self>
    + Shr<u32, Output = Self>
    + BitAnd<Output = Self>
    + BitOr<Output = Self>
    + BitXor<Output = Self>
{
    /// Its low `width` bits, read as an unsigned number.
    fn unsigned(self, width: u32) -> Self {
        self & ((Self::one() << width) - Self::one())
    }

    /// Its low `width` bits, read as a signed number.
    fn signed(self, width: u32) -> Self {
        let sign = (Self::one() << width) >> 1;
        (self.unsigned(width) ^ sign.clone()) - sign
    }
}

impl Exact for i128 {}
impl Exact for num_bigint::BigInt {}

/// An operation on two integers of one width, which wraps. `S` reads them as signed, and `U` as unsigned.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
    DivS,
    DivU,
    RemS,
    RemU,
    CeilDivS,
    CeilDivU,
    FloorDivS,
    Shl,
    ShrS,
    ShrU,
    And,
    Or,
    Xor,
    MinS,
    MinU,
    MaxS,
    MaxU,
}

/// What an operation comes to without being run.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[allow(missing_docs)]
pub enum Simplified {
    Lhs,
    Rhs,
    Number(i64),
}

impl IntOp {
    /// The result for operands of `width` bits, as a signed number. `None` if it is undefined or poison.
    #[inline]
    pub fn apply<N: Exact>(self, lhs: N, rhs: N, width: u32) -> Option<N> {
        use IntOp::*;
        let is_unsigned = matches!(self, DivU | RemU | CeilDivU | ShrU | MinU | MaxU);
        let read = |number: N| if is_unsigned { number.unsigned(width) } else { number.signed(width) };
        let (a, b) = (read(lhs), read(rhs));
        let shift = |amount: N| amount.unsigned(width).to_u32().filter(|&amount| amount < width);
        let result = match self {
            Add => a + b,
            Sub => a - b,
            Mul => a * b,
            DivS | DivU | RemS | RemU | CeilDivS | CeilDivU | FloorDivS => {
                let overflows = b == -N::one() && a == -((N::one() << width) >> 1);
                if b.is_zero() || overflows {
                    return None;
                }
                let (quotient, remainder) = (a.clone() / b.clone(), a % b.clone());
                let lost = remainder.signum() * b.signum();
                match self {
                    RemS | RemU => remainder,
                    CeilDivS | CeilDivU if lost.is_positive() => quotient + lost,
                    FloorDivS if lost.is_negative() => quotient + lost,
                    _ => quotient,
                }
            }
            Shl => a << shift(b)?,
            ShrS | ShrU => a >> shift(b)?,
            And => a & b,
            Or => a | b,
            Xor => a ^ b,
            MinS | MinU => a.min(b),
            MaxS | MaxU => a.max(b),
        };
        Some(result.signed(width))
    }

    /// Whether the operands may be swapped, and a chain of such operations regrouped.
    pub fn is_commutative(self) -> bool {
        use IntOp::*;
        matches!(self, Add | Mul | And | Or | Xor | MinS | MinU | MaxS | MaxU)
    }

    /// The result, if what is known of the operands settles it. A known operand is given as a signed number.
    #[inline]
    pub fn simplify(self, lhs: Option<i64>, rhs: Option<i64>, width: u32) -> Option<Simplified> {
        match (lhs, rhs) {
            (None, None) => None,
            (Some(a), Some(b)) if width <= 64 => {
                self.apply(i128::from(a), i128::from(b), width).map(|number| Simplified::Number(number as i64))
            }
            _ => {
                let swapped = || self.with_known(lhs.filter(|_| self.is_commutative())?, Simplified::Rhs);
                rhs.and_then(|known| self.with_known(known, Simplified::Lhs)).or_else(swapped)
            }
        }
    }

    /// The result if the right operand is `known`. `other` stands for the left one.
    #[inline]
    fn with_known(self, known: i64, other: Simplified) -> Option<Simplified> {
        use IntOp::*;
        match (self, known) {
            (Add | Sub | Shl | ShrS | ShrU | Or | Xor | MaxU, 0)
            | (Mul | DivS | DivU | CeilDivS | CeilDivU | FloorDivS, 1)
            | (And | MinU, -1) => Some(other),
            (Mul | And | MinU, 0) | (Or | MaxU, -1) => Some(Simplified::Number(known)),
            (RemS | RemU, 1) => Some(Simplified::Number(0)),
            _ => None,
        }
    }

    /// The result for two operands that are the same value, if that settles it.
    pub fn simplify_twins(self) -> Option<Simplified> {
        use IntOp::*;
        match self {
            And | Or | MinS | MinU | MaxS | MaxU => Some(Simplified::Lhs),
            Sub | Xor => Some(Simplified::Number(0)),
            _ => None,
        }
    }
}

#[cfg(test)]
mod tests {
    use num_bigint::BigInt;

    use super::IntOp::*;
    use super::*;

    type OnBytes = fn(i8, i8) -> Option<i8>;

    /// Each operation beside Rust's own, for 8 bits.
    const BYTES: [(IntOp, OnBytes); 20] = [
        (Add, |a, b| Some(a.wrapping_add(b))),
        (Sub, |a, b| Some(a.wrapping_sub(b))),
        (Mul, |a, b| Some(a.wrapping_mul(b))),
        (DivS, i8::checked_div),
        (DivU, |a, b| Some((a as u8).checked_div(b as u8)? as i8)),
        (RemS, i8::checked_rem),
        (RemU, |a, b| Some((a as u8).checked_rem(b as u8)? as i8)),
        (CeilDivS, |a, b| a.checked_div(b).map(|_| (f64::from(a) / f64::from(b)).ceil() as i8)),
        (CeilDivU, |a, b| (b != 0).then(|| (a as u8).div_ceil(b as u8) as i8)),
        (FloorDivS, |a, b| a.checked_div(b).map(|_| (f64::from(a) / f64::from(b)).floor() as i8)),
        (Shl, |a, b| a.checked_shl(b as u8 as u32)),
        (ShrS, |a, b| a.checked_shr(b as u8 as u32)),
        (ShrU, |a, b| Some((a as u8).checked_shr(b as u8 as u32)? as i8)),
        (And, |a, b| Some(a & b)),
        (Or, |a, b| Some(a | b)),
        (Xor, |a, b| Some(a ^ b)),
        (MinS, |a, b| Some(a.min(b))),
        (MinU, |a, b| Some((a as u8).min(b as u8) as i8)),
        (MaxS, |a, b| Some(a.max(b))),
        (MaxU, |a, b| Some((a as u8).max(b as u8) as i8)),
    ];

    #[test]
    fn results_and_shortcuts_agree_with_the_machine() {
        let numbers = [i8::MIN, -127, -9, -2, -1, 0, 1, 2, 3, 7, 8, 100, i8::MAX];
        for (op, machine) in BYTES {
            for (a, b) in numbers.into_iter().flat_map(|a| numbers.map(|b| (a, b))) {
                let wanted = machine(a, b);
                assert_eq!(op.apply(i128::from(a), i128::from(b), 8), wanted.map(i128::from), "{op:?} {a} {b}");
                assert_eq!(op.apply(BigInt::from(a), BigInt::from(b), 8), wanted.map(BigInt::from), "{op:?} {a} {b}");
                let twins = op.simplify_twins().filter(|_| a == b);
                let shortcuts = [op.simplify(Some(a.into()), None, 8), op.simplify(None, Some(b.into()), 8), twins];
                for shortcut in shortcuts.into_iter().flatten() {
                    let got = match shortcut {
                        Simplified::Lhs => a,
                        Simplified::Rhs => b,
                        Simplified::Number(number) => number as i8,
                    };
                    assert_eq!(Some(got), wanted, "{op:?} {a} {b}");
                }
            }
        }
    }
}
