//! The `cf` dialect.

use rappel_dialects::{cf, llvm};

use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_br);
    table.add(lower_cond_br);
    table.add(lower_switch);
    table.add(lower_assert);
}

fn can_convert(cx: &Lowering) -> bool {
    cx.op().successors().iter().all(|&block| cx.is_converted(block))
}

/// Builds the branch with the source's attributes, of which a loop annotation is one that it declares.
fn replace_branch<'a>(cx: &mut Lowering, branch: impl Declared<'a>) -> Result<Outcome> {
    let mut state = OpState::of(cx.ctx, branch, cx.loc);
    state.add_attrs(cx.ctx, cx.op().discardable_attrs())?;
    if let Some(annotation) = cx.op().attr("llvm.loop_annotation").filter(|_| state.def != llvm::Switch::DEF) {
        state.set_attr(cx.ctx, "loop_annotation", annotation)?;
    }
    cx.build_state(&mut state).map(|_| Outcome::Replaced)
}

fn lower_br(cx: &mut Lowering, op: cf::Br) -> Result<Outcome> {
    if !can_convert(cx) {
        return Ok(Outcome::Declined);
    }
    let values = &cx.branch_operands(op.values)?;
    replace_branch(cx, llvm::Br { values, dest: op.dest, ..default() })
}

fn lower_cond_br(cx: &mut Lowering, op: cf::CondBr) -> Result<Outcome> {
    if !can_convert(cx) {
        return Ok(Outcome::Declined);
    }
    let cf::CondBr { condition, true_dest, false_dest, .. } = op;
    let (true_values, false_values) = (&cx.branch_operands(op.true_values)?, &cx.branch_operands(op.false_values)?);
    let branch_weights = op.branch_weights.filter(|weights| !weights.is_empty());
    replace_branch(
        cx,
        llvm::CondBr { condition, true_values, false_values, branch_weights, true_dest, false_dest, ..default() },
    )
}

fn lower_switch(cx: &mut Lowering, op: cf::Switch) -> Result<Outcome> {
    if !can_convert(cx) {
        return Ok(Outcome::Declined);
    }
    let (mut operands, mut segments) = (Vec::new(), Vec::new());
    for (_, _, passed) in op.cases(cx.ctx) {
        let passed = cx.branch_operands(passed)?;
        segments.push(passed.len() as i32);
        operands.extend(passed);
    }
    let switch = llvm::Switch {
        flag: op.flag,
        default_values: &cx.branch_operands(op.default_values)?,
        case_operands: &operands,
        case_values: op.case_values.map(|values| cx.convert_attr(values)).transpose()?,
        case_operand_segments: &segments,
        branch_weights: None,
        default_dest: op.default_dest,
        case_dests: op.case_dests,
    };
    replace_branch(cx, switch)
}

/// Calls a function of the C library for its effect. The module may declare it with any result.
fn call_library(cx: &mut Lowering, name: &str, arguments: &[Value], usual_result: Option<Type>) -> Result<()> {
    let (ctx, existing) = (cx.ctx, cx.symbols.get(cx.ctx.name(name)));
    let declared = existing.map(|symbol| cx.lowered_type_of(symbol)).transpose()?.flatten();
    let result = declared.and_then(|ty| ty.get::<llvm::Function>(ctx)).map_or(usual_result, |ty| ty.value_result(ctx));
    cx.call_external(name, arguments, result).map(drop)
}

fn lower_assert(cx: &mut Lowering, op: cf::Assert) -> Result<Outcome> {
    let (text, loc) = (op.message.bytes(cx.ctx), cx.loc);
    cx.if_else(op.condition, &[], &mut |cx, holds| {
        if let Some(host) = cx.options.host.as_ref().filter(|_| !holds) {
            let failure = cx.int(Type::I64, host.failure(cx.ctx, loc, text) as i64);
            cx.call_external(crate::FAILURE, &[failure], None)?;
            cx.call_external("abort", &[], None)?;
        } else if !holds {
            let (message, every_stream) = (cx.global_string(text)?, cx.zero(cx.pointer)?);
            call_library(cx, "puts", &[message], None)?;
            // Aborting would lose the message, and all else that is still in a buffer.
            call_library(cx, "fflush", &[every_stream], Some(Type::I32))?;
            cx.call_external("abort", &[], None)?;
        }
        Ok(Values::new())
    })?;
    Ok(Outcome::Replaced)
}
