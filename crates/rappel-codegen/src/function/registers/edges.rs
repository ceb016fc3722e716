//! What a block finds in registers, and the moves by which an edge or a call gets things there.
//!
//! Planning an edge leaves the allocator's state as it is, so all edges of a block start from the same one.

use std::ops::Range;

use super::{Allocator, Mover, Set, Source, bank_index, first, members, preferring};
use crate::function::live::{MaybeReg, Origin};
use crate::function::steps::{Class, Edge, Label, Part, Place, Reg, within};

#[derive(Clone, Copy)]
pub struct Move {
    to: Place,
    from: Source,
    class: Class,
}

#[derive(Clone, Default)]
pub(super) struct Entry {
    /// Among the buffers' `held`.
    pub held: Range<u32>,
    pub occupied: Set,
    pub saved: Set,
    /// Of an innermost loop's header: where the loop ends.
    pub loop_end: Option<u32>,
}

impl<M: Mover> Allocator<'_, M> {
    /// Takes on the state that the edges to this block leave.
    pub fn enter(&mut self, label: Label) {
        members(self.occupied).for_each(|register| self.release(register));
        let entry = self.buffers.entries[label.0 as usize].get_or_insert_default().clone();
        for index in entry.held {
            let (part, register) = self.buffers.held[index as usize];
            self.bind(register, part);
        }
        self.saved = entry.saved;
        match entry.loop_end {
            Some(end) => self.resident = (entry.occupied, end),
            None if self.position >= self.resident.1 => self.resident = (0, 0),
            None => {}
        }
    }

    /// Appends the moves of an edge to the buffer, and gives their range.
    pub fn plan_edge(&mut self, edge: &Edge) -> Range<usize> {
        let (start, first_move) = (self.steps.start_of(edge.target), self.buffers.moves.len());
        let arguments = within(&self.steps.passed, &edge.arguments);
        let block = &self.steps.blocks[edge.target.0 as usize];
        if self.buffers.entries[edge.target.0 as usize].is_none() {
            let held = self.buffers.held.len() as u32;
            let mut entry = Entry { held: held..held, ..Entry::default() };
            match block.latch {
                _ if block.is_abnormal => {}
                Some((latch, _)) => self.settle_header(&mut entry, start, arguments, latch),
                None => self.settle(&mut entry, start, arguments, block.predecessors > 1),
            }
            self.touched |= entry.occupied;
            let is_as_it_stands = arguments.is_empty() && block.latch.is_none() && !block.is_abnormal;
            self.buffers.entries[edge.target.0 as usize] = Some(entry);
            if is_as_it_stands {
                return first_move..first_move;
            }
        }
        let entry = self.buffers.entries[edge.target.0 as usize].clone().expect("the first edge has settled it");
        let mut may_stay_unsaved = 0;
        for index in entry.held {
            let (part, register) = self.buffers.held[index as usize];
            if part.0 < start || self.lives[part.0 as usize].origin == Origin::Constant {
                let now = self.register_of(part).filter(|_| entry.saved & register.bit() == 0);
                may_stay_unsaved |= now.map_or(0, Reg::bit);
                self.plan(Place::Reg(register), self.source(part), self.class(part));
            }
        }
        for register in members(self.occupied & !self.saved & !may_stay_unsaved) {
            let part = self.holder(register);
            if self.is_live_into(part, start) {
                let slot = self.slot_of(part);
                self.plan(Place::Slot(slot), Source::Place(Place::Reg(register)), self.class(part));
            }
        }
        self.plan_phis(start, arguments, block.latch.is_some());
        first_move..self.buffers.moves.len()
    }

    fn plan_phis(&mut self, start: u32, arguments: &[Part], is_header: bool) {
        let phis = start + 1..start + 1 + arguments.len() as u32;
        let mut later = Vec::new();
        for (phi, &argument) in phis.clone().zip(arguments) {
            let life = self.lives[phi as usize];
            if life.origin == Origin::Unused {
                continue;
            }
            let to = match life.arrival.get() {
                Some(register) => Place::Reg(register),
                // An edge back writes the slot even after the phi's last use.
                None if is_header && life.slot == 0 => {
                    self.lives[phi as usize].slot = self.new_slot(life.class, u32::MAX);
                    Place::Slot(self.lives[phi as usize].slot)
                }
                None => Place::Slot(self.slot_of(Part(phi))),
            };
            let class = std::cmp::min_by_key(life.class, self.class(argument), |class| class.bytes());
            let mut from = self.source(argument);
            if phis.contains(&argument.0) && from != Source::Place(to) {
                from = self.set_aside(from, class);
            }
            match to {
                Place::Reg(_) => self.plan(to, from, class),
                Place::Slot(_) => later.push(Move { to, from, class }),
            }
        }
        later.into_iter().for_each(|Move { to, from, class }| self.plan(to, from, class));
    }

    /// Gives the index of the first move.
    pub(super) fn plan_arguments(&mut self, arguments: &[(Part, Place)]) -> usize {
        let start = self.buffers.moves.len();
        if arguments.iter().all(|argument| matches!(argument.1, Place::Reg(_))) {
            arguments.iter().for_each(|&(part, to)| self.plan(to, self.source(part), self.class(part)));
            return start;
        }
        // A tail call overwrites the function's own parameters.
        let sources: Vec<_> =
            arguments.iter().map(|&(part, _)| self.set_aside(self.source(part), self.class(part))).collect();
        arguments.iter().zip(sources).for_each(|(&(part, to), from)| self.plan(to, from, self.class(part)));
        start
    }

    /// Copies what is in a slot that one of the moves may overwrite.
    fn set_aside(&mut self, from: Source, class: Class) -> Source {
        let Source::Place(Place::Slot(_)) = from else { return from };
        let copy = Place::Slot(self.new_slot(class, self.position));
        self.plan(copy, from, class);
        Source::Place(copy)
    }

    #[inline]
    fn plan(&mut self, to: Place, from: Source, class: Class) {
        // A part with no slot was not made on this path. Its range only happens to span the block.
        if from != Source::Place(to) && from != Source::Place(Place::Slot(0)) {
            self.buffers.moves.push(Move { to, from, class });
        }
    }

    /// Lets a block find things where they are now.
    fn settle(&mut self, entry: &mut Entry, start: u32, arguments: &[Part], is_join: bool) {
        for register in members(self.occupied) {
            let part = self.holder(register);
            let is_constant = self.lives[part.0 as usize].origin == Origin::Constant;
            if self.is_live_into(part, start) && !(is_join && is_constant && self.resident.0 & register.bit() == 0) {
                self.hold(entry, part, register, self.saved & register.bit() != 0);
            }
        }
        self.keep_phis_in_place(entry, start, arguments, Set::MAX);
        self.place_other_phis(entry, start, arguments.len(), Set::MAX, 0);
    }

    pub(super) fn hold(&mut self, entry: &mut Entry, part: Part, register: Reg, is_saved: bool) {
        self.buffers.held.push((part, register));
        entry.held.end += 1;
        entry.occupied |= register.bit();
        entry.saved |= Set::from(is_saved) << register.0;
    }

    pub(super) fn keep_phis_in_place(&mut self, entry: &mut Entry, start: u32, arguments: &[Part], allowed: Set) {
        for (phi, &argument) in (start + 1..).zip(arguments) {
            if let Some(register) = self.register_of(argument)
                && register.bit() & allowed & !entry.occupied != 0
                && self.lives[phi as usize].origin != Origin::Unused
            {
                self.lives[phi as usize].arrival = MaybeReg::some(register);
                self.hold(entry, Part(phi), register, false);
            }
        }
    }

    /// Leaves `spare` registers of each bank free.
    pub(super) fn place_other_phis(&mut self, entry: &mut Entry, start: u32, count: usize, wanted: Set, spare: u32) {
        for phi in (start + 1..).take(count) {
            let life = self.lives[phi as usize];
            let free = M::BANKS[bank_index(life.class)] & !entry.occupied;
            if life.origin == Origin::Unused || life.arrival != MaybeReg::NONE || free.count_ones() <= spare {
                continue;
            }
            let free = preferring(preferring(free, wanted), life.hint.get().map_or(0, Reg::bit));
            if let Some(register) = first(preferring(preferring(free, !self.occupied), !M::PRESERVED)) {
                self.lives[phi as usize].arrival = MaybeReg::some(register);
                self.hold(entry, Part(phi), register, false);
            }
        }
    }

    /// Whether planned moves keep the flags, and do no harm if the block is left along the `other` edge after all.
    pub fn are_harmless(&self, moves: Range<usize>, other: &Edge) -> bool {
        let passed = within(&self.steps.passed, &other.arguments).iter().filter_map(|&part| self.register_of(part));
        let is_needed = |&register: &Reg| self.lives[self.holder(register).0 as usize].end > self.position;
        let needed =
            passed.chain(members(self.occupied).filter(is_needed)).fold(0, |set, register| set | register.bit());
        self.buffers.moves[moves].iter().all(|planned| match (planned.to, planned.from) {
            (Place::Reg(to), Source::Place(_)) => to.bit() & needed == 0,
            _ => false,
        })
    }

    /// Makes planned moves as if all at once. Those to slots come first, in their order.
    pub fn make_moves(&mut self, range: Range<usize>) {
        let (asm, steps, moves) = (&mut *self.asm, self.steps, &self.buffers.moves[range]);
        let (mut pending, mut sources, mut classes) = (0, [Reg(0); 32], [Class::I64; 32]);
        for &Move { to, from, class } in moves {
            match (to, from) {
                (Place::Slot(_), _) => asm.copy(steps, to, from, class),
                (Place::Reg(to), Source::Place(Place::Reg(from))) => {
                    (sources[usize::from(to.0)], classes[usize::from(to.0)]) = (from, class);
                    pending |= to.bit();
                }
                _ => {}
            }
        }
        while let Some(any) = first(pending) {
            let read = members(pending).fold(0, |read, to| read | sources[usize::from(to.0)].bit());
            for to in members(pending & !read) {
                let from = Source::Place(Place::Reg(sources[usize::from(to.0)]));
                asm.copy(steps, Place::Reg(to), from, classes[usize::from(to.0)]);
            }
            if pending & !read != 0 {
                pending &= read;
                continue;
            }
            // Only cycles are left.
            let from = sources[usize::from(any.0)];
            asm.swap(any, from);
            pending &= !any.bit();
            for to in members(pending) {
                if sources[usize::from(to.0)] == any {
                    sources[usize::from(to.0)] = from;
                    pending &= !(Set::from(to == from) << to.0);
                }
            }
        }
        for &Move { to, from, class } in moves {
            if matches!(to, Place::Reg(_)) && !matches!(from, Source::Place(Place::Reg(_))) {
                asm.copy(steps, to, from, class);
            }
        }
    }
}
