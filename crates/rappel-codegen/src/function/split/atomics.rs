//! Atomic accesses of up to 8 bytes. The target orders loads and stores as acquiring and releasing need.

use rappel_llvm::{Access, BinaryOp, IntPredicate, Intrinsic, Operation, Ordering, RmwOp, Str, Type, Value};

use super::{Splitter, Val};
use crate::function::steps::{AtomicOp, Class, IntOp, Op, Part};
use crate::function::{Result, unsupported};

impl Splitter<'_> {
    /// The size of the access, and the integer type of that size.
    fn atomic_size(&self, ty: Type, access: Access) -> Result<(u8, Type)> {
        match ty.store_size(self.llvm) {
            Some(bytes @ (1 | 2 | 4 | 8)) if bytes <= access.alignment => {
                Ok((bytes as u8, self.llvm.integer_type(8 * bytes as u32)))
            }
            Some(1 | 2 | 4 | 8) => unsupported("an atomic access that is aligned to less than its size"),
            _ => unsupported(format!("an atomic access to `{}`", ty.show(self.llvm))),
        }
    }

    fn atomic<const N: usize>(&mut self, op: AtomicOp, bytes: u8, operands: [Part; N]) -> Part {
        self.push(Op::Atomic { op, bytes }, Class::I64, 0, operands)
    }

    pub(super) fn atomic_load(&mut self, ty: Type, pointer: Part, access: Access) -> Result<Val> {
        let ((bytes, integer), from) = (self.atomic_size(ty, access)?, self.address(pointer));
        let bits = self.load(Class::I64, bytes, from, true);
        self.reinterpret(ty, Val::one(integer, bits))
    }

    pub(super) fn atomic_store(&mut self, pointer: Part, value: Value, access: Access) -> Result<()> {
        let ((bytes, integer), value) = (self.atomic_size(value.ty(), access)?, self.value(value)?);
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
        let (bytes, _) = self.atomic_size(operands[1].ty(), access)?;
        let operands = self.values(operands)?;
        let [pointer, expected, new] = [0, 1, 2].map(|index| operands[index].part());
        let found = self.atomic(AtomicOp::CompareExchange, bytes, [pointer, expected, new]);
        let is_done = self.compare(IntPredicate::Eq, 8 * u32::from(bytes), found, expected);
        self.whole(ty, &[found, is_done])
    }

    pub(super) fn read_modify_write(&mut self, op: RmwOp, operands: &[Value], access: Access) -> Result<Val> {
        let (pointer, operand) = (self.value(operands[0])?.part(), self.value(operands[1])?);
        let (bytes, integer) = self.atomic_size(operand.ty, access)?;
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

    fn modified(&mut self, op: RmwOp, old: Val, operand: Val) -> Result<Val> {
        use IntPredicate::{Eq, Sgt, Slt, Uge, Ugt, Ult};
        let (ty, both) = (old.ty, [old, operand]);
        let binary = |s: &mut Self, op, a, b| s.operate(Operation::Binary(op), ty, &[a, b]);
        let pick = |s: &mut Self, predicate, against, if_set, if_clear| {
            let flag = s.operate(Operation::ICmp(predicate), Type::I1, &[old, against])?;
            s.choose(flag.part(), if_set, if_clear)
        };
        let [zero, one, ones] = [0, 1, -1].map(|number| Val::one(ty, Part::small(number)));
        match op {
            RmwOp::And => binary(self, BinaryOp::And, old, operand),
            RmwOp::Or => binary(self, BinaryOp::Or, old, operand),
            RmwOp::Xor => binary(self, BinaryOp::Xor, old, operand),
            RmwOp::FAdd => binary(self, BinaryOp::FAdd, old, operand),
            RmwOp::FSub => binary(self, BinaryOp::FSub, old, operand),
            RmwOp::Nand => binary(self, BinaryOp::And, old, operand).and_then(|a| binary(self, BinaryOp::Xor, a, ones)),
            RmwOp::Max => pick(self, Sgt, operand, old, operand),
            RmwOp::Min => pick(self, Slt, operand, old, operand),
            RmwOp::UMax => pick(self, Ugt, operand, old, operand),
            RmwOp::UMin => pick(self, Ult, operand, old, operand),
            RmwOp::FMax => self.intrinsic(Intrinsic::Maxnum, ty, &both),
            RmwOp::FMin => self.intrinsic(Intrinsic::Minnum, ty, &both),
            RmwOp::FMaximum => self.intrinsic(Intrinsic::Maximum, ty, &both),
            RmwOp::FMinimum => self.intrinsic(Intrinsic::Minimum, ty, &both),
            RmwOp::UIncWrap => {
                let next = binary(self, BinaryOp::Add, old, one)?;
                pick(self, Uge, operand, zero, next)
            }
            RmwOp::UDecWrap => {
                let next = binary(self, BinaryOp::Sub, old, one)?;
                let next = pick(self, Eq, zero, operand, next)?;
                pick(self, Ugt, operand, operand, next)
            }
            RmwOp::USubCond | RmwOp::USubSat => {
                let rest = binary(self, BinaryOp::Sub, old, operand)?;
                pick(self, Uge, operand, rest, if op == RmwOp::USubSat { zero } else { old })
            }
            _ => unsupported(format!("`atomicrmw {}`", op.keyword())),
        }
    }
}
