//! Loops and conditionals. Each hands its regions to its counterpart in `scf`.

use rappel_dialects::arith::{self, AtomicRmwKind, CmpIPredicate};
use rappel_dialects::{affine, scf, ub};

use super::expressions::{compare_with_zero, evaluate, greatest, least};
use crate::prelude::*;
use crate::scf::parallel::{replace_loop, replace_with_parallel};
use crate::scf::{must_stay, replace_terminator};

pub fn register(table: &mut Patterns) {
    table.add(lower_for);
    table.add(lower_if);
    table.add(lower_parallel);
    table.refuse(&[affine::Yield::DEF], "this op is lowered only together with the op that holds it");
}

fn yielded(cx: &Lowering, region: Region) -> Values {
    cx.op().terminator_of(region).map_or(&[][..], OpRef::operands).into()
}

fn for_scf(cx: &mut Lowering, region: Region) -> Region {
    replace_terminator(cx, region, scf::Yield { values: &yielded(cx, region) });
    region
}

fn fault_of_step(cx: &mut Lowering, step: i64) -> Option<&'static str> {
    let value = cx.index(step);
    match step {
        ..=0 => Some("the step must be positive"),
        _ => (cx.known_int(value) != Some(step)).then_some("the step does not fit in an `index`"),
    }
}

fn lower_for(cx: &mut Lowering, op: affine::For) -> Result<Outcome> {
    if let Some(reason) = fault_of_step(cx, op.step) {
        return cx.refuse(reason);
    }
    let (lower, upper) = (greatest(cx, op.lower_map, op.lower_inputs)?, least(cx, op.upper_map, op.upper_inputs)?);
    let counted =
        scf::For { lower, upper, step: cx.index(op.step), inits: op.inits, is_unsigned: false, body: op.body };
    // Its terminator is never looked at, so the loop can skip being an `scf.for`.
    if cx.lowers(scf::For::DEF) && !must_stay(cx) {
        return crate::scf::loops::lower_for(cx, counted);
    }
    for_scf(cx, op.body);
    replace_loop(cx, counted)
}

fn lower_if(cx: &mut Lowering, op: affine::If) -> Result<Outcome> {
    let ((dims, symbols), mut all) = (op.inputs.split_at(op.condition.dims as usize), None);
    for &(expr, is_zero) in op.condition.constraints {
        let value = evaluate(cx, expr, dims, symbols)?;
        let rhs = compare_with_zero(cx, if is_zero { CmpIPredicate::Eq } else { CmpIPredicate::Sge }, value)?;
        all = Some(all.map_or(Ok(rhs), |lhs| cx.emit(arith::AndI { lhs, rhs }))?);
    }
    let condition = all.unwrap_or_else(|| cx.int(Type::I1, 1));
    let (then, otherwise) = (for_scf(cx, op.then), for_scf(cx, op.otherwise));
    cx.replace_with(scf::If { condition, then, otherwise })
}

fn lower_parallel(cx: &mut Lowering, op: affine::Parallel) -> Result<Outcome> {
    let (ctx, types) = (cx.ctx, cx.result_types());
    // `arith` has no ops on signed and unsigned types, so their reductions can only pass through it unseen.
    let has_sign = types.iter().any(|ty| ty.is_integer(ctx) && !ty.is_signless_integer(ctx));
    if let Some(reason) = op.steps(ctx).find_map(|step| fault_of_step(cx, step)) {
        return cx.refuse(reason);
    } else if has_sign && !cx.options.is_complete {
        return Ok(Outcome::Declined);
    }
    let [(lower, lower_inputs), (upper, upper_inputs)] = op.bounds(ctx);
    let bounds = [
        lower.map(|map| greatest(cx, map, lower_inputs)).collect::<Result<_>>()?,
        upper.map(|map| least(cx, map, upper_inputs)).collect::<Result<_>>()?,
        op.steps(ctx).map(|step| cx.index(step)).collect(),
    ];
    let (mut inits, mut reductions) = (Values::new(), Vec::new());
    for (kind, ty) in op.reductions(ctx).zip(types) {
        inits.push(match kind {
            AtomicRmwKind::Assign => cx.emit_as(ub::Poison::default(), ty)?,
            // The sum of nothing is +0.
            AtomicRmwKind::AddF => cx.float(ty, 0.0),
            _ => crate::arith::neutral(cx, kind, ty),
        });
        reductions.push(reduction_region(cx, kind, ty));
    }
    replace_terminator(cx, op.body, scf::Reduce { values: &yielded(cx, op.body), reductions: &reductions });
    replace_with_parallel(cx, bounds, &inits, op.body)
}

/// A source region for `scf.reduce`.
fn reduction_region(cx: &mut Lowering, kind: AtomicRmwKind, ty: Type) -> Region {
    let (region, block) = cx.body.new_region_with_block(&[ty, ty], cx.loc);
    let arguments = Values::from_slice(cx.body.arguments(block));
    let mut value = arguments[1];
    if let Some(def) = crate::arith::combiner(kind) {
        let combined = cx.body.create(&cx.state(def, &arguments, &[ty]));
        cx.body.append(block, combined);
        value = cx.body.result(combined, 0);
    }
    let last = cx.body.create(&OpState::of(cx.ctx, scf::ReduceReturn { value }, cx.loc));
    cx.body.append(block, last);
    region
}
