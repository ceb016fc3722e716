//! Folding until nothing changes.

use rappel_core::prelude::*;
use rappel_dialects::vector;

use crate::{Folds, Rewriter};

/// How often an op is looked at, on average, before the pass gives up. This keeps it linear even if a dialect's
/// folds undo each other.
const VISITS_PER_OP: usize = 64;

/// How often unreachable cycles are looked for. Other unreachable blocks go as soon as their last edge does.
const SWEEPS: usize = 4;

/// Applies `folds`, removes dead ops and unreachable blocks, and gathers each function's constants at its start.
pub fn canonicalize(ctx: &Context, body: &mut Body, folds: &Folds) {
    let mut budget = VISITS_PER_OP * body.op_count();
    let rw = &mut Rewriter::new(ctx, body);
    sweep(rw, Body::ROOT, &mut Vec::new());
    for _ in 0..SWEEPS {
        while let Some(op) = rw.dequeue().filter(|_| budget > 0) {
            budget -= 1;
            visit(rw, op, folds);
        }
        if !sweep(rw, Body::ROOT, &mut Vec::new()) {
            break;
        }
    }
}

/// Whether an op means something else where it stands than it would alone.
pub(crate) fn is_masked(op: OpRef) -> bool {
    op.parent().is_some_and(OpRef::is::<vector::Mask>)
}

fn visit(rw: &mut Rewriter, op: Op, folds: &Folds) {
    let block = rw.body().block_of(op).unwrap_or(Body::ROOT);
    if rw.body().previous_block(block).is_some() && rw.predecessor_count(block) == 0 && is_removable(rw, block) {
        rw.erase_block(block);
    } else if is_masked(rw.op()) {
    } else if rw.is_dead(op) {
        rw.erase(op);
    } else if rw.op().has(Trait::ConstantLike) {
        rw.share_constant(op);
    } else {
        folds.apply(rw);
    }
}

/// A block whose address may have been taken has to stay.
fn is_removable(rw: &Rewriter, block: Block) -> bool {
    rw.body().ops(block).all(|op| rw.body().def(op).name != "llvm.blocktag")
}

/// Queues the ops within `block`, definitions before uses, and removes unreachable blocks. Tells if there were any.
fn sweep(rw: &mut Rewriter, block: Block, seen: &mut Vec<bool>) -> bool {
    let (mut next, mut has_changed) = (rw.body().first_op(block), false);
    while let Some(op) = next {
        next = rw.body().next_op(op);
        rw.enqueue(op);
        for region in rw.body().regions(op).to_vec() {
            let order = reverse_post_order(rw.body(), region, seen);
            let reached: HashSet<Block> = order.iter().copied().collect();
            let unreachable: Vec<Block> = rw.body().blocks(region).filter(|block| !reached.contains(block)).collect();
            if unreachable.iter().all(|&block| is_removable(rw, block)) {
                has_changed |= !unreachable.is_empty();
                unreachable.into_iter().for_each(|block| rw.erase_block(block));
            }
            order.into_iter().for_each(|block| has_changed |= sweep(rw, block, seen));
        }
    }
    has_changed
}
