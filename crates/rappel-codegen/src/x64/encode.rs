//! The bytes of instructions.

use super::native::Native;
use super::{Features, RBP, RSP};
use crate::function::steps::{Callee, Label, Reg};
use crate::{Code, Relocation, RelocationKind};

/// What the ModRM byte names.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Rm {
    Reg(Reg),
    Memory(Memory),
    /// An offset in the function's constants.
    Pool(i32),
    Label(Label),
}

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Memory {
    pub base: Reg,
    /// With its scale: 1, 2, 4 or 8.
    pub index: Option<(Reg, u8)>,
    pub offset: i32,
}

/// The operations that share the opcodes below 0x40, by the number that they have there.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Alu {
    Add = 0,
    Or = 1,
    And = 4,
    Sub = 5,
    Xor = 6,
    Cmp = 7,
}

/// A condition code.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Cc(pub u8);

/// Moves on the way to a block, which are written after the function's other code.
pub struct Detour {
    pub label: Label,
    pub moves: std::ops::Range<usize>,
    pub target: Label,
}

/// Offsets count from the end of the prologue, which is written last.
#[derive(Default)]
pub struct Assembler {
    pub features: Features,
    /// Whether the upper halves of the vector registers are in use.
    pub has_wide_vectors: bool,
    pub uses_frame: bool,
    pub bytes: Vec<u8>,
    pub code: Code,
    /// The block after the current one.
    pub next_block: Option<Label>,
    pub epilogue: Option<Label>,
    pub detours: Vec<Detour>,
    pub tail_calls: Vec<(Label, Callee)>,
    /// Each table's label and its entries.
    pub tables: Vec<(Label, Vec<Label>)>,
    labels: Vec<u32>,
    /// Fields to which the offset of a label is yet to be added.
    uses: Vec<(u32, Label)>,
    pool: Option<Label>,
}

const UNBOUND: u32 = u32::MAX;

impl Cc {
    pub const OVERFLOW: Self = Self(0);
    pub const BELOW: Self = Self(2);
    pub const EQUAL: Self = Self(4);
    pub const ABOVE: Self = Self(7);
    pub const PARITY: Self = Self(10);
    pub const LESS: Self = Self(12);
    pub const GREATER: Self = Self(15);
}

impl std::ops::Not for Cc {
    type Output = Self;

    fn not(self) -> Self {
        Self(self.0 ^ 1)
    }
}

impl Rm {
    pub fn at(base: Reg, offset: i32) -> Self {
        Self::Memory(Memory { base, index: None, offset })
    }

    pub fn slot(offset: i32) -> Self {
        Self::at(RBP, offset)
    }

    /// The bits X and B of a REX prefix.
    #[inline]
    fn extensions(self) -> u8 {
        match self {
            Self::Reg(register) => register.0 >> 3 & 1,
            Self::Memory(Memory { base, index, .. }) => base.0 >> 3 & 1 | index.map_or(0, |index| index.0.0 >> 2 & 2),
            Self::Pool(_) | Self::Label(_) => 0,
        }
    }

    /// Whether its low byte can be named only after a REX prefix.
    #[inline]
    fn is_late_byte(self) -> bool {
        matches!(self, Self::Reg(Reg(4..8)))
    }
}

impl Assembler {
    pub fn new(features: Features) -> Self {
        Self { features, ..Self::default() }
    }

    /// Starts over, with so many labels.
    pub fn reset(&mut self, labels: usize, has_wide_vectors: bool) {
        (self.has_wide_vectors, self.uses_frame) = (has_wide_vectors, false);
        (self.epilogue, self.pool) = (None, None);
        self.bytes.clear();
        self.detours.clear();
        self.tail_calls.clear();
        self.tables.clear();
        self.labels.clear();
        self.labels.resize(labels, UNBOUND);
        self.uses.clear();
        self.code.clear();
    }

    #[inline]
    pub fn here(&self) -> u32 {
        self.bytes.len() as u32
    }

    pub fn new_label(&mut self) -> Label {
        self.labels.push(UNBOUND);
        Label(self.labels.len() as u32 - 1)
    }

