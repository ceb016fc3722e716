//! Branches and calls whose target is known.

use rappel_core::prelude::*;
use rappel_dialects::{cf, func};

use super::{Folded, Folds};
use crate::Rewriter;

pub(super) fn register(table: &mut Folds) {
    table.add::<cf::Assert>(|rw, op| (rw.known_int(op.condition)? != 0).then(|| rw.replace(&[]))?);
    table.add::<cf::Br>(merge_blocks);
    table.add::<cf::Br>(|rw, op| {
        let (dest, values) = beyond(rw, op.dest)?;
        rebranch(rw, cf::Br { dest, values: &values })
    });
    table.add::<cf::CondBr>(decide_branch);
    table.add::<cf::CondBr>(|rw, op| match beyond(rw, op.true_dest) {
        Some((true_dest, values)) => rebranch(rw, cf::CondBr { true_dest, true_values: &values, ..op }),
        None => {
            let (false_dest, values) = beyond(rw, op.false_dest)?;
            rebranch(rw, cf::CondBr { false_dest, false_values: &values, ..op })
        }
    });
    table.add::<cf::Switch>(decide_switch);
    table.add::<func::CallIndirect>(|rw, op| {
        let func::CallIndirect { arguments, arg_attrs, res_attrs, .. } = op;
        let callee = rw.definition::<func::Constant>(op.callee)?.value;
        rw.replace_with(func::Call { arguments, callee, arg_attrs, res_attrs, no_inline: false })
    });
}

/// Replaces a branch, and keeps attributes such as a loop's annotation.
fn rebranch<'o>(rw: &mut Rewriter, branch: impl Declared<'o>) -> Folded {
    let state = OpState::of(rw.ctx, branch, rw.op().loc());
    rw.replace_with_state(&OpState { attrs: rw.body().attrs(rw.op().id), ..state })
}

fn merge_blocks(rw: &mut Rewriter, op: cf::Br) -> Folded {
    let is_only_way = rw.predecessor_count(op.dest) == 1 && rw.body().block_of(rw.op().id) != Some(op.dest);
    is_only_way.then_some(())?;
    rw.inline(op.dest, op.values);
    rw.erase_block(op.dest);
    rw.replace(&[])
}

/// Where a block that does nothing but branch leads. Chains shorten from their end, so a cycle is left alone.
fn beyond(rw: &Rewriter, block: Block) -> Option<(Block, Values)> {
    let body = rw.body();
    let only_branch = |block| {
        let first = body.first_op(block).filter(|&op| body.arguments(block).is_empty() && body.attrs(op).is_none())?;
        rw.at(first).get::<cf::Br>()
    };
    only_branch(block)
        .filter(|branch| only_branch(branch.dest).is_none())
        .map(|branch| (branch.dest, branch.values.into()))
}

fn decide_branch(rw: &mut Rewriter, op: cf::CondBr) -> Folded {
    let (yes, no) = ((op.true_dest, op.true_values), (op.false_dest, op.false_values));
    let (dest, values) = if yes == no || rw.known_int(op.condition)? != 0 { yes } else { no };
    rw.replace_with(cf::Br { dest, values })
}

fn decide_switch(rw: &mut Rewriter, op: cf::Switch) -> Folded {
    let (ctx, fallback) = (rw.ctx, (op.default_dest, op.default_values));
    let (dest, values) = match rw.splat_of(op.flag) {
        Some(flag) => op.cases(ctx).find(|case| case.0 == flag).map_or(fallback, |(_, dest, values)| (dest, values)),
        None => op.cases(ctx).all(|(_, dest, values)| (dest, values) == fallback).then_some(fallback)?,
    };
    rw.replace_with(cf::Br { dest, values })
}
