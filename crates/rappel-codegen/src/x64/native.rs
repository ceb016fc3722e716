//! Steps that are one instruction of SSE, AVX or the x87, described by its encoding.

use super::encode::Rm;
use super::select::Selector;
use crate::function::steps::{Address, Class, Op, Part, Reg, Step, Steps};

/// An instruction, packed into a step's number.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Native(u32);

/// Where an instruction has its result and its operands `a`, `b` and `c`. Each is in the kind of register that its
/// class says, so conversions need no forms of their own.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Form {
    /// `reg = reg op rm`, or with AVX `reg = vvvv op rm`.
    Binary,
    /// `reg = op rm`
    Unary,
    /// `rm = op reg`, where `rm` is a register.
    Outward,
    /// `rm = rm op immediate`, or with AVX `vvvv = rm op immediate`. The opcode has an extension.
    Shift,
    /// `a * b + c`. The opcode is that of the order 132.
    Fused,
    /// `reg = op(vvvv, rm, c)`, with AVX only.
    Blend,
    /// `reg` is loaded from address `a` under the mask `b`, with AVX only.
    MaskedLoad,
    /// `c` is stored at address `a` under the mask `b`, with AVX only.
    MaskedStore,
    /// `reg = op rm`, on integers, and never with a VEX prefix.
    Plain,
    /// On the memory at address `a`, with no VEX prefix and no result. The opcode has an extension.
    Addressed,
    /// The opcode and the immediate are all of it.
    Bare,
}

const FORMS: [Form; 11] = {
    use Form::*;
    [Binary, Unary, Outward, Shift, Fused, Blend, MaskedLoad, MaskedStore, Plain, Addressed, Bare]
};

impl Native {
    const W: u32 = 1 << 12;
    const WIDE: u32 = 1 << 13;
    const COMMUTES: u32 = 1 << 14;
    const IMMEDIATE: u32 = 1 << 15;

    /// `code` is as manuals spell it, with any prefix: `0x66_0F38_40` for `pmulld`. It works on 16 bytes.
    pub const fn new(form: Form, code: u32) -> Self {
        let (map, prefix) = match (code >> 8 & 0xFFFF, code >> 8 & 0xFF) {
            (0x0F38, _) => (2, code >> 24),
            (0x0F3A, _) => (3, code >> 24),
            (_, 0x0F) => (1, code >> 16),
            _ => (0, code >> 8),
        };
        let prefix = match prefix {
            0x66 => 1,
            0xF3 => 2,
            0xF2 => 3,
            _ => 0,
        };
        Self(code & 0xFF | prefix << 8 | map << 10 | (form as u32) << 16).reading(16)
    }

    /// Of the form [`Form::Addressed`], with the digit that extends its opcode.
    pub const fn addressed(code: u32, digit: u8) -> Self {
        Self::new(Form::Addressed, code).extended(digit)
    }

    /// With `REX.W` or `VEX.W`, if the condition holds.
    pub const fn w(self, condition: bool) -> Self {
        Self(if condition { self.0 | Self::W } else { self.0 })
    }

    /// On 32 bytes, if the condition holds. It then reads twice as much from memory.
    pub const fn wide(self, condition: bool) -> Self {
        if condition { Self(self.0 | Self::WIDE).reading(self.memory_bytes().saturating_mul(2)) } else { self }
    }

    pub const fn commuting(self) -> Self {
        Self(self.0 | Self::COMMUTES)
    }

    pub const fn with_immediate(self) -> Self {
        Self(self.0 | Self::IMMEDIATE)
    }

    /// With this digit in the place of `reg`.
    pub const fn extended(self, digit: u8) -> Self {
        Self(self.0 | (digit as u32) << 20)
    }

    /// How many bytes it reads if `rm` is in memory.
    pub const fn reading(self, bytes: u8) -> Self {
        Self(self.0 & 0x00FF_FFFF | (bytes as u32) << 24)
    }

    /// It takes no operand in memory.
    pub const fn in_registers(self) -> Self {
        self.reading(u8::MAX)
    }

    pub const fn memory_bytes(self) -> u8 {
        (self.0 >> 24) as u8
    }

    pub fn opcode(self) -> u8 {
        self.0 as u8
    }

    /// As VEX numbers them.
    pub fn prefix(self) -> u8 {
        (self.0 >> 8 & 3) as u8
    }

    /// As VEX numbers them, and 0 for opcodes of one byte.
    pub fn map(self) -> u8 {
        (self.0 >> 10 & 3) as u8
    }

    pub fn is_w(self) -> bool {
        self.0 & Self::W != 0
    }

    pub fn is_wide(self) -> bool {
        self.0 & Self::WIDE != 0
    }

    pub fn has_immediate(self) -> bool {
        self.0 & Self::IMMEDIATE != 0
    }

    fn form(self) -> Form {
        FORMS[(self.0 >> 16 & 15) as usize]
    }

