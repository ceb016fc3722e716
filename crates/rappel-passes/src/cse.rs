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
    pass.block(Body::ROOT, default());
    pass.rw.remove_dead_ops();
}

struct Pass<'a> {
    rw: Rewriter<'a>,
    dominance: Dominance,
    /// By the scope that an op lies in and, for a read, by its epoch.
    known: HashMap<(Option<Region>, Option<usize>, Signature), Op>,
    /// Whether a block dominates the one being walked.
    is_open: Vec<bool>,
    /// Changes wherever memory may have.
    epoch: usize,
}

/// The nearest regions whose ops cannot be merged with those outside.
#[derive(Clone, Copy, Default)]
struct Scope {
    isolated: Option<Region>,
    /// One that may run on another thread.
    thread: Option<Region>,
}

impl Pass<'_> {
    fn region(&mut self, region: Region, scope: Scope) {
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

    fn block(&mut self, block: Block, scope: Scope) {
        self.epoch += 1;
        let mut next = self.rw.body().first_op(block);
        while let Some(id) = next {
            next = self.rw.body().next_op(id);
            self.rw.enqueue(id);
            let op = self.rw.at(id);
            if !op.regions().is_empty() {
                let is_isolated = is_isolated(op);
                let is_sequential = !is_isolated && op.runs().is_some_and(|runs| runs != Runs::Concurrently);
                for region in op.regions().to_vec() {
                    let isolated = if is_isolated { Some(region) } else { scope.isolated };
                    self.region(
                        region,
                        Scope { isolated, thread: if is_sequential { scope.thread } else { Some(region) } },
                    );
                }
                self.epoch += 1;
                continue;
            }
            match op.own_effects() {
                effects if effects.only(Effect::Read) => self.merge_or_remember(id, scope, !effects.is_none()),
                effects if effects.has(Effects::LASTING) => self.epoch += 1,
                _ => {}
            }
        }
    }

    fn merge_or_remember(&mut self, id: Op, scope: Scope, reads: bool) {
        let op = self.rw.at(id);
        if op.has(Trait::Terminator) || is_masked(op) {
            return;
        }
        // An op that is kept from moving may depend on its region, as a thread's own address does.
        let scope = if op.is_speculatable() { scope.isolated } else { scope.thread };
        let key = (scope, reads.then_some(self.epoch), Signature::of(op));
        let known = self.known.entry(key).or_insert(id);
        match op.body.block_of(*known) {
            Some(block) if *known != id && self.is_open[block.index()] => self.rw.merge(id, *known),
            _ => *known = id,
        }
    }
}
