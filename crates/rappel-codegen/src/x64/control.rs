//! Conditions, branches and calls.

use rappel_llvm::{FloatPredicate, IntPredicate};

use super::encode::{Alu, Assembler, Cc, Detour, Memory, Rm};
use super::native::{Form, Native};
use super::select::Selector;
use super::{R11, RSP};
use crate::function::registers::{Mover, Source};
use crate::function::steps::{Call, Callee, Class, Condition, IntOp, Label, Part, Place, Reg, Step, Test, within};
use crate::{CallSite, RelocationKind};

impl Selector<'_> {
    /// Sets the flags, and gives the code that holds if the condition does.
    #[inline]
    fn test(&mut self, Condition { test, class }: Condition, a: Part, b: Part) -> Cc {
        let bytes = class.bytes();
        match test {
            Test::Int(predicate) => {
                self.compare(bytes, a, b);
                code_of(predicate)
            }
            Test::Float(predicate) => self.compare_floats(predicate, class, a, b),
            Test::Overlap => {
                match self.immediate(b, bytes) {
                    Some(mask @ 0..128) => {
                        let rm = self.operand(a, 1);
                        self.asm.with_immediate(0xF6, 1, Reg(0), rm, (mask, 1));
                    }
                    _ => {
                        let (rm, register) = (self.operand(a, bytes), self.register(b));
                        self.asm.integer(0x85, bytes, register, rm);
                    }
                }
                !Cc::EQUAL
            }
            Test::Overflow(op) => {
                let rm = self.operand(b, bytes);
                self.put(R11, a);
                match op {
                    IntOp::Mul => self.asm.integer(0x0FAF, bytes, R11, rm),
                    _ => self.asm.alu(if op == IntOp::Add { Alu::Add } else { Alu::Sub }, bytes, R11, rm),
                }
                Cc::OVERFLOW
            }
        }
    }

    #[inline]
    fn compare(&mut self, bytes: u8, a: Part, b: Part) {
        if let Some(value) = self.immediate(b, bytes) {
            return match self.operand(a, bytes) {
                rm @ Rm::Reg(register) if value == 0 => self.asm.integer(0x85, bytes, register, rm),
                rm => self.asm.alu_immediate(Alu::Cmp, bytes, rm, value),
            };
        }
        if self.register_of(a).is_none() && self.register_of(b).is_some() {
            let (right, rm) = (self.read(b), self.operand(a, bytes));
            return self.asm.integer(0x39, bytes, right, rm);
        }
        let (left, rm) = (self.register(a), self.operand(b, bytes));
        self.asm.alu(Alu::Cmp, bytes, left, rm);
    }

    /// Operands that are unordered set the flags for below, equal and parity.
    fn compare_floats(&mut self, predicate: FloatPredicate, class: Class, a: Part, b: Part) -> Cc {
        use FloatPredicate::*;
        let (a, b) = if matches!(predicate, Olt | Ole | Ugt | Uge) { (b, a) } else { (a, b) };
        let (left, rm) = (self.register(a), self.operand(b, class.bytes()));
        let ucomis = Native::new(Form::Unary, if class == Class::F32 { 0x0F_2E } else { 0x66_0F_2E });
        self.asm.vector(ucomis, left, None, rm, 0);
        if matches!(predicate, Oeq | Une) {
            // The stack pointer is never zero, so this makes them unequal.
            self.asm.skip(!Cc::PARITY, |asm| asm.integer(0x85, 8, RSP, Rm::Reg(RSP)));
        }
        match predicate {
            Ogt | Olt => Cc::ABOVE,
            Oge | Ole => !Cc::BELOW,
            Ult | Ugt => Cc::BELOW,
            Ule | Uge => !Cc::ABOVE,
            Oeq | Ueq => Cc::EQUAL,
            One | Une => !Cc::EQUAL,
            Uno => Cc::PARITY,
            _ => !Cc::PARITY,
        }
    }

    pub(super) fn flag(&mut self, condition: Condition, a: Part, b: Part) {
        let (code, to) = (self.test(condition, a, b), self.result());
        self.asm.set_if(code, to);
    }

    pub(super) fn choose(&mut self, condition: Condition, class: Class, [a, b, if_set, if_clear]: [Part; 4]) {
        let is_flipped = self.dies_in_register(if_set) && !self.dies_in_register(if_clear);
        let (moved, kept) = if is_flipped { (if_clear, if_set) } else { (if_set, if_clear) };
        let from = if class.is_integer() { self.operand(moved, class.bytes()) } else { Rm::Reg(self.read(moved)) };
        let to = self.overwritable(kept);
        let code = self.test(condition, a, b);
        let code = if is_flipped { !code } else { code };
        match from {
            Rm::Reg(from) if !class.is_integer() => self.asm.skip(!code, |asm| {
                asm.copy(self.steps, Place::Reg(to), Source::Place(Place::Reg(from)), class);
            }),
            _ => self.asm.integer(0x0F40 | u16::from(code.0), class.bytes(), to, from),
        }
        self.define(to);
    }

    /// `next` is the position of the next label.
    pub(super) fn start_block(&mut self, step: &Step, next: Option<u32>) {
        let label = Label(step.number as u32);
        self.asm.next_block = next.map(|next| Label(self.steps.list[next as usize].number as u32));
        self.asm.bind(label);
        self.enter(label);
    }

    /// Leaves the block along the edge that has this index.
    pub(super) fn go_along(&mut self, edge: usize) {
        let edge = &self.steps.edges[edge];
        let moves = self.plan_edge(edge);
        self.make_moves(moves.clone());
        self.buffers.moves.truncate(moves.start);
        if Some(edge.target) != self.asm.next_block {
            self.asm.jump(None, edge.target);
        }
    }

    pub(super) fn branch(&mut self, condition: Condition, step: &Step) {
        let (code, first) = (self.test(condition, step.operands[0], step.operands[1]), step.number as usize);
        let [if_set, if_clear] = [first, first + 1].map(|edge| self.steps.edges[edge].target);
        let is_back = |label| self.asm.offset_of(label).is_some();
        let is_flipped = Some(if_set) == self.asm.next_block || is_back(if_clear) && !is_back(if_set);
        let (code, far, near) = if is_flipped { (!code, first + 1, first) } else { (code, first, first + 1) };
        let far = &self.steps.edges[far];
        let (is_back, moves) = (is_back(far.target), self.plan_edge(far));
        if is_back && !moves.is_empty() && self.are_harmless(moves.clone(), &self.steps.edges[near]) {
            self.make_moves(moves.clone());
            self.buffers.moves.truncate(moves.start);
            self.asm.jump(Some(code), far.target);
        } else if is_back && !moves.is_empty() {
            // A loop's moves stay within it, so that a round takes one jump.
            let rest = self.asm.new_label();
            self.asm.jump(Some(!code), rest);
            self.make_moves(moves.clone());
            self.buffers.moves.truncate(moves.start);
            self.asm.jump(None, far.target);
            self.asm.bind(rest);
        } else {
            let target = self.asm.way_to(far.target, moves);
            self.asm.jump(Some(code), target);
        }
        self.go_along(near);
    }

    pub(super) fn table(&mut self, step: &Step) {
        let (table, label) = (&self.steps.tables[step.number as usize], self.asm.new_label());
        let (index, entry) = (self.read(step.operands[0]), self.temporary(Class::I64));
        self.asm.lea(8, R11, Rm::Label(label));
        self.asm.load_signed(4, entry, Rm::Memory(Memory { base: R11, index: Some((index, 4)), offset: 0 }));
        self.asm.alu(Alu::Add, 8, R11, Rm::Reg(entry));
        self.asm.integer(0xFF, 4, Reg(4), Rm::Reg(R11));
        let ways: Vec<_> = (within(&self.steps.edges, &table.edges).iter())
            .map(|edge| {
                let moves = self.plan_edge(edge);
                self.asm.way_to(edge.target, moves)
            })
            .collect();
        self.asm.tables.push((label, table.entries.iter().map(|&entry| ways[entry as usize]).collect()));
    }

    pub(super) fn call(&mut self, step: &Step) {
        let call = &self.steps.calls[step.number as usize];
        self.prepare_call(call, true);
        self.leave_wide_vectors(call);
        self.asm.uses_frame = true;
        let start = self.asm.here();
        self.asm.transfer(call.callee, true);
        if let Some(pad) = call.landing_pad {
            self.asm.code.call_sites.push(CallSite { start, end: self.asm.here(), landing_pad: pad.0 });
        }
    }

    pub(super) fn leave(&mut self, step: &Step) {
        let call = &self.steps.calls[step.number as usize];
        self.prepare_call(call, false);
        self.leave_wide_vectors(call);
        let returns = matches!(call.callee, Callee::Caller);
        let label = self.asm.epilogue.filter(|_| returns).unwrap_or_else(|| self.asm.new_label());
        match returns {
            true => self.asm.epilogue = Some(label),
            false => self.asm.tail_calls.push((label, call.callee)),
        }
        // The epilogue follows the last step.
        if !returns || self.position as usize + 2 < self.steps.list.len() {
            self.asm.jump(None, label);
        }
    }

    /// Code for SSE is slow while the upper halves of the registers are in use.
    fn leave_wide_vectors(&mut self, call: &Call) {
        let mut arguments = within(&self.steps.placed, &call.arguments).iter();
        if self.asm.has_wide_vectors && !arguments.any(|argument| self.class(argument.0) == Class::V256) {
            self.asm.raw(&[0xC5, 0xF8, 0x77]);
        }
    }
}

