//! The type conversion and the patterns. Whatever a pattern builds is lowered in turn.

use rappel::dialects::{arith, llvm};
use rappel::lower::FunctionLike;
use rappel::prelude::*;

use crate::dialect::{Add, Call, Func, Make, Mul, MulAdd, Number, Return, Split};

pub fn register(table: &mut Patterns) {
    table.add_type_conversion(|ctx, ty| ty.is::<Number>(ctx).then(|| vec![Type::F64; 2]));
    table.add(lower_func);
    table.add(lower_return);
    table.add(lower_call);
    table.add(lower_make);
    table.add(lower_split);
    table.add(lower_add);
    table.add(lower_mul);
    table.add(divide_totally);
}

fn lower_func(cx: &mut Lowering, _: Func) -> Result<Outcome> {
    cx.lower_function(FunctionLike::of(cx.ctx, cx.op()))
}

fn lower_return(cx: &mut Lowering, op: Return) -> Result<Outcome> {
    cx.lower_return(op.values)
}

fn lower_call(cx: &mut Lowering, op: Call) -> Result<Outcome> {
    cx.lower_call(op.callee, op.arguments)
}

fn lower_make(cx: &mut Lowering, op: Make) -> Result<Outcome> {
    replace_by_number(cx, op.value, op.slope)
}

fn lower_split(cx: &mut Lowering, op: Split) -> Result<Outcome> {
    let parts = cx.parts(op.number)?;
    cx.replace(&parts)
}

fn lower_add(cx: &mut Lowering, op: Add) -> Result<Outcome> {
    let (lhs, rhs) = (cx.parts(op.lhs)?, cx.parts(op.rhs)?);
    let value = cx.emit(arith::AddF { lhs: lhs[0], rhs: rhs[0], ..default() })?;
    let slope = cx.emit(arith::AddF { lhs: lhs[1], rhs: rhs[1], ..default() })?;
    replace_by_number(cx, value, slope)
}

/// The product rule: (fg)' = f'g + fg'.
fn lower_mul(cx: &mut Lowering, op: Mul) -> Result<Outcome> {
    let (lhs, rhs) = (cx.parts(op.lhs)?, cx.parts(op.rhs)?);
    let value = cx.emit(arith::MulF { lhs: lhs[0], rhs: rhs[0], ..default() })?;
    let addend = cx.emit(arith::MulF { lhs: lhs[0], rhs: rhs[1], ..default() })?;
    let slope = cx.emit(MulAdd { lhs: lhs[1], rhs: rhs[0], addend })?;
    replace_by_number(cx, value, slope)
}

fn replace_by_number(cx: &mut Lowering, value: Value, slope: Value) -> Result<Outcome> {
    let number = cx.join(cx.result_type(), &[value, slope])?;
    cx.replace(&[number])
}

/// In this language an `f64` divided by zero is zero. Other types are left to the built-in pattern.
fn divide_totally(cx: &mut Lowering, arith::DivF { lhs, rhs, .. }: arith::DivF) -> Result<Outcome> {
    if cx.result_type() != Type::F64 {
        return Ok(Outcome::Declined);
    }
    let zero = cx.float(Type::F64, 0.0);
    let condition = cx.emit(arith::CmpF { predicate: arith::CmpFPredicate::Oeq, lhs: rhs, rhs: zero, ..default() })?;
    // An `arith.divf` would come back to this pattern.
    let quotient = cx.emit(llvm::FDiv { lhs, rhs, ..default() })?;
    cx.replace_with(arith::Select { condition, true_value: zero, false_value: quotient })
}
