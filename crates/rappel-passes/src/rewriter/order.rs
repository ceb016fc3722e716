//! What comes before what. It is worked out for a block or a region when it is asked for, and kept while it holds.

use rappel_core::prelude::*;

use super::Rewriter;

/// Ops are numbered this far apart, so that new ones find room between them.
const SPACING: u64 = 1 << 32;

/// A new op follows the one before it this closely, since more are likely to go after it.
const STEP: u64 = 1 << 12;

#[derive(Default)]
pub(super) struct Order {
    numbers: Vec<u64>,
    is_numbered: Vec<bool>,
    dominance: Dominance,
    has_dominance: Vec<bool>,
}

impl Order {
    /// For an op that has just been put in its block.
    pub fn note_linked(&mut self, body: &Body, op: Op) {
        body.successors(op).iter().for_each(|&next| self.forget_edges(body, next));
        let Some(block) = body.block_of(op).filter(|block| self.is_numbered.get(block.index()) == Some(&true)) else {
            return;
        };
        let low = body.previous_op(op).map_or(0, |previous| self.numbers[previous.index()]);
        let step = body.next_op(op).map_or(SPACING, |next| STEP.min((self.numbers[next.index()] - low) / 2));
        self.numbers.resize(body.op_count(), 0);
        self.numbers[op.index()] = low + step;
        self.is_numbered[block.index()] = step > 0;
    }

    /// For a block that is new in its region, or has gained or lost an edge.
    pub fn forget_edges(&mut self, body: &Body, block: Block) {
        if let Some(known) = body.region_of(block).and_then(|region| self.has_dominance.get_mut(region.index())) {
            *known = false;
        }
    }
}

impl Rewriter<'_> {
    /// Whether `first` comes before `second`, which is in the same block.
    pub fn precedes(&mut self, first: Op, second: Op) -> bool {
        let (order, block) = (&mut self.order, self.body.block_of(first).unwrap_or(Body::ROOT));
        order.is_numbered.resize(self.body.block_count(), false);
        order.numbers.resize(self.body.op_count(), 0);
        if !std::mem::replace(&mut order.is_numbered[block.index()], true) {
            self.body.ops(block).zip(1..).for_each(|(op, rank)| order.numbers[op.index()] = rank * SPACING);
        }
        order.numbers[first.index()] < order.numbers[second.index()]
    }

    /// Dominance among the blocks of `region`. It is worked out again only after an edge there has changed.
    pub fn dominance(&mut self, region: Region) -> &Dominance {
        self.order.has_dominance.resize(self.body.region_count(), false);
        if !std::mem::replace(&mut self.order.has_dominance[region.index()], true) {
            self.order.dominance.add_region(self.body, region);
        }
        &self.order.dominance
    }

    /// Whether `first` has always finished when `second` starts. They may be in different blocks and regions.
    pub fn dominates(&mut self, first: Op, second: Op) -> bool {
        self.body.block_of(first).is_some_and(|block| self.reaches(block, Some(first), second))
    }

    /// Whether `value` is defined on every way to `user`.
    pub fn is_available(&mut self, value: Value, user: Op) -> bool {
        self.body.defining_block(value).is_some_and(|block| self.reaches(block, self.body.defining_op(value), user))
    }

    /// Whether the place after `op`, or else the start of `block`, dominates `user`.
    fn reaches(&mut self, block: Block, op: Option<Op>, user: Op) -> bool {
        let region = self.body.region_of(block);
        let outwards = std::iter::successors(Some(user), |&inner| self.body.parent_op(inner));
        let mut placed = outwards.filter_map(|outer| Some((outer, self.body.block_of(outer)?)));
        let Some((user, other)) = placed.find(|&(_, other)| self.body.region_of(other) == region) else { return false };
        match region.filter(|_| other != block) {
            Some(region) => self.dominance(region).dominates(block, other),
            None => op.is_none_or(|op| self.precedes(op, user)),
        }
    }
}
