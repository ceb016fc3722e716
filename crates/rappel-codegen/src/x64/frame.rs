//! The frame, and putting the function together.
//!
//! From `rbp` down lie the preserved registers, what the function allocates once, the slots, what it allocates while
//! it runs, and at `rsp` the arguments of its calls. A function that needs none of that has no frame.

use rappel_llvm::Function;

use super::encode::{Alu, Assembler, Cc, Rm};
use super::select::Selector;
use super::{R11, RBP, RSP, UD2};
use crate::function::registers::{Mover, Set, members};
use crate::function::split::Tables;
use crate::function::steps::{Callee, Label, Op, Part, Reg, Step};
use crate::{LandingPad, UnwindStep};

/// The most bytes that a frame may have.
pub const LARGEST: u64 = 1 << 30;
/// The bytes that are kept for the preserved registers, since slots are placed before it is known which are used.
pub const PRESERVED_BYTES: u64 = 8 * Assembler::PRESERVED.count_ones() as u64;
/// The stack grows by at most so much between two accesses, so that it cannot step over its guard.
const PAGE: i32 = 4096;
const DWARF_RBP: u8 = 6;
const DWARF_RSP: u8 = 7;

struct Frame {
    preserved: Set,
    /// Below the frame pointer.
    size: i32,
    alignment: i32,
}

impl Selector<'_> {
    pub(super) fn stack(&mut self, step: &Step) {
        self.asm.uses_frame = true;
        match step.op {
            Op::StackPointer => {
                let to = self.result();
                self.asm.load(8, to, Rm::Reg(RSP));
            }
            Op::SetStackPointer => self.copy_to(RSP, step.operands[0]),
            _ => {
                self.grow_stack(step.operands[0], self.steps.stack_alignment as i32);
                let to = self.result();
                self.asm.lea(8, to, Rm::at(RSP, self.steps.outgoing_size.next_multiple_of(16) as i32));
            }
        }
    }

    fn grow_stack(&mut self, size: Part, alignment: i32) {
        // The bottom of the frame may be nearly a page past the last access.
        self.asm.touch_stack();
        if let Some(size @ 0..PAGE) = self.immediate(size, 8).filter(|_| alignment <= PAGE) {
            self.asm.alu_immediate(Alu::Sub, 8, Rm::Reg(RSP), (size + alignment - 1) & -alignment);
            return self.asm.touch_stack();
        }
        let size = self.operand(size, 8);
        self.asm.load(8, R11, Rm::Reg(RSP));
        self.asm.alu(Alu::Sub, 8, R11, size);
        self.asm.alu_immediate(Alu::And, 8, Rm::Reg(R11), -alignment);
        self.asm.grow_stack_to_r11();
    }

    pub(super) fn finish(mut self, function: &Function, tables: &mut Tables) {
        // The detours go after the epilogue, but they may be the first to use the frame.
        let preserved = self.touched & Assembler::PRESERVED;
        let size = self.frame_size.next_multiple_of(16) + self.steps.outgoing_size.next_multiple_of(16);
        let frame = Frame { preserved, size: size as i32, alignment: self.steps.stack_alignment as i32 };
        let has_frame = self.asm.uses_frame || preserved != 0 || !self.asm.detours.is_empty();
        let frame = has_frame.then_some(&frame);

        let exits = self.asm.epilogue.map(|label| (label, Callee::Caller));
        for (label, callee) in exits.into_iter().chain(std::mem::take(&mut self.asm.tail_calls)) {
            self.asm.bind(label);
            self.asm.exit(frame, callee);
        }
        for index in 0..self.asm.detours.len() {
            let detour = &self.asm.detours[index];
            let (label, moves, target) = (detour.label, detour.moves.clone(), detour.target);
            self.asm.bind(label);
            self.make_moves(moves);
            self.asm.jump(None, target);
        }
        let asm = self.asm;
        asm.list_tags(function);
        asm.list_landing_pads(tables);
        let prologue = asm.prologue(frame);
        asm.code.instruction_bytes = prologue + asm.here();
        asm.data(prologue, &self.steps.pool);
        asm.resolve();
        asm.code.bytes.extend_from_slice(&asm.bytes);
    }
}

impl Assembler {
    fn touch_stack(&mut self) {
        self.integer(0x85, 8, RSP, Rm::at(RSP, 0));
    }

    /// Touches each page on the way.
    fn grow_stack_to_r11(&mut self) {
        let again = self.new_label();
        self.bind(again);
        self.alu_immediate(Alu::Sub, 8, Rm::Reg(RSP), PAGE);
        self.alu(Alu::Cmp, 8, RSP, Rm::Reg(R11));
        self.skip(!Cc::ABOVE, |asm| {
            asm.touch_stack();
            asm.jump(None, again);
        });
        self.load(8, RSP, Rm::Reg(R11));
        self.touch_stack();
    }

