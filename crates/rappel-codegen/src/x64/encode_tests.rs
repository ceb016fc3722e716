//! The encoder against an independent decoder, on each of its forms with every register and kind of address.

use iced_x86::{Decoder, DecoderOptions, Instruction, OpKind, Register};

use super::encode::{Alu, Assembler, Cc, Memory, Rm};
use super::floats::scalar;
use super::instructions::{INSTRUCTIONS, has_immediate};
use super::moves::{MOVD_IN, MOVD_OUT};
use super::native::{Form, Native};
use super::{Features, RSP};
use crate::function::registers::Mover;
use crate::function::steps::{Class, Reg};

const SIZES: [u8; 4] = [1, 2, 4, 8];

fn integers() -> impl DoubleEndedIterator<Item = Reg> + Clone {
    (0..16).map(Reg)
}

fn vectors() -> impl DoubleEndedIterator<Item = Reg> + Clone {
    (16..32).map(Reg)
}

fn addresses() -> Vec<Rm> {
    let mut all = vec![Rm::Pool(24)];
    for (base, offset) in integers().flat_map(|base| [0, -128, 128].map(|offset| (base, offset))) {
        let index =
            Some((Reg((base.0 + 3 + offset as u8 / 32) % 16), 1 << (base.0 % 4))).filter(|index| index.0 != RSP);
        all.extend([None, index].map(|index| Rm::Memory(Memory { base, index, offset })));
    }
    all
}

/// Each of these registers with each of those, and with each address.
fn pairs(regs: impl Iterator<Item = Reg>, others: impl Iterator<Item = Reg>) -> Vec<(Reg, Rm)> {
    let all: Vec<_> = others.map(Rm::Reg).chain(addresses()).collect();
    regs.flat_map(|reg| all.iter().map(move |&rm| (reg, rm))).collect()
}

/// An operand as its number or address, and its size.
fn show(rm: Rm, bytes: u8) -> String {
    match rm {
        Rm::Reg(register) => format!("r{}:{bytes}", register.0),
        Rm::Memory(Memory { base, index, offset }) => {
            format!("[{} {:?} {offset}]:{bytes}", base.0, index.map(|(index, scale)| (index.0, scale)))
        }
        Rm::Pool(offset) => format!("pool{offset}:{bytes}"),
        Rm::Label(_) => unreachable!(),
    }
}

fn reg(register: Reg, bytes: u8) -> String {
    show(Rm::Reg(register), bytes)
}

/// Its number and its size. The decoder's registers of one size are in a row, with `ah` to `bh` among the bytes.
fn decoded_register(register: Register) -> (Reg, u8) {
    use Register::*;
    let rows =
        [(YMM0, 16, 32), (XMM0, 16, 16), (RAX, 0, 8), (EAX, 0, 4), (AX, 0, 2), (SPL, 4, 1), (AH, 99, 1), (AL, 0, 1)];
    let (first, number, bytes) = rows.into_iter().find(|row| row.0 <= register).unwrap();
    (Reg(number + (register as u8 - first as u8)), bytes)
}

fn decoded_operand(instruction: &Instruction, index: u32, memory_bytes: u8) -> String {
    match instruction.op_kind(index) {
        OpKind::Register => {
            let (register, bytes) = decoded_register(instruction.op_register(index));
            reg(register, bytes)
        }
        // The pool starts where the instruction ends.
        OpKind::Memory if instruction.memory_base() == Register::RIP => {
            show(Rm::Pool(instruction.memory_displacement64() as i32 - instruction.len() as i32), memory_bytes)
        }
        OpKind::Memory => {
            let index = Some(instruction.memory_index()).filter(|&index| index != Register::None);
            let index = index.map(|index| (decoded_register(index).0, instruction.memory_index_scale() as u8));
            let (base, offset) =
                (decoded_register(instruction.memory_base()).0, instruction.memory_displacement64() as i32);
            show(Rm::Memory(Memory { base, index, offset }), memory_bytes)
        }
        OpKind::NearBranch64 => (instruction.near_branch64() as i64).to_string(),
        _ => (instruction.immediate(index) as i64).to_string(),
    }
}

