//! `scf.forall` as a nest of `scf.for`, which no later pass puts on threads.

use rappel_core::limits::NESTING;
use rappel_dialects::index_list::{self, Mixed};
use rappel_dialects::scf;

use super::loops::{loop_hints, with_hints};
use super::parallel::has_outputs;
use super::replace_terminator;
use crate::prelude::*;

pub fn forall_to_for(cx: &mut Lowering, op: scf::Forall) -> Result<Outcome> {
    if has_outputs(cx, op) {
        return Ok(Outcome::Declined);
    }
    let bounds = op.bounds().map(|(numbers, values)| index_list::entries(numbers, values).collect::<Vec<_>>());
    ensure!(bounds[0].len() <= NESTING as usize, "a parallel loop has at most {NESTING} counters");
    replace_terminator(cx, op.body, scf::Yield::default());
    Nest { bounds, body: op.body, hints: loop_hints(cx) }.build(cx, &mut Values::new())?;
    cx.replace(&[])
}

struct Nest {
    /// The lower ones, the upper ones and the steps.
    bounds: [Vec<Mixed>; 3],
    body: Region,
    /// For the innermost loop.
    hints: Option<Attr>,
}

impl Nest {
    /// Builds the loops within those of `counters`. With no counters at all, one loop of one turn scopes the body.
    fn build(&self, cx: &mut Lowering, counters: &mut Values) -> Result<()> {
        let (depth, rank) = (counters.len(), self.bounds[0].len());
        let mut bound = |list: usize, once: i64| {
            let value = self.bounds[list].get(depth).unwrap_or(&Mixed::Static(once)).value(cx);
            cx.source_value(value)
        };
        let (lower, upper, step, is_innermost) = (bound(0, 0)?, bound(1, 1)?, bound(2, 1)?, depth + 1 >= rank);
        let body = cx.new_region(scf::For::DEF, &[Type::INDEX], |cx, counter| {
            counters.push(counter[0]);
            if is_innermost {
                cx.inline_block(self.body, &counters[..rank])?;
            } else {
                self.build(cx, counters)?;
            }
            cx.effect(scf::Yield::default())
        })?;
        let hints = self.hints.filter(|_| is_innermost);
        let mut state = with_hints(cx, scf::For { lower, upper, step, body, ..default() }, hints)?;
        cx.build_with_lowered_regions(&mut state).map(drop)
    }
}
