//! Parallel loops on the threads of an OpenMP team.
//!
//! A reduction is any region, and has no known neutral value. So each thread starts from the first value that it
//! meets, and at its end combines its partial result with the shared one, under a lock.

use rappel_dialects::{omp, scf};

use super::converts_types;
use crate::prelude::*;
use crate::scf::parallel::{lower_forall, reductions};

const LOCK: &str = "rappel.reduction";

/// With this many rounds, every thread of a large machine has work.
const ENOUGH_ROUNDS: i64 = 64;

/// Makes the outermost parallel loops run on `team_size` threads, or else on as many as the runtime chooses.
pub fn register_threads(table: &mut Patterns, team_size: Option<u32>) {
    table.add_untyped(scf::Parallel::DEF, move |cx, parts| lower_parallel(cx, parts.view(), team_size));
    table.add(lower_forall);
}

/// One result of the loop.
struct Reduction {
    ty: Type,
    shared: Value,
    /// A region can be lowered only once, so there is one for within a thread and one for between threads.
    within: Region,
    between: Region,
}

fn lower_parallel(cx: &mut Lowering, op: scf::Parallel, team_size: Option<u32>) -> Result<Outcome> {
    let regions = reductions(cx, op)?;
    let is_tied_to_a_round = regions.iter().any(|&region| uses_values_of(&cx.body, region, op.body));
    if cx.is_within(omp::Parallel::DEF) || is_tied_to_a_round || cx.convert_all(&cx.result_types()).is_err() {
        return Ok(Outcome::Declined);
    }
    crate::names::check_openmp(cx)?;
    let mut all = Vec::new();
    for (&init, within) in op.inits.iter().zip(regions) {
        let (ty, shared) = (cx.ty(init), cx.stack_slot(cx.ty(init), None)?);
        cx.store(init, shared)?;
        all.push(Reduction { ty, shared, within, between: cx.body.copy_region(within) });
    }
    let body = cx.new_region(omp::Parallel::DEF, &[], |cx, _| {
        run_thread(cx, op, &all)?;
        cx.effect(omp::Terminator {})
    })?;
    let num_threads = team_size.map(|size| cx.int(Type::I32, size.into()));
    place(cx, omp::Parallel { num_threads, body, ..default() })?;
    let results = all.iter().map(|reduction| cx.load(reduction.shared, reduction.ty)).collect::<Result<Values>>()?;
    cx.replace(&results)
}

/// Whether `region` uses a value that the one block of `other` defines.
fn uses_values_of(body: &Body, region: Region, other: Region) -> bool {
    let mut captured = body.captures(region).into_iter().map(|(op, place)| body.operands(op)[place]);
    captured.any(|value| body.defining_block(value) == body.entry(other))
}

fn place<'o>(cx: &mut Lowering, op: impl Declared<'o>) -> Result<()> {
    cx.build_around(op, &[]).map(drop)
}

fn run_thread(cx: &mut Lowering, op: scf::Parallel, reductions: &[Reduction]) -> Result<()> {
    if reductions.is_empty() {
        return share_rounds(cx, op, |_, _| Ok(()));
    }
    let partials = reductions.iter().map(|reduction| cx.stack_slot(reduction.ty, None)).collect::<Result<Values>>()?;
    let (has_started, no, yes) = (cx.stack_slot(Type::I1, None)?, cx.int(Type::I1, 0), cx.int(Type::I1, 1));
    cx.store(no, has_started)?;
    share_rounds(cx, op, |cx, values| {
        let is_later_round = cx.load(has_started, Type::I1)?;
        cx.if_else(is_later_round, &[], &mut |cx, is_later_round| {
            for ((reduction, &partial), &value) in reductions.iter().zip(&partials).zip(values) {
                if is_later_round { combine(cx, reduction.within, partial, value)? } else { cx.store(value, partial)? }
            }
            Ok(Values::new())
        })?;
        cx.store(yes, has_started)
    })?;
    let has_result = cx.load(has_started, Type::I1)?;
    cx.if_else(has_result, &[], &mut |cx, has_result| {
        if has_result {
            hand_in(cx, reductions, &partials)?;
        }
        Ok(Values::new())
    })
    .map(drop)
}

fn combine(cx: &mut Lowering, region: Region, address: Value, value: Value) -> Result<()> {
    let so_far = cx.load(address, cx.ty(value))?;
    let combined = cx.inline_block(region, &[so_far, value])?[0];
    cx.store(combined, address)
}

/// The lock is not the unnamed one, which the program may be holding.
fn hand_in(cx: &mut Lowering, reductions: &[Reduction], partials: &[Value]) -> Result<()> {
    let mut sym_name = cx.ctx.name(LOCK);
    // An earlier pass may have declared it.
    if !cx.symbols.get(sym_name).is_some_and(OpRef::is::<omp::CriticalDeclare>) {
        sym_name = cx.unused_name(LOCK);
        cx.request(sym_name, |cx| place(cx, omp::CriticalDeclare { sym_name, ..default() }))?;
    }
    let body = cx.new_region(omp::Critical::DEF, &[], |cx, _| {
        for (reduction, &partial) in reductions.iter().zip(partials) {
            let partial = cx.load(partial, reduction.ty)?;
            combine(cx, reduction.between, reduction.shared, partial)?;
        }
        cx.effect(omp::Terminator {})
    })?;
    place(cx, omp::Critical { name: Some(sym_name), body })
}

/// Builds the loop that the team shares. `reduce` is given the values of each round.
fn share_rounds(
    cx: &mut Lowering,
    op: scf::Parallel,
    reduce: impl FnOnce(&mut Lowering, &[Value]) -> Result<()>,
) -> Result<()> {
    let (rank, collapse, converts) = (op.steps.len(), shared_depth(cx, op) as i64, converts_types(cx));
    let bounds = [op.lower, op.upper, op.steps].concat().into_iter();
    let bounds = bounds
        .map(|bound| if converts { cx.value(bound) } else { cx.source_value(bound) })
        .collect::<Result<Values>>()?;
    let types = vec![cx.ty(bounds[0]); rank];
    let body = cx.new_region(omp::Wsloop::DEF, &[], |cx, _| {
        let body = cx.new_region(omp::LoopNest::DEF, &types, |cx, counters| {
            cx.allocation_scope(|cx| cx.inline_block(op.body, counters).and_then(|values| reduce(cx, &values)))?;
            cx.effect(omp::Yield::default())
        })?;
        let [lower, upper, steps] = [0, 1, 2].map(|list| &bounds[list * rank..][..rank]);
        place(cx, omp::LoopNest { lower, upper, steps, collapse, body, ..default() })
    })?;
    place(cx, omp::Wsloop { nowait: true, body, ..default() })
}

/// How many of the loops the team shares. The innermost stays within a thread, where LLVM can vectorize it, unless
/// the others are known to be short.
fn shared_depth(cx: &Lowering, op: scf::Parallel) -> usize {
    let rounds_of = |index: usize| {
        let span = cx.known_int(op.upper[index])?.checked_sub(cx.known_int(op.lower[index])?)?;
        AffineOperator::CeilDiv.apply(span, cx.known_int(op.steps[index])?)
    };
    let (rank, mut rounds) = (op.steps.len(), 1i64);
    for depth in 1..rank {
        match rounds_of(depth - 1) {
            Some(more) => rounds = rounds.saturating_mul(more),
            None => return rank - 1,
        }
        if rounds >= ENOUGH_ROUNDS {
            return depth;
        }
    }
    rank
}
