//! The constructs that wrap a loop nest. Each narrows the range of rounds that a thread runs.

use rappel_core::prelude::*;
use rappel_dialects::omp::{self, Schedule, ScheduleModifier, nest_within};

use super::build::{
    Shared, Thread, at_least_one, binary, branch, call, ceil_div, compare, inline, least, load, resize, slot, store,
    when, with_own_stack,
};
use super::cancellation::{barrier, gather_team, leavable, may_be_left};
use super::doacross;
use super::linear::Linear;
use super::nest::{Loop, Nest, Rounds, Work, loops_of};
use super::variables::with_variables;
use crate::Export;
use crate::ll::BinaryOp::{Add, And, Mul, Sub};
use crate::ll::{self, IntPredicate, Type, Value};

// libomp's numbers for schedules.
const STATIC_CHUNKED: i32 = 33;
const STATIC: i32 = 34;
const DYNAMIC: i32 = 35;
const GUIDED: i32 = 36;
const RUNTIME: i32 = 37;
const AUTO: i32 = 38;
/// It is added to one of those.
const ORDERED: i32 = 32;
const MONOTONIC: i32 = 1 << 29;
const NONMONOTONIC: i32 = 1 << 30;

/// What the task in hand is given, in an `omp.taskloop`.
#[derive(Clone)]
pub(super) struct TaskShare {
    pub rounds: Rounds,
    /// The first values of the linear variables from outside the construct.
    pub starts: HashMap<rappel_core::ir::Value, Value>,
}

pub(super) fn wsloop(cx: &mut Export) -> Result<()> {
    let (op, thread) = (cx.op.view::<omp::Wsloop>(), Thread::current(cx));
    ensure!(op.schedule != Some(Schedule::Distribute), "the schedule `distribute` is not supported");
    if schedule_number(op) != STATIC || op.ordered.is_some() {
        gather_team(cx, thread);
    }
    with_variables(cx, Some(thread), |cx, arguments| cx.region(op.body, arguments))?;
    if !op.nowait {
        barrier(cx, thread, may_be_left(nest_within(cx.op)));
    }
    Ok(())
}

/// `omp.simd` and `omp.distribute`, whose variables no other thread of the team touches.
pub(super) fn wrapper(cx: &mut Export) -> Result<()> {
    with_variables(cx, None, |cx, arguments| cx.region(cx.op.regions()[0], arguments))
}

/// The constructs around the nest say how it runs.
pub(super) fn nest(cx: &mut Export) -> Result<()> {
    let (op, here) = (cx.op.view::<omp::LoopNest>(), cx.op);
    let outermost = omp::wrappers(here).last().expect("a verified nest is wrapped");
    let of_task = cx.state::<TaskShare>().filter(|_| outermost.is::<omp::Taskloop>()).cloned();
    let (loops, linear) = (loops_of(cx, op)?, Linear::all(cx, of_task.as_ref().map(|task| &task.starts))?);
    let (mut nest, outer) = Nest::of(cx, op, &loops)?;
    let hints = omp::wrappers(here).find_map(OpRef::get).and_then(|simd| vector_hints(cx, simd));
    let team = omp::wrappers(here).find_map(OpRef::get::<omp::Wsloop>).map(|wsloop| (wsloop, Thread::current(cx)));
    if let Some((_, thread)) = team.filter(|_| !linear.is_empty()) {
        // Each thread reads the first values before any hands back the last.
        thread.barrier(cx);
    }
    // A task's slots have no other place than the loop, and would pile up there.
    let scope = of_task.is_some().then_some(here);
    let run = &mut |cx: &mut Export, rounds| {
        outer.whole.run(cx, rounds, hints, &mut |cx, round| {
            linear.iter().for_each(|variable| variable.enter(cx, round.number));
            nest.run_round(cx, &outer, round.counter, &mut |cx, counters| {
                with_own_stack(cx, scope, |cx| inline(cx, op.body, &counters).map(drop))
            })?;
            linear.iter().for_each(|variable| variable.leave(cx));
            if let Some((_, thread)) = team.filter(|(wsloop, _)| wsloop.ordered == Some(0)) {
                thread.call(cx, "__kmpc_dispatch_fini_8u", &[]);
            }
            Ok(())
        })?;
        hand_back(cx, &linear, rounds, outer.whole.rounds)
    };
    let run = &mut *until_cancelled(cx, run)?;
    let run = &mut |cx: &mut Export, rounds| match team {
        Some((wsloop, thread)) => share(cx, thread, wsloop, rounds, run),
        None => run(cx, rounds),
    };
    let waiting = team.and_then(|(wsloop, thread)| Some((thread, wsloop.ordered.filter(|&depth| depth > 0)?)));
    if let Some((thread, depth)) = waiting {
        doacross::start(cx, thread, &loops, depth)?;
    }
    match outermost.get::<omp::Distribute>() {
        Some(distribute) => share_among_teams(cx, distribute, outer.whole.rounds, run)?,
        None => run(cx, of_task.map_or(outer.whole.all(), |task| task.rounds))?,
    }
    if let Some((thread, _)) = waiting {
        thread.call(cx, "__kmpc_doacross_fini", &[]);
    }
    Ok(())
}

