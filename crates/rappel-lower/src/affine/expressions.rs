//! Affine expressions as `arith` ops. Constants fold, and what was computed before is reused.

use rappel_core::ir::AffineOperator::{Add, CeilDiv, FloorDiv, Mod, Mul};
use rappel_dialects::arith::{self, CmpIPredicate, Overflow};
use rappel_dialects::ub;

use super::intervals::{exact_interval, interval_of, note_interval};
use crate::prelude::*;

pub(super) fn results_of(cx: &mut Lowering, map: AffineMap, inputs: &[Value]) -> Result<Values> {
    let (dims, symbols) = inputs.split_at(map.dims as usize);
    let mut results = Values::new();
    for &expr in map.results {
        results.push(evaluate(cx, expr, dims, symbols)?);
    }
    Ok(results)
}

pub(super) fn least(cx: &mut Lowering, map: AffineMap, inputs: &[Value]) -> Result<Value> {
    extreme(cx, map, inputs, i64::min, |lhs, rhs| arith::MinSI { lhs, rhs })
}

pub(super) fn greatest(cx: &mut Lowering, map: AffineMap, inputs: &[Value]) -> Result<Value> {
    extreme(cx, map, inputs, i64::max, |lhs, rhs| arith::MaxSI { lhs, rhs })
}

fn extreme<O: Declared<'static>>(
    cx: &mut Lowering,
    map: AffineMap,
    inputs: &[Value],
    fold: fn(i64, i64) -> i64,
    op: fn(Value, Value) -> O,
) -> Result<Value> {
    let results = results_of(cx, map, inputs)?;
    results[1..].iter().try_fold(results[0], |lhs, &rhs| match cx.known_int(lhs).zip(cx.known_int(rhs)) {
        Some((lhs, rhs)) => Ok(cx.index(fold(lhs, rhs))),
        None => {
            let interval = interval_of(cx, lhs).zip(interval_of(cx, rhs)).map(|(lhs, rhs)| lhs.combine(rhs, fold));
            cx.shared(op(lhs, rhs), Type::INDEX).inspect(|&result| note_interval(cx, result, interval))
        }
    })
}

pub(super) fn evaluate(cx: &mut Lowering, expr: Expr, dims: &[Value], symbols: &[Value]) -> Result<Value> {
    let ctx = cx.ctx;
    let (operator, lhs, rhs) = match expr.kind(ctx) {
        ExprKind::Constant(number) => return Ok(cx.index(number)),
        ExprKind::Dim(position) => return Ok(dims[position as usize]),
        ExprKind::Symbol(position) => return Ok(symbols[position as usize]),
        ExprKind::Binary(operator, lhs, rhs) => (operator, lhs, rhs),
    };
    let negated = |term: Expr| {
        let (negated, factor) = term.as_binary(ctx, Mul)?;
        (operator == Add && factor.as_constant(ctx) == Some(-1)).then_some(negated)
    };
    let difference = negated(rhs).map(|rhs| (lhs, rhs)).or_else(|| negated(lhs).map(|lhs| (rhs, lhs)));
    let (lhs, rhs) = difference.unwrap_or((lhs, rhs));
    let (lhs, rhs) = (evaluate(cx, lhs, dims, symbols)?, evaluate(cx, rhs, dims, symbols)?);
    match operator {
        Add if difference.is_some() => arithmetic(cx, IntOp::Sub, lhs, rhs),
        Add => add(cx, lhs, rhs),
        Mul => multiply(cx, lhs, rhs),
        _ => Divisor { value: rhs, is_positive: cx.known_int(rhs) > Some(0) }.divide(cx, operator, lhs),
    }
}

pub(super) fn add(cx: &mut Lowering, lhs: Value, rhs: Value) -> Result<Value> {
    arithmetic(cx, IntOp::Add, lhs, rhs)
}

pub(super) fn multiply(cx: &mut Lowering, lhs: Value, rhs: Value) -> Result<Value> {
    arithmetic(cx, IntOp::Mul, lhs, rhs)
}

