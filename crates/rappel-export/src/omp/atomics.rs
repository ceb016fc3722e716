//! Atomic accesses. A type that the machine cannot access in one step is accessed under the runtime's lock.

use rappel_core::prelude::*;
use rappel_dialects::llvm;
use rappel_dialects::omp::{self, MemoryOrder};

use super::build::{address, alignment_of, branch, call, cast, inline, load, size_of, store};
use crate::Export;
use crate::ll::{Access, CastOp, Flags, Operation, Ordering, RmwOp, Type, Value};

struct Variable {
    address: Value,
    ty: Type,
    /// `None` if it takes the lock.
    access: Option<Access>,
}

impl Variable {
    /// The variable that `op` accesses, in the order that the op in hand asks for.
    fn of(cx: &mut Export, op: OpRef) -> Result<Self> {
        let ty = cx.ty(match (op.get::<omp::AtomicRead>(), op.get::<omp::AtomicWrite>()) {
            (Some(read), _) => read.element_type,
            (_, Some(write)) => op.body.ty(write.value),
            _ => op.body.ty(op.body.region_arguments(op.regions()[0])[0]),
        })?;
        let ordering = match cx.op.attr("memory_order").and_then(|order| MemoryOrder::from_attr(cx.ctx, order)) {
            None | Some(MemoryOrder::Relaxed) => Ordering::Monotonic,
            Some(MemoryOrder::Acquire) => Ordering::Acquire,
            Some(MemoryOrder::Release) => Ordering::Release,
            Some(MemoryOrder::AcqRel) => Ordering::AcqRel,
            Some(MemoryOrder::SeqCst) => Ordering::SeqCst,
        };
        let is_native =
            matches!(ty.number_width(cx.llvm), Some(8 | 16 | 32 | 64)) || ty.address_space(cx.llvm).is_some();
        let alignment = size_of(cx, ty)?;
        // On 32-bit x86, say, nothing aligns a `double` to its size.
        let is_aligned = alignment_of(cx, ty) >= alignment;
        let access = (is_native && is_aligned).then_some(Access { alignment, ordering, ..default() });
        Ok(Self { address: address(cx, op.operands()[0])?, ty, access })
    }

    fn read(&self, cx: &mut Export) -> Result<Value> {
        match self.access {
            Some(access) => Ok(cx.function.push(Operation::Load(access), Flags::NONE, self.ty, &[self.address])),
            None => locked(cx, |cx| Ok(load(cx, self.ty, self.address))),
        }
    }

    /// Does the write or the update that is in hand. Gives the value before and the value after.
    fn change(&self, cx: &mut Export) -> Result<[Value; 2]> {
        let Some(access) = self.access else {
            return locked(cx, |cx| {
                let old = load(cx, self.ty, self.address);
                changed(cx, old).inspect(|&new| store(cx, new, self.address)).map(|new| [old, new])
            });
        };
        let Some((kind, operand)) = single_instruction(cx.op) else { return self.swap_until_unchanged(cx, access) };
        let old = cx.function.push(
            Operation::AtomicRmw(kind, access),
            Flags::NONE,
            self.ty,
            &[self.address, cx.value(operand)],
        );
        Ok([old, changed(cx, old)?])
    }

    /// Floats are compared by their bits.
    fn swap_until_unchanged(&self, cx: &mut Export, access: Access) -> Result<[Value; 2]> {
        let bits = self.ty.number_width(cx.llvm).map_or(self.ty, |width| cx.llvm.integer_type(width));
        let relaxed = Access { ordering: Ordering::Monotonic, ..access };
        let first = cx.function.push(Operation::Load(relaxed), Flags::NONE, bits, &[self.address]);
        let (attempt, after) = (cx.function.new_block([bits]), cx.function.new_block([]));
        cx.function.jump(attempt, &[first]);
        cx.function.enter(attempt);
        let expected = cx.function.phis(attempt)[0];
        let old = cast(cx, CastOp::Bitcast, expected, self.ty);
        let new = changed(cx, old)?;
        let (operands, pair) = ([self.address, expected, cast(cx, CastOp::Bitcast, new, bits)], [bits, Type::I1]);
        let outcome = cx.function.push(
            Operation::CmpXchg(access, Ordering::Monotonic),
            Flags::WEAK,
            cx.llvm.struct_type(&pair),
            &operands,
        );
        let [found, is_done] = [0, 1].map(|index| {
            cx.function.push(Operation::ExtractValue, Flags::NONE, pair[index], &[outcome, Value::i32(index as i32)])
        });
        branch(cx, is_done, (after, &[]), (attempt, &[found]));
        cx.function.enter(after);
        Ok([old, new])
    }
}

