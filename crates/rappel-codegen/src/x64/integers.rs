//! Steps on integers.

use super::encode::{Alu, Memory, Rm};
use super::native::{Form, Native};
use super::select::Selector;
use super::{RAX, RCX, RDX};
use crate::function::steps::{BitsOp, IntOp, Part, Reg};

impl Selector<'_> {
    #[inline]
    pub(super) fn integer(&mut self, op: IntOp, bytes: u8, a: Part, b: Part) {
        match op {
            IntOp::Add => self.add(bytes, a, b),
            IntOp::Sub if a == Part::ZERO => {
                let to = self.take(b);
                self.asm.integer(0xF7, bytes, Reg(3), Rm::Reg(to));
                self.define(to);
            }
            IntOp::Sub => self.alu(Alu::Sub, bytes, a, b),
            IntOp::And => self.alu(Alu::And, bytes, a, b),
            IntOp::Or => self.alu(Alu::Or, bytes, a, b),
            IntOp::Xor => self.alu(Alu::Xor, bytes, a, b),
            IntOp::Mul => self.multiply(bytes, a, b),
            IntOp::RotateLeft => self.shift(0, None, bytes, a, b),
            IntOp::Shl => self.shift(4, Some(0x66_0F38_F7), bytes, a, b),
            IntOp::LShr => self.shift(5, Some(0xF2_0F38_F7), bytes, a, b),
            IntOp::AShr => self.shift(7, Some(0xF3_0F38_F7), bytes, a, b),
            IntOp::UMulHigh => self.in_pair(4, RDX, bytes, a, b),
            IntOp::SMulHigh => self.in_pair(5, RDX, bytes, a, b),
            IntOp::UDiv => self.in_pair(6, RAX, bytes, a, b),
            IntOp::URem => self.in_pair(6, RDX, bytes, a, b),
            IntOp::SDiv => self.in_pair(7, RAX, bytes, a, b),
            IntOp::SRem => self.in_pair(7, RDX, bytes, a, b),
        }
    }

    /// `lea` saves a move if both operands stay.
    #[inline]
    fn add(&mut self, bytes: u8, a: Part, b: Part) {
        let (index, offset) = match (self.immediate(b, bytes), self.register_of(b)) {
            _ if self.dies_in_register(a) || self.register_of(a).is_none() => return self.alu(Alu::Add, bytes, a, b),
            (Some(offset), _) => (None, offset),
            (None, Some(index)) if !self.dies_in_register(b) => (Some((self.lock(index), 1)), 0),
            _ => return self.alu(Alu::Add, bytes, a, b),
        };
        let (base, to) = (self.read(a), self.result());
        self.asm.lea(bytes, to, Rm::Memory(Memory { base, index, offset }));
    }

    #[inline]
    fn alu(&mut self, op: Alu, bytes: u8, a: Part, b: Part) {
        if let Some(value) = self.immediate(b, bytes) {
            let to = self.take(a);
            self.asm.alu_immediate(op, bytes, Rm::Reg(to), value);
            return self.define(to);
        }
        let (a, b) = if op == Alu::Sub { (a, b) } else { self.commuted(a, b) };
        let (rm, to) = (self.operand(b, bytes), self.take(a));
        self.asm.alu(op, bytes, to, rm);
        self.define(to);
    }

    fn multiply(&mut self, bytes: u8, a: Part, b: Part) {
        match self.immediate(b, bytes) {
            Some(factor @ (3 | 5 | 9)) => {
                let (base, to) = (self.register(a), self.result());
                self.asm.lea(bytes, to, Rm::Memory(Memory { base, index: Some((base, factor as u8 - 1)), offset: 0 }));
            }
            Some(factor) => {
                let (rm, to) = (self.operand(a, bytes), self.result());
                self.asm.multiply_immediate(bytes, to, rm, factor);
            }
            None => {
                let (a, b) = self.commuted(a, b);
                let (rm, to) = (self.operand(b, bytes), self.take(a));
                self.asm.integer(0x0FAF, bytes, to, rm);
                self.define(to);
            }
        }
    }

    /// `by_any_register` is the instruction of BMI2.
    fn shift(&mut self, extension: u8, by_any_register: Option<u32>, bytes: u8, a: Part, count: Part) {
        if let Some(count) = self.immediate(count, 1) {
            let to = self.take(a);
            self.asm.shift_immediate(extension, bytes, to, count as u8 & (8 * bytes - 1));
            return self.define(to);
        }
        if let Some(code) = by_any_register.filter(|_| self.asm.features.v3) {
            let (count, rm, to) = (self.register(count), self.operand(a, bytes), self.result());
            return self.asm.vex(Native::new(Form::Binary, code).w(bytes == 8), to, Some(count), rm, 0);
        }
        if self.register_of(count) == Some(RCX) {
            self.lock(RCX);
        } else {
            self.claim(RCX.bit());
            self.put(RCX, count);
        }
        let to = self.take(a);
        self.asm.integer(0xD3, bytes, Reg(extension), Rm::Reg(to));
        self.define(to);
    }

    /// What works on `rdx` and `rax`: `mul`, `imul`, `div` and `idiv`, whose extensions are 4 to 7.
    fn in_pair(&mut self, extension: u8, result: Reg, bytes: u8, a: Part, b: Part) {
        self.claim(RAX.bit() | RDX.bit());
        let (a, b) = if extension < 6 && self.steps.known(b).is_some() { (b, a) } else { (a, b) };
        self.put(RAX, a);
        let rm = self.operand(b, bytes);
        match (extension, bytes) {
            (6, _) => self.asm.set(RDX, 0),
            (7, 4) => self.asm.raw(&[0x99]),
            (7, _) => self.asm.raw(&[0x48, 0x99]),
            _ => {}
        }
        self.asm.integer(0xF7, bytes, Reg(extension), rm);
        self.define(result);
    }

    pub(super) fn bits(&mut self, op: BitsOp, bytes: u8, a: Part) {
        if op == BitsOp::SwapBytes {
            let to = self.take(a);
            self.asm.in_opcode(&[0x0F, 0xC8], bytes == 8, to);
            return self.define(to);
        }
        let (rm, to, has_lzcnt) = (self.operand(a, bytes), self.result(), self.asm.features.v3);
        // Older processors take `tzcnt` for `bsf`, which is the same here.
        let code = match op {
            BitsOp::TrailingZeros => 0xF3_0F_BC,
            _ if has_lzcnt => 0xF3_0F_BD,
            _ => 0x0F_BD,
        };
        self.asm.legacy(Native::new(Form::Plain, code).w(bytes == 8), to, rm, 0);
        if op == BitsOp::LeadingZeros && !has_lzcnt {
            self.asm.alu_immediate(Alu::Xor, 4, Rm::Reg(to), (8 * bytes - 1).into());
        }
    }

    pub(super) fn zero_extend(&mut self, a: Part, bits: u8) {
        match bits {
            8 | 16 | 32 => {
                let (rm, to) = (self.operand(a, bits / 8), self.result());
                self.asm.load(bits / 8, to, rm);
            }
            ..=30 => self.alu(Alu::And, 4, a, Part::small((1 << bits) - 1)),
            _ => self.shift_there_and_back(a, bits, 5),
        }
    }

    pub(super) fn sign_extend(&mut self, a: Part, bits: u8) {
        if !matches!(bits, 8 | 16 | 32) {
            return self.shift_there_and_back(a, bits, 7);
        }
        let (rm, to) = (self.operand(a, bits / 8), self.result());
        self.asm.load_signed(bits / 8, to, rm);
    }

    fn shift_there_and_back(&mut self, a: Part, bits: u8, back: u8) {
        let to = self.take(a);
        self.asm.shift_immediate(4, 8, to, 64 - bits);
        self.asm.shift_immediate(back, 8, to, 64 - bits);
        self.define(to);
    }
}
