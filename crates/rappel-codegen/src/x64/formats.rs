//! `x86_fp80` on the x87, whose stack is empty between operations, and `half` with F16C.

use rappel_llvm::{BinaryOp, CastOp, FloatKind, FloatPredicate, Operation, Type};

use super::Features;
use super::native::{Form, Native};
use crate::function::Result;
use crate::function::split::{Kind, Splitter, Val};
use crate::function::steps::{Address, Class, IntOp, Part};

const FLDCW: Native = Native::addressed(0xD9, 5);
const FNSTCW: Native = Native::addressed(0xD9, 7);
const FNSTSW: Native = Native::addressed(0xDD, 7);
const LDMXCSR: Native = Native::addressed(0x0F_AE, 2);
const STMXCSR: Native = Native::addressed(0x0F_AE, 3);
const FUCOMPP: [u8; 2] = [0xDA, 0xE9];
pub const FSQRT: [u8; 2] = [0xD9, 0xFA];

/// Where the x87's control word and `mxcsr` have their two bits for rounding, and what says towards zero there.
const X87_ROUNDING: u32 = 10;
const SSE_ROUNDING: u32 = 13;
const TOWARDS_ZERO: Part = Part::small(3);

pub fn operate(features: Features, s: &mut Splitter, op: Operation, ty: Type, all: &[Val]) -> Result<Option<Val>> {
    const HALF: Kind = Kind::Short(FloatKind::Half);
    const SINGLE: Kind = Kind::Float(Class::F32);
    let a = all[0];
    let result = match (op, s.kind(a.ty)?, s.kind(ty)?) {
        (Operation::Binary(BinaryOp::FAdd), Kind::Extended, _) => compute(s, [0xDE, 0xC1], all)?,
        (Operation::Binary(BinaryOp::FMul), Kind::Extended, _) => compute(s, [0xDE, 0xC9], all)?,
        (Operation::Binary(BinaryOp::FSub), Kind::Extended, _) => compute(s, [0xDE, 0xE9], all)?,
        (Operation::Binary(BinaryOp::FDiv), Kind::Extended, _) => compute(s, [0xDE, 0xF9], all)?,
        (Operation::FCmp(predicate), Kind::Extended, _) => Val::one(ty, compare(s, predicate, a, all[1])?),
        (Operation::Cast(_), Kind::Float(_), Kind::Extended) | (Operation::Cast(_), Kind::Extended, Kind::Float(_)) => {
            push(s, a)?;
            pop(s, ty)?
        }
        (Operation::Cast(op), Kind::Int(bits), Kind::Extended) if bits < 64 || op == CastOp::SIToFP => {
            let a = s.resized(Type::I64, a, op == CastOp::SIToFP)?;
            push(s, a)?;
            pop(s, ty)?
        }
        (Operation::Cast(op), Kind::Extended, Kind::Int(bits)) if bits < 64 || op == CastOp::FPToSI => {
            push(s, a)?;
            let saved = change_rounding(s, [FNSTCW, FLDCW], X87_ROUNDING, TOWARDS_ZERO);
            let result = pop(s, Type::I64)?;
            FLDCW.at(s, saved);
            result.as_type(ty)
        }
        (Operation::Cast(_), HALF, SINGLE) if features.v3 => {
            let bits = s.zero_extend(a.part(), 16);
            let bits = s.transfer(Class::F32, bits);
            Val::one(ty, Native::new(Form::Unary, 0x66_0F38_13).in_registers().on(s, Class::F32, [bits]))
        }
        (Operation::Cast(_), SINGLE, HALF) if features.v3 => {
            // It rounds as `mxcsr` says.
            let bits = Native::new(Form::Outward, 0x66_0F3A_1D).by(s, Class::F32, [a.part()], 4);
            Val::one(ty, s.transfer(Class::I32, bits))
        }
        _ => return Ok(None),
    };
    Ok(Some(result))
}

/// What pushes a number from memory onto the x87's stack, and what pops one to there.
pub struct Moves {
    pub push: Native,
    pub pop: Native,
}

