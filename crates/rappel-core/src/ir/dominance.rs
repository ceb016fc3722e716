//! Dominance among the blocks of a region, in near-linear time and without recursion.

use super::{Block, Body, Region};

const NONE: u32 = u32::MAX;

/// Answers for the regions that were [added](Dominance::add_region), all of one body.
#[derive(Default)]
pub struct Dominance {
    nodes: Vec<Node>,
}

#[derive(Clone, Copy)]
struct Node {
    /// The block's number in a preorder of the dominator tree, or `NONE` if nothing reaches it.
    first: u32,
    /// How many blocks it dominates, itself included.
    size: u32,
    parent: Option<Block>,
}

const UNREACHED: Node = Node { first: NONE, size: 0, parent: None };

impl Dominance {
    /// Lengauer and Tarjan's algorithm, in its simple form.
    pub fn add_region(&mut self, body: &Body, region: Region) {
        self.nodes.resize(body.block_count(), UNREACHED);
        body.blocks(region).for_each(|block| self.nodes[block.index()] = UNREACHED);
        let Some(entry) = body.entry(region) else { return };

        // Until the tree is built, `first` is a block's number in the depth-first search.
        let (mut order, mut search_parent, mut edges) = (Vec::new(), Vec::new(), Vec::new());
        let mut pending = vec![(entry, 0)];
        while let Some((block, from)) = pending.pop() {
            let node = &mut self.nodes[block.index()];
            if node.first == NONE {
                node.first = order.len() as u32;
                order.push(block);
                search_parent.push(from);
                pending.extend(body.block_successors(block).iter().map(|&next| (next, node.first)));
            }
            edges.push((node.first, from));
        }
        edges.sort_unstable();
        let dominators = immediate_dominators(&search_parent, &edges);

        let mut sizes = vec![1; order.len()];
        (1..order.len()).rev().for_each(|node| sizes[dominators[node] as usize] += sizes[node]);
        let mut next_free = vec![1; order.len()];
        self.nodes[entry.index()] = Node { first: 0, size: sizes[0], parent: None };
        for node in 1..order.len() {
            let parent = dominators[node] as usize;
            let first = next_free[parent];
            next_free[parent] += sizes[node];
            next_free[node] = first + 1;
            self.nodes[order[node].index()] = Node { first, size: sizes[node], parent: Some(order[parent]) };
        }
    }

    /// Whether a way leads to the block from its region's entry.
    pub fn is_reachable(&self, block: Block) -> bool {
        self.nodes[block.index()].first != NONE
    }

    /// The nearest other block that is on every way to this one.
    pub fn immediate_dominator(&self, block: Block) -> Option<Block> {
        self.nodes[block.index()].parent
    }

    /// For two blocks of one region. Every block dominates itself, and those that nothing reaches.
    pub fn dominates(&self, above: Block, below: Block) -> bool {
        let (above, below) = (self.nodes[above.index()], self.nodes[below.index()]);
        below.first == NONE || below.first.wrapping_sub(above.first) < above.size
    }
}

/// Nodes are numbered in search order, and `edges` are `(to, from)`, sorted.
fn immediate_dominators(search_parent: &[u32], edges: &[(u32, u32)]) -> Vec<u32> {
    let count = search_parent.len();
    let numbers = || (0..count as u32).collect();
    let mut forest = Forest { ancestor: vec![NONE; count], best: numbers(), semi: numbers(), path: Vec::new() };
    let mut dominators = vec![0; count];
    let (mut bucket, mut next_in_bucket) = (vec![NONE; count], vec![NONE; count]);
    let mut edges = edges.iter().rev().peekable();
    for node in (1..count).rev() {
        while let Some(&(_, from)) = edges.next_if(|edge| edge.0 as usize == node) {
            let best = forest.best_above(from);
            forest.semi[node] = forest.semi[node].min(forest.semi[best]);
        }
        next_in_bucket[node] = std::mem::replace(&mut bucket[forest.semi[node] as usize], node as u32);
        let parent = search_parent[node];
        forest.ancestor[node] = parent;
        let mut waiting = std::mem::replace(&mut bucket[parent as usize], NONE);
        while waiting != NONE {
            let best = forest.best_above(waiting);
            dominators[waiting as usize] = if forest.semi[best] < parent { best as u32 } else { parent };
            waiting = next_in_bucket[waiting as usize];
        }
    }
    for node in 1..count {
        if dominators[node] != forest.semi[node] {
            dominators[node] = dominators[dominators[node] as usize];
        }
    }
    dominators
}

