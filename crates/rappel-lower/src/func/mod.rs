//! The `func` dialect, and the calling conventions that any function-like op can use.

mod calls;
mod convention;
mod definition;
mod wrappers;

pub use definition::FunctionLike;
use rappel_dialects::{func, llvm};

use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_func);
    table.add(lower_return);
    table.add(lower_call);
    table.add(lower_call_indirect);
    table.add(lower_constant);
}

fn lower_func(cx: &mut Lowering, _: func::Func) -> Result<Outcome> {
    let function = FunctionLike::of(cx.ctx, cx.op());
    cx.lower_function(function)
}

fn lower_return(cx: &mut Lowering, op: func::Return) -> Result<Outcome> {
    cx.lower_return(op.values)
}

fn lower_call(cx: &mut Lowering, op: func::Call) -> Result<Outcome> {
    cx.lower_call(op.callee, op.arguments)
}

fn lower_call_indirect(cx: &mut Lowering, op: func::CallIndirect) -> Result<Outcome> {
    cx.lower_indirect_call(op.callee, op.arguments)
}

fn lower_constant(cx: &mut Lowering, op: func::Constant) -> Result<Outcome> {
    cx.replace_with(llvm::AddressOf { symbol: op.value })
}
