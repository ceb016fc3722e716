//! Keeping in values what was loaded or stored: one walk, which notes when each kind of memory was last touched.

use rappel_core::prelude::*;

use super::classes::{Class, Classes, Clocks};
use super::families::{Families, Family};
use super::{MemoryOps, Path, Role, Transfer};
use crate::Rewriter;
use crate::facts::is_isolated;
use crate::folds::drop_unread_buffer;

/// Replaces a load by what an earlier load or store of the same place had, removes a store that is overwritten before
/// anything can read it, and removes the buffers that are then only written.
pub fn replace_with_scalars(ctx: &Context, body: &mut Body, table: &MemoryOps) {
    if table.find(body, |role| matches!(role, Role::Load(_) | Role::Store(..))).is_empty() {
        return;
    }
    let (is_open, rw) = (vec![false; body.block_count()], Rewriter::new(ctx, body));
    let (classes, (families, known, reads, writes)) = (Classes::of(&rw), default());
    let mut pass = Pass { rw, table, classes, families, known, reads, writes, is_open, now: 0, floor: 0 };
    pass.block(Body::ROOT);
    for op in pass.classes.allocations {
        drop_unread_buffer(pass.rw.take(op));
    }
    pass.rw.hide_counters_from_symbols();
}

struct Pass<'a> {
    rw: Rewriter<'a>,
    table: &'a MemoryOps,
    classes: Classes,
    families: Families,
    /// By the family and the constants in the indices.
    known: HashMap<(Family, Path), Known>,
    reads: Clocks,
    writes: Clocks,
    /// Whether a block is around the op being walked.
    is_open: Vec<bool>,
    now: usize,
    /// Nothing from before this time is known to hold.
    floor: usize,
}

/// The last access to a place.
#[derive(Clone, Copy)]
struct Known {
    value: Value,
    block: Block,
    time: usize,
    store: Option<Op>,
}

impl Pass<'_> {
    fn block(&mut self, block: Block) {
        self.is_open[block.index()] = true;
        let mut next = self.rw.body().first_op(block);
        while let Some(id) = next {
            next = self.rw.body().next_op(id);
            self.now += 1;
            if let Some(transfer) = self.table.transfer(self.rw.at(id)) {
                self.transfer(id, block, transfer);
                continue;
            }
            self.note_effects(id);
            if !self.rw.body().regions(id).is_empty() {
                self.regions(id);
            }
        }
        self.is_open[block.index()] = false;
    }

    fn regions(&mut self, id: Op) {
        let op = self.rw.at(id);
        let blocks: SmallVec<[Block; 2]> = op.regions().iter().flat_map(|&region| op.body.blocks(region)).collect();
        let has_branches = blocks.iter().any(|&block| op.body.next_block(block).is_some());
        let forgets = has_branches || is_isolated(op) || op.runs().is_none();
        if op.has(Trait::Graph) || !op.is_registered() {
            return self.note_effects_within(id);
        }
        if op.is_loop() {
            self.note_effects_within(id);
        }
        for block in blocks {
            self.floor = if forgets { self.now } else { self.floor };
            self.block(block);
        }
        self.now += 1;
        self.note_effects(id);
    }

    fn note_effects_within(&mut self, id: Op) {
        let matters = |op: &OpRef| !op.def().has_no_effects() || !op.regions().is_empty();
        let inner: Vec<Op> = self.rw.at(id).children().filter(matters).map(|op| op.id).collect();
        for op in inner {
            self.note_effects(op);
            self.note_effects_within(op);
        }
    }

    fn note_effects(&mut self, id: Op) {
        let op = self.rw.at(id);
        if op.def().has_no_effects() {
            return;
        }
        for Access { effect, on } in op.accesses() {
            let class = on.map_or(Class::Unknown, |buffer| self.classes.class(&self.rw, buffer));
            match effect {
                Effect::Read => self.reads.note(class, None, self.now),
                Effect::Write | Effect::Free => self.writes.note(class, None, self.now),
                Effect::Allocate | Effect::AllocateOnStack => {}
            }
            // To read and write one buffer may be atomic, and so show threads each other's writes.
            if effect == Effect::Write && op.accesses().any(|other| other == Access { effect: Effect::Read, on }) {
                self.reads.note(Class::Unknown, None, self.now);
                self.writes.note(Class::Unknown, None, self.now);
            }
        }
    }

    fn transfer(&mut self, id: Op, block: Block, transfer: Transfer) {
        let (op, Transfer { value, is_store, .. }) = (self.rw.at(id), transfer);
        let class = self.classes.class(&self.rw, transfer.address.buffer(op));
        let place @ (family, _) = self.families.place(&self.rw, op, transfer);
        let earlier = self.known.get(&place).copied();
        let earlier = earlier.filter(|it| self.is_open[it.block.index()] && it.time > self.floor);
        if is_store {
            let unread = earlier.filter(|it| it.block == block && it.time > self.reads.last(class, family));
            if let Some(overwritten) = unread.and_then(|it| it.store) {
                self.rw.erase(overwritten);
            }
            self.writes.note(class, Some(family), self.now);
        } else if let Some(earlier) = earlier.filter(|it| it.time > self.writes.last(class, family))
            && self.rw.take(id).replace(&[earlier.value]).is_some()
        {
            return;
        } else {
            self.reads.note(class, Some(family), self.now);
        }
        self.known.insert(place, Known { value, block, time: self.now, store: is_store.then_some(id) });
    }
}
