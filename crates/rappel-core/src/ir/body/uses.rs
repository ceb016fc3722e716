//! Who uses each value, and who branches to each block.
//!
//! A use is a slot of one of the body's pools. The uses of one thing are a list that is linked through those slots, so
//! it is exact, and to add or remove a use takes constant time and no allocation.

use super::{Block, Body, Op, Value};

/// An op, and a position among its operands or successors.
pub type User = (Op, usize);

const NONE: u32 = u32::MAX;

/// The uses by those ops that were [added](UseIndex::add). Whoever changes such an op must keep the index current.
#[derive(Default)]
pub struct UseIndex {
    values: Lists,
    blocks: Lists,
}

#[derive(Default)]
struct Lists {
    /// Whether there are only counts, which are quicker to make.
    is_counting: bool,
    counts: Vec<u32>,
    firsts: Vec<u32>,
    links: Vec<Link>,
}

#[derive(Clone, Copy, Default)]
struct Link {
    user: Op,
    previous: u32,
    next: u32,
}

impl Lists {
    #[inline]
    fn add(&mut self, used: usize, slot: usize, user: Op) {
        if used >= self.counts.len() {
            self.counts.resize(used + 1, 0);
        }
        self.counts[used] += 1;
        if !self.is_counting {
            self.link(used, slot, user);
        }
    }

    fn link(&mut self, used: usize, slot: usize, user: Op) {
        self.firsts.resize(self.counts.len(), NONE);
        if slot >= self.links.len() {
            self.links.resize(slot + 1, Link::default());
        }
        let next = std::mem::replace(&mut self.firsts[used], slot as u32);
        self.links[slot] = Link { user, previous: NONE, next };
        if next != NONE {
            self.links[next as usize].previous = slot as u32;
        }
    }

    #[inline]
    fn remove(&mut self, used: usize, slot: usize) {
        self.counts[used] -= 1;
        if self.is_counting {
            return;
        }
        let Link { previous, next, .. } = self.links[slot];
        match previous {
            NONE => self.firsts[used] = next,
            _ => self.links[previous as usize].next = next,
        }
        if next != NONE {
            self.links[next as usize].previous = previous;
        }
    }

    #[inline]
    fn count(&self, used: usize) -> usize {
        self.counts.get(used).map_or(0, |&count| count as usize)
    }

    fn slots(&self, used: usize) -> impl Iterator<Item = (Op, usize)> + '_ {
        assert!(!self.is_counting, "this index only counts uses");
        let slot = |number: u32| (number != NONE).then_some(number as usize);
        let slots =
            std::iter::successors(self.firsts.get(used).copied().and_then(slot), move |&at| slot(self.links[at].next));
        slots.map(|at| (self.links[at].user, at))
    }

    fn reset(&mut self, things: usize, is_counting: bool) {
        self.is_counting = is_counting;
        self.counts.clear();
        self.counts.resize(things, 0);
        self.firsts.clear();
    }
}

impl UseIndex {
    /// The uses by every op within [`Body::ROOT`].
    pub fn of(body: &Body) -> Self {
        let mut index = Self::default();
        index.values.reset(body.value_count(), false);
        index.values.links.resize(body.operands.len(), Link::default());
        body.walk(Body::ROOT, &mut |op| index.add(body, op));
        index
    }

    /// Starts again, with the uses by every op that is in a block, and reuses the memory. From now on the index only
    /// counts: it cannot list [users](UseIndex::users) or [edges](UseIndex::edges_to).
    pub fn recount(&mut self, body: &Body) {
        self.values.reset(body.value_count(), true);
        self.blocks.reset(body.block_count(), true);
        for data in body.ops.iter().filter(|data| data.parent.is_some()) {
            body.operands[data.operands.range()].iter().for_each(|value| self.values.counts[value.index()] += 1);
            if data.edges != 0 {
                let successors = &body.successors[body.edges[data.edges as usize].successors.range()];
                successors.iter().for_each(|block| self.blocks.counts[block.index()] += 1);
            }
        }
    }

    /// Notes the operands and successors of `op`, but not those of the ops in its regions.
    pub fn add(&mut self, body: &Body, op: Op) {
        body.operand_slots(op).for_each(|slot| self.values.add(body.operands[slot].index(), slot, op));
        body.successor_slots(op).for_each(|slot| self.blocks.add(body.successors[slot].index(), slot, op));
    }

    /// Undoes [`UseIndex::add`].
    #[inline]
    pub fn remove(&mut self, body: &Body, op: Op) {
        body.operand_slots(op).for_each(|slot| self.values.remove(body.operands[slot].index(), slot));
        body.successor_slots(op).for_each(|slot| self.blocks.remove(body.successors[slot].index(), slot));
    }

    /// Changes an operand, in the body and here. Gives the old one.
    pub fn set_operand(&mut self, body: &mut Body, (op, position): User, value: Value) -> Value {
        let old = std::mem::replace(&mut body.operands_mut(op)[position], value);
        let slot = body.operand_slots(op).start + position;
        self.values.remove(old.index(), slot);
        self.values.add(value.index(), slot, op);
        old
    }

    /// Changes a successor, in the body and here. Gives the old one.
    pub fn set_successor(&mut self, body: &mut Body, (op, position): User, block: Block) -> Block {
        let old = std::mem::replace(&mut body.successors_mut(op)[position], block);
        let slot = body.successor_slots(op).start + position;
        self.blocks.remove(old.index(), slot);
        self.blocks.add(block.index(), slot, op);
        old
    }

    /// How many operands are `value`.
    #[inline]
    pub fn count(&self, value: Value) -> usize {
        self.values.count(value.index())
    }

    /// The operands that are `value`, the latest first.
    pub fn users<'a>(&'a self, body: &'a Body, value: Value) -> impl Iterator<Item = User> + 'a {
        self.values.slots(value.index()).map(|(op, slot)| (op, slot - body.operand_slots(op).start))
    }

    /// How many edges lead to `block`.
    pub fn edge_count(&self, block: Block) -> usize {
        self.blocks.count(block.index())
    }

    /// The edges that lead to `block`, the latest first.
    pub fn edges_to<'a>(&'a self, body: &'a Body, block: Block) -> impl Iterator<Item = User> + 'a {
        self.blocks.slots(block.index()).map(|(op, slot)| (op, slot - body.successor_slots(op).start))
    }
}

impl Body {
    #[inline]
    fn operand_slots(&self, op: Op) -> std::ops::Range<usize> {
        self.ops[op.index()].operands.range()
    }

    #[inline]
    fn successor_slots(&self, op: Op) -> std::ops::Range<usize> {
        self.edges[self.ops[op.index()].edges as usize].successors.range()
    }
}
