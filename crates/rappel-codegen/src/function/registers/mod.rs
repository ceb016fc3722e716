//! Registers are handed out while the code is written.
//!
//! At every point a live part is in a register, or in its slot, or is a constant that can be made again. The first
//! edge to a block settles what the block finds in registers, and the others move things to match ([`edges`]).

mod edges;
mod loops;

use std::cmp::Reverse;
use std::collections::BinaryHeap;

pub use edges::Move;

use super::live::{Life, Liveness, Loop, MaybeReg, Origin};
use super::steps::{Call, Class, Part, Place, Reg, Steps, within};

/// A bit for each register.
pub type Set = u32;

/// What the allocator needs of a target's assembler.
pub trait Mover {
    /// The registers that it may hand out for integers, and for all else.
    const BANKS: [Set; 2];
    /// Those that a call keeps.
    const PRESERVED: Set;

    /// Changes no other register that the allocator has. Only making a constant may change the flags.
    fn copy(&mut self, steps: &Steps, to: Place, from: Source, class: Class);

    fn swap(&mut self, a: Reg, b: Reg);
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Source {
    Place(Place),
    Constant(Part),
}

/// What one function leaves to the next.
#[derive(Default)]
pub struct Buffers {
    /// By label.
    entries: Vec<Option<edges::Entry>>,
    held: Vec<(Part, Reg)>,
    pub moves: Vec<Move>,
    /// By size: each slot, after the last position that needs it.
    slots: [BinaryHeap<Reverse<(u32, i32)>>; 3],
    invariants: Vec<Part>,
    deaths: Vec<[u32; 2]>,
}

pub struct Allocator<'a, M> {
    pub asm: &'a mut M,
    pub steps: &'a Steps,
    pub buffers: &'a mut Buffers,
    pub lives: &'a mut [Life],
    /// The index of the current step.
    pub position: u32,
    /// The bytes below the frame pointer that are taken.
    pub frame_size: u64,
    /// Every register that has been written.
    pub touched: Set,
    loops: &'a [Loop],
    /// Those that are still to come, the next one last.
    calls: &'a [u32],
    holders: [Part; 32],
    last_uses: [u32; 32],
    occupied: Set,
    /// Of the occupied ones, those whose part can be had again without them.
    saved: Set,
    /// Those that the current step works with.
    locked: Set,
    /// What the current innermost loop keeps from round to round, and where that loop ends.
    resident: (Set, u32),
}

impl Reg {
    #[inline]
    pub const fn bit(self) -> Set {
        1 << self.0
    }
}

#[inline]
pub fn members(mut set: Set) -> impl Iterator<Item = Reg> {
    std::iter::from_fn(move || {
        let next = first(set)?;
        set &= set - 1;
        Some(next)
    })
}

#[inline]
fn first(set: Set) -> Option<Reg> {
    (set != 0).then(|| Reg(set.trailing_zeros() as u8))
}

/// Those of `set` that are in `wanted`, if there are any.
#[inline]
fn preferring(set: Set, wanted: Set) -> Set {
    if set & wanted == 0 { set } else { set & wanted }
}

#[inline]
fn bank_index(class: Class) -> usize {
    usize::from(!class.is_integer())
}

impl<'a, M: Mover> Allocator<'a, M> {
    pub fn new(asm: &'a mut M, steps: &'a Steps, liveness: &'a mut Liveness, buffers: &'a mut Buffers) -> Self {
        buffers.entries.clear();
        buffers.entries.resize(steps.blocks.len(), None);
        buffers.held.clear();
        buffers.moves.clear();
        buffers.slots.iter_mut().for_each(BinaryHeap::clear);
        Self {
            asm,
            steps,
            buffers,
            lives: &mut liveness.lives,
            position: 0,
            frame_size: steps.frame_size,
            touched: 0,
            loops: &liveness.loops,
            calls: &liveness.calls,
            holders: [Part::ZERO; 32],
            last_uses: [0; 32],
            occupied: 0,
            saved: 0,
            locked: 0,
            resident: (0, 0),
        }
    }

    #[inline]
    pub fn life(&self, part: Part) -> Option<&Life> {
        self.lives.get(part.0 as usize)
    }

    #[inline]
    pub fn register_of(&self, part: Part) -> Option<Reg> {
        self.life(part)?.register.get()
    }

    /// Whether the current step may overwrite the register that the part is in.
    #[inline]
    pub fn dies_in_register(&self, part: Part) -> bool {
        self.life(part).is_some_and(|life| life.end <= self.position && life.register != MaybeReg::NONE)
    }

