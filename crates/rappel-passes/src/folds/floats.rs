//! Float arithmetic and comparison, in `arith` and `math`.
//!
//! Only `f16`, `bf16`, `f32` and `f64` are computed. Arithmetic that takes or gives a NaN is left to the target,
//! whose sign and payload may differ from ours.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpFPredicate;
use rappel_dialects::{arith, math};

use super::{Folded, Folds, add_inverse, fold_lanes};
use crate::Rewriter;

pub(super) fn is_computed(ty: Type) -> bool {
    matches!(ty, Type::F16 | Type::BF16 | Type::F32 | Type::F64)
}

pub(super) fn read(ctx: &Context, lane: Attr) -> Option<f64> {
    lane.ty(ctx).filter(|&ty| is_computed(ty)).and(lane.as_f64(ctx))
}

pub(super) fn fold_floats(rw: &mut Rewriter, operands: &[Value], compute: impl Fn(&[f64]) -> Option<f64>) -> Folded {
    let (ctx, ty) = (rw.ctx, Some(rw.result_type().lane(rw.ctx)).filter(|&ty| is_computed(ty))?);
    let is_number = |number: &f64| !number.is_nan();
    fold_lanes(rw, operands, |lanes| {
        let numbers: SmallVec<[f64; 3]> =
            lanes.iter().map(|&lane| read(ctx, lane).filter(is_number)).collect::<Option<_>>()?;
        Some(ctx.float(ty, compute(&numbers).filter(is_number)?))
    })
}

/// Folds functions of the C library, each in the precision in which the program would call it.
macro_rules! library {
    ($table:ident: $($op:ident $function:ident($($rest:literal),*)),*) => {$(
        $table.add_for(math::$op::DEF, |rw, op| match rw.result_type().lane(rw.ctx) {
            Type::F32 => fold_floats(rw, op.operands, |x| Some((x[0] as f32).$function($(x[$rest] as f32),*).into())),
            Type::F64 => fold_floats(rw, op.operands, |x| Some(x[0].$function($(x[$rest]),*))),
            _ => None,
        });
    )*};
}

pub(super) fn register(table: &mut Folds) {
    // An `f64` has over twice the digits of the other types, so for these ops rounding twice equals rounding once.
    let mut exact = |def, compute: fn(&[f64]) -> f64| {
        table.add_for(def, move |rw, op| fold_floats(rw, op.operands, |x| Some(compute(x))))
    };
    exact(arith::AddF::DEF, |x| x[0] + x[1]);
    exact(arith::SubF::DEF, |x| x[0] - x[1]);
    exact(arith::MulF::DEF, |x| x[0] * x[1]);
    exact(arith::DivF::DEF, |x| x[0] / x[1]);
    exact(arith::RemF::DEF, |x| x[0] % x[1]);
    exact(arith::NegF::DEF, |x| -x[0]);
    exact(arith::MaximumF::DEF, |x| std::cmp::max_by(x[0], x[1], f64::total_cmp));
    exact(arith::MinimumF::DEF, |x| std::cmp::min_by(x[0], x[1], f64::total_cmp));
    exact(math::AbsF::DEF, |x| x[0].abs());
    exact(math::Ceil::DEF, |x| x[0].ceil());
    exact(math::CopySign::DEF, |x| x[0].copysign(x[1]));
    exact(math::Floor::DEF, |x| x[0].floor());
    exact(math::Round::DEF, |x| x[0].round());
    exact(math::RoundEven::DEF, |x| x[0].round_ties_even());
    exact(math::Sqrt::DEF, |x| x[0].sqrt());
    exact(math::Trunc::DEF, |x| x[0].trunc());
    library!(table: Acos acos(), Asin asin(), Atan atan(), Atan2 atan2(1), Cos cos(), Cosh cosh(), Exp exp(), Exp2 exp2());
    library!(table: ExpM1 exp_m1(), Log ln(), Log10 log10(), Log1p ln_1p(), Log2 log2(), PowF powf(1), Sin sin());
    library!(table: Sinh sinh(), Tan tan(), Tanh tanh());

    // Which of two zeros these give is up to the target.
    for (def, pick) in [(arith::MaxNumF::DEF, f64::max as fn(_, _) -> _), (arith::MinNumF::DEF, f64::min)] {
        table.add_for(def, move |rw, op| fold_floats(rw, op.operands, |x| (x != [0.0, 0.0]).then(|| pick(x[0], x[1]))));
    }
    for def in [arith::MaximumF::DEF, arith::MinimumF::DEF, arith::MaxNumF::DEF, arith::MinNumF::DEF] {
        table.add_for(def, |rw, op| (op.operands[0] == op.operands[1]).then(|| rw.replace(&op.operands[..1]))?);
    }
    for (def, neutral) in
        [(arith::AddF::DEF, -0.0), (arith::SubF::DEF, 0.0), (arith::MulF::DEF, 1.0), (arith::DivF::DEF, 1.0)]
    {
        table.add_for(def, move |rw, op| drop_neutral(rw, op, neutral));
    }
    let tests = [
        (math::IsFinite::DEF, f64::is_finite as fn(_) -> _),
        (math::IsInf::DEF, f64::is_infinite),
        (math::IsNaN::DEF, f64::is_nan),
    ];
    for (def, test) in tests {
        table.add_for(def, move |rw, op| fold_lanes(rw, op.operands, |x| Some(test(read(op.ctx, x[0])?).into())));
    }
    add_inverse(table, arith::NegF::DEF, arith::NegF::DEF);
    table.add::<arith::CmpF>(fold_comparison);
}

fn drop_neutral(rw: &mut Rewriter, op: Parts, neutral: f64) -> Folded {
    let is_neutral =
        |value| rw.splat_of(value).and_then(|lane| read(rw.ctx, lane)).map(f64::to_bits) == Some(neutral.to_bits());
    match *op.operands {
        [lhs, rhs] if is_neutral(rhs) => rw.replace(&[lhs]),
        [lhs, rhs] if is_neutral(lhs) && op.def.traits.has(Trait::Commutative) => rw.replace(&[rhs]),
        _ => None,
    }
}

fn fold_comparison(rw: &mut Rewriter, op: arith::CmpF) -> Folded {
    use CmpFPredicate::*;
    use std::cmp::Ordering::*;
    let ctx = rw.ctx;
    fold_lanes(rw, &[op.lhs, op.rhs], |x| {
        let holds = match read(ctx, x[0])?.partial_cmp(&read(ctx, x[1])?) {
            Some(Less) => matches!(op.predicate, Olt | Ole | One | Ord | Ult | Ule | Une | True),
            Some(Equal) => matches!(op.predicate, Oeq | Oge | Ole | Ord | Ueq | Uge | Ule | True),
            Some(Greater) => matches!(op.predicate, Ogt | Oge | One | Ord | Ugt | Uge | Une | True),
            None => matches!(op.predicate, Ueq | Ugt | Uge | Ult | Ule | Une | Uno | True),
        };
        Some(holds.into())
    })
}
