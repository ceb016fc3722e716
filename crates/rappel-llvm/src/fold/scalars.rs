//! Folding on integers and addresses, and what undefined operands give.

use std::cmp::Ordering;

use num_bigint::BigInt;
use num_traits::ToPrimitive;
use rappel_core::integer::{Exact, IntOp, Simplified};

use super::floats;
use crate::{BinaryOp, CastOp, ConstantKind, Context, IntPredicate, Operation, Type, Value};

/// Arithmetic on wider integers could take quadratic time.
const WIDEST: u32 = 1 << 16;

pub(super) fn fold(llvm: &Context, operation: Operation, ty: Type, operands: &[Value]) -> Option<Value> {
    match (operation, operands) {
        (Operation::Select, [Value::Poison(_), ..]) => Some(Value::Poison(ty)),
        (Operation::Select, &[Value::Undef(_), _, no]) => Some(no),
        (Operation::Select, &[_, yes, no]) => Some(yes).filter(|_| yes == no),
        (Operation::Binary(_) | Operation::Cast(_) | Operation::ICmp(_) | Operation::FCmp(_) | Operation::FNeg, _) => {
            if operands.iter().any(|operand| matches!(operand, Value::Poison(_))) {
                return Some(Value::Poison(ty));
            }
            if operands.iter().any(|operand| matches!(operand, Value::Undef(_))) {
                return undefined(llvm, operation, ty, operands);
            }
            match (operation, operands) {
                (Operation::Binary(op), &[lhs, rhs]) if ty.integer_width(llvm).is_some() => binary(llvm, op, lhs, rhs),
                (Operation::ICmp(predicate), &[lhs, rhs]) => compare(llvm, predicate, lhs, rhs).map(Value::bool),
                (Operation::Cast(op), &[value]) => cast(llvm, op, value, ty),
                _ => floats::fold(llvm, operation, ty, operands),
            }
        }
        _ => None,
    }
}

/// An `undef` operand may be taken for any value. Unless every result is then possible, it is taken for one
/// that settles the result, or else for zero.
fn undefined(llvm: &Context, operation: Operation, ty: Type, operands: &[Value]) -> Option<Value> {
    use {BinaryOp::*, CastOp::*, Operation::*};
    match operation {
        Binary(Add | Sub | Xor)
        | FNeg
        | Cast(Trunc | PtrToInt | IntToPtr | AddrSpaceCast | FPTrunc | FPExt | FPToUI | FPToSI) => {
            Some(Value::Undef(ty))
        }
        Binary(Or) => Some(llvm.int(ty, -1)),
        Binary(FAdd | FSub | FMul | FDiv | FRem) => floats::nan(llvm, ty),
        _ => {
            let chosen = |&operand| if let Value::Undef(ty) = operand { llvm.zero(ty) } else { operand };
            fold(llvm, operation, ty, &operands.iter().map(chosen).collect::<Vec<_>>())
        }
    }
}

pub(super) fn unsigned(llvm: &Context, value: Value) -> Option<BigInt> {
    Some(value.as_big_int(llvm)?.unsigned(value.ty().integer_width(llvm)?))
}

fn binary(llvm: &Context, op: BinaryOp, lhs: Value, rhs: Value) -> Option<Value> {
    use BinaryOp::*;
    let ty = lhs.ty();
    let op = match op {
        Add => IntOp::Add,
        Sub => IntOp::Sub,
        Mul => IntOp::Mul,
        UDiv => IntOp::DivU,
        SDiv => IntOp::DivS,
        URem => IntOp::RemU,
        SRem => IntOp::RemS,
        And => IntOp::And,
        Or => IntOp::Or,
        Xor => IntOp::Xor,
        Shl => IntOp::Shl,
        LShr => IntOp::ShrU,
        AShr => IntOp::ShrS,
        FAdd | FSub | FMul | FDiv | FRem => return None,
    };
    let (Some(a), Some(b)) = (lhs.as_big_int(llvm), rhs.as_big_int(llvm)) else { return symbolic(llvm, op, lhs, rhs) };
    let width = ty.integer_width(llvm).filter(|&width| width <= WIDEST)?;
    Some(op.apply(a, b, width).map_or(Value::Poison(ty), |number| llvm.big_int(ty, number)))
}

