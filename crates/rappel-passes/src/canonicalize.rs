//! Folding until nothing changes.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::facts::is_masked;
use crate::{Folds, Rewriter};

/// How often an op is looked at, on average, before the pass gives up. This keeps it linear even if a dialect's
/// folds undo each other.
const VISITS_PER_OP: usize = 64;

/// How often unreachable cycles are looked for. Other unreachable blocks go as soon as their last edge does.
const SWEEPS: usize = 4;

/// Applies `folds`, removes dead ops and unreachable blocks, and gathers each function's constants at its start.
pub fn canonicalize(ctx: &Context, body: &mut Body, folds: &Folds) {
    let mut budget = VISITS_PER_OP * body.op_count();
    let keeps_blocks = (0..body.op_count()).any(|index| body.def(Op::from_index(index)) == llvm::BlockTag::DEF);
    let mut pass = Pass { rw: Rewriter::new(ctx, body), folds, keeps_blocks, is_reached: Vec::new() };
    pass.sweep(Body::ROOT);
    for _ in 0..SWEEPS {
        while let Some(op) = pass.rw.dequeue().filter(|_| budget > 0) {
            budget -= 1;
            pass.visit(op);
        }
        if !pass.sweep(Body::ROOT) {
            break;
        }
    }
}

struct Pass<'a> {
    rw: Rewriter<'a>,
    folds: &'a Folds,
    /// A block whose address may have been taken has to stay, and so do those whose values it uses.
    keeps_blocks: bool,
    is_reached: Vec<bool>,
}

impl Pass<'_> {
    fn visit(&mut self, op: Op) {
        let rw = &mut self.rw;
        if is_masked(rw.op()) {
            return;
        }
        let block = rw.body().block_of(op).unwrap_or(Body::ROOT);
        if !self.keeps_blocks && rw.body().previous_block(block).is_some() && rw.predecessor_count(block) == 0 {
            rw.erase_block(block);
        } else if rw.is_dead(op) {
            rw.erase(op);
        } else if rw.op().has(Trait::ConstantLike) {
            rw.share_constant(op);
        } else {
            self.folds.apply(rw);
        }
    }

    /// Queues the ops within `block`, definitions before uses, and removes unreachable blocks. Tells if there were any.
    fn sweep(&mut self, block: Block) -> bool {
        let (mut next, mut has_changed) = (self.rw.body().first_op(block), false);
        while let Some(op) = next {
            next = self.rw.body().next_op(op);
            self.rw.enqueue(op);
            for region in self.rw.body().regions(op).to_vec() {
                let order = reverse_post_order(self.rw.body(), region, &mut self.is_reached);
                let is_unwanted = |block: &Block| !self.keeps_blocks && !self.is_reached[block.index()];
                for unreachable in self.rw.body().blocks(region).filter(is_unwanted).collect::<Vec<_>>() {
                    self.rw.erase_block(unreachable);
                    has_changed = true;
                }
                order.into_iter().for_each(|block| has_changed |= self.sweep(block));
            }
        }
        has_changed
    }
}
