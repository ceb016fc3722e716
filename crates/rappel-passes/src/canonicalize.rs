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
    Rewriter::new(ctx, body).canonicalize(folds);
}

impl Rewriter<'_> {
    /// Does to the whole body what `--canonicalize` does.
    pub fn canonicalize(&mut self, folds: &Folds) {
        let mut pass = Pass::new(self, folds);
        pass.sweep(Body::ROOT);
        for _ in 0..SWEEPS {
            pass.drain();
            if !pass.sweep(Body::ROOT) {
                break;
            }
        }
        self.hide_counters_from_symbols();
    }

    /// As [`Rewriter::canonicalize`], for just the ops that the edits so far have touched, and what follows from those.
    pub fn simplify(&mut self, folds: &Folds) {
        Pass::new(self, folds).drain();
    }

    /// Removes the ops that the edits so far have left unused, and those that only they used.
    pub fn remove_dead_ops(&mut self) {
        while let Some(op) = self.dequeue() {
            if self.is_dead(op) && !is_masked(self.op()) {
                self.erase(op);
            }
        }
    }
}

struct Pass<'r, 'a> {
    rw: &'r mut Rewriter<'a>,
    folds: &'r Folds,
    budget: usize,
    /// Whether a block's address may have been taken, so that it has to stay, with those whose values it uses.
    keeps_blocks: Option<bool>,
    is_reached: Vec<bool>,
}

impl<'r, 'a> Pass<'r, 'a> {
    fn new(rw: &'r mut Rewriter<'a>, folds: &'r Folds) -> Self {
        Self { budget: VISITS_PER_OP * rw.body().op_count(), rw, folds, keeps_blocks: None, is_reached: Vec::new() }
    }

    fn keeps_blocks(&mut self) -> bool {
        *self.keeps_blocks.get_or_insert_with(|| !self.rw.all::<llvm::BlockTag>().is_empty())
    }

    fn drain(&mut self) {
        while let Some(op) = self.rw.dequeue().filter(|_| self.budget > 0) {
            self.budget -= 1;
            self.visit(op);
        }
    }

    fn visit(&mut self, op: Op) {
        if is_masked(self.rw.op()) {
            return;
        }
        let block = self.rw.block();
        if self.rw.body().previous_block(block).is_some()
            && self.rw.predecessor_count(block) == 0
            && !self.keeps_blocks()
        {
            self.rw.erase_block(block);
        } else if self.rw.is_dead(op) {
            self.rw.erase(op);
        } else if self.rw.op().has(Trait::ConstantLike) {
            self.rw.share_constant(op);
        } else {
            self.folds.apply(self.rw);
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
                let unreached: Vec<_> =
                    self.rw.body().blocks(region).filter(|block| !self.is_reached[block.index()]).collect();
                if !unreached.is_empty() && !self.keeps_blocks() {
                    unreached.into_iter().for_each(|block| self.rw.erase_block(block));
                    has_changed = true;
                }
                order.into_iter().for_each(|block| has_changed |= self.sweep(block));
            }
        }
        has_changed
    }
}
