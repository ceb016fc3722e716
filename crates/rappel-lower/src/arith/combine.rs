//! The steps of reductions and atomic updates, for the dialects that have those.

use num_bigint::BigInt;
use rappel_dialects::arith::{self, AtomicRmwKind as Kind};

use crate::prelude::*;

/// Combines two scalars or vectors of one type with an `arith` op. `Assign` gives `rhs`.
pub fn combine(cx: &mut Lowering, kind: Kind, lhs: Value, rhs: Value) -> Result<Value> {
    combiner(kind).map_or(Ok(rhs), |def| cx.emit_state(&mut cx.state(def, &[lhs, rhs], &[cx.ty(lhs)])))
}

/// The op that [`combine`] builds.
pub fn combiner(kind: Kind) -> Option<&'static OpDef> {
    Some(match kind {
        Kind::Assign => return None,
        Kind::AddF => arith::AddF::DEF,
        Kind::MulF => arith::MulF::DEF,
        Kind::MaximumF => arith::MaximumF::DEF,
        Kind::MinimumF => arith::MinimumF::DEF,
        Kind::MaxNumF => arith::MaxNumF::DEF,
        Kind::MinNumF => arith::MinNumF::DEF,
        Kind::AddI => arith::AddI::DEF,
        Kind::MulI => arith::MulI::DEF,
        Kind::AndI => arith::AndI::DEF,
        Kind::OrI => arith::OrI::DEF,
        Kind::XOrI => arith::XOrI::DEF,
        Kind::MaxS => arith::MaxSI::DEF,
        Kind::MinS => arith::MinSI::DEF,
        Kind::MaxU => arith::MaxUI::DEF,
        Kind::MinU => arith::MinUI::DEF,
    })
}

/// The scalar or vector that [`combine`] leaves any value unchanged with: so `-0.0` for `AddF`, and NaN for `MaxNumF`.
/// `Assign` has none, and gets zero.
pub fn neutral(cx: &mut Lowering, kind: Kind, ty: Type) -> Value {
    let (ctx, lane) = (cx.ctx, ty.lane(cx.ctx));
    let number = match lane.as_float() {
        Some(format) => ctx.float(lane, neutral_float(kind, format)),
        None => {
            let sign = lane.integer_width(ctx).unwrap_or(cx.options.index_width).saturating_sub(1);
            let least = || BigInt::from(-1) << sign;
            match kind {
                Kind::MaxS => ctx.big_int(lane, least()),
                Kind::MinS => ctx.big_int(lane, !least()),
                Kind::AndI | Kind::MinU => ctx.int(lane, -1),
                _ => ctx.int(lane, (kind == Kind::MulI).into()),
            }
        }
    };
    cx.splat(ty, number)
}

fn neutral_float(kind: Kind, format: FloatKind) -> f64 {
    let greatest = if format.has_infinity() { f64::INFINITY } else { format.decode(format.largest()) };
    match kind {
        Kind::MaxNumF | Kind::MinNumF if format.has_nan() => f64::NAN,
        Kind::MinNumF | Kind::MinimumF => greatest,
        Kind::MaxNumF | Kind::MaximumF if format.sign_bit() != 0 => -greatest,
        Kind::MulF => 1.0,
        Kind::AddF => -0.0,
        _ => 0.0,
    }
}
