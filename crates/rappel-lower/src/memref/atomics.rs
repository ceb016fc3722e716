//! Atomic updates: one instruction where LLVM has it, and else a loop around compare-and-exchange.

use rappel_dialects::arith::AtomicRmwKind;
use rappel_dialects::llvm::{self, AtomicBinOp, AtomicOrdering};
use rappel_dialects::memref;

use crate::arith::combine;
use crate::prelude::*;

/// Up to this width, an element's room in memory is a power of two, as an atomic access has to be.
const WIDEST_PADDED: u32 = 256;

pub fn register(table: &mut Patterns) {
    table.add(lower_atomic);
    table.add(lower_generic);
}

fn instruction(kind: AtomicRmwKind) -> Option<AtomicBinOp> {
    use AtomicRmwKind::*;
    Some(match kind {
        MulF | MulI => return None,
        AddF => AtomicBinOp::FAdd,
        AddI => AtomicBinOp::Add,
        AndI => AtomicBinOp::And,
        Assign => AtomicBinOp::Xchg,
        MaximumF => AtomicBinOp::FMaximum,
        MaxNumF => AtomicBinOp::FMax,
        MaxS => AtomicBinOp::Max,
        MaxU => AtomicBinOp::UMax,
        MinimumF => AtomicBinOp::FMinimum,
        MinNumF => AtomicBinOp::FMin,
        MinS => AtomicBinOp::Min,
        MinU => AtomicBinOp::UMin,
        OrI => AtomicBinOp::Or,
        XOrI => AtomicBinOp::Xor,
    })
}

fn lower_atomic(cx: &mut Lowering, op: memref::AtomicRmw) -> Result<Outcome> {
    let ty = cx.result_type();
    if op.kind.is_float() && !ty.is_float() {
        return cx.refuse(format_args!("`{}` has no meaning for `{}`", op.kind.keyword(), cx.ctx.show(ty)));
    }
    let width = ty.bit_width(cx.ctx).unwrap_or(0);
    let is_native = cx.convert(ty)? == ty && width >= 8 && width.is_power_of_two();
    // LLVM's x86 back end fails on these two for wide floats.
    let is_risky = width > 64 && matches!(op.kind, AtomicRmwKind::MaximumF | AtomicRmwKind::MinimumF);
    if let Some(kind) = instruction(op.kind).filter(|_| is_native && !is_risky) {
        let address = cx.element_address(op.memref, op.indices, true)?;
        return cx.replace_with(llvm::AtomicRmw {
            address,
            value: op.value,
            kind,
            ordering: AtomicOrdering::AcqRel,
            ..default()
        });
    }
    exchange_until_unchanged(cx, op.memref, op.indices, |cx, old| combine(cx, op.kind, old, op.value))
}

fn lower_generic(cx: &mut Lowering, op: memref::GenericAtomicRmw) -> Result<Outcome> {
    exchange_until_unchanged(cx, op.memref, op.indices, |cx, old| Ok(cx.inline_block(op.body, &[old])?[0]))
}

/// Compares bits rather than numbers, so that a NaN ends the loop and the two zeros are told apart.
fn exchange_until_unchanged(
    cx: &mut Lowering,
    memref: Value,
    indices: &[Value],
    update: impl FnOnce(&mut Lowering, Value) -> Result<Value>,
) -> Result<Outcome> {
    let (ctx, ty) = (cx.ctx, cx.result_type());
    let width = cx.convert(ty)?.bit_width(ctx).unwrap_or(0);
    if width > WIDEST_PADDED && !width.is_power_of_two() {
        return cx.refuse(format_args!("LLVM has no atomic access to `{}`", ctx.show(ty)));
    } else if !cx.can_branch() {
        return cx.refuse("this op becomes a loop, but the op around it allows only one block");
    }
    let room = width.next_power_of_two().max(8);
    let (bits, cell, address) =
        (ctx.integer_type(width), ctx.integer_type(room), cx.element_address(memref, indices, true)?);
    let (ordering, alignment) = (AtomicOrdering::Monotonic, Some(u64::from(room.min(128) / 8)));
    let first = cx.emit_as(llvm::Load { address, ordering, alignment, ..default() }, cell)?;
    let ((attempt, arguments), (done, _)) = (cx.new_llvm_block(&[cell])?, cx.new_llvm_block(&[])?);
    cx.jump(attempt, &[first])?;
    cx.enter(attempt);
    let expected = arguments[0];
    let old = cx.resize(expected, bits, false).and_then(|old| cx.reinterpret(old, ty))?;
    let new = update(cx, old).and_then(|new| cx.reinterpret(new, bits))?;
    let (value, success_ordering) = (cx.resize(new, cell, false)?, AtomicOrdering::AcqRel);
    let exchange = llvm::CmpXchg {
        address,
        expected,
        value,
        success_ordering,
        failure_ordering: ordering,
        alignment,
        ..default()
    };
    let outcome = cx.emit_as(exchange, llvm::literal_struct(ctx, &[cell, Type::I1]))?;
    let (found, has_succeeded) = (cx.extract_value(outcome, &[0], cell)?, cx.extract_value(outcome, &[1], Type::I1)?);
    cx.branch_if(has_succeeded, (done, &[]), (attempt, &[found]))?;
    cx.enter(done);
    cx.replace(&[old])
}