    /// Writes it to the start of the code, and moves all offsets past it. Gives its length.
    fn prologue(&mut self, frame: Option<&Frame>) -> u32 {
        let Some(frame) = frame else {
            self.code.prologue_end = 0;
            return 0;
        };
        let (start, later_steps) = (self.bytes.len(), self.code.unwind.len());
        let note = |asm: &mut Self, step| asm.code.unwind.push((asm.here() - start as u32, step));
        self.in_opcode(&[0x50], false, RBP);
        note(self, UnwindStep::Frame { register: DWARF_RSP, offset: 16 });
        note(self, UnwindStep::Saved { register: DWARF_RBP, offset: -16 });
        self.store(8, Rm::Reg(RBP), RSP);
        note(self, UnwindStep::Frame { register: DWARF_RBP, offset: 16 });
        members(frame.preserved).for_each(|register| self.in_opcode(&[0x50], false, register));
        // DWARF's numbers for these are the processor's.
        for (index, Reg(register)) in (0..).zip(members(frame.preserved)) {
            note(self, UnwindStep::Saved { register, offset: -24 - 8 * index });
        }
        let is_large = frame.size + frame.alignment > PAGE;
        let bottom = if is_large { R11 } else { RSP };
        self.lea(8, bottom, Rm::slot(-frame.size));
        if frame.alignment > 16 {
            self.alu_immediate(Alu::And, 8, Rm::Reg(bottom), -frame.alignment);
        }
        if is_large {
            self.grow_stack_to_r11();
        }
        let code = &mut self.code;
        code.bytes.extend(self.bytes.drain(start..));
        let length = code.bytes.len() as u32;
        code.prologue_end = length;
        code.unwind[..later_steps].iter_mut().for_each(|step| step.0 += length);
        code.unwind.rotate_left(later_steps);
        code.relocations.iter_mut().for_each(|relocation| relocation.offset += length);
        code.call_sites.iter_mut().for_each(|site| (site.start, site.end) = (site.start + length, site.end + length));
        code.landing_pads.iter_mut().for_each(|pad| pad.offset += length);
        code.lines.iter_mut().for_each(|line| line.0 += length);
        code.tags.iter_mut().for_each(|tag| tag.0 += length);
        length
    }

    fn exit(&mut self, frame: Option<&Frame>, callee: Callee) {
        let Some(frame) = frame else { return self.transfer(callee, false) };
        if frame.preserved == 0 {
            self.raw(&[0xC9]);
        } else {
            self.lea(8, RSP, Rm::slot(-8 * frame.preserved.count_ones() as i32));
            let popped = (0..16).rev().map(Reg).filter(|register| frame.preserved & register.bit() != 0);
            popped.chain([RBP]).for_each(|register| self.in_opcode(&[0x58], false, register));
        }
        let steps = [UnwindStep::Remember, UnwindStep::Frame { register: DWARF_RSP, offset: 8 }];
        let here = self.here();
        self.code.unwind.extend(steps.map(|step| (here, step)));
        self.transfer(callee, false);
        self.code.unwind.push((self.here(), UnwindStep::Restore));
    }

    fn list_tags(&mut self, function: &Function) {
        for (block, tag) in function.blocks().filter_map(|block| Some((block, function.tag(block)?))) {
            let label = Label(block.index() as u32);
            if self.offset_of(label).is_none() {
                // No branch leads there, but it has an address.
                self.bind(label);
                self.raw(&UD2);
            }
            self.code.tags.extend(self.offset_of(label).map(|offset| (offset, tag)));
        }
        self.code.tags.sort_unstable();
    }

    /// Until now a call site has named its pad's label.
    fn list_landing_pads(&mut self, tables: &mut Tables) {
        for pad in tables.pads.drain(..) {
            let offset = self.offset_of(pad.label).expect("each block has been bound");
            self.code.landing_pads.push(LandingPad { offset, is_cleanup: pad.is_cleanup, clauses: pad.clauses });
        }
        for index in 0..self.code.call_sites.len() {
            let offset =
                self.offset_of(Label(self.code.call_sites[index].landing_pad)).expect("each block has been bound");
            let pad = self.code.landing_pads.partition_point(|pad| pad.offset < offset);
            self.code.call_sites[index].landing_pad = pad as u32;
        }
        self.code.type_infos.append(&mut tables.type_infos);
    }

    /// The jump tables and the constants.
    fn data(&mut self, prologue: u32, pool: &[u8]) {
        let align = |asm: &mut Self, alignment: u32| {
            asm.bytes.resize(((prologue + asm.here()).next_multiple_of(alignment) - prologue) as usize, 0xCC);
        };
        for (label, entries) in std::mem::take(&mut self.tables) {
            align(self, 4);
            let start = self.here() as i32;
            self.bind(label);
            entries.into_iter().for_each(|entry| self.label_field(entry, start.wrapping_neg()));
        }
        self.code.alignment = if self.has_wide_vectors { 32 } else { 16 };
        if let Some(label) = self.pool() {
            align(self, self.code.alignment);
            self.bind(label);
            self.bytes.extend_from_slice(pool);
        }
    }
}
