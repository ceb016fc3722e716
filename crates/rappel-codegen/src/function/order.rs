//! The order of a function's blocks.
//!
//! It is reverse postorder, but for the blocks of each loop being together. Even in a tangle of branches a block
//! follows its ancestors in the search, so it follows its dominators and at least one predecessor.

use std::ops::Range;

use rappel_llvm::{Block, Function};

use super::steps::within;

const NONE: u32 = u32::MAX;

#[derive(Default)]
pub struct Order {
    /// Only those that the entry reaches.
    pub blocks: Vec<Block>,
    /// In preorder.
    nodes: Vec<Node>,
    /// By block: its node.
    numbers: Vec<u32>,
    /// The source of an edge, and the next edge into the same node.
    edges: Vec<(u32, u32)>,
    postorder: Vec<u32>,
    visits: Vec<Visit>,
    work: Vec<u32>,
    /// By block: the place among `blocks` of an innermost loop that only this block leads into.
    loops_after: Vec<Range<u32>>,
    /// Some loop has a way in that misses its header, so a cycle may have blocks that are in no loop.
    is_tangled: bool,
}

struct Node {
    block: Block,
    last_descendant: u32,
    first_edge: u32,
    /// Of the innermost loop around it that is not its own.
    header: u32,
    /// Leads to the header of the outermost loop around it that has been found.
    merged: u32,
    first_member: u32,
    next_member: u32,
    is_header: bool,
    /// Of the header of an innermost loop with one way in: where that comes from, and the number of blocks.
    plain_loop: Option<(u32, u32)>,
}

enum Visit {
    Enter { block: Block, from: u32 },
    Leave(u32),
}

impl Order {
    pub fn find(&mut self, function: &Function) {
        self.blocks.clear();
        self.loops_after.clear();
        self.is_tangled = false;
        if function.block_count() == 1 {
            return self.blocks.push(Block::default());
        }
        if self.search(function) {
            self.loops_after.resize(function.block_count(), 0..0);
            self.find_loops();
        }
        for &node in &self.postorder[..self.postorder.len() - 1] {
            let header = self.nodes[node as usize].header as usize;
            self.nodes[node as usize].next_member = std::mem::replace(&mut self.nodes[header].first_member, node);
        }
        self.work.push(0);
        while let Some(node) = self.work.pop() {
            let node = &self.nodes[node as usize];
            if let Some((from, count)) = node.plain_loop {
                let start = self.blocks.len() as u32;
                self.loops_after[self.nodes[from as usize].block.index()] = start..start + count;
            }
            self.blocks.push(node.block);
            self.work.extend([node.next_member, node.first_member].into_iter().filter(|&next| next != NONE));
        }
    }

    /// The blocks of an innermost loop that only this block leads into, if there is one.
    pub fn loop_after(&self, block: Block) -> &[Block] {
        self.loops_after.get(block.index()).map_or(&[], |place| within(&self.blocks, place))
    }

    /// Whether the block surely runs at most once in a call.
    pub fn runs_once(&self, block: Block) -> bool {
        let is_in_loop = |node: &Node| node.is_header || node.header != 0;
        block == Block::default() || !self.is_tangled && !is_in_loop(&self.nodes[self.numbers[block.index()] as usize])
    }

    /// Tells whether there is a loop.
    fn search(&mut self, function: &Function) -> bool {
        self.nodes.clear();
        self.edges.clear();
        self.postorder.clear();
        self.numbers.clear();
        self.numbers.resize(function.block_count(), NONE);
        self.visits.push(Visit::Enter { block: Block::default(), from: 0 });
        let mut has_loop = false;
        while let Some(visit) = self.visits.pop() {
            let count = self.nodes.len() as u32;
            match visit {
                Visit::Leave(node) => {
                    self.nodes[node as usize].last_descendant = count - 1;
                    self.postorder.push(node);
                }
                Visit::Enter { block, from } => {
                    if self.numbers[block.index()] == NONE {
                        self.numbers[block.index()] = count;
                        self.nodes.push(Node {
                            block,
                            last_descendant: NONE,
                            first_edge: NONE,
                            header: 0,
                            merged: count,
                            first_member: NONE,
                            next_member: NONE,
                            is_header: false,
                            plain_loop: None,
                        });
                        self.visits.push(Visit::Leave(count));
                        // The last successor is searched first, so the first one is laid out first.
                        self.visits.extend(function.successors(block).map(|block| Visit::Enter { block, from: count }));
                    } else {
                        has_loop |= self.nodes[self.numbers[block.index()] as usize].last_descendant == NONE;
                    }
                    let node = &mut self.nodes[self.numbers[block.index()] as usize];
                    self.edges.push((from, std::mem::replace(&mut node.first_edge, self.edges.len() as u32)));
                }
            }
        }
        has_loop
    }

    /// A loop is the descendants of its header that lead back to it. Inner ones come first, and then count as one node.
    fn find_loops(&mut self) {
        for header in (1..self.nodes.len() as u32).rev() {
            let descendants = header..=self.nodes[header as usize].last_descendant;
            let (mut is_header, mut is_innermost, mut size, mut ways_in, mut way_in) = (false, true, 0, 0, NONE);
            self.work.push(header);
            while let Some(node) = self.work.pop() {
                let mut edge = self.nodes[node as usize].first_edge;
                (size, is_innermost) = (size + 1, is_innermost && !self.nodes[node as usize].is_header);
                while let Some(&(from, next)) = self.edges.get(edge as usize) {
                    edge = next;
                    if !descendants.contains(&from) {
                        (ways_in, way_in) = (ways_in + 1, from);
                        self.is_tangled |= node != header;
                        continue;
                    }
                    is_header = true;
                    let member = self.outermost(from);
                    if member != header {
                        let node = &mut self.nodes[member as usize];
                        (node.header, node.merged) = (header, header);
                        self.work.push(member);
                    }
                }
            }
            let node = &mut self.nodes[header as usize];
            node.is_header = is_header;
            node.plain_loop = (is_header && is_innermost && ways_in == 1).then_some((way_in, size));
        }
    }

    fn outermost(&mut self, mut node: u32) -> u32 {
        loop {
            let parent = self.nodes[node as usize].merged;
            if parent == node {
                return node;
            }
            let grandparent = self.nodes[parent as usize].merged;
            self.nodes[node as usize].merged = grandparent;
            node = grandparent;
        }
    }
}