/// As in MLIR, a product must not overflow, while a sum may wrap around.
fn arithmetic(cx: &mut Lowering, op: IntOp, lhs: Value, rhs: Value) -> Result<Value> {
    if let Some(folded) = cx.fold(op, lhs, rhs) {
        return cx.as_type(folded, Type::INDEX);
    }
    let interval = exact_interval(cx, op, lhs, rhs);
    let overflow = if interval.is_some() { Overflow::NSW } else { Overflow::NONE };
    let result = match op {
        IntOp::Add => cx.shared(arith::AddI { lhs, rhs, overflow }, Type::INDEX)?,
        IntOp::Sub => cx.shared(arith::SubI { lhs, rhs, overflow }, Type::INDEX)?,
        IntOp::Mul => cx.shared(arith::MulI { lhs, rhs, overflow: Overflow::NSW }, Type::INDEX)?,
        _ => cx.unfolded(op, lhs, rhs)?,
    };
    note_interval(cx, result, interval);
    Ok(result)
}

pub(super) fn compare_with_zero(cx: &mut Lowering, predicate: CmpIPredicate, lhs: Value) -> Result<Value> {
    let rhs = cx.index(0);
    cx.shared(arith::CmpI { predicate, lhs, rhs }, Type::I1)
}

#[derive(Clone, Copy)]
pub(super) struct Divisor {
    pub value: Value,
    pub is_positive: bool,
}

impl Divisor {
    /// `operator` is one of the divisions, or `mod`, whose result is never negative.
    pub fn divide(self, cx: &mut Lowering, operator: AffineOperator, lhs: Value) -> Result<Value> {
        let rhs = self.value;
        let folded = cx.known_int(lhs).zip(cx.known_int(rhs)).and_then(|(lhs, rhs)| operator.apply(lhs, rhs));
        match (folded, operator, cx.known_int(rhs)) {
            (Some(number), ..) => Ok(cx.index(number)),
            (_, _, Some(0)) | (_, Mod, Some(..0)) => cx.emit_as(ub::Poison::default(), Type::INDEX),
            (_, Mod, Some(by @ 1..)) if by.count_ones() == 1 => {
                let rhs = cx.index(by - 1);
                cx.shared(arith::AndI { lhs, rhs }, Type::INDEX)
            }
            (_, FloorDiv, Some(by @ 1..)) if by.count_ones() == 1 => {
                let rhs = cx.index(by.ilog2().into());
                cx.shared(arith::ShRSI { lhs, rhs, is_exact: false }, Type::INDEX)
            }
            _ => self.correct_truncation(cx, operator, lhs),
        }
    }

    /// Affine ops may be hoisted to where their divisor is 0 and their result is not used, so that must not trap.
    fn without_zero(self, cx: &mut Lowering) -> Result<Value> {
        if cx.known_int(self.value).is_some() {
            return Ok(self.value);
        }
        let (condition, true_value) = (compare_with_zero(cx, CmpIPredicate::Eq, self.value)?, cx.index(1));
        cx.shared(arith::Select { condition, true_value, false_value: self.value }, Type::INDEX)
    }

    /// The machine's division rounds toward zero, and its remainder tells whether that was the wrong way.
    fn correct_truncation(self, cx: &mut Lowering, operator: AffineOperator, lhs: Value) -> Result<Value> {
        let rhs = self.without_zero(cx)?;
        let remainder = cx.shared(arith::RemSI { lhs, rhs }, Type::INDEX)?;
        let is_off = if self.is_positive || operator == Mod {
            compare_with_zero(cx, if operator == CeilDiv { CmpIPredicate::Sgt } else { CmpIPredicate::Slt }, remainder)?
        } else {
            let signs = cx.shared(arith::XOrI { lhs: remainder, rhs }, Type::INDEX)?;
            let lhs = compare_with_zero(
                cx,
                if operator == CeilDiv { CmpIPredicate::Sge } else { CmpIPredicate::Slt },
                signs,
            )?;
            let rhs = compare_with_zero(cx, CmpIPredicate::Ne, remainder)?;
            cx.shared(arith::AndI { lhs, rhs }, Type::I1)?
        };
        let (truncated, correction) = if operator == Mod {
            (remainder, rhs)
        } else {
            let quotient = cx.shared(arith::DivSI { lhs, rhs, is_exact: false }, Type::INDEX)?;
            (quotient, cx.index(if operator == CeilDiv { 1 } else { -1 }))
        };
        let true_value = add(cx, truncated, correction)?;
        cx.shared(arith::Select { condition: is_off, true_value, false_value: truncated }, Type::INDEX)
    }
}
