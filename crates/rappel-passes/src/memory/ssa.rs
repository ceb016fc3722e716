//! Which store's value reaches a block.
//!
//! A region's dominator tree and frontiers are worked out once. A slot then costs its stores, the blocks where they
//! meet and the edges into those that are read, and not the blocks in between.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::Rewriter;

/// The shape of the regions that were [added](Flow::add).
#[derive(Default)]
pub(super) struct Flow {
    dominance: Dominance,
    nodes: Vec<Node>,
    edges: HashMap<Region, Edges>,
    seen: Vec<bool>,
}

/// What all the branches of a region can be made to pass.
#[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Edges {
    Nothing,
    LlvmValues,
    AnyValues,
}

impl Edges {
    fn of(branch: OpRef) -> Self {
        match branch.parts().successor_operand_ranges().filter(|_| branch.is_registered()) {
            None => Self::Nothing,
            Some(_) if branch.def().dialect() == llvm::DIALECT.name => Self::LlvmValues,
            Some(_) => Self::AnyValues,
        }
    }

    pub fn can_pass(self, ctx: &Context, ty: Type) -> bool {
        self == Self::AnyValues || self == Self::LlvmValues && llvm::is_compatible(ctx, ty)
    }
}

#[derive(Clone, Default)]
struct Node {
    /// The blocks that it dominates have the numbers `first..first + size`.
    first: u32,
    size: u32,
    frontier: SmallVec<[Block; 2]>,
}

impl Flow {
    pub fn add(&mut self, rw: &Rewriter, region: Region) -> Edges {
        if let Some(&edges) = self.edges.get(&region) {
            return edges;
        }
        let body = rw.body();
        self.dominance.add_region(body, region);
        self.nodes.resize_with(body.block_count(), default);
        let order = reverse_post_order(body, region, &mut self.seen);
        self.number(&order);
        order.into_iter().for_each(|block| self.add_to_frontiers(rw, block));
        let ends = body.blocks(region).filter_map(|block| body.last_op(block)).map(|last| rw.at(last));
        let edges = ends.filter(|last| !last.successors().is_empty()).map(Edges::of).min();
        *self.edges.entry(region).or_insert(edges.unwrap_or(Edges::AnyValues))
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

    /// The blocks below `home` where the values of different `writers` meet, or at least those on the way to `readers`.
    ///
    /// A slot may have many joins but a short life, or the other way round. Both searches get more and more steps until
    /// one ends.
    pub fn joins(&self, rw: &Rewriter, home: Block, writers: &[Block], readers: &[Block]) -> HashSet<Block> {
        let is_below = |join| join != home && self.dominance.dominates(home, join);
        let frontier = |block: Block| self.nodes[block.index()].frontier.iter().copied();
        let predecessors = |block| rw.edges_to(block).filter_map(|(branch, _)| rw.body().block_of(branch));
        let (written, mut steps) = (writers.iter().copied().collect::<HashSet<_>>(), 16 * writers.len());
        loop {
            if let Some(joins) = reach(writers, frontier, is_below, steps) {
                return joins;
            }
            if let Some(mut live) = reach(readers, predecessors, |block| !written.contains(&block), steps) {
                live.extend(readers);
                return reach(writers, frontier, |join| live.contains(&join), usize::MAX).unwrap_or_default();
            }
            steps = 2 * steps + 1;
        }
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

/// The blocks that one or more moves lead to from `starts`, if that can be told in so many steps.
fn reach<I: Iterator<Item = Block>>(
    starts: &[Block],
    moves: impl Fn(Block) -> I,
    is_allowed: impl Fn(Block) -> bool,
    mut steps: usize,
) -> Option<HashSet<Block>> {
    let (mut pending, mut found) = (starts.to_vec(), HashSet::new());
    while let Some(block) = pending.pop() {
        for next in moves(block) {
            steps = steps.checked_sub(1)?;
            pending.extend((is_allowed(next) && found.insert(next)).then_some(next));
        }
    }
    Some(found)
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