fn locked<T>(cx: &mut Export, work: impl FnOnce(&mut Export) -> Result<T>) -> Result<T> {
    call(cx, "__kmpc_atomic_start", &[], Type::VOID);
    work(cx).inspect(|_| _ = call(cx, "__kmpc_atomic_end", &[], Type::VOID))
}

/// What the write or the update in hand makes of a value.
fn changed(cx: &mut Export, old: Value) -> Result<Value> {
    match cx.op.get::<omp::AtomicWrite>() {
        Some(write) => Ok(cx.value(write.value)),
        None => Ok(inline(cx, cx.op.regions()[0], &[old])?.unwrap_or(old)),
    }
}

/// The `atomicrmw` that does all of a write or an update, and its operand.
fn single_instruction(op: OpRef) -> Option<(RmwOp, rappel_core::ir::Value)> {
    if let Some(write) = op.get::<omp::AtomicWrite>() {
        return Some((RmwOp::Xchg, write.value));
    }
    let kinds = [
        (llvm::Add::DEF, RmwOp::Add),
        (llvm::Sub::DEF, RmwOp::Sub),
        (llvm::And::DEF, RmwOp::And),
        (llvm::Or::DEF, RmwOp::Or),
        (llvm::Xor::DEF, RmwOp::Xor),
        (llvm::FAdd::DEF, RmwOp::FAdd),
        (llvm::FSub::DEF, RmwOp::FSub),
    ];
    let (mut within, old) = (op.children(), op.body.region_arguments(op.regions()[0])[0]);
    let (only, last) = (within.next()?, within.next().and_then(OpRef::get::<omp::Yield>)?);
    let kind = kinds.iter().find(|kind| kind.0 == only.def()).filter(|_| last.values == [only.result(0)])?.1;
    match *only.operands() {
        [lhs, rhs] if lhs == old && rhs != old => Some((kind, rhs)),
        [lhs, rhs] if rhs == old && lhs != old && !matches!(kind, RmwOp::Sub | RmwOp::FSub) => Some((kind, lhs)),
        _ => None,
    }
}

fn deliver(cx: &mut Export, read: OpRef, value: Value) -> Result<()> {
    address(cx, read.view::<omp::AtomicRead>().destination).map(|destination| store(cx, value, destination))
}

pub(super) fn read(cx: &mut Export) -> Result<()> {
    let value = Variable::of(cx, cx.op)?.read(cx)?;
    deliver(cx, cx.op, value)
}

pub(super) fn modify(cx: &mut Export) -> Result<()> {
    let variable = Variable::of(cx, cx.op)?;
    match cx.op.get::<omp::AtomicWrite>().zip(variable.access) {
        Some((write, access)) => {
            cx.emit_with(Operation::Store(access), Flags::NONE, &[cx.value(write.value), variable.address])
        }
        None => variable.change(cx).map(drop),
    }
}

pub(super) fn capture(cx: &mut Export) -> Result<()> {
    let within: Vec<_> = cx.op.children().collect();
    let reads_after = usize::from(within[1].is::<omp::AtomicRead>());
    let (read, change) = (within[reads_after], within[1 - reads_after]);
    let variable = Variable::of(cx, change)?;
    let values = cx.within(change, |cx| variable.change(cx))?;
    deliver(cx, read, values[reads_after])
}
