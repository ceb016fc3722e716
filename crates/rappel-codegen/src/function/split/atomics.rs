//! Atomic accesses. The target orders plain loads and stores as acquiring and releasing need.
//!
//! What does not fit in a register, or is not aligned, is compared and exchanged by way of the frame.

use rappel_llvm::{Access, BinaryOp, IntPredicate, Intrinsic, Operation, Ordering, RmwOp, Str, Type, Value};

use super::{Parts, Splitter, Val};
use crate::function::steps::{Address, AtomicOp, Class, IntOp, Op, Part};
use crate::function::{Result, unsupported};

/// C's number for the strongest ordering.
const SEQUENTIAL: Part = Part::small(5);

/// Memory that no one register can stand for.
struct Cell {
    pointer: Part,
    size: u64,
    /// The target has an instruction for it. Otherwise `libatomic` does the work.
    is_pair: bool,
    /// In the frame: the value that is expected or has been found, and straight after it the new one.
    expected: Address,
    new: Address,
}

impl Splitter<'_> {
    /// The size of the access and the integer type of that size, if one register does.
    fn atomic_size(&self, ty: Type, access: Access) -> Option<(u8, Type)> {
        let bytes = ty.store_size(self.llvm).filter(|&bytes| matches!(bytes, 1 | 2 | 4 | 8))?;
        (bytes <= access.alignment).then(|| (bytes as u8, self.llvm.integer_type(8 * bytes as u32)))
    }

    fn atomic<const N: usize>(&mut self, op: AtomicOp, bytes: u8, operands: [Part; N]) -> Part {
        self.push(Op::Atomic { op, bytes }, Class::I64, 0, operands)
    }

    pub(super) fn atomic_load(&mut self, ty: Type, pointer: Part, access: Access) -> Result<Val> {
        let Some((bytes, integer)) = self.atomic_size(ty, access) else {
            let cell = self.cell(ty, pointer, access)?;
            self.read_cell(&cell)?;
            return self.load_value(ty, cell.expected, false);
        };
        let from = self.address(pointer);
        let bits = self.load(Class::I64, bytes, from, true);
        self.reinterpret(ty, Val::one(integer, bits))
    }

    pub(super) fn atomic_store(&mut self, pointer: Part, value: Value, access: Access) -> Result<()> {
        let value = self.value(value)?;
        let Some((bytes, integer)) = self.atomic_size(value.ty, access) else {
            return self.modify_cell(RmwOp::Xchg, pointer, value, access).map(drop);
        };
        let (bits, to) = (self.reinterpret(integer, value)?.part(), self.address(pointer));
        match access.ordering {
            Ordering::SeqCst => _ = self.atomic(AtomicOp::Exchange, bytes, [pointer, bits]),
            _ => self.store(bytes, to, bits),
        }
        Ok(())
    }

    pub(super) fn fence(&mut self, ordering: Ordering, scope: Str) -> Val {
        if ordering == Ordering::SeqCst && self.llvm.bytes(scope) != b"singlethread" {
            self.effect(Op::Fence, 0, []);
        }
        Val::VOID
    }

    pub(super) fn compare_exchange(&mut self, ty: Type, operands: &[Value], access: Access) -> Result<Val> {
        let (pointer, expected, new) = (self.value(operands[0])?, self.value(operands[1])?, self.value(operands[2])?);
        let Some((bytes, _)) = self.atomic_size(new.ty, access) else {
            let cell = self.cell(new.ty, pointer.part(), access)?;
            self.store_value(cell.expected, expected)?;
            self.store_value(cell.new, new)?;
            let (is_done, found) = (self.exchange_cell(&cell)?, self.load_value(new.ty, cell.expected, false)?);
            let parts: Parts = self.parts(found).into_iter().chain([is_done]).collect();
            return self.whole(ty, &parts);
        };
        let found = self.atomic(AtomicOp::CompareExchange, bytes, [pointer, expected, new].map(Val::part));
        let is_done = self.compare(IntPredicate::Eq, 8 * u32::from(bytes), found, expected.part());
        self.whole(ty, &[found, is_done])
    }

    pub(super) fn read_modify_write(&mut self, op: RmwOp, operands: &[Value], access: Access) -> Result<Val> {
        let (pointer, operand) = (self.value(operands[0])?.part(), self.value(operands[1])?);
        let Some((bytes, integer)) = self.atomic_size(operand.ty, access) else {
            return self.modify_cell(op, pointer, operand, access);
        };
        let bits = self.reinterpret(integer, operand)?.part();
        let old = match op {
            RmwOp::Xchg => self.atomic(AtomicOp::Exchange, bytes, [pointer, bits]),
            RmwOp::Add => self.atomic(AtomicOp::Add, bytes, [pointer, bits]),
            RmwOp::Sub => {
                let negated = self.int(IntOp::Sub, Class::I64, Part::ZERO, bits);
                self.atomic(AtomicOp::Add, bytes, [pointer, negated])
            }
            _ => {
                let (header, from) = (self.new_label(), self.address(pointer));
                let first = self.load(Class::I64, bytes, from, true);
                let [expected] = self.join(header, [(Class::I64, first)]);
                let old = self.reinterpret(operand.ty, Val::one(integer, expected))?;
                let new = self.modified(op, old, operand)?;
                let new = self.reinterpret(integer, new)?.part();
                let found = self.atomic(AtomicOp::CompareExchange, bytes, [pointer, expected, new]);
                let has_failed = self.compare(IntPredicate::Ne, 8 * u32::from(bytes), found, expected);
                self.repeat_if(has_failed, header, &[found]);
                found
            }
        };
        self.reinterpret(operand.ty, Val::one(integer, old))
    }

    fn cell(&mut self, ty: Type, pointer: Part, access: Access) -> Result<Cell> {
        let Some(size) = ty.store_size(self.llvm).filter(|size| size.is_power_of_two() && *size < 1 << 20) else {
            return unsupported(format!("an atomic access to `{}`", ty.show(self.llvm)));
        };
        let is_pair = size == 16 && access.alignment >= 16 && self.machine.exchanges_pairs(self);
        let expected = Address::at(self.reserve(2 * size, 16));
        Ok(Cell { pointer, size, is_pair, expected, new: self.offset(expected, size as i64) })
    }

    /// Leaves what it finds as the expected value.
    fn read_cell(&mut self, cell: &Cell) -> Result<()> {
        if cell.is_pair {
            self.fill(cell.expected, Part::ZERO, 2 * cell.size);
            return self.exchange_cell(cell).map(drop);
        }
        let arguments = [Part::small(cell.size as i32), cell.pointer, cell.expected.base, SEQUENTIAL];
        self.library("__atomic_load", Type::VOID, &arguments.map(|part| Val::one(Type::I64, part))).map(drop)
    }

    /// Tells whether it has stored the new value, and leaves what it finds as the expected one.
    fn exchange_cell(&mut self, cell: &Cell) -> Result<Part> {
        if cell.is_pair {
            return Ok(self.atomic(AtomicOp::CompareExchangePair, 16, [cell.pointer, cell.expected.base]));
        }
        let (size, new) = (Part::small(cell.size as i32), self.pointer(cell.new));
        let arguments = [size, cell.pointer, cell.expected.base, new, SEQUENTIAL, SEQUENTIAL];
        let arguments = arguments.map(|part| Val::one(Type::I64, part));
        self.library("__atomic_compare_exchange", Type::I1, &arguments).map(Val::part)
    }

    fn modify_cell(&mut self, op: RmwOp, pointer: Part, operand: Val, access: Access) -> Result<Val> {
        let (cell, header) = (self.cell(operand.ty, pointer, access)?, self.new_label());
        self.read_cell(&cell)?;
        self.join(header, []);
        let old = self.load_value(operand.ty, cell.expected, false)?;
        let new = self.modified(op, old, operand)?;
        self.store_value(cell.new, new)?;
        let is_done = self.exchange_cell(&cell)?;
        let has_failed = self.int(IntOp::Xor, Class::I32, is_done, Part::ONE);
        self.repeat_if(has_failed, header, &[]);
        Ok(old)
    }

    fn modified(&mut self, op: RmwOp, old: Val, operand: Val) -> Result<Val> {
        use IntPredicate::{Eq, Sgt, Slt, Uge, Ugt, Ult};
        let (ty, both) = (old.ty, [old, operand]);
        let binary = |s: &mut Self, op, a, b| s.operate(Operation::Binary(op), ty, &[a, b]);
        let pick = |s: &mut Self, predicate, against, if_set, if_clear| {
            let flag = s.operate(Operation::ICmp(predicate), Type::I1, &[old, against])?;
            s.choose(flag.part(), if_set, if_clear)
        };
        let number = |s: &mut Self, number| s.value(s.llvm.int(ty, number));
        match op {
            RmwOp::Xchg => Ok(operand),
            RmwOp::Add => binary(self, BinaryOp::Add, old, operand),
            RmwOp::Sub => binary(self, BinaryOp::Sub, old, operand),
            RmwOp::And => binary(self, BinaryOp::And, old, operand),
            RmwOp::Or => binary(self, BinaryOp::Or, old, operand),
            RmwOp::Xor => binary(self, BinaryOp::Xor, old, operand),
            RmwOp::FAdd => binary(self, BinaryOp::FAdd, old, operand),
            RmwOp::FSub => binary(self, BinaryOp::FSub, old, operand),
            RmwOp::Nand => {
                let (common, ones) = (binary(self, BinaryOp::And, old, operand)?, number(self, -1)?);
                binary(self, BinaryOp::Xor, common, ones)
            }
            RmwOp::Max => pick(self, Sgt, operand, old, operand),
            RmwOp::Min => pick(self, Slt, operand, old, operand),
            RmwOp::UMax => pick(self, Ugt, operand, old, operand),
            RmwOp::UMin => pick(self, Ult, operand, old, operand),
            RmwOp::FMax => self.intrinsic(Intrinsic::Maxnum, ty, &both),
            RmwOp::FMin => self.intrinsic(Intrinsic::Minnum, ty, &both),
            RmwOp::FMaximum => self.intrinsic(Intrinsic::Maximum, ty, &both),
            RmwOp::FMinimum => self.intrinsic(Intrinsic::Minimum, ty, &both),
            RmwOp::UIncWrap => {
                let (zero, one) = (number(self, 0)?, number(self, 1)?);
                let next = binary(self, BinaryOp::Add, old, one)?;
                pick(self, Uge, operand, zero, next)
            }
            RmwOp::UDecWrap => {
                let (zero, one) = (number(self, 0)?, number(self, 1)?);
                let next = binary(self, BinaryOp::Sub, old, one)?;
                let next = pick(self, Eq, zero, operand, next)?;
                pick(self, Ugt, operand, operand, next)
            }
            RmwOp::USubCond | RmwOp::USubSat => {
                let (rest, zero) = (binary(self, BinaryOp::Sub, old, operand)?, number(self, 0)?);
                pick(self, Uge, operand, rest, if op == RmwOp::USubSat { zero } else { old })
            }
            _ => unsupported(format!("`atomicrmw {}`", op.keyword())),
        }
    }
}