impl Assembler {
    /// Where to jump so as to make the moves and reach the target.
    fn way_to(&mut self, target: Label, moves: std::ops::Range<usize>) -> Label {
        if moves.is_empty() {
            return target;
        }
        let label = self.new_label();
        self.detours.push(Detour { label, moves, target });
        label
    }

    /// Calls, jumps or returns.
    pub(super) fn transfer(&mut self, callee: Callee, is_call: bool) {
        match callee {
            Callee::Caller => self.raw(&[0xC3]),
            Callee::Register(register) => self.integer(0xFF, 4, Reg(if is_call { 2 } else { 4 }), Rm::Reg(register)),
            Callee::Symbol(symbol) => {
                self.raw(&[if is_call { 0xE8 } else { 0xE9 }]);
                self.relocated(RelocationKind::Call, symbol);
            }
            // Linkers know the sequence by these very bytes, and shorten it where they can.
            Callee::ThreadLocal(variable) => {
                self.raw(&[0x66, 0x48, 0x8D, 0x3D]);
                self.relocated(RelocationKind::ThreadLocal, variable);
                self.raw(&[0x66, 0x66, 0x48, 0xE8, 0, 0, 0, 0]);
            }
        }
    }
}

fn code_of(predicate: IntPredicate) -> Cc {
    match predicate {
        IntPredicate::Eq => Cc::EQUAL,
        IntPredicate::Ugt => Cc::ABOVE,
        IntPredicate::Uge => !Cc::BELOW,
        IntPredicate::Ult => Cc::BELOW,
        IntPredicate::Ule => !Cc::ABOVE,
        IntPredicate::Sgt => Cc::GREATER,
        IntPredicate::Sge => !Cc::LESS,
        IntPredicate::Slt => Cc::LESS,
        IntPredicate::Sle => !Cc::GREATER,
        _ => !Cc::EQUAL,
    }
}