    /// Where a part that is no deferred load can be had from.
    #[inline]
    pub fn source(&self, part: Part) -> Source {
        match self.life(part) {
            Some(life) => match life.register.get() {
                Some(register) => Source::Place(Place::Reg(register)),
                None if life.origin == Origin::Constant => Source::Constant(part),
                None => Source::Place(Place::Slot(life.slot)),
            },
            None => Source::Constant(part),
        }
    }

    #[inline]
    pub fn class(&self, part: Part) -> Class {
        self.life(part).map_or(Class::I64, |life| life.class)
    }

    /// Keeps a register as it is until the step ends.
    #[inline]
    pub fn lock(&mut self, register: Reg) -> Reg {
        self.locked |= register.bit();
        self.last_uses[usize::from(register.0 % 32)] = self.position;
        register
    }

    /// A register that holds the part, for reading.
    #[inline]
    pub fn read(&mut self, part: Part) -> Reg {
        match self.register_of(part) {
            Some(register) => self.lock(register),
            None => self.fetch(part),
        }
    }

    fn fetch(&mut self, part: Part) -> Reg {
        let end = self.life(part).map_or(0, |life| life.end);
        let is_costly = self.life(part).is_some_and(|life| life.origin != Origin::Constant);
        let register = self.find(self.class(part), is_costly && self.crosses_call(end));
        self.copy_to(register, part);
        if part.step().is_some() {
            self.bind(register, part);
            self.saved |= register.bit();
        }
        register
    }

    pub fn copy_to(&mut self, register: Reg, part: Part) {
        let (from, class) = (self.source(part), self.class(part));
        if from != Source::Place(Place::Reg(register)) {
            self.asm.copy(self.steps, Place::Reg(register), from, class);
        }
    }

    /// A register for the step's own use.
    pub fn temporary(&mut self, class: Class) -> Reg {
        self.find(class, false)
    }

    /// A register for the result that no operand is in, once all of those have been read.
    #[inline]
    pub fn fresh(&mut self) -> Reg {
        let life = &self.lives[self.position as usize];
        let (class, crosses_call) = (life.class, self.crosses_call(life.end));
        match life.hint.get() {
            Some(hint)
                if hint.bit() & M::BANKS[bank_index(class)] & !(self.occupied | self.locked) != 0
                    && (!crosses_call || hint.bit() & M::PRESERVED != 0) =>
            {
                self.touched |= hint.bit();
                self.lock(hint)
            }
            _ => self.find(class, crosses_call),
        }
    }

    /// The register of the result, for one instruction that reads all operands before it writes.
    #[inline]
    pub fn result(&mut self) -> Reg {
        self.finish_step();
        let register = self.fresh();
        self.define(register);
        register
    }

    /// A register that holds the part and may be overwritten. The step's other operands must have been read.
    #[inline]
    pub fn overwritable(&mut self, part: Part) -> Reg {
        if let Some(register) = self.register_of(part) {
            self.lock(register);
            if self.dies_in_register(part) {
                return register;
            }
        }
        let register = self.fresh();
        self.copy_to(register, part);
        register
    }

    /// Says that the result is in this register, which holds nothing that is needed later.
    #[inline]
    pub fn define(&mut self, register: Reg) {
        self.release(register);
        self.bind(register, Part(self.position));
        self.lock(register);
    }

    /// Empties certain registers for the step's own use. This comes before any operand is read.
    pub fn claim(&mut self, registers: Set) {
        self.locked |= registers;
        self.touched |= registers;
        for register in members(registers & self.occupied) {
            let part = self.holder(register);
            let Life { class, origin, end, .. } = self.lives[part.0 as usize];
            let free = M::BANKS[bank_index(class)] & !(self.occupied | self.locked);
            match first(preferring(free, !M::PRESERVED | self.touched)) {
                Some(other) if origin != Origin::Constant && end >= self.position => self.relocate(register, other),
                _ => self.evict(register),
            }
        }
    }

    /// Frees the registers of the operands that are needed no more.
    #[inline]
    pub fn finish_step(&mut self) {
        for register in members(std::mem::take(&mut self.locked) & self.occupied) {
            if self.lives[self.holder(register).0 as usize].end <= self.position {
                self.release(register);
            }
        }
    }

    /// Moves the arguments into place, and all that is needed after the call to where it is safe.
    pub fn prepare_call(&mut self, call: &Call, returns_here: bool) {
        if let Some(pad) = call.landing_pad {
            self.save_for(self.steps.start_of(pad));
        }
        let start = self.plan_arguments(within(&self.steps.placed, &call.arguments));
        if returns_here {
            for register in members(self.occupied & !M::PRESERVED) {
                let life = &self.lives[self.holder(register).0 as usize];
                let free = M::BANKS[bank_index(life.class)] & M::PRESERVED & !self.occupied;
                match first(free) {
                    _ if life.end <= self.position => self.release(register),
                    Some(other) if self.saved & register.bit() == 0 => self.relocate(register, other),
                    _ => self.evict(register),
                }
            }
            self.locked = self.occupied;
            self.calls = &self.calls[..self.calls.len() - 1];
        }
        self.make_moves(start..self.buffers.moves.len());
        self.buffers.moves.truncate(start);
    }