    pub fn bind(&mut self, label: Label) {
        self.labels[label.0 as usize] = self.here();
    }

    pub fn offset_of(&self, label: Label) -> Option<u32> {
        Some(self.labels[label.0 as usize]).filter(|&offset| offset != UNBOUND)
    }

    /// The start of the function's constants, if an instruction has named one.
    pub fn pool(&self) -> Option<Label> {
        self.pool
    }

    /// Four bytes that will be the label's offset plus `addend`.
    pub fn label_field(&mut self, label: Label, addend: i32) {
        self.uses.push((self.here(), label));
        self.bytes.extend_from_slice(&addend.to_le_bytes());
    }

    /// The field of a relative address, in an instruction that goes on for `trailing` bytes after it.
    fn relative(&mut self, label: Label, offset: i32, trailing: u8) {
        self.label_field(label, offset.wrapping_sub(self.here() as i32).wrapping_sub(4 + i32::from(trailing)));
    }

    /// Fills in the fields, once all labels are bound.
    pub fn resolve(&mut self) {
        for &(at, label) in &self.uses {
            if let Some(field) = self.bytes[at as usize..].first_chunk_mut() {
                *field = u32::from_le_bytes(*field).wrapping_add(self.labels[label.0 as usize]).to_le_bytes();
            }
        }
    }

    /// A field of zeros that the linker fills in.
    pub fn relocated(&mut self, kind: RelocationKind, symbol: rappel_llvm::Symbol) {
        self.code.relocations.push(Relocation { offset: self.here(), kind, symbol });
        self.raw(&[0; 4]);
    }

    #[inline]
    pub fn raw<const N: usize>(&mut self, bytes: &[u8; N]) {
        self.bytes.extend_from_slice(bytes);
    }

    #[inline]
    fn modrm(&mut self, reg: Reg, rm: Rm, trailing: u8) {
        let reg = (reg.0 & 7) << 3;
        match rm {
            Rm::Reg(register) => self.bytes.push(0xC0 | reg | register.0 & 7),
            Rm::Memory(Memory { base, index, offset }) => {
                self.uses_frame |= base == RBP;
                let mode = match i8::try_from(offset) {
                    Ok(0) if base.0 & 7 != RBP.0 => 0x00,
                    Ok(_) => 0x40,
                    Err(_) => 0x80,
                };
                match index {
                    Some((index, scale)) => {
                        let sib = (scale.trailing_zeros() as u8) << 6 | (index.0 & 7) << 3 | base.0 & 7;
                        self.raw(&[mode | reg | 4, sib]);
                    }
                    None if base.0 & 7 == RSP.0 => self.raw(&[mode | reg | 4, 0x24]),
                    None => self.bytes.push(mode | reg | base.0 & 7),
                }
                match mode {
                    0x40 => self.bytes.push(offset as u8),
                    0x80 => self.raw(&offset.to_le_bytes()),
                    _ => {}
                }
            }
            Rm::Pool(offset) => {
                let pool = self.pool.unwrap_or_else(|| self.new_label());
                self.pool = Some(pool);
                self.bytes.push(reg | 5);
                self.relative(pool, offset, trailing);
            }
            Rm::Label(label) => {
                self.bytes.push(reg | 5);
                self.relative(label, 0, trailing);
            }
        }
    }

    #[inline]
    fn rex(&mut self, is_wide: bool, is_forced: bool, reg: Reg, rm: Rm) {
        let bits = u8::from(is_wide) << 3 | reg.0 >> 1 & 4 | rm.extensions();
        if bits != 0 || is_forced {
            self.bytes.push(0x40 | bits);
        }
    }

    /// An instruction on integers of so many bytes. An opcode above 0xFF has 0x0F as its first byte.
    /// `reg` may be the opcode's extension.
    #[inline]
    pub fn integer(&mut self, opcode: u16, bytes: u8, reg: Reg, rm: Rm) {
        self.with_trailing(opcode, bytes, reg, rm, 0);
    }

