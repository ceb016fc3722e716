//! Terminators and landing pads. The values that a branch passes become the inputs of phis.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::ll::{Flags, Operation};
use crate::{Export, Hooks, ll};

pub(super) fn register(hooks: &mut Hooks) {
    hooks.add(branch);
    hooks.add(branch_if);
    hooks.add_for(llvm::Switch::DEF, switch);
    hooks.add(branch_indirectly);
    hooks.add(tag_block);
    hooks.add(landing_pad);
    hooks.add(leave);
    hooks.add_for(llvm::Resume::DEF, |cx| cx.emit(Operation::Resume, Flags::NONE));
    hooks.add_for(llvm::Unreachable::DEF, |cx| cx.emit(Operation::Unreachable, Flags::NONE));
}

/// The verifier checks the value only where the op is directly in an `llvm.func` or an initializer.
fn leave(cx: &mut Export, op: llvm::Return) -> Result<()> {
    let given = op.value.map_or(ll::Type::VOID, |value| cx.value(value).ty());
    let ends_initializer = || cx.op.parent().is_some_and(|op| op.is::<llvm::Global>() || op.is::<llvm::Alias>());
    ensure!(
        given == cx.function.result || ends_initializer(),
        "this does not give what the function around it returns"
    );
    cx.emit(Operation::Ret, Flags::NONE)
}

fn branch(cx: &mut Export, op: llvm::Br) -> Result<()> {
    let target = cx.edge(op.dest, op.values)?;
    cx.emit_with(Operation::Br, Flags::NONE, &[ll::Value::Block(target)])
}

fn branch_if(cx: &mut Export, op: llvm::CondBr) -> Result<()> {
    let (yes, no) = (cx.edge(op.true_dest, op.true_values)?, cx.edge(op.false_dest, op.false_values)?);
    cx.emit_with(Operation::Br, Flags::NONE, &[cx.value(op.condition), ll::Value::Block(yes), ll::Value::Block(no)])
}

fn switch(cx: &mut Export) -> Result<()> {
    let op: llvm::Switch = cx.op.view();
    let flag = cx.value(op.flag);
    let mut operands = vec![flag, ll::Value::Block(cx.edge(op.default_dest, op.default_values)?)];
    for (case, dest, values) in op.cases(cx.ctx) {
        operands.extend([cx.constant(flag.ty(), case)?, ll::Value::Block(cx.edge(dest, values)?)]);
    }
    cx.emit_with(Operation::Switch, Flags::NONE, &operands)
}

/// The jump lands on the block whose address was taken, so no other block can stand in for a repeated one.
fn branch_indirectly(cx: &mut Export, op: llvm::IndirectBr) -> Result<()> {
    let (mut operands, mut passed) = (vec![cx.value(op.address)], HashMap::new());
    for (&dest, values) in op.dests.iter().zip(llvm::split_by_sizes(op.values, op.segments)) {
        let (target, values) = (cx.block(dest)?, cx.values(values));
        cx.function.add_incoming(target, cx.function.position, &values);
        ensure!(
            *passed.entry(dest).or_insert(values.clone()) == values,
            "one block is given two different lists of values"
        );
        operands.push(ll::Value::Block(target));
    }
    cx.emit_with(Operation::IndirectBr, Flags::NONE, &operands)
}

fn tag_block(cx: &mut Export, op: llvm::BlockTag) -> Result<()> {
    cx.function.tag_block(op.tag.get::<llvm::BlockTagAttr>(cx.ctx).unwrap_or_default().id);
    Ok(())
}

fn landing_pad(cx: &mut Export, op: llvm::LandingPad) -> Result<()> {
    let clauses = cx.values(op.clauses).into_iter().map(|clause| ll::constant_of(cx.llvm, cx.function, clause));
    let clauses: Vec<_> = clauses.collect::<Option<_>>().ok_or_else(|| Error::new("each clause must be a constant"))?;
    cx.emit_with(Operation::LandingPad { is_cleanup: op.cleanup }, Flags::NONE, &clauses)
}