    /// Puts all that the block at `start` may need in its slot.
    pub fn save_for(&mut self, start: u32) {
        for register in members(self.occupied & !self.saved) {
            if self.is_live_into(self.holder(register), start) {
                self.save(register);
            }
        }
    }

    /// Puts everything in its slot.
    pub fn save_all(&mut self) {
        members(self.occupied & !self.saved).for_each(|register| self.save(register));
    }

    #[inline]
    fn is_live_into(&self, part: Part, start: u32) -> bool {
        let life = &self.lives[part.0 as usize];
        start < life.end && (part.0 < start || life.origin == Origin::Constant)
    }

    #[inline]
    fn crosses_call(&self, end: u32) -> bool {
        self.calls.last().is_some_and(|&call| call < end)
    }

    #[inline]
    fn holder(&self, register: Reg) -> Part {
        self.holders[usize::from(register.0 % 32)]
    }

    #[inline]
    fn find(&mut self, class: Class, crosses_call: bool) -> Reg {
        let usable = M::BANKS[bank_index(class)] & !self.locked;
        let free = preferring(usable & !self.occupied, !self.resident.0);
        let free = preferring(free, if crosses_call { M::PRESERVED } else { !M::PRESERVED });
        let register = first(free).unwrap_or_else(|| self.make_room(usable));
        self.touched |= register.bit();
        self.lock(register)
    }

    /// Evicts what has been idle for longest. What needs no store goes sooner, and what a loop keeps goes last.
    fn make_room(&mut self, usable: Set) -> Reg {
        let idleness = |&register: &Reg| {
            let idle = u64::from(self.position - self.last_uses[usize::from(register.0)]) + 1;
            let is_dead = self.lives[self.holder(register).0 as usize].end < self.position;
            (is_dead, self.resident.0 & register.bit() == 0, idle << u32::from(self.saved & register.bit() != 0))
        };
        let register = members(usable).max_by_key(idleness).expect("no step locks all registers");
        self.evict(register);
        register
    }

    fn evict(&mut self, register: Reg) {
        if self.saved & register.bit() == 0 && self.lives[self.holder(register).0 as usize].end >= self.position {
            self.save(register);
        }
        self.release(register);
    }

    fn save(&mut self, register: Reg) {
        let part = self.holder(register);
        let (slot, class) = (self.slot_of(part), self.class(part));
        self.asm.copy(self.steps, Place::Slot(slot), Source::Place(Place::Reg(register)), class);
        self.saved |= register.bit();
    }

    fn relocate(&mut self, from: Reg, to: Reg) {
        let (part, is_saved) = (self.holder(from), self.saved & from.bit() != 0);
        self.copy_to(to, part);
        self.release(from);
        self.bind(to, part);
        self.last_uses[usize::from(to.0)] = self.last_uses[usize::from(from.0)];
        self.saved |= Set::from(is_saved) << to.0;
        self.touched |= to.bit();
    }

    #[inline]
    fn bind(&mut self, register: Reg, part: Part) {
        self.holders[usize::from(register.0 % 32)] = part;
        self.lives[part.0 as usize].register = MaybeReg::some(register);
        self.occupied |= register.bit();
    }

    #[inline]
    fn release(&mut self, register: Reg) {
        if self.occupied & register.bit() != 0 {
            self.lives[self.holder(register).0 as usize].register = MaybeReg::NONE;
            self.occupied &= !register.bit();
            self.saved &= !register.bit();
        }
    }

    fn slot_of(&mut self, part: Part) -> i32 {
        let Life { slot, class, end, .. } = self.lives[part.0 as usize];
        if slot == 0 {
            self.lives[part.0 as usize].slot = self.new_slot(class, end);
        }
        self.lives[part.0 as usize].slot
    }

    /// A slot that nothing else has from here to `end`.
    fn new_slot(&mut self, class: Class, end: u32) -> i32 {
        let size = u64::from(class.bytes().max(8));
        let slots = &mut self.buffers.slots[size.ilog2() as usize - 3];
        let slot = match slots.peek() {
            Some(&Reverse((last, slot))) if last < self.position && !self.steps.may_return_twice => {
                slots.pop();
                slot
            }
            _ => {
                self.frame_size = (self.frame_size + size).next_multiple_of(size.min(16));
                (self.frame_size as i32).wrapping_neg()
            }
        };
        slots.push(Reverse((end, slot)));
        slot
    }
}