/// What is written must be just one instruction, with this mnemonic and these operands.
#[track_caller]
fn check(v3: bool, write: impl FnOnce(&mut Assembler), mnemonic: &str, operands: &[String]) {
    let mut asm = Assembler::new(Features { v2: v3, v3 });
    write(&mut asm);
    asm.pool().into_iter().for_each(|pool| asm.bind(pool));
    asm.resolve();
    let instruction = Decoder::new(64, &asm.bytes, DecoderOptions::NONE).decode();
    let size = format!("{:?}", instruction.memory_size());
    let bits = size.trim_start_matches(char::is_alphabetic).split('_').next().and_then(|bits| bits.parse::<u32>().ok());
    let bytes = (bits.unwrap_or(0) / 8) as u8;
    let found: Vec<_> = (0..instruction.op_count()).map(|index| decoded_operand(&instruction, index, bytes)).collect();
    let name = format!("{:?}", instruction.mnemonic()).to_lowercase();
    assert_eq!((&*name, &*found, instruction.len()), (mnemonic, operands, asm.bytes.len()), "{:02X?}", asm.bytes);
}

#[test]
fn integer_instructions() {
    for (to, rm) in pairs(integers(), integers()) {
        for bytes in SIZES {
            let (forth, back) = ([reg(to, bytes), show(rm, bytes)], [show(rm, bytes), reg(to, bytes)]);
            check(false, |asm| asm.alu(Alu::Sub, bytes, to, rm), "sub", &forth);
            check(false, |asm| asm.store(bytes, rm, to), "mov", &back);
            check(false, |asm| asm.sized(0x0FC1, bytes, to, rm), "xadd", &back);
            let load = if bytes < 4 { "movzx" } else { "mov" };
            check(false, |asm| asm.load(bytes, to, rm), load, &[reg(to, bytes.max(4)), show(rm, bytes)]);
        }
        for (bytes, name) in [(1, "movsx"), (2, "movsx"), (4, "movsxd")] {
            check(false, |asm| asm.load_signed(bytes, to, rm), name, &[reg(to, 8), show(rm, bytes)]);
        }
        let product = [reg(to, 8), show(rm, 8), (-129).to_string()];
        check(false, |asm| asm.multiply_immediate(8, to, rm, -129), "imul", &product);
        if !matches!(rm, Rm::Reg(_)) {
            check(false, |asm| asm.lea(8, to, rm), "lea", &[reg(to, 8), show(rm, 0)]);
        }
    }
}

#[test]
fn immediates() {
    let ops = [
        (Alu::Add, "add"),
        (Alu::Or, "or"),
        (Alu::And, "and"),
        (Alu::Sub, "sub"),
        (Alu::Xor, "xor"),
        (Alu::Cmp, "cmp"),
    ];
    for rm in integers().map(Rm::Reg).chain(addresses()) {
        for ((op, name), value) in ops.into_iter().zip([0, 127, 128, -128, -129, i32::MIN]) {
            check(false, |asm| asm.alu_immediate(op, 8, rm, value), name, &[show(rm, 8), value.to_string()]);
        }
        for bytes in SIZES {
            check(false, |asm| asm.store_immediate(bytes, rm, 100), "mov", &[show(rm, bytes), "100".into()]);
        }
    }
    for to in integers() {
        check(false, |asm| asm.set(to, 0), "xor", &[reg(to, 4), reg(to, 4)]);
        for (value, bytes) in [(u32::MAX.into(), 4), (-1, 8), (1 << 32, 8), (i64::MIN, 8)] {
            check(false, |asm| asm.set(to, value), "mov", &[reg(to, bytes), value.to_string()]);
        }
        for (extension, name) in [(0, "rol"), (4, "shl"), (5, "shr"), (7, "sar")] {
            check(false, |asm| asm.shift_immediate(extension, 4, to, 31), name, &[reg(to, 4), "31".into()]);
        }
        check(false, |asm| asm.in_opcode(&[0x50], false, to), "push", &[reg(to, 8)]);
        check(false, |asm| asm.in_opcode(&[0x0F, 0xC8], true, to), "bswap", &[reg(to, 8)]);
        check(false, |asm| asm.swap(Reg(9), to), "xchg", &[reg(to, 8), reg(Reg(9), 8)]);
    }
}

