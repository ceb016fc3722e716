//! Integer arithmetic and comparison, in `arith`, `index` and `math`.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::{arith, index, math};

use super::{Folded, Folds, fold_lanes, forward};
use crate::Rewriter;

/// An integer of at most 64 bits, read both ways. Arithmetic on these cannot overflow.
#[derive(Clone, Copy)]
pub(super) struct Int {
    pub signed: i128,
    pub unsigned: i128,
    width: u32,
}

impl Int {
    fn new(value: i128, width: u32) -> Self {
        let unused = 128 - width;
        Self { signed: value << unused >> unused, unsigned: value & !(-1 << width), width }
    }

    /// As the amount of a shift, unless that gives poison.
    fn shift(self) -> Option<u32> {
        u32::try_from(self.unsigned).ok().filter(|&amount| amount < self.width)
    }

    /// As a signed divisor of `dividend`, unless that is undefined.
    fn divisor(self, dividend: Int) -> Option<i128> {
        Some(self.signed).filter(|&by| by != 0 && (by, dividend.signed) != (-1, -1 << (self.width - 1)))
    }
}

fn width(ctx: &Context, ty: Type, index_width: u32) -> Option<u32> {
    if ty == Type::INDEX { Some(index_width) } else { ty.integer_width(ctx).filter(|width| (1..=64).contains(width)) }
}

/// What `compute` makes of the lanes, if that is the same whether `index` has 32 bits or 64.
pub(super) fn evaluate(
    ctx: &Context,
    lanes: &[Attr],
    ty: Type,
    compute: impl Fn(&[Int]) -> Option<i128>,
) -> Option<Attr> {
    let at = |index_width| {
        let read = |lane: &Attr| Some(Int::new(lane.as_int(ctx)?.into(), width(ctx, lane.ty(ctx)?, index_width)?));
        compute(&lanes.iter().map(read).collect::<Option<SmallVec<[Int; 3]>>>()?)
    };
    let (wide, narrow, compared) = (at(64)?, at(32)?, width(ctx, ty, 32)?);
    (Int::new(wide, compared).signed == Int::new(narrow, compared).signed).then(|| ctx.int(ty, wide as i64))
}

pub(super) fn fold_ints(rw: &mut Rewriter, operands: &[Value], compute: impl Fn(&[Int]) -> Option<i128>) -> Folded {
    let (ctx, ty) = (rw.ctx, rw.result_type().lane(rw.ctx));
    fold_lanes(rw, operands, |lanes| evaluate(ctx, lanes, ty, &compute))
}

fn floor_divide(a: i128, b: i128) -> i128 {
    a / b - i128::from(a % b != 0 && (a < 0) != (b < 0))
}

/// What a binary op gives in a special case.
#[derive(Clone, Copy)]
enum Law {
    /// `x op n = x`
    Neutral(i64),
    /// `x op n = m`
    Absorbs(i64, i64),
    /// `x op x = x`
    Idempotent,
    /// `x op x = 0`
    Cancels,
    /// `(x op a) op b = x op (a op b)`
    Associative,
}

type Compute = fn(Int, Int) -> Option<i128>;

