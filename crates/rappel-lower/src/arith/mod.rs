//! The lowering of `arith`.

mod casts;
mod combine;
pub(crate) mod constants;
pub(crate) mod integer;
pub(crate) mod rounding;

use rappel_dialects::arith::{self, FastMath};
use rappel_dialects::llvm::{self, intrinsics as intr};

pub(crate) use self::casts::lower_resize;
pub use self::combine::{combine, combiner, neutral};
use crate::driver::TALL;
use crate::elementwise::{add_on_floats, fastmath_of, replace_by};
use crate::prelude::*;
use crate::types::Split;

pub fn register(table: &mut Patterns) {
    table.add(constants::lower_constant);
    table.add(lower_select);
    integer::register(table);
    casts::register(table);
    for (def, target) in [
        (arith::AddF::DEF, llvm::FAdd::DEF),
        (arith::SubF::DEF, llvm::FSub::DEF),
        (arith::MulF::DEF, llvm::FMul::DEF),
        (arith::DivF::DEF, llvm::FDiv::DEF),
        (arith::NegF::DEF, llvm::FNeg::DEF),
        (arith::MaxNumF::DEF, intr::MaxNum::DEF),
        (arith::MinNumF::DEF, intr::MinNum::DEF),
    ] {
        add_on_floats(table, def, move |cx, op| rename_float_op(cx, op, target));
    }
    add_on_floats(table, arith::RemF::DEF, |cx, op| replace_by(cx, op, |[lhs, rhs]| [lhs.fmod(rhs)]));
    add_on_floats(table, arith::MaximumF::DEF, |cx, op| replace_by(cx, op, |[lhs, rhs]| [lhs.maximum(rhs)]));
    add_on_floats(table, arith::MinimumF::DEF, |cx, op| replace_by(cx, op, |[lhs, rhs]| [lhs.minimum(rhs)]));
    add_on_floats(table, arith::CmpF::DEF, |cx, op| lower_cmpf(cx, op.view()));
}

/// The llvm dialect has the same flags, but `reassoc` comes last instead of first.
#[inline]
pub fn llvm_fastmath(flags: FastMath) -> llvm::FastMath {
    llvm::FastMath::from_bits(flags.bits() >> 1 | (flags.bits() & 1) << 6).unwrap_or_default()
}

/// Replaces an op by one with the same operands and result, whose one attribute is its fast-math flags.
pub(crate) fn rename_float_op(cx: &mut Lowering, op: Parts, target: &'static OpDef) -> Result<Outcome> {
    let flags = Some(fastmath_of(op)).filter(|&flags| flags != FastMath::NONE);
    cx.rename(target, op.operands, flags.map(|flags| llvm_fastmath(flags).intern(op.ctx)))
}

fn lower_cmpf(cx: &mut Lowering, arith::CmpF { lhs, rhs, predicate, fastmath }: arith::CmpF) -> Result<Outcome> {
    let predicate = llvm::FCmpPredicate::from_bits(predicate.bits()).expect("both dialects number them alike");
    cx.replace_with(llvm::FCmp { lhs, rhs, predicate, fastmath: llvm_fastmath(fastmath) })
}

/// A value that is held as several parts is chosen part by part, unless they are very many.
fn lower_select(cx: &mut Lowering, op: arith::Select) -> Result<Outcome> {
    let (arith::Select { condition, true_value, false_value }, converted) = (op, cx.conversion(cx.result_type())?);
    if matches!(converted.split, Split::Whole) || (converted.part_count() > TALL && cx.ty(condition) == Type::I1) {
        return cx.replace_with(llvm::Select { condition, true_value, false_value, ..default() });
    }
    let (true_parts, conditions, false_parts) = (cx.parts(true_value)?, cx.parts(condition)?, cx.parts(false_value)?);
    let mut parts = Values::new();
    for (&condition, (true_value, false_value)) in
        conditions.iter().cycle().zip(true_parts.into_iter().zip(false_parts))
    {
        parts.push(cx.emit_as(arith::Select { condition, true_value, false_value }, cx.ty(true_value))?);
    }
    let result = cx.join(cx.result_type(), &parts)?;
    cx.replace(&[result])
}
