//! Affine maps, sets and loops with known inputs.

use rappel_core::prelude::*;
use rappel_dialects::affine;

use super::{Folded, Folds, replace_with_index};
use crate::Rewriter;
use crate::facts::takes_stack;

pub(super) fn register(table: &mut Folds) {
    table.add::<affine::Apply>(|rw, op| replace_with_index(rw, evaluate_all(rw, op.map, op.inputs)?.min()?));
    table.add::<affine::Min>(|rw, op| replace_with_index(rw, evaluate_all(rw, op.map, op.inputs)?.min()?));
    table.add::<affine::Max>(|rw, op| replace_with_index(rw, evaluate_all(rw, op.map, op.inputs)?.max()?));
    table.add::<affine::Apply>(|rw, op| rw.replace(&[input(op.map.results[0].kind(rw.ctx), op.map.dims, op.inputs)?]));
    table.add::<affine::If>(decide_condition);
    table.add::<affine::For>(unroll_trivial_loop);
}

fn input(kind: ExprKind, dims: u32, inputs: &[Value]) -> Option<Value> {
    match kind {
        ExprKind::Dim(position) => Some(inputs[position as usize]),
        ExprKind::Symbol(position) => Some(inputs[(dims + position) as usize]),
        _ => None,
    }
}

/// The value of an expression, if every step of it fits an `index` of 32 bits.
pub(crate) fn evaluate(rw: &Rewriter, expr: Expr, dims: u32, inputs: &[Value]) -> Option<i64> {
    let number = match expr.kind(rw.ctx) {
        ExprKind::Constant(number) => number,
        ExprKind::Binary(operator, lhs, rhs) => {
            let (lhs, rhs) = (evaluate(rw, lhs, dims, inputs)?, evaluate(rw, rhs, dims, inputs)?);
            let is_defined = rhs > 0 || matches!(operator, AffineOperator::Add | AffineOperator::Mul);
            operator.apply(lhs, rhs).filter(|_| is_defined)?
        }
        leaf => rw.known_int(input(leaf, dims, inputs)?)?,
    };
    i32::try_from(number).ok().map(i64::from)
}

fn evaluate_all(rw: &Rewriter, map: AffineMap, inputs: &[Value]) -> Option<impl Iterator<Item = i64> + use<>> {
    let results = map.results.iter().map(|&expr| evaluate(rw, expr, map.dims, inputs));
    results.collect::<Option<SmallVec<[i64; 4]>>>().map(SmallVec::into_iter)
}

fn decide_condition(rw: &mut Rewriter, op: affine::If) -> Folded {
    let holds = |&(expr, is_equality): &(Expr, bool)| {
        evaluate(rw, expr, op.condition.dims, op.inputs)
            .map(|number| if is_equality { number == 0 } else { number >= 0 })
    };
    let verdicts: SmallVec<[Option<bool>; 8]> = op.condition.constraints.iter().map(holds).collect();
    match verdicts.contains(&Some(false)) {
        true => rw.replace_with_region(op.otherwise, &[]),
        false => (!verdicts.contains(&None)).then(|| rw.replace_with_region(op.then, &[]))?,
    }
}

fn unroll_trivial_loop(rw: &mut Rewriter, op: affine::For) -> Folded {
    let lower = evaluate_all(rw, op.lower_map, op.lower_inputs)?.max()?;
    match evaluate_all(rw, op.upper_map, op.upper_inputs)?.min()? - lower {
        ..=0 => rw.replace(op.inits),
        span if span <= op.step && !takes_stack(rw.op()) => {
            let counter = rw.int(Type::INDEX, lower);
            rw.replace_with_region(op.body, &[&[counter], op.inits].concat())
        }
        _ => None,
    }
}
