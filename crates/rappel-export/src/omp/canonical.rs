//! Canonical loops. The `omp.tile` ops that reshape a loop come after it, so the loop looks ahead for them.

use rappel_core::prelude::*;
use rappel_dialects::omp::{self, CanonicalLoop};

use super::build::{cast, inline, resize};
use super::nest::{Loop, Nest, check_counter};
use crate::Export;
use crate::ll::{self, CastOp};

/// A loop with those within it that are tiled, and each `omp.tile` with the depth at which it applies.
struct Plan<'a> {
    loops: Vec<CanonicalLoop>,
    tilings: Vec<(OpRef<'a>, usize)>,
}

impl<'a> Plan<'a> {
    fn of(outer: OpRef<'a>) -> Self {
        let later = std::iter::successors(Some(outer), |op| op.body.next_op(op.id).map(|next| op.at(next))).skip(1);
        let mut tiles = later.take_while(|op| !op.is::<CanonicalLoop>()).filter(|op| op.is::<omp::Tile>()).peekable();
        let depth = if tiles.peek().is_some() { usize::MAX } else { 1 };
        let perfect = std::iter::successors(Some(outer), |&op| only_loop_within(op)).take(depth);
        let loops: Vec<CanonicalLoop> = perfect.map(OpRef::view).collect();
        let (mut handles, mut tilings) = (loops.iter().map(|each| each.handle).collect::<Vec<_>>(), Vec::new());
        for op in tiles {
            let omp::Tile { generated, applied, .. } = op.view();
            let is_applied = |run: &[Option<Value>]| run.iter().copied().eq(applied.iter().copied().map(Some));
            if let Some(depth) = handles.windows(applied.len()).position(is_applied) {
                let new = (0..2 * applied.len()).map(|index| generated.get(index).copied());
                handles.splice(depth..depth + applied.len(), new);
                tilings.push((op, depth));
            }
        }
        Self { loops, tilings }
    }
}

/// The loop that is all of another's body, if its length is the same in each round of that.
fn only_loop_within(outer: OpRef<'_>) -> Option<OpRef<'_>> {
    let (mut within, region) = (outer.children(), outer.regions()[0]);
    let (inner, _terminator) = (within.next()?, within.next()?);
    let defined = outer.body.defining_block(inner.get::<CanonicalLoop>()?.rounds);
    let is_counter = |op: OpRef| op.is::<CanonicalLoop>() && defined == op.body.entry(op.regions()[0]);
    let varies = std::iter::successors(Some(outer), |op| op.parent()).any(is_counter);
    (within.next().is_none() && outer.terminator_of(region)?.is::<omp::Terminator>() && !varies).then_some(inner)
}

/// A number of rounds in 64 bits. A constant may be defined after the loop that needs it.
fn unsigned(cx: &mut Export, number: Value) -> Result<ll::Value> {
    let ty = cx.ty(cx.body.ty(number))?;
    check_counter(cx, ty)?;
    let known = cx.op.definition_of(number).and_then(OpRef::constant_value).and_then(|value| value.as_int(cx.ctx));
    Ok(match known {
        Some(known @ 0..) => ll::Value::i64(known),
        _ => cast(cx, CastOp::ZExt, cx.value(number), ll::Type::I64),
    })
}

pub(super) fn canonical_loop(cx: &mut Export) -> Result<()> {
    let Plan { loops, tilings } = Plan::of(cx.op);
    let counting = loops.iter().map(|each| unsigned(cx, each.rounds).map(Loop::counting));
    let mut nest = Nest::new(&counting.collect::<Result<Vec<_>>>()?)?;
    for (op, depth) in tilings {
        let sizes = op.view::<omp::Tile>().sizes.iter().map(|&size| unsigned(cx, size));
        nest = nest.tiled(depth, &sizes.collect::<Result<Vec<_>>>()?)?;
    }
    nest.run_from(cx, 0, &mut |cx, numbers| {
        let mut counter = ll::Value::i64(0);
        for (each, number) in loops.iter().zip(numbers) {
            let ty = cx.ty(cx.body.ty(each.rounds))?;
            counter = resize(cx, number, ty);
            cx.bind(cx.body.region_arguments(each.body)[0], counter);
        }
        inline(cx, loops[loops.len() - 1].body, &[counter]).map(drop)
    })
}

/// The loop has done the work.
pub(super) fn tile(cx: &mut Export) -> Result<()> {
    let mut earlier =
        std::iter::successors(Some(cx.op), |op| op.body.previous_op(op.id).map(|previous| op.at(previous)));
    let tilings = earlier.find(|op| op.is::<CanonicalLoop>()).map(|nearest| Plan::of(nearest).tilings);
    ensure!(
        tilings.unwrap_or_default().iter().any(|(op, _)| op.id == cx.op.id),
        "the loops to tile must be a perfect, rectangular nest, which is the last loop before this op in its block"
    );
    Ok(())
}
