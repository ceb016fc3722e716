//! Folding on floats, in software so that every format rounds as the target would.

use std::cmp::Ordering;

use num_traits::ToPrimitive;
use rustc_apfloat::ieee::{BFloat, Double, Half, Quad, Single, X87DoubleExtended};
use rustc_apfloat::{Float, FloatConvert, Status};

use super::scalars::unsigned;
use crate::{BinaryOp, CastOp, Context, FloatKind, Operation, Type, Value};

/// Calls a generic function with the format of a type.
macro_rules! in_format {
    ($kind:expr, $function:ident $arguments:tt) => {
        match $kind {
            FloatKind::Half => $function::<Half> $arguments,
            FloatKind::BFloat => $function::<BFloat> $arguments,
            FloatKind::Float => $function::<Single> $arguments,
            FloatKind::Double => $function::<Double> $arguments,
            FloatKind::X86Fp80 => $function::<X87DoubleExtended> $arguments,
            FloatKind::Fp128 => $function::<Quad> $arguments,
            FloatKind::PpcFp128 => None,
        }
    };
}

pub(super) fn fold(llvm: &Context, operation: Operation, ty: Type, operands: &[Value]) -> Option<Value> {
    match operands.first()?.ty().float_kind(llvm) {
        Some(kind) => in_format!(kind, from_float(llvm, operation, ty, operands)),
        None => Some(llvm.from_bits(ty, in_format!(ty.float_kind(llvm)?, from_integer(llvm, operation, operands[0]))?)),
    }
}

pub(super) fn nan(llvm: &Context, ty: Type) -> Option<Value> {
    fn bits<F: Float>() -> Option<u128> {
        Some(F::NAN.to_bits())
    }
    Some(llvm.from_bits(ty, in_format!(ty.float_kind(llvm)?, bits())?))
}

fn from_float<F: Float + FloatConvert<Quad>>(
    llvm: &Context,
    operation: Operation,
    ty: Type,
    operands: &[Value],
) -> Option<Value> {
    let operand = |index: usize| operands.get(index)?.as_float_bits(llvm).map(F::from_bits);
    let a = operand(0)?;
    let bits = match operation {
        Operation::FNeg => (-a).to_bits(),
        Operation::Binary(BinaryOp::FAdd) => (a + operand(1)?).value.to_bits(),
        Operation::Binary(BinaryOp::FSub) => (a - operand(1)?).value.to_bits(),
        Operation::Binary(BinaryOp::FMul) => (a * operand(1)?).value.to_bits(),
        Operation::Binary(BinaryOp::FDiv) => (a / operand(1)?).value.to_bits(),
        Operation::Binary(BinaryOp::FRem) => a.c_fmod(operand(1)?).value.to_bits(),
        Operation::FCmp(predicate) => {
            let outcomes = [Some(Ordering::Equal), Some(Ordering::Greater), Some(Ordering::Less), None];
            let outcome = a.partial_cmp(&operand(1)?);
            predicate as u128 >> outcomes.iter().position(|&other| other == outcome)? & 1
        }
        // Every format fits in the widest exactly, so this rounds once.
        Operation::Cast(CastOp::FPExt | CastOp::FPTrunc) => {
            in_format!(ty.float_kind(llvm)?, narrowed(a.convert(&mut false).value))?
        }
        Operation::Cast(op @ (CastOp::FPToSI | CastOp::FPToUI)) => {
            let width = ty.integer_width(llvm).filter(|&width| width <= 128)? as usize;
            let result =
                if op == CastOp::FPToSI { a.to_i128(width).map(|bits| bits as u128) } else { a.to_u128(width) };
            if result.status.contains(Status::INVALID_OP) {
                return Some(Value::Poison(ty));
            }
            result.value
        }
        _ => return None,
    };
    Some(llvm.from_bits(ty, bits))
}

fn narrowed<F: Float>(wide: Quad) -> Option<u128>
where
    Quad: FloatConvert<F>,
{
    Some(FloatConvert::<F>::convert(wide, &mut false).value.to_bits())
}

fn from_integer<F: Float>(llvm: &Context, operation: Operation, value: Value) -> Option<u128> {
    let result = match operation {
        Operation::Cast(CastOp::SIToFP) => F::from_i128(value.as_big_int(llvm)?.to_i128()?),
        Operation::Cast(CastOp::UIToFP) => F::from_u128(unsigned(llvm, value)?.to_u128()?),
        _ => return None,
    };
    Some(result.value.to_bits())
}
