//! What a loop keeps in registers from round to round.
//!
//! Every loop keeps its phis. An innermost one also gets what it uses most from outside, as far as its own values
//! leave room, and all else goes to its slot before the loop. Each step is in one innermost loop, so this is linear.

use std::cmp::Reverse;

use super::edges::Entry;
use super::{Allocator, Mover, Set, bank_index, first, members, preferring};
use crate::function::live::{Loop, MaybeReg, Origin};
use crate::function::steps::{Op, Part, within};

/// How many registers of a bank the phis leave for a loop's body.
const SPARE: u32 = 2;

impl<M: Mover> Allocator<'_, M> {
    /// `latch` is the index of the last edge back.
    pub(super) fn settle_header(&mut self, entry: &mut Entry, start: u32, arguments: &[Part], latch: u32) {
        let found = self.loops[self.loops.partition_point(|other| other.start > start)];
        let calls_before_end = &self.calls[self.calls.partition_point(|&call| call >= found.end)..];
        let has_call = calls_before_end.first().is_some_and(|&call| call > start);
        let allowed = if has_call { M::PRESERVED } else { Set::MAX };
        let mut room = [0; 2];
        if found.is_innermost {
            entry.loop_end = Some(found.end);
            let pressure = self.survey(found);
            room = [0, 1].map(|bank| (M::BANKS[bank].count_ones() - 1).saturating_sub(pressure[bank]));
            if has_call {
                let phis = |bank| {
                    let phis = self.lives[start as usize + 1..][..arguments.len()].iter();
                    phis.filter(|phi| phi.origin != Origin::Unused && bank_index(phi.class) == bank).count() as u32
                };
                let preserved = |bank: usize| (M::BANKS[bank] & M::PRESERVED).count_ones();
                room = [0, 1].map(|bank| room[bank].min(preserved(bank).saturating_sub(phis(bank) + 1)));
            }
        }
        let mut invariants = std::mem::take(&mut self.buffers.invariants);
        let count = invariants.len();
        invariants.retain(|part| {
            let life = &mut self.lives[part.0 as usize];
            life.weight = 0;
            let room = &mut room[bank_index(life.class)];
            room.checked_sub(1).map(|less| *room = less).is_some()
        });
        // If one may be evicted in the loop, it had better be stored before.
        let must_save = has_call || invariants.len() < count;
        invariants.retain(|&part| match self.register_of(part).filter(|register| register.bit() & allowed != 0) {
            Some(register) => {
                self.hold(entry, part, register, must_save || self.saved & register.bit() != 0);
                false
            }
            None => true,
        });
        self.keep_phis_in_place(entry, start, arguments, allowed);
        self.place_other_phis(entry, start, arguments.len(), allowed, SPARE);
        for part in invariants.drain(..) {
            let free = M::BANKS[bank_index(self.class(part))] & allowed & !entry.occupied;
            if let Some(register) = first(preferring(preferring(free, !self.occupied), !M::PRESERVED)) {
                self.hold(entry, part, register, true);
            }
        }
        self.buffers.invariants = invariants;
        if !must_save {
            self.keep_bystanders(entry, found, room);
        }
        let next_round = within(&self.steps.passed, &self.steps.edges[latch as usize].arguments);
        for (phi, argument) in (start as usize + 1..).zip(next_round) {
            let arrival = self.lives[phi].arrival;
            if let Some(life) = self.lives.get_mut(argument.0 as usize).filter(|_| arrival != MaybeReg::NONE) {
                life.hint = arrival;
            }
        }
    }

    /// What is needed only after the loop stays where it is, if there is room.
    fn keep_bystanders(&mut self, entry: &mut Entry, found: Loop, mut room: [u32; 2]) {
        for register in members(self.occupied & !entry.occupied) {
            let part = self.holder(register);
            let life = &self.lives[part.0 as usize];
            let room = &mut room[bank_index(life.class)];
            let is_held = within(&self.buffers.held, &entry.held).iter().any(|held| held.0 == part);
            if *room > 0 && life.end > found.end && life.origin != Origin::Constant && !is_held {
                *room -= 1;
                self.hold(entry, part, register, self.saved & register.bit() != 0);
            }
        }
    }

    /// Lists what the loop uses from outside, the most used first. Gives the most registers that its own values take.
    fn survey(&mut self, found: Loop) -> [u32; 2] {
        let (invariants, deaths) = (&mut self.buffers.invariants, &mut self.buffers.deaths);
        deaths.clear();
        deaths.resize((found.end - found.start) as usize, [0; 2]);
        let (mut pressure, mut most) = ([0; 2], [0; 2]);
        for position in found.start..found.end {
            let (step, life) = (&self.steps.list[position as usize], self.lives[position as usize]);
            if life.origin == Origin::Unused {
                continue;
            }
            for operand in step.operands {
                let Some(used) = self.lives.get_mut(operand.0 as usize) else { continue };
                let is_worthwhile = match self.steps.list[operand.0 as usize].op {
                    Op::Frame | Op::Outgoing => false,
                    Op::Integer => self.steps.known(operand).is_some_and(|value| i32::try_from(value).is_err()),
                    op => op.is_constant() || operand.0 < found.start,
                };
                if is_worthwhile {
                    invariants.extend((used.weight == 0).then_some(operand));
                    // An address needs its registers, while arithmetic can take an operand from memory.
                    let is_access = matches!(step.op, Op::Load { .. } | Op::Store { .. });
                    used.weight = used.weight.saturating_add(2 + u16::from(is_access));
                }
            }
            let dying = deaths[(position - found.start) as usize];
            pressure = [pressure[0] - dying[0], pressure[1] - dying[1]];
            if life.origin == Origin::Computed && life.end > position {
                let bank = bank_index(life.class);
                pressure[bank] += 1;
                most[bank] = pressure[bank].max(most[bank]);
                if let Some(dying) = deaths.get_mut((life.end - found.start) as usize) {
                    dying[bank] += 1;
                }
            }
        }
        invariants.sort_unstable_by_key(|part| (Reverse(self.lives[part.0 as usize].weight), part.0));
        most
    }
}