/// Hands back the linear variables, if the loop's last round is one of these.
fn hand_back(cx: &mut Export, linear: &[Linear], [first, end]: Rounds, rounds: Value) -> Result<()> {
    if linear.is_empty() {
        return Ok(());
    }
    let (has_run, is_at_end) = (compare(cx, IntPredicate::Ult, first, end), compare(cx, IntPredicate::Eq, end, rounds));
    let was_last = binary(cx, And, has_run, is_at_end);
    when(cx, was_last, |cx| {
        linear.iter().for_each(|variable| variable.hand_back(cx));
        Ok(())
    })
}

/// Makes `run` skip the ranges that come once the nest in hand is cancelled. The thread still has to ask for them all,
/// since the runtime hangs in a later loop unless each has been taken.
fn until_cancelled<'w>(cx: &mut Export, run: &'w mut Work<'w, Rounds>) -> Result<Box<Work<'w, Rounds>>> {
    if !may_be_left(cx.op) {
        return Ok(Box::new(run));
    }
    let goes_on = slot(cx, Type::I32)?;
    store(cx, Value::i32(1), goes_on);
    Ok(Box::new(move |cx: &mut Export, rounds| {
        let flag = load(cx, Type::I32, goes_on);
        when(cx, flag, |cx| leavable(cx, true, |cx| run(cx, rounds), |cx| store(cx, Value::i32(0), goes_on)))
    }))
}

/// Deals out chunks to the teams in turn. libomp's own way is right only on a team's first thread.
fn share_among_teams(cx: &mut Export, op: omp::Distribute, rounds: Value, run: &mut Work<Rounds>) -> Result<()> {
    let [team, teams] = ["omp_get_team_num", "omp_get_num_teams"].map(|name| {
        let number = call(cx, name, &[], Type::I32);
        resize(cx, number, Type::I64)
    });
    let size = match op.chunk {
        Some(chunk) => resize(cx, cx.value(chunk), Type::I64),
        None => ceil_div(cx, rounds, teams),
    };
    let size = at_least_one(cx, size);
    let chunks = ceil_div(cx, rounds, size);
    let own = Loop::new(cx, [team, chunks, teams], false);
    own.run(cx, own.all(), None, &mut |cx, chunk| {
        let first = binary(cx, Mul, chunk.counter, size);
        let left = binary(cx, Sub, rounds, first);
        let count = least(cx, size, left);
        let end = binary(cx, Add, first, count);
        run(cx, [first, end])
    })
}

fn share(cx: &mut Export, thread: Thread, op: omp::Wsloop, rounds: Rounds, run: &mut Work<Rounds>) -> Result<()> {
    match schedule_number(op) {
        STATIC => share_evenly(cx, thread, Shared::Loop, rounds, run),
        schedule => {
            let chunk = op.chunk.map_or(Value::i64(1), |chunk| resize(cx, cx.value(chunk), Type::I64));
            share_in_chunks(cx, thread, [Value::i32(schedule), chunk], rounds, run)
        }
    }
}

