//! Parallel loops, run on one thread.

use rappel_core::limits::NESTING;
use rappel_dialects::{index_list, scf};

use super::loops::{Range, loop_hints, with_hints};
use super::{must_stay, replace_terminator};
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_parallel);
    table.add(lower_forall);
}

/// The regions that combine the values of an `scf.parallel`.
pub(crate) fn reductions(cx: &Lowering, op: scf::Parallel) -> Result<SmallVec<[Region; 4]>> {
    let rank = op.steps.len();
    ensure!(op.lower.len() == rank && op.upper.len() == rank, "each counter must have two bounds and a step");
    Ok(cx.op().terminator_of(op.body).map_or(&[][..], OpRef::regions).into())
}

fn lower_parallel(cx: &mut Lowering, op: scf::Parallel) -> Result<Outcome> {
    if must_stay(cx) {
        return Ok(Outcome::Declined);
    }
    let nest = Nest { op, reductions: &reductions(cx, op)?, hints: loop_hints(cx) };
    let results = nest.lower(cx, &mut Values::new(), op.inits)?;
    cx.replace(&results)
}

struct Nest<'a> {
    op: scf::Parallel<'a>,
    reductions: &'a [Region],
    /// For the innermost loop.
    hints: Option<Attr>,
}

impl Nest<'_> {
    /// Builds the loops within those of `counters`, and gives the reduced values.
    fn lower(&self, cx: &mut Lowering, counters: &mut Values, reduced: &[Value]) -> Result<Values> {
        let (op, depth) = (self.op, counters.len());
        if depth == op.steps.len() {
            return cx.allocation_scope(|cx| {
                let values = cx.inline_block(op.body, counters)?;
                let all = self.reductions.iter().zip(reduced).zip(values);
                all.map(|((&region, &so_far), value)| Ok(cx.inline_block(region, &[so_far, value])?[0])).collect()
            });
        }
        ensure!(depth < NESTING as usize, "a parallel loop has at most {NESTING} counters");
        let range = Range { lower: op.lower[depth], upper: op.upper[depth], step: op.steps[depth], is_unsigned: false };
        range.run(cx, reduced, self.hints.filter(|_| depth + 1 == op.steps.len()), &mut |cx, counter, reduced| {
            counters.push(counter);
            self.lower(cx, counters, reduced)
        })
    }
}

/// Whether the `scf.forall` in hand gives tensors, or writes to any.
pub(super) fn has_outputs(cx: &Lowering, op: scf::Forall) -> bool {
    !op.outputs.is_empty() || cx.op().terminator_of(op.body).is_some_and(|last| last.children().next().is_some())
}

pub(crate) fn lower_forall(cx: &mut Lowering, op: scf::Forall) -> Result<Outcome> {
    if has_outputs(cx, op) {
        return cx.refuse("shared outputs are tensors, which only `compile` and `--one-shot-bufferize` give buffers");
    } else if op.static_steps.iter().any(|&step| step <= 0 && step != DYNAMIC) {
        return cx.refuse("the step must be positive");
    }
    let bounds = op.bounds().map(|(numbers, values)| index_list::values(cx, numbers, values));
    replace_terminator(cx, op.body, scf::Reduce::default());
    replace_with_parallel(cx, bounds, &[], op.body)
}

/// `bounds` are the lower ones, the upper ones and the steps. If there are none, the body runs once.
pub(crate) fn replace_with_parallel(
    cx: &mut Lowering,
    mut bounds: [Values; 3],
    inits: &[Value],
    body: Region,
) -> Result<Outcome> {
    if let Some(block) = cx.body.entry(body).filter(|_| bounds[0].is_empty()) {
        cx.body.add_argument(block, Type::INDEX, cx.loc);
        bounds = [0, 1, 1].map(|number| smallvec![cx.index(number)]);
    }
    let [lower, upper, steps] = &bounds;
    replace_loop(cx, scf::Parallel { lower, upper, steps, inits, body })
}

/// Replaces the loop in hand by another, which takes over its hints.
pub(crate) fn replace_loop<'o>(cx: &mut Lowering, op: impl Declared<'o>) -> Result<Outcome> {
    let mut state = with_hints(cx, op, loop_hints(cx))?;
    state.results.extend(cx.result_types());
    let results = cx.build_state(&mut state)?;
    cx.replace(&results)
}
