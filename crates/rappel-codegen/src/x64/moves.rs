//! Moves between registers, slots and constants.

use super::encode::{Assembler, Rm};
use super::native::{Form, Native};
use super::{R11, RBP, RBX, RSP, XMM0};
use crate::RelocationKind;
use crate::function::registers::{Mover, Set, Source};
use crate::function::steps::{Class, Label, Op, Part, Place, Reg, Steps};

const MOVAPS: Native = Native::new(Form::Unary, 0x0F_28);
const XORPS: Native = Native::new(Form::Binary, 0x0F_57);
/// `movd` or `movq`, into a vector register and out of one.
pub const MOVD_IN: Native = Native::new(Form::Unary, 0x66_0F_6E);
pub const MOVD_OUT: Native = Native::new(Form::Outward, 0x66_0F_7E);

pub fn is_vector(register: Reg) -> bool {
    register.0 >= XMM0.0
}

impl Mover for Assembler {
    const BANKS: [Set; 2] = [0xFFFF & !(RSP.bit() | RBP.bit() | R11.bit()), 0xFFFF_0000];
    const PRESERVED: Set = RBX.bit() | 0xF000;

    #[inline]
    fn copy(&mut self, steps: &Steps, to: Place, from: Source, class: Class) {
        let bytes = class.kept().bytes();
        match (to, from) {
            (Place::Reg(to), Source::Place(Place::Reg(from))) if is_vector(to) => {
                self.vector(MOVAPS.wide(bytes == 32), to, None, Rm::Reg(from), 0);
            }
            (Place::Reg(to), Source::Place(Place::Reg(from))) => self.load(8, to, Rm::Reg(from)),
            (Place::Reg(to), Source::Place(Place::Slot(from))) => self.load_any(bytes, to, Rm::slot(from)),
            (Place::Slot(to), Source::Place(Place::Reg(from))) => self.store_any(bytes, Rm::slot(to), from),
            (Place::Slot(to), Source::Place(Place::Slot(from))) => self.fill_slot(to, bytes, from, Rm::slot),
            (Place::Reg(to), Source::Constant(part)) => self.make(steps, to, part),
            (Place::Slot(to), Source::Constant(part)) => self.make_in_slot(steps, to, part, bytes),
        }
    }

    fn swap(&mut self, a: Reg, b: Reg) {
        if !is_vector(a) {
            return self.integer(0x87, 8, a, Rm::Reg(b));
        }
        for (to, from) in [(a, b), (b, a), (a, b)] {
            self.vector(XORPS.wide(self.has_wide_vectors), to, Some(to), Rm::Reg(from), 0);
        }
    }
}

/// `movss`, `movsd` or `movups`. The opcode is 0x10 to load and 0x11 to store.
fn vector_move(bytes: u8, opcode: u32) -> Native {
    let prefix = match bytes {
        4 => 0xF3_0F_00,
        8 => 0xF2_0F_00,
        _ => 0x0F_00,
    };
    Native::new(Form::Unary, prefix | opcode).wide(bytes == 32)
}

impl Assembler {
    /// From memory, into a register of either kind.
    #[inline]
    pub fn load_any(&mut self, bytes: u8, to: Reg, from: Rm) {
        if is_vector(to) {
            self.vector(vector_move(bytes, 0x10), to, None, from, 0)
        } else {
            self.load(bytes, to, from)
        }
    }

    #[inline]
    pub fn store_any(&mut self, bytes: u8, to: Rm, from: Reg) {
        match is_vector(from) {
            true => self.vector(vector_move(bytes, 0x11), from, None, to, 0),
            false => self.store(bytes, to, from),
        }
    }

    pub fn clear_vector(&mut self, register: Reg) {
        self.vector(XORPS, register, Some(register), Rm::Reg(register), 0);
    }

    fn fill_slot(&mut self, to: i32, bytes: u8, from: i32, source: fn(i32) -> Rm) {
        for offset in (0..bytes.into()).step_by(8) {
            self.load(bytes.min(8), R11, source(from + offset));
            self.store(8, Rm::slot(to + offset), R11);
        }
    }

    fn make(&mut self, steps: &Steps, to: Reg, constant: Part) {
        let Some(step) = steps.maker(constant).filter(|step| step.op != Op::Integer) else {
            return self.set(to, steps.known(constant).expect("it is an integer"));
        };
        match step.op {
            Op::Zero => self.clear_vector(to),
            Op::Pooled => self.load_any(step.class.bytes(), to, Rm::Pool(step.number)),
            Op::Frame => self.lea(8, to, Rm::slot(step.number)),
            Op::Outgoing => self.load(8, to, Rm::Reg(RSP)),
            Op::LabelAddress => self.lea(8, to, Rm::Label(Label(step.number as u32))),
            _ => {
                self.raw(&[0x48 | to.0 >> 1 & 4, 0x8B, (to.0 & 7) << 3 | 5]);
                self.relocated(RelocationKind::Address, steps.symbols[step.number as usize]);
            }
        }
    }

    fn make_in_slot(&mut self, steps: &Steps, to: i32, constant: Part, bytes: u8) {
        match (steps.known(constant).map(i32::try_from), steps.maker(constant).map(|step| (step.op, step.number))) {
            (Some(Ok(value)), _) => self.store_immediate(8, Rm::slot(to), value),
            (_, Some((Op::Zero, _))) => {
                (0..bytes.into()).step_by(8).for_each(|offset: i32| self.store_immediate(8, Rm::slot(to + offset), 0));
            }
            (_, Some((Op::Pooled, offset))) => self.fill_slot(to, bytes, offset, Rm::Pool),
            _ => {
                self.make(steps, R11, constant);
                self.store(8, Rm::slot(to), R11);
            }
        }
    }
}