/// Asks LLVM to vectorize. It still proves that it may, so `safelen` is only a width to try.
fn vector_hints(cx: &Export, op: omp::Simd) -> Option<ll::Node> {
    op.condition.is_none().then(|| {
        let (llvm, node) = (cx.llvm, cx.llvm.reserve());
        let hint = |name: &str, value: Value| llvm.tuple(&[name.into(), value.into()]).into();
        let mut hints = vec![node.into(), hint("llvm.loop.vectorize.enable", Value::bool(true))];
        let width = op.simdlen.or(op.safelen).and_then(|width| i32::try_from(width).ok());
        hints.extend(width.map(|width| hint("llvm.loop.vectorize.width", Value::i32(width))));
        llvm.define(node, true, ll::NodeSpec::Tuple(&hints));
        node
    })
}

fn schedule_number(op: omp::Wsloop) -> i32 {
    let kind = match op.schedule {
        Some(Schedule::Dynamic) => DYNAMIC,
        Some(Schedule::Guided) => GUIDED,
        Some(Schedule::Runtime) => RUNTIME,
        Some(Schedule::Auto) => AUTO,
        _ if op.chunk.is_some() => STATIC_CHUNKED,
        _ => STATIC,
    };
    match op.schedule_modifier {
        _ if op.ordered == Some(0) => kind + ORDERED,
        _ if kind <= STATIC => kind,
        _ if op.ordered.is_some() => kind | MONOTONIC,
        Some(ScheduleModifier::Monotonic) => kind | MONOTONIC,
        _ => kind | NONMONOTONIC,
    }
}

/// Where the runtime puts a range: whether it is the last, its first and its last round, and the way to the next.
fn range_slots(cx: &mut Export) -> Result<[Value; 4]> {
    Ok([slot(cx, Type::I32)?, slot(cx, Type::I64)?, slot(cx, Type::I64)?, slot(cx, Type::I64)?])
}

fn read_range(cx: &mut Export, slots: [Value; 4]) -> Rounds {
    let (first, last) = (load(cx, Type::I64, slots[1]), load(cx, Type::I64, slots[2]));
    [first, binary(cx, Add, last, Value::i64(1))]
}

/// Gives each thread one range.
pub(super) fn share_evenly(
    cx: &mut Export,
    thread: Thread,
    what: Shared,
    [first, end]: Rounds,
    run: &mut Work<Rounds>,
) -> Result<()> {
    let (thread, has_rounds) = (thread.sharing(cx, what), compare(cx, IntPredicate::Ult, first, end));
    when(cx, has_rounds, |cx| {
        let (slots, one) = (range_slots(cx)?, Value::i64(1));
        let last = binary(cx, Sub, end, one);
        store(cx, first, slots[1]);
        store(cx, last, slots[2]);
        thread.call(cx, "__kmpc_for_static_init_8u", &[&[Value::i32(STATIC)][..], &slots, &[one, one]].concat());
        let range = read_range(cx, slots);
        run(cx, range)?;
        thread.call(cx, "__kmpc_for_static_fini", &[]);
        Ok(())
    })
}

/// Has each thread ask for ranges until none is left.
fn share_in_chunks(
    cx: &mut Export,
    thread: Thread,
    [schedule, chunk]: [Value; 2],
    [first, end]: Rounds,
    run: &mut Work<Rounds>,
) -> Result<()> {
    let has_rounds = compare(cx, IntPredicate::Ult, first, end);
    when(cx, has_rounds, |cx| {
        let (slots, one) = (range_slots(cx)?, Value::i64(1));
        let last = binary(cx, Sub, end, one);
        thread.call(cx, "__kmpc_dispatch_init_8u", &[schedule, first, last, one, chunk]);
        let [ask, inside, after] = [(); 3].map(|()| cx.function.new_block([]));
        cx.function.jump(ask, &[]);
        cx.function.enter(ask);
        let answer = thread.ask(cx, "__kmpc_dispatch_next_8u", &slots, Type::I32);
        let has_more = compare(cx, IntPredicate::Ne, answer, Value::i32(0));
        branch(cx, has_more, (inside, &[]), (after, &[]));
        cx.function.enter(inside);
        let range = read_range(cx, slots);
        run(cx, range)?;
        cx.function.jump(ask, &[]);
        cx.function.enter(after);
        Ok(())
    })
}
