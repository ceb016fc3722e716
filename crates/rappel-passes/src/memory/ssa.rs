//! Which store's value reaches a block.
//!
//! A region's dominator tree and frontiers are worked out once. A slot then costs its stores, the blocks where they
//! meet and the edges into those that are read, and not the blocks in between.

use rappel_core::prelude::*;

use crate::Rewriter;

/// The shape of the regions that were [added](Flow::add).
#[derive(Default)]
pub(super) struct Flow {
    dominance: Dominance,
    nodes: Vec<Node>,
    /// For each region, one branch of each kind in it.
    branches: HashMap<Region, SmallVec<[Op; 4]>>,
    stamp: u32,
}

#[derive(Clone, Default)]
struct Node {
    /// The blocks that it dominates have the numbers `first..first + size`.
    first: u32,
    size: u32,
    frontier: SmallVec<[Block; 2]>,
    /// The last search that found it to be a join.
    stamp: u32,
}

impl Flow {
    /// Gives one branch of each kind in the region.
    pub fn add(&mut self, rw: &Rewriter, region: Region, seen: &mut Vec<bool>) -> &[Op] {
        if !self.branches.contains_key(&region) {
            let (body, mut kinds) = (rw.body(), SmallVec::<[Op; 4]>::new());
            for last in body.blocks(region).filter_map(|block| body.last_op(block)) {
                if !body.successors(last).is_empty() && kinds.iter().all(|&known| body.def(known) != body.def(last)) {
                    kinds.push(last);
                }
            }
            self.branches.insert(region, kinds);
            self.dominance.add_region(body, region);
            self.nodes.resize_with(body.block_count(), default);
            let order = reverse_post_order(body, region, seen);
            self.number(&order);
            order.into_iter().for_each(|block| self.add_to_frontiers(rw, block));
        }
        &self.branches[&region]
    }

    /// On the way up, `first` is a block's offset from its dominator's number.
    fn number(&mut self, order: &[Block]) {
        for &block in order.iter().rev() {
            self.nodes[block.index()].size += 1;
            if let Some(parent) = self.dominator(block) {
                self.nodes[block.index()].first = self.nodes[parent.index()].size + 1;
                self.nodes[parent.index()].size += self.nodes[block.index()].size;
            }
        }
        for &block in order {
            self.nodes[block.index()].first += self.dominator(block).map_or(0, |parent| self.first(parent));
        }
    }

    fn add_to_frontiers(&mut self, rw: &Rewriter, join: Block) {
        for (branch, _) in rw.edges_to(join) {
            let mut runner = rw.body().block_of(branch).filter(|&block| self.is_reachable(block));
            while let Some(block) = runner.filter(|_| runner != self.dominator(join)) {
                let frontier = &mut self.nodes[block.index()].frontier;
                if frontier.last() == Some(&join) {
                    break;
                }
                frontier.push(join);
                runner = self.dominator(block);
            }
        }
    }

    pub fn is_reachable(&self, block: Block) -> bool {
        self.dominance.is_reachable(block)
    }

    pub fn dominator(&self, block: Block) -> Option<Block> {
        self.dominance.immediate_dominator(block)
    }

    fn first(&self, block: Block) -> u32 {
        self.nodes[block.index()].first
    }

    /// The blocks below `home` where the values of different `writers` meet.
    pub fn joins(&mut self, home: Block, writers: impl Iterator<Item = Block>) -> Vec<Block> {
        self.stamp += 1;
        let (mut pending, mut joins) = (writers.collect::<Vec<_>>(), Vec::new());
        while let Some(block) = pending.pop() {
            for index in 0..self.nodes[block.index()].frontier.len() {
                let join = self.nodes[block.index()].frontier[index];
                let is_new = std::mem::replace(&mut self.nodes[join.index()].stamp, self.stamp) != self.stamp;
                if is_new && join != home && self.dominance.dominates(home, join) {
                    joins.push(join);
                    pending.push(join);
                }
            }
        }
        joins
    }

    /// Prepares to find the nearest of some reachable blocks above any other.
    pub fn nearest_of(&self, blocks: impl Iterator<Item = Block>) -> Nearest {
        let mut blocks: Vec<_> = blocks.collect();
        blocks.sort_unstable_by_key(|&block| self.first(block));
        blocks.dedup();
        let (mut spans, mut open) = (vec![(0, None)], Vec::<Block>::new());
        let end = |block: Block| self.first(block) + self.nodes[block.index()].size;
        for next in blocks.into_iter().map(Some).chain([None]) {
            let start = next.map_or(u32::MAX, |block| self.first(block));
            while let Some(closed) = open.pop_if(|block| end(*block) <= start) {
                spans.push((end(closed), open.last().copied()));
            }
            spans.push((start, next));
            open.extend(next);
        }
        Nearest(spans)
    }
}

/// Runs of the blocks' numbers: where each starts, and the answer for it.
pub(super) struct Nearest(Vec<(u32, Option<Block>)>);

impl Nearest {
    /// The nearest that dominates `block`, which may be itself.
    pub fn above(&self, flow: &Flow, block: Block) -> Option<Block> {
        let after = self.0.partition_point(|span| span.0 <= flow.first(block));
        self.0[after - 1].1.filter(|_| flow.is_reachable(block))
    }
}