    #[inline]
    fn with_trailing(&mut self, opcode: u16, bytes: u8, reg: Reg, rm: Rm, trailing: u8) {
        if bytes == 2 {
            self.bytes.push(0x66);
        }
        self.rex(bytes == 8, bytes == 1 && (Rm::Reg(reg).is_late_byte() || rm.is_late_byte()), reg, rm);
        match opcode {
            ..=0xFF => self.bytes.push(opcode as u8),
            _ => self.raw(&opcode.to_be_bytes()),
        }
        self.modrm(reg, rm, trailing);
    }

    /// Of an opcode whose form for single bytes is one less.
    #[inline]
    pub fn sized(&mut self, opcode: u16, bytes: u8, reg: Reg, rm: Rm) {
        self.integer(opcode - u16::from(bytes == 1), bytes, reg, rm);
    }

    /// As [`Assembler::integer`], followed by the low `size` bytes of a constant.
    #[inline]
    pub fn with_immediate(&mut self, opcode: u16, bytes: u8, reg: Reg, rm: Rm, (value, size): (i32, u8)) {
        self.with_trailing(opcode, bytes, reg, rm, size);
        match size {
            1 => self.bytes.push(value as u8),
            2 => self.raw(&(value as i16).to_le_bytes()),
            _ => self.raw(&value.to_le_bytes()),
        }
    }

    /// Of an opcode whose form with a constant of one byte is two more. `bytes` is 4 or 8.
    #[inline]
    fn with_short_immediate(&mut self, opcode: u16, bytes: u8, reg: Reg, rm: Rm, value: i32) {
        let is_short = i8::try_from(value).is_ok();
        self.with_immediate(opcode + 2 * u16::from(is_short), bytes, reg, rm, (value, if is_short { 1 } else { 4 }));
    }

    #[inline]
    pub fn alu(&mut self, op: Alu, bytes: u8, to: Reg, rm: Rm) {
        self.sized(8 * op as u16 + 3, bytes, to, rm);
    }

    #[inline]
    pub fn alu_immediate(&mut self, op: Alu, bytes: u8, rm: Rm, value: i32) {
        self.with_short_immediate(0x81, bytes, Reg(op as u8), rm, value);
    }

    pub fn multiply_immediate(&mut self, bytes: u8, to: Reg, rm: Rm, value: i32) {
        self.with_short_immediate(0x69, bytes, to, rm, value);
    }

    /// `extension` is that of the opcode: 0 rotates left, 4 shifts left, 5 right, and 7 right with the sign.
    pub fn shift_immediate(&mut self, extension: u8, bytes: u8, register: Reg, count: u8) {
        self.with_immediate(0xC1, bytes, Reg(extension), Rm::Reg(register), (count.into(), 1));
    }

    /// Reads so many bytes, and extends them with zeros.
    #[inline]
    pub fn load(&mut self, bytes: u8, to: Reg, from: Rm) {
        match bytes {
            1 => self.integer(0x0FB6, 1, to, from),
            2 => self.integer(0x0FB7, 4, to, from),
            _ => self.integer(0x8B, bytes, to, from),
        }
    }

    /// Reads 1, 2 or 4 bytes, and extends them to 8 with their sign.
    pub fn load_signed(&mut self, bytes: u8, to: Reg, from: Rm) {
        self.integer([0x0FBE, 0x0FBF, 0x63][usize::from(bytes / 2)], 8, to, from);
    }

    #[inline]
    pub fn store(&mut self, bytes: u8, to: Rm, from: Reg) {
        self.sized(0x89, bytes, from, to);
    }

    pub fn store_immediate(&mut self, bytes: u8, to: Rm, value: i32) {
        self.with_immediate(0xC7 - u16::from(bytes == 1), bytes, Reg(0), to, (value, bytes.min(4)));
    }

    #[inline]
    pub fn lea(&mut self, bytes: u8, to: Reg, address: Rm) {
        self.integer(0x8D, bytes, to, address);
    }

