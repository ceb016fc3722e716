//! The type conversion and the patterns. Whatever a pattern builds is lowered in turn.

use rappel::dialects::{arith, llvm, memref};
use rappel::lower::FunctionLike;
use rappel::prelude::*;

use crate::dialect::{Add, Call, Func, Integrate, Load, Make, Mul, Number, Return, Split};
use crate::rules::{self, Pair};

pub fn register(table: &mut Patterns) {
    table.add_type_conversion(|ctx, ty| ty.is::<Number>(ctx).then(|| vec![Type::F64; 2]));
    table.add(lower_func);
    table.add(lower_return);
    table.add(lower_call);
    table.add(lower_make);
    table.add(lower_split);
    table.add(lower_add);
    table.add(lower_mul);
    table.add(lower_load);
    table.add(lower_integrate);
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
    replace_by_number(cx, [op.value, op.slope])
}

fn lower_split(cx: &mut Lowering, op: Split) -> Result<Outcome> {
    let parts = cx.parts(op.number)?;
    cx.replace(&parts)
}

fn lower_add(cx: &mut Lowering, op: Add) -> Result<Outcome> {
    let (lhs, rhs) = (pair(cx, op.lhs)?, pair(cx, op.rhs)?);
    rules::sum(cx, lhs, rhs).and_then(|sum| replace_by_number(cx, sum))
}

fn lower_mul(cx: &mut Lowering, op: Mul) -> Result<Outcome> {
    let (lhs, rhs) = (pair(cx, op.lhs)?, pair(cx, op.rhs)?);
    rules::product(cx, lhs, rhs, true).and_then(|product| replace_by_number(cx, product))
}

fn lower_load(cx: &mut Lowering, op: Load) -> Result<Outcome> {
    let mut load = |position| {
        let indices = &[cx.index(position)];
        cx.emit(memref::Load { memref: op.cell, indices, ..default() })
    };
    let parts = [load(0)?, load(1)?];
    replace_by_number(cx, parts)
}

/// By now the samples are a memref that may be written.
fn lower_integrate(cx: &mut Lowering, Integrate { samples }: Integrate) -> Result<Outcome> {
    let (first, nothing) = (cx.index(0), cx.float(Type::F64, 0.0));
    let count = cx.emit(memref::Dim { source: samples, index: first })?;
    cx.for_loop(first, count, &[nothing], &mut |cx, index, sum| {
        let rhs = cx.emit(memref::Load { memref: samples, indices: &[index], ..default() })?;
        let value = cx.emit(arith::AddF { lhs: sum[0], rhs, ..default() })?;
        cx.effect(memref::Store { value, memref: samples, indices: &[index], ..default() })?;
        Ok([value].into_iter().collect())
    })?;
    cx.replace(&[samples])
}

fn pair(cx: &mut Lowering, number: Value) -> Result<Pair> {
    cx.parts(number).map(|parts| [parts[0], parts[1]])
}

fn replace_by_number(cx: &mut Lowering, parts: Pair) -> Result<Outcome> {
    let number = cx.join(cx.result_type(), &parts)?;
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
