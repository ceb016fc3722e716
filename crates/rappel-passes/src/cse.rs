//! Common subexpression elimination: one walk down the dominator tree.

use rappel_core::prelude::*;

use crate::Rewriter;
use crate::facts::{Signature, is_isolated, is_masked};

/// Merges each pure op with an equal one that dominates it, and each read with an equal one earlier in its block
/// if nothing between them may write. Then removes the ops that are dead.
pub fn cse(ctx: &Context, body: &mut Body) {
    let is_open = vec![false; body.block_count()];
    let rw = Rewriter::new(ctx, body);
    let mut pass = Pass { rw, dominance: default(), known: default(), is_open, epoch: 0 };
    pass.is_open[Body::ROOT.index()] = true;
    pass.block(Body::ROOT, None);
    while let Some(op) = pass.rw.dequeue() {
        if pass.rw.is_dead(op) && !is_masked(pass.rw.op()) {
            pass.rw.erase(op);
        }
    }
}

struct Pass<'a> {
    rw: Rewriter<'a>,
    dominance: Dominance,
    /// By the isolated region that an op lies in and, for a read, by its epoch.
    known: HashMap<(Option<Region>, Option<usize>, Signature), Op>,
    /// Whether a block dominates the one being walked.
    is_open: Vec<bool>,
    /// Changes wherever memory may have.
    epoch: usize,
}

/// An op that may be dropped either reads or allocates. One that takes a memref and gives numbers reads.
fn is_read(op: OpRef) -> bool {
    let is_data = |ty: &Type| ty.lane(op.ctx).is_scalar(op.ctx) || ty.complex_part(op.ctx).is_some();
    op.has(Trait::Droppable)
        && op.operand_types().any(|ty| ty.is_memref(op.ctx))
        && op.result_types().iter().all(is_data)
}

impl Pass<'_> {
    fn region(&mut self, region: Region, scope: Option<Region>) {
        let body = self.rw.body();
        let Some(entry) = body.entry(region) else { return };
        let mut dominated = HashMap::<Block, Vec<Block>>::new();
        if body.next_block(entry).is_some() {
            self.dominance.add_region(body, region);
            for block in body.blocks(region).skip(1).filter(|&block| self.dominance.is_reachable(block)) {
                dominated.entry(self.dominance.immediate_dominator(block).unwrap_or(entry)).or_default().push(block);
            }
        }
        // Each block comes off the stack twice: to be opened, and after those it dominates to be closed.
        let mut stack = vec![entry];
        while let Some(block) = stack.pop() {
            self.is_open[block.index()] ^= true;
            if self.is_open[block.index()] {
                self.block(block, scope);
                stack.push(block);
                stack.extend(dominated.remove(&block).into_iter().flatten());
            }
        }
    }

    fn block(&mut self, block: Block, scope: Option<Region>) {
        self.epoch += 1;
        let mut next = self.rw.body().first_op(block);
        while let Some(id) = next {
            next = self.rw.body().next_op(id);
            self.rw.enqueue(id);
            let op = self.rw.at(id);
            if !op.regions().is_empty() {
                let is_isolated = is_isolated(op);
                for region in op.regions().to_vec() {
                    self.region(region, if is_isolated { Some(region) } else { scope });
                }
                self.epoch += 1;
            } else if op.has(Trait::Pure) || is_read(op) {
                self.merge_or_remember(id, scope);
            } else if !op.has(Trait::Droppable) {
                self.epoch += 1;
            }
        }
    }

    fn merge_or_remember(&mut self, id: Op, scope: Option<Region>) {
        let op = self.rw.at(id);
        if op.has(Trait::Terminator) || is_masked(op) {
            return;
        }
        let key = (scope, Some(self.epoch).filter(|_| !op.has(Trait::Pure)), Signature::of(op));
        let known = self.known.entry(key).or_insert(id);
        match op.body.block_of(*known) {
            Some(block) if *known != id && self.is_open[block.index()] => self.rw.merge(id, *known),
            _ => *known = id,
        }
    }
}