    /// May change the flags.
    pub fn set(&mut self, to: Reg, value: i64) {
        match (u32::try_from(value), i32::try_from(value)) {
            (Ok(0), _) => self.alu(Alu::Xor, 4, to, Rm::Reg(to)),
            (Ok(value), _) => {
                self.in_opcode(&[0xB8], false, to);
                self.raw(&value.to_le_bytes());
            }
            (_, Ok(value)) => self.store_immediate(8, Rm::Reg(to), value),
            _ => {
                self.in_opcode(&[0xB8], true, to);
                self.raw(&value.to_le_bytes());
            }
        }
    }

    /// To 1 if the condition holds, else to 0.
    pub fn set_if(&mut self, condition: Cc, to: Reg) {
        self.integer(0x0F90 | u16::from(condition.0), 1, Reg(0), Rm::Reg(to));
        self.load(1, to, Rm::Reg(to));
    }

    /// An instruction whose last byte holds the register.
    pub fn in_opcode<const N: usize>(&mut self, opcode: &[u8; N], is_wide: bool, register: Reg) {
        self.rex(is_wide, false, Reg(0), Rm::Reg(register));
        let mut opcode = *opcode;
        opcode[N - 1] |= register.0 & 7;
        self.raw(&opcode);
    }

    /// Always, if there is no condition.
    pub fn jump(&mut self, condition: Option<Cc>, target: Label) {
        let back = self.offset_of(target).map(|offset| i64::from(offset) - i64::from(self.here()) - 2);
        if let Some(Ok(distance)) = back.map(i8::try_from) {
            return self.raw(&[condition.map_or(0xEB, |cc| 0x70 | cc.0), distance as u8]);
        }
        match condition {
            Some(cc) => self.raw(&[0x0F, 0x80 | cc.0]),
            None => self.bytes.push(0xE9),
        }
        self.relative(target, 0, 0);
    }

    /// Jumps over fewer than 128 bytes of code.
    pub fn skip(&mut self, condition: Cc, skipped: impl FnOnce(&mut Self)) {
        self.raw(&[0x70 | condition.0, 0]);
        let start = self.bytes.len();
        skipped(self);
        self.bytes[start - 1] = (self.bytes.len() - start) as u8;
    }

    /// With a VEX prefix if the processor has AVX. Without, `other` must be `reg` or `None`.
    #[inline]
    pub fn vector(&mut self, op: Native, reg: Reg, other: Option<Reg>, rm: Rm, immediate: u8) {
        if self.features.v3 { self.vex(op, reg, other, rm, immediate) } else { self.legacy(op, reg, rm, immediate) }
    }

    pub fn legacy(&mut self, op: Native, reg: Reg, rm: Rm, immediate: u8) {
        if op.prefix() != 0 {
            self.bytes.push([0, 0x66, 0xF3, 0xF2][usize::from(op.prefix())]);
        }
        self.rex(op.is_w(), false, reg, rm);
        match op.map() {
            0 => self.bytes.push(op.opcode()),
            1 => self.raw(&[0x0F, op.opcode()]),
            map => self.raw(&[0x0F, if map == 2 { 0x38 } else { 0x3A }, op.opcode()]),
        }
        self.operands(op, reg, rm, immediate);
    }

    pub fn vex(&mut self, op: Native, reg: Reg, other: Option<Reg>, rm: Rm, immediate: u8) {
        let last = (!other.map_or(0, |other| other.0) & 15) << 3 | u8::from(op.is_wide()) << 2 | op.prefix();
        let extensions = !(reg.0 >> 1 & 4 | rm.extensions()) << 5;
        if op.map() == 1 && !op.is_w() && rm.extensions() == 0 {
            self.raw(&[0xC5, extensions & 0x80 | last, op.opcode()]);
        } else {
            self.raw(&[0xC4, extensions | op.map(), u8::from(op.is_w()) << 7 | last, op.opcode()]);
        }
        self.operands(op, reg, rm, immediate);
    }

    #[inline]
    fn operands(&mut self, op: Native, reg: Reg, rm: Rm, immediate: u8) {
        self.modrm(reg, rm, op.has_immediate().into());
        if op.has_immediate() {
            self.bytes.push(immediate);
        }
    }
}
