//! The `func` dialect, and the calling conventions that any function-like op can use.

pub(crate) mod c_abi;
mod calls;
mod convention;
mod definition;
mod indirect;
mod wrappers;

pub(crate) use convention::{BarePointers, callee_type};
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

/// A conversion pass leaves alone a function that takes or returns tensors or foreign types.
fn is_left(cx: &mut Lowering, function_type: Type) -> bool {
    let (inputs, results) = function_type.as_function(cx.ctx).unwrap_or_default();
    !cx.options.is_complete && inputs.iter().chain(results).any(|&ty| cx.convert(ty).is_err())
}

fn lower_func(cx: &mut Lowering, op: func::Func) -> Result<Outcome> {
    if is_left(cx, op.function_type) {
        return Ok(Outcome::Declined);
    }
    let function = FunctionLike::of(cx.ctx, cx.op());
    cx.lower_function(function)
}

fn lower_return(cx: &mut Lowering, op: func::Return) -> Result<Outcome> {
    let owner = cx.body.region_of(cx.block()).and_then(|region| cx.body.owner_of(region));
    let function_type = owner.and_then(|owner| Some(cx.body.op(cx.ctx, owner).get::<func::Func>()?.function_type));
    if function_type.is_some_and(|ty| is_left(cx, ty)) {
        return Ok(Outcome::Declined);
    }
    cx.lower_return(op.values)
}

fn lower_call(cx: &mut Lowering, op: func::Call) -> Result<Outcome> {
    cx.lower_call(op.callee, op.arguments)
}

fn lower_call_indirect(cx: &mut Lowering, op: func::CallIndirect) -> Result<Outcome> {
    cx.lower_indirect_call(op.callee, op.arguments)
}

fn lower_constant(cx: &mut Lowering, op: func::Constant) -> Result<Outcome> {
    if is_left(cx, cx.result_type()) {
        return Ok(Outcome::Declined);
    }
    cx.replace_with(llvm::AddressOf { symbol: op.value })
}