struct Forest {
    ancestor: Vec<u32>,
    best: Vec<u32>,
    semi: Vec<u32>,
    path: Vec<usize>,
}

impl Forest {
    /// The node with the least semidominator on the way up from `start`. Shortens that way.
    fn best_above(&mut self, start: u32) -> usize {
        let mut node = start as usize;
        while self.ancestor[node] != NONE && self.ancestor[self.ancestor[node] as usize] != NONE {
            self.path.push(node);
            node = self.ancestor[node] as usize;
        }
        while let Some(node) = self.path.pop() {
            let above = self.ancestor[node] as usize;
            if self.semi[self.best[above] as usize] < self.semi[self.best[node] as usize] {
                self.best[node] = self.best[above];
            }
            self.ancestor[node] = self.ancestor[above];
        }
        self.best[start as usize] as usize
    }
}

/// The reachable blocks of a region, each after the blocks that dominate it.
///
/// `seen` is scratch for the whole body, so that many small regions cost no more than their size. On return
/// it is set for exactly the reachable blocks of this region.
pub fn reverse_post_order(body: &Body, region: Region, seen: &mut Vec<bool>) -> Vec<Block> {
    seen.resize(body.block_count(), false);
    body.blocks(region).for_each(|block| seen[block.index()] = false);
    let Some(entry) = body.entry(region) else { return Vec::new() };
    let (mut order, mut stack) = (Vec::new(), vec![(entry, body.block_successors(entry).iter())]);
    seen[entry.index()] = true;
    while let Some((block, successors)) = stack.last_mut() {
        match successors.rfind(|next| !seen[next.index()]) {
            Some(&next) => {
                seen[next.index()] = true;
                stack.push((next, body.block_successors(next).iter()));
            }
            None => {
                order.push(*block);
                stack.pop();
            }
        }
    }
    order.reverse();
    order
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::builtin::UNREGISTERED;
    use crate::ir::{Loc, OpState};

    fn is_reached_avoiding(body: &Body, blocks: &[Block], avoided: Block, target: Block) -> bool {
        let (mut seen, mut pending) = (vec![avoided], vec![blocks[0]]);
        while let Some(block) = pending.pop() {
            if !seen.contains(&block) {
                seen.push(block);
                pending.extend(body.block_successors(block));
            }
        }
        target != avoided && seen.contains(&target)
    }

    #[test]
    fn a_block_dominates_just_those_that_cannot_be_reached_without_it() {
        let mut seed = 1u64;
        let mut below = |bound: usize| {
            seed = seed.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1_442_695_040_888_963_407);
            (seed >> 33) as usize % bound
        };
        for _ in 0..500 {
            let mut body = Body::default();
            let region = body.new_region();
            let blocks: Vec<_> = (0..2 + below(10)).map(|_| body.new_block()).collect();
            for &block in &blocks {
                let mut branch = OpState::new(&UNREGISTERED, Loc::UNKNOWN);
                branch.successors = (0..below(4)).map(|_| blocks[1 + below(blocks.len() - 1)]).collect();
                let branch = body.create(&branch);
                body.append_block(region, block);
                body.append(block, branch);
            }
            let mut dominance = Dominance::default();
            dominance.add_region(&body, region);
            for (&above, &target) in blocks.iter().flat_map(|above| blocks.iter().map(move |target| (above, target))) {
                assert_eq!(dominance.dominates(above, target), !is_reached_avoiding(&body, &blocks, above, target));
            }
        }
    }
}