#[test]
fn jumps() {
    let codes = [(None, "jmp"), (Some(Cc::OVERFLOW), "jo"), (Some(!Cc::BELOW), "jae"), (Some(Cc::GREATER), "jg")];
    for ((code, name), is_back) in codes.into_iter().flat_map(|case| [(case, false), (case, true)]) {
        let write = |asm: &mut Assembler| {
            let label = asm.new_label();
            is_back.then(|| asm.bind(label));
            asm.jump(code, label);
            (!is_back).then(|| asm.bind(label));
        };
        check(false, write, name, &[(if is_back { 0 } else { 5 + u8::from(code.is_some()) }).to_string()]);
    }
}

#[test]
fn vector_instructions() {
    let (pmulld, blend) =
        (Native::new(Form::Binary, 0x66_0F38_40), Native::new(Form::Binary, 0x66_0F3A_0C).with_immediate());
    for ((to, rm), other) in pairs(vectors(), vectors()).into_iter().zip(vectors().cycle()) {
        let source = |bytes| show(rm, if matches!(rm, Rm::Reg(_)) { 16 } else { bytes });
        let add = |asm: &mut Assembler| asm.vector(scalar(Form::Binary, 0x58, Class::F64), to, Some(other), rm, 0);
        check(false, add, "addsd", &[reg(to, 16), source(8)]);
        check(true, add, "vaddsd", &[reg(to, 16), reg(other, 16), source(8)]);
        check(false, |asm| asm.vector(pmulld, to, None, rm, 0), "pmulld", &[reg(to, 16), source(16)]);
        check(false, |asm| asm.vector(blend, to, None, rm, 5), "blendps", &[reg(to, 16), source(16), "5".into()]);
        let wide = [reg(to, 32), reg(other, 32), show(rm, 32), "5".into()];
        check(true, |asm| asm.vector(blend.wide(true), to, Some(other), rm, 5), "vblendps", &wide);
        let fused = Native::new(Form::Fused, 0x66_0F38_98).w(true).wide(true);
        check(true, |asm| asm.vector(fused, to, Some(other), rm, 0), "vfmadd132pd", &wide[..3]);
        for (bytes, name) in [(4, "vmovss"), (8, "vmovsd"), (16, "vmovups"), (32, "vmovups")] {
            let (register, is_memory) = (reg(to, bytes.max(16)), !matches!(rm, Rm::Reg(_)));
            for v3 in [false, true].into_iter().filter(|&v3| is_memory && (v3 || bytes < 32)) {
                let name = &name[usize::from(!v3)..];
                check(v3, |asm| asm.load_any(bytes, to, rm), name, &[register.clone(), show(rm, bytes)]);
                check(v3, |asm| asm.store_any(bytes, rm, to), name, &[show(rm, bytes), register.clone()]);
            }
        }
    }
    for ((vector, rm), v3) in pairs(vectors(), integers()).into_iter().flat_map(|pair| [(pair, false), (pair, true)]) {
        let name = |name: &'static str| &name[usize::from(!v3)..];
        check(
            v3,
            |asm| asm.vector(MOVD_IN.w(true), vector, None, rm, 0),
            name("vmovq"),
            &[reg(vector, 16), show(rm, 8)],
        );
        check(v3, |asm| asm.vector(MOVD_OUT, vector, None, rm, 0), name("vmovd"), &[show(rm, 4), reg(vector, 16)]);
    }
}