pub(super) fn register(table: &mut Folds) {
    use Law::*;
    let mut binary = |defs: [&'static OpDef; 2], laws: &'static [Law], compute: Compute| {
        defs.into_iter().for_each(|def| table.add_for(def, move |rw, op| fold_binary(rw, op, laws, compute)));
    };
    binary([arith::AddI::DEF, index::Add::DEF], &[Neutral(0), Associative], |a, b| Some(a.signed + b.signed));
    binary([arith::SubI::DEF, index::Sub::DEF], &[Neutral(0), Cancels], |a, b| Some(a.signed - b.signed));
    binary([arith::MulI::DEF, index::Mul::DEF], &[Neutral(1), Absorbs(0, 0), Associative], |a, b| {
        Some(a.signed * b.signed)
    });
    binary([arith::DivUI::DEF, index::DivU::DEF], &[Neutral(1)], |a, b| a.unsigned.checked_div(b.unsigned));
    binary([arith::DivSI::DEF, index::DivS::DEF], &[Neutral(1)], |a, b| Some(a.signed / b.divisor(a)?));
    binary([arith::RemUI::DEF, index::RemU::DEF], &[Absorbs(1, 0)], |a, b| a.unsigned.checked_rem(b.unsigned));
    binary([arith::RemSI::DEF, index::RemS::DEF], &[Absorbs(1, 0)], |a, b| Some(a.signed % b.divisor(a)?));
    binary([arith::CeilDivUI::DEF, index::CeilDivU::DEF], &[Neutral(1)], |a, b| {
        (a.unsigned + b.unsigned - 1).checked_div(b.unsigned)
    });
    binary([arith::CeilDivSI::DEF, index::CeilDivS::DEF], &[Neutral(1)], |a, b| {
        Some(-floor_divide(-a.signed, b.divisor(a)?))
    });
    binary([arith::FloorDivSI::DEF, index::FloorDivS::DEF], &[Neutral(1)], |a, b| {
        Some(floor_divide(a.signed, b.divisor(a)?))
    });
    binary([arith::ShLI::DEF, index::Shl::DEF], &[Neutral(0)], |a, b| Some(a.signed << b.shift()?));
    binary([arith::ShRUI::DEF, index::ShrU::DEF], &[Neutral(0)], |a, b| Some(a.unsigned >> b.shift()?));
    binary([arith::ShRSI::DEF, index::ShrS::DEF], &[Neutral(0)], |a, b| Some(a.signed >> b.shift()?));
    binary([arith::AndI::DEF, index::And::DEF], &[Neutral(-1), Absorbs(0, 0), Idempotent, Associative], |a, b| {
        Some(a.signed & b.signed)
    });
    binary([arith::OrI::DEF, index::Or::DEF], &[Neutral(0), Absorbs(-1, -1), Idempotent, Associative], |a, b| {
        Some(a.signed | b.signed)
    });
    binary([arith::XOrI::DEF, index::XOr::DEF], &[Neutral(0), Cancels, Associative], |a, b| Some(a.signed ^ b.signed));
    binary([arith::MaxSI::DEF, index::MaxS::DEF], &[Idempotent], |a, b| Some(a.signed.max(b.signed)));
    binary([arith::MinSI::DEF, index::MinS::DEF], &[Idempotent], |a, b| Some(a.signed.min(b.signed)));
    binary([arith::MaxUI::DEF, index::MaxU::DEF], &[Neutral(0), Absorbs(-1, -1), Idempotent], |a, b| {
        Some(a.unsigned.max(b.unsigned))
    });
    binary([arith::MinUI::DEF, index::MinU::DEF], &[Neutral(-1), Absorbs(0, 0), Idempotent], |a, b| {
        Some(a.unsigned.min(b.unsigned))
    });

    let mut of_bits = |def, compute: fn(Int) -> i128| {
        table.add_for(def, move |rw, op| fold_ints(rw, op.operands, |x| Some(compute(x[0]))))
    };
    of_bits(math::AbsI::DEF, |x| x.signed.abs());
    of_bits(math::CtPop::DEF, |x| x.unsigned.count_ones().into());
    of_bits(math::Ctlz::DEF, |x| (x.unsigned.leading_zeros() + x.width - 128).into());
    of_bits(math::Cttz::DEF, |x| x.unsigned.trailing_zeros().min(x.width).into());
    table.add_for(math::IPowI::DEF, |rw, op| {
        fold_ints(rw, op.operands, |x| Some(x[0].signed.wrapping_pow(x[1].signed.try_into().ok()?)))
    });

    table.add::<arith::AddI>(add_undoes_subtraction);
    table.add::<arith::SubI>(subtraction_undoes_add);
    table.add::<arith::CmpI>(|rw, op| fold_comparison(rw, op.predicate, op.lhs, op.rhs));
    table.add::<index::Cmp>(|rw, op| {
        fold_comparison(rw, CmpIPredicate::from_bits(op.predicate.bits())?, op.lhs, op.rhs)
    });
    table.add::<arith::Select>(fold_select);
}

fn fold_binary(rw: &mut Rewriter, op: Parts, laws: &[Law], compute: Compute) -> Folded {
    let (ctx, &[lhs, rhs]) = (rw.ctx, op.operands) else { return None };
    let (id, ty) = (rw.op().id, rw.ty(lhs).lane(ctx));
    if rw.constant_of(lhs).is_some() {
        if rw.constant_of(rhs).is_some() {
            return fold_ints(rw, op.operands, |x| compute(x[0], x[1]));
        } else if op.def.traits.has(Trait::Commutative) {
            rw.set_operand(id, 0, rhs);
            rw.set_operand(id, 1, lhs);
            return Some(());
        }
    }
    let right = rw.splat_of(rhs);
    laws.iter().find_map(|&law| match law {
        Law::Neutral(number) if right == Some(ctx.int(ty, number)) => rw.replace(&[lhs]),
        Law::Absorbs(number, result) if right == Some(ctx.int(ty, number)) => {
            rw.replace_with_constant(ctx.int(ty, result))
        }
        Law::Idempotent if lhs == rhs => rw.replace(&[lhs]),
        Law::Cancels if lhs == rhs => rw.replace_with_constant(ctx.int(ty, 0)),
        Law::Associative if ty == rw.ty(lhs) => {
            let inner = rw.op().definition_of(lhs).filter(|inner| inner.def() == op.def)?.operands();
            let (value, both) =
                (inner[0], evaluate(ctx, &[rw.splat_of(inner[1])?, right?], ty, |x| compute(x[0], x[1]))?);
            // A new op, since promises about overflow do not carry over.
            let mut state = OpState::new(op.def, rw.op().loc());
            state.operands.extend([value, rw.constant(both)]);
            state.results.push(ty);
            rw.replace_with_state(&state)
        }
        _ => None,
    })
}

fn add_undoes_subtraction(rw: &mut Rewriter, op: arith::AddI) -> Folded {
    let minuend = |(a, b)| {
        rw.definition::<arith::SubI>(a).filter(|difference| difference.rhs == b).map(|difference| difference.lhs)
    };
    forward(rw, [(op.lhs, op.rhs), (op.rhs, op.lhs)].into_iter().find_map(minuend)?)
}

fn subtraction_undoes_add(rw: &mut Rewriter, op: arith::SubI) -> Folded {
    let sum = rw.definition::<arith::AddI>(op.lhs)?;
    forward(rw, [(sum.lhs, sum.rhs), (sum.rhs, sum.lhs)].into_iter().find(|terms| terms.1 == op.rhs)?.0)
}

fn fold_comparison(rw: &mut Rewriter, predicate: CmpIPredicate, lhs: Value, rhs: Value) -> Folded {
    use CmpIPredicate::*;
    if lhs == rhs {
        return rw.replace_with_constant(matches!(predicate, Eq | Sle | Sge | Ule | Uge).into());
    }
    fold_ints(rw, &[lhs, rhs], |x| {
        let is_unsigned = matches!(predicate, Ult | Ule | Ugt | Uge);
        let order = if is_unsigned { x[0].unsigned.cmp(&x[1].unsigned) } else { x[0].signed.cmp(&x[1].signed) };
        let holds = match predicate {
            Eq => order.is_eq(),
            Ne => order.is_ne(),
            Slt | Ult => order.is_lt(),
            Sle | Ule => order.is_le(),
            Sgt | Ugt => order.is_gt(),
            Sge | Uge => order.is_ge(),
        };
        Some(holds.into())
    })
}

fn fold_select(rw: &mut Rewriter, op: arith::Select) -> Folded {
    let arith::Select { condition, true_value, false_value } = op;
    let choices = [true_value, false_value].map(|value| rw.splat_of(value).and_then(Attr::as_bool));
    match rw.int_of(condition) {
        Some(0) => rw.replace(&[false_value]),
        Some(_) => rw.replace(&[true_value]),
        None if true_value == false_value => rw.replace(&[true_value]),
        None if choices == [Some(true), Some(false)] => forward(rw, condition),
        None if rw.result_type().lane(rw.ctx).is_scalar(rw.ctx) => {
            fold_lanes(rw, &[condition, true_value, false_value], |x| Some(x[if x[0].as_bool()? { 1 } else { 2 }]))
        }
        None => None,
    }
}
