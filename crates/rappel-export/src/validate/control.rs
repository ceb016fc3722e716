//! Branches and exceptions.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::Checker;
use super::types::{check_is_plain, check_is_value};

#[inline]
pub(super) fn check_ordinary_edge(cx: &Checker, dest: Block) -> Result<()> {
    let is_pad = cx.op.body.first_op(dest).is_some_and(|first| cx.op.at(first).is::<llvm::LandingPad>());
    ensure!(!is_pad, "only `unwind` can lead to a block that starts with a landing pad");
    Ok(())
}

pub(super) fn check_branch(cx: &mut Checker, _: ()) -> Result<()> {
    cx.op.operand_types().try_for_each(|ty| check_is_plain(cx.ctx, ty))?;
    cx.op.successors().iter().try_for_each(|&dest| check_ordinary_edge(cx, dest))
}

pub(super) fn check_switch<'a>(cx: &mut Checker<'a>, op: llvm::Switch<'a>) -> Result<()> {
    let mut seen = HashSet::new();
    if let Some((value, ..)) = op.cases(cx.ctx).find(|&(value, ..)| !seen.insert(value)) {
        bail!("there are two cases for `{}`", cx.ctx.show(value));
    }
    check_branch(cx, ())
}

pub(super) fn check_landing_pad(cx: &mut Checker, op: llvm::LandingPad) -> Result<()> {
    let (ctx, body) = (cx.ctx, cx.op.body);
    ensure!(body.previous_op(cx.op.id).is_none(), "a landing pad must be the first op of its block");
    let follows_a_block = body.block_of(cx.op.id).and_then(|block| body.previous_block(block)).is_some();
    ensure!(follows_a_block, "a landing pad cannot be in the first block");
    for (index, &clause) in op.clauses.iter().enumerate() {
        let ty = cx.ty(clause);
        let is_valid = llvm::is_pointer(ctx, ty) || (ty.is::<llvm::Array>(ctx) && is_constant_array(cx.op, clause));
        ensure!(is_valid, "clause #{index} must be a pointer to catch, or a constant array as a filter");
    }
    check_is_value(ctx, cx.result_type())
}

/// Whether an array is zero, or is made by inserting addresses.
fn is_constant_array(user: OpRef, mut array: Value) -> bool {
    let is_address = |op: OpRef| op.is::<llvm::AddressOf>() || op.is::<llvm::Zero>();
    let mut has_address = false;
    // The bound ends a cycle, which unreachable code may hold.
    for _ in 0..user.body.op_count() {
        let Some(source) = user.definition_of(array) else { break };
        let Some(insert) = source.get::<llvm::InsertValue>() else {
            return source.is::<llvm::Zero>()
                || (has_address && (source.is::<llvm::Undef>() || source.is::<llvm::Poison>()));
        };
        if !source.definition_of(insert.value).is_some_and(is_address) {
            break;
        }
        (array, has_address) = (insert.container, true);
    }
    false
}

pub(super) fn check_resume(cx: &mut Checker, _: ()) -> Result<()> {
    let has_personality = cx.enclosing_func().is_some_and(|func| func.personality.is_some());
    ensure!(has_personality, "a function that resumes an exception needs a `personality`");
    Ok(())
}

pub(super) fn check_block_address(cx: &mut Checker, op: llvm::BlockAddress) -> Result<()> {
    let llvm::BlockAddressAttr { function, tag } = op.block.get(cx.ctx).unwrap_or_default();
    let own = cx.op.parent().filter(|parent| parent.symbol_name() == Some(function));
    let Some(func) = own.or_else(|| cx.symbols.whole(cx.symbols.get(function)?).ok()) else { return Ok(()) };
    let first_ops = || func.body.entry(func.regions()[0]).into_iter().flat_map(|entry| func.body.ops(entry));
    let find = || first_ops().filter_map(|op| Some(func.at(op).get::<llvm::BlockTag>()?.tag)).collect();
    let is_first = cx.scratch.entry_tags.entry(function).or_insert_with(find).contains(&tag);
    ensure!(!is_first, "the first block of a function has no address");
    cx.check_code_pointer(cx.result_type())
}

/// The result of an `invoke` exists only where its callee has returned. MLIR lets any block below the op use it.
pub(super) fn check_invoke_results(cx: &mut Checker, region: Region) -> Result<()> {
    let (func, body) = (cx.op, cx.op.body);
    let invoke_of =
        |value| func.definition_of(value).and_then(|op| Some((body.block_of(op.id)?, op.get::<llvm::Invoke>()?)));
    let mut terminators = body.blocks(region).filter_map(|block| body.last_op(block));
    if !terminators.any(|op| func.at(op).is::<llvm::Invoke>() && !body.result_types(op).is_empty()) {
        return Ok(());
    }
    let dominance = &mut cx.scratch.dominance;
    dominance.add_region(body, region);
    // By block: how many edges enter it from outside the blocks that it dominates.
    let mut entries = vec![0u32; body.block_count()];
    let reachable = || body.blocks(region).filter(|&block| dominance.is_reachable(block));
    for block in reachable() {
        let forward = body.block_successors(block).iter().filter(|&&next| !dominance.dominates(next, block));
        forward.for_each(|next| entries[next.index()] += 1);
    }
    for block in reachable() {
        for user in body.ops(block) {
            for (home, llvm::Invoke { normal_dest, .. }) in
                body.operands(user).iter().filter_map(|&value| invoke_of(value))
            {
                let is_only_way = entries[normal_dest.index()] == 1 && !dominance.dominates(normal_dest, home);
                if !is_only_way || !dominance.dominates(normal_dest, block) {
                    return Err(func
                        .at(user)
                        .error("this uses the result of an `llvm.invoke` that may have thrown instead"));
                }
            }
        }
    }
    Ok(())
}