/// Arithmetic where an operand depends on an address.
fn symbolic(llvm: &Context, op: IntOp, lhs: Value, rhs: Value) -> Option<Value> {
    let pointer = |value: Value| match value.constant_kind(llvm)? {
        ConstantKind::Expression { operation: Operation::Cast(CastOp::PtrToInt), operands, .. } => {
            Some(address(llvm, operands[0]))
        }
        _ => None,
    };
    let known = |value| if let Value::Int(_, number) = value { Some(number) } else { None };
    match op.simplify(known(lhs), known(rhs), lhs.ty().integer_width(llvm)?) {
        Some(Simplified::Lhs) => Some(lhs),
        Some(Simplified::Rhs) => Some(rhs),
        Some(Simplified::Number(number)) => Some(llvm.int(lhs.ty(), number)),
        None if op == IntOp::Sub => {
            let ((base, offset), (other_base, other_offset)) = (pointer(lhs)?, pointer(rhs)?);
            (base == other_base).then(|| llvm.int(lhs.ty(), offset.wrapping_sub(other_offset)))
        }
        _ => None,
    }
}

/// A pointer as a base, which is null for a plain number, and an offset in bytes.
fn address(llvm: &Context, pointer: Value) -> (Value, i64) {
    let parts = || match pointer.constant_kind(llvm)? {
        ConstantKind::Expression { operation: Operation::GetElementPtr(element), operands, .. } => {
            let (base, offset) = address(llvm, operands[0]);
            Some((base, offset.wrapping_add(element.indexed_offset(llvm, &operands[1..])?)))
        }
        ConstantKind::Expression { operation: Operation::Cast(CastOp::IntToPtr), operands, .. } => {
            Some((Value::Zero(pointer.ty()), unsigned(llvm, operands[0])?.to_u64()? as i64))
        }
        _ => None,
    };
    parts().unwrap_or((pointer, 0))
}

/// The number that a pointer holds, if it depends on no symbol.
fn absolute(llvm: &Context, pointer: Value) -> Option<Value> {
    let (base, offset) = address(llvm, pointer);
    let ty = llvm.integer_type(llvm.layout.pointer(pointer.ty().address_space(llvm)?).bits);
    base.is_zero().then(|| llvm.int(ty, offset))
}

fn compare(llvm: &Context, predicate: IntPredicate, lhs: Value, rhs: Value) -> Option<bool> {
    let number = |value| absolute(llvm, value).unwrap_or(value);
    let order = match predicate {
        _ if lhs == rhs => Ordering::Equal,
        _ if predicate.is_signed() => number(lhs).as_big_int(llvm)?.cmp(&number(rhs).as_big_int(llvm)?),
        _ => unsigned(llvm, number(lhs))?.cmp(&unsigned(llvm, number(rhs))?),
    };
    Some(predicate.holds(order))
}

fn cast(llvm: &Context, op: CastOp, value: Value, ty: Type) -> Option<Value> {
    match op {
        CastOp::Trunc | CastOp::SExt => Some(llvm.big_int(ty, value.as_big_int(llvm)?)),
        CastOp::ZExt => Some(llvm.big_int(ty, unsigned(llvm, value)?)),
        CastOp::PtrToInt => Some(llvm.big_int(ty, unsigned(llvm, absolute(llvm, value)?)?)),
        CastOp::IntToPtr => value.is_zero().then_some(Value::Zero(ty)),
        CastOp::Bitcast | CastOp::AddrSpaceCast => None,
        _ => floats::fold(llvm, Operation::Cast(op), ty, &[value]),
    }
}

/// Between numbers and fixed vectors of them.
pub(super) fn bitcast(llvm: &Context, value: Value, ty: Type) -> Option<Value> {
    match value {
        Value::Undef(_) => return Some(Value::Undef(ty)),
        Value::Poison(_) => return Some(Value::Poison(ty)),
        _ => {}
    }
    // Where each lane starts among the bits of the whole.
    let shifts = |ty: Type| {
        let count = if ty.is_vector(llvm) { ty.part_count(llvm)? } else { 1 };
        let width = u64::from(ty.lane(llvm).number_width(llvm)?);
        let shift = move |lane| width * if llvm.layout.is_big_endian { count - 1 - lane } else { lane };
        (count * width <= WIDEST.into()).then(|| (0..count).map(shift))
    };
    let mut bits = BigInt::ZERO;
    for (index, shift) in shifts(value.ty())?.enumerate() {
        let lane = if value.ty().is_vector(llvm) { value.part(llvm, index as u64)? } else { value };
        bits |= lane.as_float_bits(llvm).map(BigInt::from).or_else(|| unsigned(llvm, lane))? << shift;
    }
    let lane = |shift: u64| match ty.lane(llvm).float_kind(llvm) {
        Some(kind) => {
            let own = (&bits >> shift) & BigInt::from(u128::MAX >> (128 - kind.bits()));
            llvm.from_bits(ty.lane(llvm), own.to_u128().expect("a float has at most 128 bits"))
        }
        None => llvm.big_int(ty.lane(llvm), &bits >> shift),
    };
    let lanes: Vec<_> = shifts(ty)?.map(lane).collect();
    if ty.is_vector(llvm) { Some(llvm.aggregate(ty, lanes)) } else { lanes.first().copied() }
}