    fn digit(self) -> Reg {
        Reg((self.0 >> 20 & 7) as u8)
    }

    /// Makes the step. `class` is the result's.
    pub fn on<const N: usize>(self, steps: &mut Steps, class: Class, operands: [Part; N]) -> Part {
        steps.push(Op::Native(0), class, self.0 as i32, operands)
    }

    /// As [`Native::on`], for an instruction that ends in a constant.
    pub fn by<const N: usize>(self, steps: &mut Steps, class: Class, operands: [Part; N], immediate: u8) -> Part {
        steps.push(Op::Native(immediate), class, self.with_immediate().0 as i32, operands)
    }

    /// The constant and the operands, if [`Native::by`] has made the part with this instruction.
    pub fn in_making(self, steps: &Steps, part: Part) -> Option<(u8, [Part; 4])> {
        let step = steps.maker(part).filter(|step| step.number == self.with_immediate().0 as i32)?;
        if let Op::Native(immediate) = step.op { Some((immediate, step.operands)) } else { None }
    }

    /// Makes a step of the form [`Form::Addressed`].
    pub fn at(self, steps: &mut Steps, address: Address) {
        let pointer = steps.pointer(address);
        steps.effect(Op::NativeEffect(0), self.0 as i32, [pointer]);
    }

    /// Makes a step of the form [`Form::MaskedLoad`] or [`Form::MaskedStore`].
    pub fn masked(self, steps: &mut Steps, class: Class, address: Address, [mask, stored]: [Part; 2]) -> Part {
        let pointer = steps.pointer(address);
        steps.push(Op::NativeEffect(0), class, self.0 as i32, [pointer, mask, stored])
    }

    /// Makes a step that is just these two bytes.
    pub fn bare(steps: &mut Steps, [first, second]: [u8; 2]) {
        steps.effect(Op::NativeEffect(second), Self::new(Form::Bare, first.into()).0 as i32, []);
    }
}

impl Selector<'_> {
    pub(super) fn native_step(&mut self, step: &Step, immediate: u8) {
        self.native(Native(step.number as u32), step.operands, immediate);
    }

    pub(super) fn native(&mut self, op: Native, [a, b, c, _]: [Part; 4], immediate: u8) {
        let (has_avx, bytes) = (self.asm.features.v3, op.memory_bytes());
        match op.form() {
            Form::Binary => {
                let (a, b) = if op.0 & Native::COMMUTES != 0 { self.commuted(a, b) } else { (a, b) };
                let rm = self.operand(b, bytes);
                let left = if has_avx { self.register(a) } else { self.take(a) };
                let to = if has_avx { self.result() } else { left };
                self.asm.vector(op, to, Some(left), rm, immediate);
                self.define(to);
            }
            Form::Unary => {
                let (rm, to) = (self.operand(a, bytes), self.result());
                self.asm.vector(op, to, None, rm, immediate);
            }
            Form::Plain => {
                let (rm, to) = (self.operand(a, bytes), self.result());
                self.asm.legacy(op, to, rm, immediate);
            }
            Form::Outward => {
                let (from, to) = (self.register(a), self.result());
                self.asm.vector(op, from, None, Rm::Reg(to), immediate);
            }
            Form::Shift => {
                let from = if has_avx { self.register(a) } else { self.take(a) };
                let to = if has_avx { self.result() } else { from };
                self.asm.vector(op, op.digit(), Some(to), Rm::Reg(from), immediate);
                self.define(to);
            }
            Form::Fused => self.fused(op, a, b, c),
            Form::Blend => {
                let (left, mask, rm, to) = (self.register(a), self.register(c), self.operand(b, bytes), self.result());
                self.asm.vex(op.with_immediate(), to, Some(left), rm, mask.0 << 4);
            }
            form @ (Form::MaskedLoad | Form::MaskedStore) => {
                let (memory, mask) = (self.pointee(a), self.read(b));
                let lanes = if form == Form::MaskedLoad { self.result() } else { self.read(c) };
                self.asm.vex(op, lanes, Some(mask), memory, 0);
            }
            Form::Addressed => {
                let memory = self.pointee(a);
                self.asm.legacy(op, op.digit(), memory, immediate);
            }
            Form::Bare => self.asm.raw(&[op.opcode(), immediate]),
        }
    }

    /// Overwrites the addend, unless only a factor is free to go.
    fn fused(&mut self, op: Native, a: Part, b: Part, c: Part) {
        let (a, b) = self.commuted(a, b);
        let (order, overwritten, in_register, last) = match !self.dies_in_register(c) && self.dies_in_register(a) {
            true if self.register_of(b).is_some() => (0x10, a, b, c),
            true => (0x00, a, c, b),
            false => (0x20, c, a, b),
        };
        let (other, rm) = (self.register(in_register), self.operand(last, op.memory_bytes()));
        let to = self.take(overwritten);
        self.asm.vex(Native(op.0 + order), to, Some(other), rm, 0);
        self.define(to);
    }
}
