//! The pass that writes the code: from steps to instructions, and from parts to operands.
//!
//! The flags never live from one step to the next.

use super::encode::{Assembler, Cc, Memory, Rm};
use super::{RAX, RBP, RBX, RCX, RDX, RSP, UD2, floats};
use crate::function::live::Origin;
use crate::function::registers::{Allocator, Source};
use crate::function::steps::{Address, AtomicOp, Op, Part, Place, Reg, Step};

pub type Selector<'a> = Allocator<'a, Assembler>;

impl Selector<'_> {
    pub(super) fn select_all(&mut self) {
        let steps = self.steps;
        let (mut locations, mut starts) = (&steps.locations[..], steps.starts[1..].iter());
        for (position, step) in (0..).zip(&steps.list[..steps.list.len() - 1]) {
            if self.lives[position as usize].origin != Origin::Computed {
                continue;
            }
            self.position = position;
            if locations.first().is_some_and(|next| next.0 <= position) {
                let passed = locations.iter().take_while(|next| next.0 <= position).count();
                self.asm.locate(locations[passed - 1].1);
                locations = &locations[passed..];
            }
            match step.op {
                Op::Label => self.start_block(step, starts.next().copied()),
                _ => self.select(step),
            }
            self.finish_step();
        }
    }

    #[inline]
    fn select(&mut self, step: &Step) {
        let [a, b, c, d] = step.operands;
        match step.op {
            Op::Int(op) => self.integer(op, step.class.bytes(), a, b),
            Op::Bits(op) => self.bits(op, step.class.bytes(), a),
            Op::ZeroExtend => self.zero_extend(a, step.number as u8),
            Op::SignExtend => self.sign_extend(a, step.number as u8),
            Op::Address { scale } => {
                let (address, to) = (self.memory(step.address(scale)), self.result());
                self.asm.lea(8, to, address);
            }
            Op::Load { scale, bytes } | Op::VolatileLoad { scale, bytes } => {
                let (from, to) = (self.memory(step.address(scale)), self.result());
                self.asm.load_any(bytes, to, from);
            }
            Op::Store { scale, bytes } => {
                let to = self.memory(step.address(scale));
                match self.immediate(c, bytes) {
                    Some(value) => self.asm.store_immediate(bytes, to, value),
                    None => {
                        let from = self.read(c);
                        self.asm.store_any(bytes, to, from);
                    }
                }
            }
            Op::Compare(condition) => self.flag(condition, a, b),
            Op::Select(condition) if let Some((extreme, operands)) = floats::extreme(condition, step) => {
                self.native(extreme, operands, 0);
            }
            Op::Select(condition) => self.choose(condition, step.class, [a, b, c, d]),
            Op::Float(op) => self.float(op, step),
            Op::ToFloat(_) | Op::ToInt(_) | Op::Resize | Op::Transfer => self.convert(step),
            Op::Native(immediate) | Op::NativeEffect(immediate) => self.native_step(step, immediate),
            Op::Atomic { op, bytes } => self.atomic(op, bytes, [a, b, c]),
            Op::Fence => self.asm.raw(&[0x0F, 0xAE, 0xF0]),
            Op::Breakpoint => self.asm.raw(&[0xCC]),
            Op::CycleCounter => {
                self.claim(RAX.bit() | RDX.bit());
                // rdtsc; shl rdx, 32; or rax, rdx
                self.asm.raw(&[0x0F, 0x31, 0x48, 0xC1, 0xE2, 32, 0x48, 0x09, 0xD0]);
                self.define(RAX);
            }
            Op::ThreadPointer => {
                self.claim(RAX.bit());
                // mov rax, fs:[0]
                self.asm.raw(&[0x64, 0x48, 0x8B, 0x04, 0x25, 0, 0, 0, 0]);
                self.define(RAX);
            }
            Op::Arrives => self.define(Reg(step.number as u8)),
            Op::StackParameter => self.lives[self.position as usize].slot = step.number,
            Op::Allocate | Op::StackPointer | Op::SetStackPointer => self.stack(step),
            Op::Call => self.call(step),
            Op::Leave => self.leave(step),
            Op::Jump => self.go_along(step.number as usize),
            Op::Branch(condition) => self.branch(condition, step),
            Op::Table => self.table(step),
            Op::IndirectJump => {
                let target = self.operand(a, 8);
                self.save_all();
                self.asm.integer(0xFF, 4, Reg(4), target);
            }
            Op::Trap => self.asm.raw(&UD2),
            Op::Label | Op::Phi => {}
            Op::Integer | Op::Zero | Op::Pooled | Op::Symbol | Op::Frame | Op::Outgoing | Op::LabelAddress => {}
        }
    }

    fn atomic(&mut self, op: AtomicOp, bytes: u8, [pointer, b, c]: [Part; 3]) {
        const LOCK: [u8; 1] = [0xF0];
        if op == AtomicOp::CompareExchangePair {
            self.claim(RAX.bit() | RDX.bit() | RBX.bit() | RCX.bit());
            let memory = self.memory(Address::at(pointer));
            let words = [0, 8, 16, 24].map(|offset| self.memory(Address::after(b, offset)));
            [RAX, RDX, RBX, RCX].into_iter().zip(words).for_each(|(to, from)| self.asm.load(8, to, from));
            self.asm.raw(&LOCK);
            self.asm.integer(0x0FC7, 8, Reg(1), memory);
            [RAX, RDX].into_iter().zip(words).for_each(|(from, to)| self.asm.store(8, to, from));
            self.asm.set_if(Cc::EQUAL, RAX);
            return self.define(RAX);
        }
        if op == AtomicOp::CompareExchange {
            self.claim(RAX.bit());
            self.copy_to(RAX, b);
            let (memory, new) = (self.memory(Address::at(pointer)), self.read(c));
            self.asm.raw(&LOCK);
            self.asm.sized(0x0FB1, bytes, new, memory);
            return self.define(RAX);
        }
        let (memory, value) = (self.memory(Address::at(pointer)), self.overwritable(b));
        if op == AtomicOp::Add {
            self.asm.raw(&LOCK);
        }
        self.asm.sized(if op == AtomicOp::Add { 0x0FC1 } else { 0x87 }, bytes, value, memory);
        self.define(value);
    }

    /// A constant as an instruction on so many bytes can hold it.
    #[inline]
    pub(super) fn immediate(&self, part: Part, bytes: u8) -> Option<i32> {
        let value = self.steps.known(part)?;
        if bytes < 8 { Some(value as i32) } else { value.try_into().ok() }
    }

    #[inline]
    pub(super) fn memory(&mut self, address: Address) -> Rm {
        let (base, offset) = match self.steps.maker(address.base).map(|step| (step.op, step.number)) {
            Some((Op::Frame, offset)) => (RBP, offset + address.offset),
            Some((Op::Outgoing, _)) => (RSP, address.offset),
            _ => (self.read(address.base), address.offset),
        };
        let index = (address.index != Part::ZERO).then(|| (self.read(address.index), address.scale));
        Rm::Memory(Memory { base, index, offset })
    }

    /// What a pointer points to, for a step that may have been left its sum.
    pub(super) fn pointee(&mut self, pointer: Part) -> Rm {
        match self.life(pointer).filter(|life| life.origin == Origin::Deferred).and(self.steps.maker(pointer)) {
            Some(step @ &Step { op: Op::Address { scale }, .. }) => self.memory(step.address(scale)),
            _ => self.memory(Address::at(pointer)),
        }
    }

    /// The address and the size of a load that was left to the current step.
    #[inline]
    fn deferred(&self, part: Part) -> Option<(Address, u8)> {
        let step = self.life(part).filter(|life| life.origin == Origin::Deferred).and(self.steps.maker(part))?;
        if let Op::Load { scale, bytes } = step.op { Some((step.address(scale), bytes)) } else { None }
    }

    /// A register or memory from which an instruction can read so many bytes of the part.
    #[inline]
    pub(super) fn operand(&mut self, part: Part, bytes: u8) -> Rm {
        match self.register_of(part) {
            Some(register) => Rm::Reg(self.lock(register)),
            None => self.operand_elsewhere(part, bytes),
        }
    }

    fn operand_elsewhere(&mut self, part: Part, bytes: u8) -> Rm {
        let is_whole = self.class(part).bytes() >= bytes;
        match (self.deferred(part), self.source(part), self.steps.maker(part)) {
            // Before AVX, a vector in memory must be aligned, as slots and the pool are.
            (Some((address, size)), ..) if size >= bytes && (bytes < 16 || self.asm.features.v3) => {
                self.memory(address)
            }
            (None, Source::Place(Place::Slot(slot)), _) if is_whole => Rm::slot(slot),
            (None, _, Some(step)) if step.op == Op::Pooled && is_whole => Rm::Pool(step.number),
            _ => Rm::Reg(self.register(part)),
        }
    }

    /// As [`Allocator::read`], for a step that may have been left a load.
    #[inline]
    pub(super) fn register(&mut self, part: Part) -> Reg {
        let Some((address, bytes)) = self.deferred(part) else { return self.read(part) };
        let (from, to) = (self.memory(address), self.temporary(self.class(part)));
        self.asm.load_any(bytes, to, from);
        to
    }

    /// As [`Allocator::overwritable`], for such a step.
    #[inline]
    pub(super) fn take(&mut self, part: Part) -> Reg {
        let Some((address, bytes)) = self.deferred(part) else { return self.overwritable(part) };
        let (from, to) = (self.memory(address), self.fresh());
        self.asm.load_any(bytes, to, from);
        to
    }

    /// As [`Allocator::copy_to`], for such a step.
    pub(super) fn put(&mut self, to: Reg, part: Part) {
        let Some((address, bytes)) = self.deferred(part) else { return self.copy_to(to, part) };
        let from = self.memory(address);
        self.asm.load_any(bytes, to, from);
    }

    /// Operands that may change places, with the one first that is better to overwrite.
    #[inline]
    pub(super) fn commuted(&self, a: Part, b: Part) -> (Part, Part) {
        let hint = self.lives[self.position as usize].hint.get();
        let rank = |part| match self.register_of(part) {
            Some(register) if self.dies_in_register(part) => 2 + u8::from(Some(register) == hint),
            Some(_) => 1,
            None => 0,
        };
        if rank(b) > rank(a) { (b, a) } else { (a, b) }
    }
}

impl Assembler {
    fn locate(&mut self, location: rappel_llvm::Location) {
        let here = self.here();
        self.code.lines.pop_if(|last| last.0 == here);
        self.code.lines.push((here, location));
    }
}
