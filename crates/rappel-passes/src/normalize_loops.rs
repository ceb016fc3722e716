//! Making affine loops count from zero, by one.

use rappel_core::prelude::AffineOperator::{Add, CeilDiv, Mul};
use rappel_core::prelude::*;
use rappel_dialects::affine;

use crate::Rewriter;
use crate::facts::takes_stack;
use crate::subscripts::Subscripts;

/// Makes each affine loop with a single lower bound count from 0 by 1. With `promotes_single_turns`, an `affine.for`
/// that is known to run once is replaced by its body.
pub fn normalize_affine_loops(ctx: &Context, body: &mut Body, promotes_single_turns: bool) -> Result<()> {
    let mut loops = Vec::new();
    body.walk(Body::ROOT, &mut |op| {
        let is_wanted = match body.op(ctx, op).get::<affine::For>() {
            Some(op) => promotes_single_turns || op.step != 1 || !is_zero(ctx, op.lower_map),
            None => body.def(op) == affine::Parallel::DEF,
        };
        loops.extend(is_wanted.then_some(op));
    });
    if loops.is_empty() {
        return Ok(());
    }
    let rw = &mut Rewriter::new(ctx, body);
    for id in loops {
        let state = rw.take(id).body().state(id);
        match rw.op().is::<affine::For>() {
            true => normalize_for(rw, state.parts(ctx).view(), promotes_single_turns)?,
            false => normalize_parallel(rw, state.parts(ctx).view())?,
        }
    }
    rw.hide_counters_from_symbols();
    Ok(())
}

fn is_zero(ctx: &Context, bound: AffineMap) -> bool {
    bound.results.iter().all(|result| result.as_constant(ctx) == Some(0))
}

/// One counter's first value and step.
#[derive(Clone, Copy)]
struct Range {
    start: Expr,
    step: i64,
}

type Bound<'a> = (AffineMap<'a>, &'a [Value]);

/// Adds to `turns` the bounds on the number of a counter's turns.
fn count_turns(
    ctx: &Context,
    turns: &mut Subscripts,
    (lower, lower_inputs): Bound,
    (upper, upper_inputs): Bound,
    step: i64,
) -> Option<Range> {
    let &[start] = &turns.import(lower, lower_inputs)[..] else { return None };
    for end in turns.import(upper, upper_inputs) {
        if let (Some(start), Some(end)) = (start.as_constant(ctx), end.as_constant(ctx)) {
            end.checked_sub(start)?;
        }
        let span = end.combine(ctx, Add, start.with_constant(ctx, Mul, -1));
        turns.results.push(span.with_constant(ctx, CeilDiv, step));
    }
    (step > 0).then_some(Range { start, step })
}

/// Gives the users of a counter the values that it had before.
fn rescale(rw: &mut Rewriter, turns: &Subscripts, counter: Value, Range { start, step }: Range) -> Result<()> {
    let (ctx, mut inputs, users) = (rw.ctx, turns.clone(), rw.users(counter).collect::<Vec<_>>());
    let old = inputs.dim(counter).with_constant(ctx, Mul, step).combine(ctx, Add, start);
    if let Some(block) = rw.body().defining_block(counter).filter(|_| !users.is_empty()) {
        let old = inputs.apply(rw.at_start(block), old)?;
        users.into_iter().for_each(|(user, position)| rw.set_operand(user, position, old));
    }
    Ok(())
}

fn normalize_for(rw: &mut Rewriter, op: affine::For, promotes_single_turn: bool) -> Result<()> {
    let (ctx, mut turns) = (rw.ctx, Subscripts::new(rw.ctx));
    let (lower, upper) = ((op.lower_map, op.lower_inputs), (op.upper_map, op.upper_inputs));
    let Some(range) = count_turns(ctx, &mut turns, lower, upper, op.step) else { return Ok(()) };
    let runs_once = turns.results.iter().map(|count| count.as_constant(ctx)).min() == Some(Some(1));
    if promotes_single_turn && runs_once && !takes_stack(rw.op()) {
        let counter = turns.apply(rw, range.start)?;
        rw.replace_with_region(op.body, &[&[counter], op.inits].concat());
    } else if op.step != 1 || !is_zero(ctx, op.lower_map) {
        let (upper_map, inputs) = turns.to_map();
        let lower_map = AffineMap { dims: 0, symbols: 0, results: &[ctx.expr(ExprKind::Constant(0))] };
        rw.refill(affine::For { lower_inputs: &[], lower_map, upper_inputs: &inputs, upper_map, step: 1, ..op });
        rescale(rw, &turns, rw.body().region_arguments(op.body)[0], range)?;
    }
    Ok(())
}

fn normalize_parallel(rw: &mut Rewriter, op: affine::Parallel) -> Result<()> {
    let (ctx, mut turns) = (rw.ctx, Subscripts::new(rw.ctx));
    if is_zero(ctx, op.lower_map) && op.steps(ctx).all(|step| step == 1) {
        return Ok(());
    }
    let [(lower, lower_inputs), (upper, upper_inputs)] = op.bounds(ctx);
    let count =
        |((lower, upper), step)| count_turns(ctx, &mut turns, (lower, lower_inputs), (upper, upper_inputs), step);
    let Some(ranges) = lower.zip(upper).zip(op.steps(ctx)).map(count).collect::<Option<Vec<_>>>() else {
        return Ok(());
    };
    let (upper_map, inputs) = turns.to_map();
    let lower_map = AffineMap { dims: 0, symbols: 0, results: &vec![ctx.expr(ExprKind::Constant(0)); ranges.len()] };
    let steps = ctx.array(&vec![ctx.int(Type::I64, 1); ranges.len()]);
    rw.refill(affine::Parallel { inputs: &inputs, lower_map, upper_map, steps, ..op });
    let counters = Values::from_slice(rw.body().region_arguments(op.body));
    counters.into_iter().zip(ranges).rev().try_for_each(|(counter, range)| rescale(rw, &turns, counter, range))
}
