//! A loop as tasks. The thread that meets it makes each of them, with its own range of rounds.

use rappel_core::prelude::*;
use rappel_dialects::omp;

use super::build::{Thread, at_least_one, binary, cast, ceil_div, compare, least, resize, types_of};
use super::linear::Listed;
use super::loops::TaskShare;
use super::nest::{Loop, Nest, Rounds, loops_of};
use super::tasks::{Launch, Tasks, in_group};
use super::variables::with_reductions;
use crate::Export;
use crate::ll::BinaryOp::{Add, Mul, UDiv, URem};
use crate::ll::{CastOp, IntPredicate, Type, Value};

/// Where no clause says how many tasks to make. It is what libomp takes too.
const TASKS_FOR_A_THREAD: i64 = 10;

pub(super) fn taskloop(cx: &mut Export) -> Result<()> {
    let (op, nest) = (cx.op.view::<omp::Taskloop>(), omp::nest_within(cx.op));
    // The last task may hand back a linear variable before another starts, so each is given its first value.
    let mut linear = Listed::all(nest);
    linear.retain(|variable| cx.body.defining_block(variable.name) != cx.body.entry(op.body));
    let starts = linear.iter().map(|variable| variable.read(cx)).collect::<Result<Vec<_>>>()?;
    let parameters = [vec![Type::I64; 2], types_of(&starts)].concat();
    let tasks = Tasks::new(cx, op.reduction.iter().copied(), &parameters, |cx, given, privates| {
        let starts = linear.iter().zip(&given[2..]).map(|(variable, &start)| (variable.name, start)).collect();
        let team = (!op.reduction.is_empty()).then(|| Thread::current(cx));
        with_reductions(cx, team, |cx, partials| {
            let region = |cx: &mut Export| cx.region(op.body, &[privates, partials].concat());
            cx.with_state(TaskShare { rounds: [given[0], given[1]], starts }, region).map(drop)
        })
    })?;
    let nest = nest.view();
    let (thread, loops) = (Thread::current(cx), loops_of(cx, nest)?);
    let rounds = Nest::of(cx, nest, &loops)?.1.whole.rounds;
    let split = Split::new(cx, thread, op, rounds);
    let condition = op.condition.map(|condition| cx.value(condition));
    let launch = Launch { is_final: op.is_final, priority: op.priority, condition, ..default() };
    let make = |cx: &mut Export<'_>| {
        let each = Loop::counting(split.tasks);
        each.run(cx, each.all(), None, &mut |cx, task| {
            let range = split.range(cx, task.number);
            tasks.launch(cx, thread, launch, &[&range[..], &starts].concat())
        })
    };
    if op.nogroup { make(cx) } else { in_group(cx, thread, make) }
}

/// Each task has `size` rounds, and the first `extra` have one more. The last has no more than are left.
struct Split {
    rounds: Value,
    tasks: Value,
    size: Value,
    extra: Value,
}

impl Split {
    fn new(cx: &mut Export, thread: Thread, op: omp::Taskloop, rounds: Value) -> Self {
        let [grain, count] = [op.grainsize, op.num_tasks].map(|number| {
            let number = resize(cx, cx.value(number?), Type::I64);
            Some(at_least_one(cx, number))
        });
        let wanted = match (grain, count) {
            (Some(size), _) if op.grainsize_mod.is_some() => {
                return Self { rounds, tasks: ceil_div(cx, rounds, size), size, extra: Value::i64(0) };
            }
            (Some(grain), _) => {
                let whole = binary(cx, UDiv, rounds, grain);
                at_least_one(cx, whole)
            }
            (_, Some(count)) => count,
            _ => {
                let threads = thread.team_size(cx);
                let threads = resize(cx, threads, Type::I64);
                binary(cx, Mul, threads, Value::i64(TASKS_FOR_A_THREAD))
            }
        };
        let tasks = least(cx, wanted, rounds);
        Self { rounds, tasks, size: binary(cx, UDiv, rounds, wanted), extra: binary(cx, URem, rounds, wanted) }
    }

    fn range(&self, cx: &mut Export, task: Value) -> Rounds {
        let (even, more) = (binary(cx, Mul, task, self.size), least(cx, task, self.extra));
        let (first, has_extra) = (binary(cx, Add, even, more), compare(cx, IntPredicate::Ult, task, self.extra));
        let own_extra = cast(cx, CastOp::ZExt, has_extra, Type::I64);
        let size = binary(cx, Add, self.size, own_extra);
        let end = binary(cx, Add, first, size);
        [first, least(cx, end, self.rounds)]
    }
}
