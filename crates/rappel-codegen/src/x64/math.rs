//! The intrinsics on single numbers that the processor has instructions for.

use rappel_llvm::{BinaryOp, FloatPredicate, Intrinsic, Type};

use super::floats::{MAX, MIN, scalar};
use super::native::{Form, Native};
use super::{Features, formats};
use crate::function::Result;
use crate::function::split::{Kind, Splitter, Val};
use crate::function::steps::{Class, FloatOp};

pub fn intrinsic(features: Features, s: &mut Splitter, which: Intrinsic, ty: Type, all: &[Val]) -> Result<Option<Val>> {
    let part = match (which, all.first().map(|first| s.kind(first.ty)).transpose()?) {
        (_, Some(Kind::Float(class))) => return on_floats(features, s, which, class, ty, all),
        (Intrinsic::Sqrt, Some(Kind::Extended)) => return formats::compute(s, formats::FSQRT, all).map(Some),
        (Intrinsic::Ctpop, Some(Kind::Int(bits))) if features.v2 => {
            let word = s.zero_extend(all[0].part(), bits);
            Native::new(Form::Plain, 0xF3_0F_B8).w(true).reading(8).on(s, Class::I64, [word])
        }
        (Intrinsic::GetRounding, _) => formats::get_rounding(s),
        (Intrinsic::SetRounding, _) => {
            formats::set_rounding(s, all[0].part());
            return Ok(Some(Val::VOID));
        }
        _ => return Ok(None),
    };
    Ok(Some(Val::one(ty, part)))
}

fn on_floats(
    features: Features,
    s: &mut Splitter,
    which: Intrinsic,
    class: Class,
    ty: Type,
    all: &[Val],
) -> Result<Option<Val>> {
    use Intrinsic::*;
    let (a, is_double) = (all[0].part(), class == Class::F64);
    let round = |s: &mut Splitter, a, mode| {
        let round = Native::new(Form::Binary, 0x66_0F3A_0A + u32::from(is_double));
        round.reading(class.bytes()).by(s, class, [a, a], mode)
    };
    let is_greater = matches!(which, Maxnum | Maximum | Maximumnum);
    let extreme = scalar(Form::Binary, if is_greater { MAX } else { MIN }, class);
    let part = match which {
        Sqrt => scalar(Form::Binary, 0x51, class).on(s, class, [a, a]),
        Fma | Fmuladd if features.v3 => {
            let fused = Native::new(Form::Fused, 0x66_0F38_99).w(is_double).reading(class.bytes());
            fused.on(s, class, [a, all[1].part(), all[2].part()])
        }
        Roundeven if features.v2 => round(s, a, 8),
        Floor if features.v2 => round(s, a, 9),
        Ceil if features.v2 => round(s, a, 10),
        Trunc if features.v2 => round(s, a, 11),
        Rint if features.v2 => round(s, a, 4),
        Nearbyint if features.v2 => round(s, a, 12),
        Round if features.v2 => {
            let nearly_half = if is_double { 0.5f64.next_down() } else { 0.5f32.next_down().into() };
            let nearly_half = Val::one(ty, s.float_constant(class, nearly_half));
            let step = s.intrinsic(Copysign, ty, &[nearly_half, all[0]])?;
            let sum = s.apply(BinaryOp::FAdd, all[0], step)?;
            round(s, sum.part(), 11)
        }
        Lrint | Llrint if s.width_of(ty) <= 64 => {
            let to = Class::of_integer(s.width_of(ty));
            scalar(Form::Unary, 0x2D, class).w(to == Class::I64).on(s, to, [a])
        }
        Minnum | Maxnum => {
            let b = all[1].part();
            let (ordered, is_nan) = (extreme.on(s, class, [b, a]), s.compare_floats(FloatPredicate::Uno, class, a, a));
            s.select(class, is_nan, b, ordered)
        }
        Minimum | Maximum | Minimumnum | Maximumnum => {
            // The two orders differ only in the sign of a zero.
            let b = all[1].part();
            let (one, other) = (extreme.on(s, class, [a, b]), extreme.on(s, class, [b, a]));
            let ordered = s.float(if is_greater { FloatOp::And } else { FloatOp::Or }, class, one, other);
            return s.unless_nan(which, all[0], all[1], Val::one(ty, ordered)).map(Some);
        }
        _ => return Ok(None),
    };
    Ok(Some(Val::one(ty, part)))
}
