//! The small things that kernels are built from: addresses, arithmetic on `i64`, conditions, loops and calls.

use rappel_core::prelude::*;
use rappel_dialects::llvm;
use rappel_passes::Rewriter;

pub use crate::build::{compare, select};
use crate::kernels::nest::element_size;

/// The address `count` elements on.
pub fn offset(rw: &mut Rewriter, base: Value, count: Value, ty: Type) -> Result<Value> {
    if rw.known_int(count) == Some(0) {
        return Ok(base);
    }
    let element = rw.ctx.integer_type(8 * element_size(ty) as u32);
    let address =
        llvm::GetElementPtr { base, dynamic_indices: &[count], indices: &[llvm::DYNAMIC_INDEX], element, ..default() };
    rw.emit_as(address, rw.ty(base))
}

pub fn offset_by(rw: &mut Rewriter, base: Value, count: i64, ty: Type) -> Result<Value> {
    let count = rw.int(Type::I64, count);
    offset(rw, base, count, ty)
}

/// As [`Build::if_else`], for branches that give nothing.
pub fn either(
    rw: &mut Rewriter,
    condition: Value,
    branch: &mut dyn FnMut(&mut Rewriter, bool) -> Result<()>,
) -> Result<()> {
    rw.if_else(condition, &[], &mut |rw, holds| branch(rw, holds).map(|()| Values::new())).map(drop)
}

/// An operation with a constant on the right.
pub fn with(rw: &mut Rewriter, op: IntOp, lhs: Value, number: i64) -> Result<Value> {
    let rhs = rw.int(Type::I64, number);
    rw.integer(op, lhs, rhs)
}

/// How many runs of `length` it takes to cover a count that is not negative.
pub fn runs(rw: &mut Rewriter, count: Value, length: i64) -> Result<Value> {
    with(rw, IntOp::Add, count, length - 1).and_then(|count| with(rw, IntOp::DivU, count, length))
}

/// As [`Build::loop_by`], but with no loop for no turn or one.
pub fn repeat<'a>(
    rw: &mut Rewriter<'a>,
    [start, end]: [Value; 2],
    step: i64,
    inits: &[Value],
    turn: &mut rappel_core::build::Turn<Rewriter<'a>>,
) -> Result<Values> {
    match rw.known_int(start).zip(rw.known_int(end)).map(|(start, end)| end.saturating_sub(start)) {
        Some(..=0) => Ok(inits.into()),
        Some(length) if length <= step => turn(rw, start, inits),
        _ => {
            let step = rw.int(Type::I64, step);
            rw.loop_by([start, end, step], inits, turn)
        }
    }
}

/// Gives `work` the numbers of a range that are `step` apart.
pub fn in_steps<'a>(
    rw: &mut Rewriter<'a>,
    range: [Value; 2],
    step: i64,
    work: &mut dyn FnMut(&mut Rewriter<'a>, Value) -> Result<()>,
) -> Result<()> {
    repeat(rw, range, step, &[], &mut |rw, counter, _| work(rw, counter).map(|()| Values::new())).map(drop)
}

/// Gives `work` the start and the end of each run of up to `length` within a range.
pub fn in_runs<'a>(
    rw: &mut Rewriter<'a>,
    range: [Value; 2],
    length: i64,
    work: &mut dyn FnMut(&mut Rewriter<'a>, [Value; 2]) -> Result<()>,
) -> Result<()> {
    in_steps(rw, range, length, &mut |rw, start| {
        let end = with(rw, IntOp::Add, start, length).and_then(|end| rw.integer(IntOp::MinS, end, range[1]))?;
        work(rw, [start, end])
    })
}

/// Gives `work` each number of a range.
pub fn for_each<'a>(
    rw: &mut Rewriter<'a>,
    range: [Value; 2],
    work: &mut dyn FnMut(&mut Rewriter<'a>, Value) -> Result<()>,
) -> Result<()> {
    in_steps(rw, range, 1, work)
}

pub fn up_to(rw: &mut Rewriter, end: Value) -> [Value; 2] {
    [rw.int(Type::I64, 0), end]
}

/// Room on the stack.
pub fn stack(rw: &mut Rewriter, count: i64, element: Type) -> Result<Value> {
    let count = rw.int(Type::I64, count);
    rw.emit_as(llvm::Alloca { count, alignment: Some(64), element, inalloca: false }, llvm::pointer(rw.ctx, 0))
}

pub fn call_function(rw: &mut Rewriter, callee: Name, arguments: &[Value]) -> Result<()> {
    rw.effect(llvm::Call { callee: Some(callee), arguments, ..default() })
}
