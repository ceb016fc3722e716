//! Integer arithmetic, for both `arith` and `index`.

use rappel_dialects::arith::{self, Overflow};
use rappel_dialects::index;
use rappel_dialects::llvm::{self, intrinsics as intr};

use crate::elementwise::{add_by_rows, replace_by};
use crate::formula::Term;
use crate::prelude::*;

/// How an op on two integers is lowered.
#[derive(Clone, Copy)]
pub(crate) enum Rule {
    /// To an op that has the same attribute, if any.
    Rename(&'static OpDef),
    /// To an op that has overflow flags.
    Wrapping(&'static OpDef),
    /// As `Wrapping`, but on indices it is folded and shared with the arithmetic of addresses.
    Folding(&'static OpDef, IntOp),
    Pattern(fn(&mut Lowering, Parts) -> Result<Outcome>),
}

/// Each `arith` op, the `index` op that means the same, and their rule.
pub(crate) const BINARY_OPS: [(&OpDef, &OpDef, Rule); 21] = [
    (arith::AddI::DEF, index::Add::DEF, Rule::Folding(llvm::Add::DEF, IntOp::Add)),
    (arith::SubI::DEF, index::Sub::DEF, Rule::Folding(llvm::Sub::DEF, IntOp::Sub)),
    (arith::MulI::DEF, index::Mul::DEF, Rule::Folding(llvm::Mul::DEF, IntOp::Mul)),
    (arith::ShLI::DEF, index::Shl::DEF, Rule::Wrapping(llvm::Shl::DEF)),
    (arith::DivUI::DEF, index::DivU::DEF, Rule::Rename(llvm::UDiv::DEF)),
    (arith::DivSI::DEF, index::DivS::DEF, Rule::Rename(llvm::SDiv::DEF)),
    (arith::ShRUI::DEF, index::ShrU::DEF, Rule::Rename(llvm::LShr::DEF)),
    (arith::ShRSI::DEF, index::ShrS::DEF, Rule::Rename(llvm::AShr::DEF)),
    (arith::RemUI::DEF, index::RemU::DEF, Rule::Rename(llvm::URem::DEF)),
    (arith::AndI::DEF, index::And::DEF, Rule::Rename(llvm::And::DEF)),
    (arith::OrI::DEF, index::Or::DEF, Rule::Rename(llvm::Or::DEF)),
    (arith::XOrI::DEF, index::XOr::DEF, Rule::Rename(llvm::Xor::DEF)),
    (arith::MaxSI::DEF, index::MaxS::DEF, Rule::Rename(intr::SMax::DEF)),
    (arith::MaxUI::DEF, index::MaxU::DEF, Rule::Rename(intr::UMax::DEF)),
    (arith::MinSI::DEF, index::MinS::DEF, Rule::Rename(intr::SMin::DEF)),
    (arith::MinUI::DEF, index::MinU::DEF, Rule::Rename(intr::UMin::DEF)),
    (arith::RemSI::DEF, index::RemS::DEF, Rule::Pattern(lower_signed_remainder)),
    (arith::CeilDivUI::DEF, index::CeilDivU::DEF, Rule::Pattern(lower_unsigned_ceil_division)),
    (arith::CeilDivSI::DEF, index::CeilDivS::DEF, Rule::Pattern(lower_ceil_division)),
    (arith::FloorDivSI::DEF, index::FloorDivS::DEF, Rule::Pattern(lower_floor_division)),
    (arith::CmpI::DEF, index::Cmp::DEF, Rule::Pattern(lower_comparison)),
];

pub(super) fn register(table: &mut Patterns) {
    BINARY_OPS.into_iter().for_each(|(def, _, rule)| rule.add(table, def));
    add_by_rows(table, arith::AddUIExtended::DEF, |cx, op| {
        replace_by(cx, op, |[lhs, rhs]| {
            let sum = lhs + rhs;
            [sum, sum.unsigned_lt(lhs)]
        })
    });
    for (def, is_signed) in [(arith::MulSIExtended::DEF, true), (arith::MulUIExtended::DEF, false)] {
        add_by_rows(table, def, move |cx, op| replace_by(cx, op, |factors| product_halves(factors, is_signed)));
    }
}

impl Rule {
    pub(crate) fn add(self, table: &mut Patterns, def: &'static OpDef) {
        let first_attr = |op: Parts| op.props.first().copied().flatten();
        match self {
            Self::Rename(target) => {
                add_by_rows(table, def, move |cx, op| cx.rename(target, op.operands, first_attr(op)))
            }
            Self::Wrapping(target) => add_by_rows(table, def, move |cx, op| {
                cx.rename(target, op.operands, llvm_overflow(op.ctx, first_attr(op)))
            }),
            Self::Folding(target, operator) => add_by_rows(table, def, move |cx, op| {
                let flags = llvm_overflow(op.ctx, first_attr(op));
                if cx.result_type() != Type::INDEX || !cx.options.optimises {
                    return cx.rename(target, op.operands, flags);
                }
                let overflow = flags.map(|flags| llvm::Overflow::decode_attr(op.ctx, flags)).unwrap_or_default();
                let result = cx.arithmetic(operator, op.operands[0], op.operands[1], overflow)?;
                cx.replace(&[result])
            }),
            Self::Pattern(pattern) => add_by_rows(table, def, pattern),
        }
    }
}

#[inline]
pub(super) fn llvm_overflow(ctx: &Context, flags: Option<Attr>) -> Option<Attr> {
    let bits = Overflow::from_attr(ctx, flags?).filter(|&flags| flags != Overflow::NONE)?.bits();
    Some(llvm::Overflow::from_bits(bits)?.intern(ctx))
}

/// All three dialects number their predicates alike.
fn lower_comparison(cx: &mut Lowering, op: Parts) -> Result<Outcome> {
    let in_index = op.props[0].and_then(|predicate| index::Predicate::from_attr(op.ctx, predicate));
    cx.rename(
        llvm::ICmp::DEF,
        op.operands,
        in_index.map(|predicate| op.ctx.int(Type::I64, predicate as i64)).or(op.props[0]),
    )
}

/// The least integer has a remainder of 0 by -1, as any has. LLVM leaves that undefined, and x86 traps.
fn lower_signed_remainder(cx: &mut Lowering, op: Parts) -> Result<Outcome> {
    let is_safe = cx.known_int(op.operands[1]).is_some_and(|divisor| divisor != -1);
    replace_by(cx, op, |[lhs, rhs]| match lhs.width() {
        1 => [lhs.like(0)],
        _ => [lhs % if is_safe { rhs } else { rhs.unless(rhs.equals(-1), 1) }],
    })
}

fn lower_unsigned_ceil_division(cx: &mut Lowering, op: Parts) -> Result<Outcome> {
    replace_by(cx, op, |[lhs, rhs]| {
        let quotient = lhs.apply(llvm::UDiv::DEF, &[rhs]);
        [quotient.unless((quotient * rhs).differs(lhs), quotient + 1)]
    })
}

// Both signed divisions correct a truncated quotient, so nothing overflows that the division itself does not.

fn lower_ceil_division(cx: &mut Lowering, op: Parts) -> Result<Outcome> {
    replace_by(cx, op, |[lhs, rhs]| {
        let quotient = lhs / rhs;
        [quotient.unless((quotient * rhs).differs(lhs) & (lhs ^ rhs).gt(-1), quotient + 1)]
    })
}

fn lower_floor_division(cx: &mut Lowering, op: Parts) -> Result<Outcome> {
    replace_by(cx, op, |[lhs, rhs]| {
        let quotient = lhs / rhs;
        [quotient.unless((quotient * rhs).differs(lhs) & (lhs ^ rhs).lt(0), quotient - 1)]
    })
}

fn product_halves([lhs, rhs]: [Term; 2], is_signed: bool) -> [Term; 2] {
    let width = lhs.width();
    let product = lhs.extend(2 * width, is_signed) * rhs.extend(2 * width, is_signed);
    [product, product >> i128::from(width)].map(|half| half.resize(width))
}
