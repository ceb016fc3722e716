//! Integer arithmetic and comparison, in `arith`, `index` and `math`.

use rappel_core::integer::{Exact, Simplified};
use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::build::INTEGER_OPS;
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
        Self { signed: value.signed(width), unsigned: value.unsigned(width), width }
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

pub(super) fn register(table: &mut Folds) {
    for (op, in_arith, in_index) in INTEGER_OPS {
        for def in [in_arith, in_index] {
            table.add_for(def, move |rw, parts| fold_binary(rw, parts, op));
        }
    }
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

fn fold_binary(rw: &mut Rewriter, parts: Parts, op: IntOp) -> Folded {
    let (ctx, &[lhs, rhs]) = (rw.ctx, parts.operands) else { return None };
    let (id, ty) = (rw.op().id, rw.ty(lhs).lane(ctx));
    let compute = |x: &[Int]| op.apply(x[0].signed, x[1].signed, x[0].width);
    if rw.constant_of(lhs).is_some() {
        if rw.constant_of(rhs).is_some() {
            return fold_ints(rw, parts.operands, compute);
        } else if op.is_commutative() {
            rw.set_operand(id, 0, rhs);
            rw.set_operand(id, 1, lhs);
            return Some(());
        }
    }
    let right = rw.known_int(rhs).map(|number| if ty == Type::I1 { -number.abs() } else { number });
    match if lhs == rhs { op.simplify_twins() } else { op.simplify(None, right, 0) } {
        Some(Simplified::Number(number)) => return rw.replace_with_constant(ctx.int(ty, number)),
        Some(_) => return forward(rw, lhs),
        None => {}
    }
    // `(x op a) op b` is `x op (a op b)`. That is a new op, since promises about overflow do not carry over.
    let is_regrouped = |inner: &OpRef| inner.def() == parts.def && op.is_commutative() && ty == rw.ty(lhs);
    let inner = rw.maker(lhs).filter(is_regrouped)?.operands();
    let (value, both) = (inner[0], evaluate(ctx, &[rw.splat_of(inner[1])?, rw.splat_of(rhs)?], ty, compute)?);
    let mut state = OpState::new(parts.def, rw.op().loc());
    state.operands.extend([value, rw.constant(both)]);
    state.results.push(ty);
    rw.replace_with_state(&state)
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
    match rw.known_int(condition) {
        Some(0) => forward(rw, false_value),
        Some(_) => forward(rw, true_value),
        None if true_value == false_value => forward(rw, true_value),
        None if choices == [Some(true), Some(false)] => forward(rw, condition),
        None if rw.result_type().lane(rw.ctx).is_scalar(rw.ctx) => {
            fold_lanes(rw, &[condition, true_value, false_value], |x| Some(x[if x[0].as_bool()? { 1 } else { 2 }]))
        }
        None => None,
    }
}