impl Moves {
    /// Of a `float`, a `double`, an `x86_fp80` or an `i64`.
    pub fn of(kind: Kind) -> Self {
        let (opcode, push, pop) = match kind {
            Kind::Float(Class::F32) => (0xD9, 0, 3),
            Kind::Float(_) => (0xDD, 0, 3),
            Kind::Extended => (0xDB, 5, 7),
            _ => (0xDF, 5, 7),
        };
        Self { push: Native::addressed(opcode, push), pop: Native::addressed(opcode, pop) }
    }
}

fn push(s: &mut Splitter, value: Val) -> Result<()> {
    let scratch = s.scratch(32);
    s.store_value(scratch, value)?;
    Moves::of(s.kind(value.ty)?).push.at(s, scratch);
    Ok(())
}

fn pop(s: &mut Splitter, ty: Type) -> Result<Val> {
    let scratch = s.scratch(32);
    Moves::of(s.kind(ty)?).pop.at(s, scratch);
    s.load_value(ty, scratch, false)
}

/// The instruction takes its operands from the x87's stack, and leaves its result there.
pub fn compute(s: &mut Splitter, instruction: [u8; 2], operands: &[Val]) -> Result<Val> {
    operands.iter().try_for_each(|&operand| push(s, operand))?;
    Native::bare(s, instruction);
    pop(s, operands[0].ty)
}

fn compare(s: &mut Splitter, predicate: FloatPredicate, a: Val, b: Val) -> Result<Part> {
    push(s, b)?;
    push(s, a)?;
    Native::bare(s, FUCOMPP);
    let status = read_word(s, FNSTSW);
    // With C0 and C3 side by side, 0 to 3 mean greater, less, equal and unordered.
    let [low, high] = [(8, 1), (13, 2)].map(|(count, mask)| {
        let moved = s.shift(IntOp::LShr, Class::I32, status, count);
        s.int_with(IntOp::And, Class::I32, moved, mask)
    });
    let outcome = s.int(IntOp::Or, Class::I32, low, high);
    let table = [1, 2, 0, 3].iter().rfold(0, |table, bit| table << 1 | predicate as i32 >> bit & 1);
    let entry = s.int(IntOp::LShr, Class::I32, Part::small(table), outcome);
    Ok(s.zero_extend(entry, 1))
}

fn read_word(s: &mut Splitter, store: Native) -> Part {
    let scratch = s.scratch(32);
    store.at(s, scratch);
    s.load(Class::I32, 2, scratch, false)
}

/// Gives where the control register's former value is, which pushing and popping leave alone.
fn change_rounding(s: &mut Splitter, [store, load]: [Native; 2], position: u32, mode: Part) -> Address {
    let scratch = s.scratch(32);
    let [saved, changed] = [16, 20].map(|offset| s.offset(scratch, offset));
    store.at(s, saved);
    let bytes = if store == FNSTCW { 2 } else { 4 };
    let (former, mode) = (s.load(Class::I32, bytes, saved, false), s.shift(IntOp::Shl, Class::I32, mode, position));
    let rest = s.int_with(IntOp::And, Class::I32, former, !(3 << position));
    let new = s.int(IntOp::Or, Class::I32, rest, mode);
    s.store(bytes, changed, new);
    load.at(s, changed);
    saved
}

/// Entry `index` of four that have two bits each.
fn look_up(s: &mut Splitter, table: i32, index: Part) -> Part {
    let index = s.zero_extend(index, 2);
    let count = s.shift(IntOp::Shl, Class::I32, index, 1);
    let entry = s.int(IntOp::LShr, Class::I32, Part::small(table), count);
    s.zero_extend(entry, 2)
}

/// As C's `FLT_ROUNDS` numbers the modes.
pub fn get_rounding(s: &mut Splitter) -> Part {
    let control = read_word(s, FNSTCW);
    let mode = s.shift(IntOp::LShr, Class::I32, control, X87_ROUNDING);
    look_up(s, 0b00_10_11_01, mode)
}

pub fn set_rounding(s: &mut Splitter, mode: Part) {
    let mode = look_up(s, 0b01_10_00_11, mode);
    change_rounding(s, [FNSTCW, FLDCW], X87_ROUNDING, mode);
    change_rounding(s, [STMXCSR, LDMXCSR], SSE_ROUNDING, mode);
}