#[test]
fn forms_with_operands_in_other_places() {
    let wide = |form, code| Native::new(form, code).wide(true);
    for ((to, rm), other) in pairs(vectors(), vectors()).into_iter().zip(vectors().rev().cycle()) {
        let ([first, second], whole, three) = ([to, other].map(|at| reg(at, 32)), show(rm, 32), String::from("3"));
        let blend = wide(Form::Blend, 0x66_0F3A_4A).with_immediate();
        let operands = [first.clone(), second.clone(), whole.clone(), first.clone()];
        check(true, |asm| asm.vex(blend, to, Some(other), rm, to.0 << 4), "vblendvps", &operands);
        let permute = wide(Form::Unary, 0x66_0F3A_01).w(true).with_immediate();
        check(true, |asm| asm.vex(permute, to, None, rm, 3), "vpermpd", &[first.clone(), whole.clone(), three.clone()]);
        let extract = wide(Form::Outward, 0x66_0F3A_19).with_immediate();
        let operands = [show(rm, 16), first.clone(), three.clone()];
        check(true, |asm| asm.vex(extract, to, None, rm, 3), "vextractf128", &operands);
        if let Rm::Reg(_) = rm {
            let shift = |asm: &mut Assembler| {
                asm.vector(Native::new(Form::Shift, 0x66_0F_72).with_immediate(), Reg(4), Some(to), rm, 3);
            };
            check(false, shift, "psrad", &[show(rm, 16), three.clone()]);
            check(true, shift, "vpsrad", &[reg(to, 16), show(rm, 16), three]);
        } else {
            let (load, store) = (wide(Form::MaskedLoad, 0x66_0F38_2C), wide(Form::MaskedStore, 0x66_0F38_2E));
            let mut operands = [first, second, whole];
            check(true, |asm| asm.vex(load, to, Some(other), rm, 0), "vmaskmovps", &operands);
            operands.reverse();
            check(true, |asm| asm.vex(store, to, Some(other), rm, 0), "vmaskmovps", &operands);
        }
    }
    for ((to, rm), other) in pairs(integers(), integers()).into_iter().zip(integers().rev().cycle()) {
        let (both, count) = ([reg(to, 8), show(rm, 8)], Native::new(Form::Plain, 0xF3_0F_B8).w(true));
        check(false, |asm| asm.legacy(count, to, rm, 0), "popcnt", &both);
        check(false, |asm| asm.integer(0x0F4C, 8, to, rm), "cmovl", &both);
        check(false, |asm| asm.integer(0x0F94, 1, Reg(0), rm), "sete", &[show(rm, 1)]);
        let shift = Native::new(Form::Binary, 0xF3_0F38_F7).w(true);
        check(true, |asm| asm.vex(shift, to, Some(other), rm, 0), "sarx", &[reg(to, 8), show(rm, 8), reg(other, 8)]);
    }
    for rm in addresses() {
        let at =
            |code, digit| move |asm: &mut Assembler| asm.legacy(Native::new(Form::Addressed, code), Reg(digit), rm, 0);
        check(false, at(0x0F_18, 1), "prefetcht0", &[show(rm, 1)]);
        check(false, at(0xDB, 7), "fstp", &[show(rm, 10)]);
        check(false, |asm| asm.integer(0x0FC7, 8, Reg(1), rm), "cmpxchg16b", &[show(rm, 16)]);
    }
}

#[test]
fn named_instructions() {
    for (form, &(name, code)) in INSTRUCTIONS.iter().flat_map(|&(form, table)| table.iter().map(move |row| (form, row)))
    {
        let (op, mut asm) = (Native::new(form, code), Assembler::new(Features { v2: true, v3: true }));
        asm.vector(if has_immediate(name) { op.with_immediate() } else { op }, Reg(16), None, Rm::Reg(Reg(17)), 1);
        let instruction = Decoder::new(64, &asm.bytes, DecoderOptions::NONE).decode();
        assert_eq!((format!("{:?}", instruction.mnemonic()), instruction.len()), (format!("V{name}"), asm.bytes.len()));
    }
}
