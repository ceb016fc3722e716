//! Conversions between numbers.

use rappel_core::builtin::UnrealizedCast;
use rappel_core::prelude::*;
use rappel_dialects::{arith, index};

use super::floats::{fold_floats, is_computed, read};
use super::integers::fold_ints;
use super::{Folded, Folds, add_bypass, add_identity, add_inverse, fold_lanes};
use crate::Rewriter;

pub(super) fn register(table: &mut Folds) {
    for def in [arith::ExtSI::DEF, arith::TruncI::DEF, arith::IndexCast::DEF, index::CastS::DEF] {
        table.add_for(def, |rw, op| fold_ints(rw, op.operands, |x| Some(x[0].signed)));
    }
    for def in [arith::ExtUI::DEF, arith::IndexCastUI::DEF, index::CastU::DEF] {
        table.add_for(def, |rw, op| fold_ints(rw, op.operands, |x| Some(x[0].unsigned)));
    }
    for extension in [arith::ExtSI::DEF, arith::ExtUI::DEF] {
        add_inverse(table, arith::TruncI::DEF, extension);
        add_bypass(table, extension, extension);
    }
    table.add::<arith::ExtF>(|rw, op| fold_floats(rw, &[op.value], |x| Some(x[0])));
    table.add::<arith::TruncF>(|rw, op| fold_floats(rw, &[op.value], |x| op.rounding.is_none().then_some(x[0])));
    table.add::<arith::SIToFP>(|rw, op| integer_to_float(rw, op.value, true));
    table.add::<arith::UIToFP>(|rw, op| integer_to_float(rw, op.value, false));
    table.add::<arith::FPToSI>(|rw, op| float_to_integer(rw, op.value, true));
    table.add::<arith::FPToUI>(|rw, op| float_to_integer(rw, op.value, false));
    add_identity(table, arith::Bitcast::DEF);
    add_bypass(table, arith::Bitcast::DEF, arith::Bitcast::DEF);
    table.add::<arith::Bitcast>(fold_bitcast);
    table.add::<UnrealizedCast>(fold_unrealized);
}

/// Only for numbers that an `f64` holds exactly, so that they are rounded just once.
fn integer_to_float(rw: &mut Rewriter, value: Value, is_signed: bool) -> Folded {
    let (ctx, ty) = (rw.ctx, Some(rw.result_type().lane(rw.ctx)).filter(|&ty| is_computed(ty))?);
    fold_lanes(rw, &[value], |x| {
        let number = if x[0] == true.into() && is_signed { -1 } else { x[0].as_int(ctx)? };
        (number.unsigned_abs() <= 1 << 53 && (is_signed || number >= 0)).then(|| ctx.float(ty, number as f64))
    })
}

fn float_to_integer(rw: &mut Rewriter, value: Value, is_signed: bool) -> Folded {
    let (ctx, ty) = (rw.ctx, rw.result_type().lane(rw.ctx));
    let count = 2f64.powi(ty.integer_width(ctx).filter(|&width| width <= 64)? as i32);
    let range = if is_signed { -count / 2.0..count / 2.0 } else { 0.0..count };
    fold_lanes(rw, &[value], |x| {
        let whole = read(ctx, x[0])?.trunc();
        range.contains(&whole).then(|| ctx.int(ty, whole as i128 as i64))
    })
}

fn fold_bitcast(rw: &mut Rewriter, op: arith::Bitcast) -> Folded {
    let (ctx, ty) = (rw.ctx, rw.result_type().lane(rw.ctx));
    fold_lanes(rw, &[op.value], |x| {
        let mut bytes = Vec::new();
        x[0].append_bytes(ctx, &mut bytes);
        ty.is_scalar(ctx).then(|| ctx.number_from_bytes(ty, &bytes))
    })
}

/// Removes a cast that changes nothing, or that undoes another.
fn fold_unrealized(rw: &mut Rewriter, op: UnrealizedCast) -> Folded {
    let fits = |values: &[Value]| values.iter().map(|&value| rw.ty(value)).eq(rw.op().result_types().iter().copied());
    if fits(op.inputs) {
        return rw.replace(op.inputs);
    }
    let inner = rw.maker(*op.inputs.first()?).filter(|inner| inner.is::<UnrealizedCast>())?;
    let originals = Values::from_slice(inner.operands());
    (rw.body().results(inner.id).eq(op.inputs.iter().copied()) && fits(&originals)).then(|| rw.replace(&originals))?
}
