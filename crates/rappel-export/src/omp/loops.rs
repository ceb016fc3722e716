//! Loops. Their rounds are numbered from zero in 64 bits, and the runtime deals out ranges of those numbers.

use rappel_core::limits::NESTING;
use rappel_core::prelude::*;
use rappel_dialects::omp::{self, Schedule, ScheduleModifier};

use super::build::{Thread, binary, branch, compare, inline, load, resize, select, slot, store, when};
use super::variables::with_variables;
use crate::Export;
use crate::ll::BinaryOp::{Add, Mul, Sub, UDiv, URem};
use crate::ll::{self, Flags, IntPredicate, Operation, Type, Value};

/// The number of the first round, and that of the first one not to run.
type Rounds = [Value; 2];
type Work<'w, T> = dyn FnMut(&mut Export, T) -> Result<()> + 'w;

// libomp's numbers for schedules.
const STATIC_CHUNKED: i32 = 33;
const STATIC: i32 = 34;
const ORDERED: i32 = 32;
const MONOTONIC: i32 = 1 << 29;
const NONMONOTONIC: i32 = 1 << 30;

pub(super) fn wsloop(cx: &mut Export) -> Result<()> {
    let (op, thread) = (cx.op.view::<omp::Wsloop>(), Thread::current(cx));
    ensure!(op.ordered <= Some(0), "the `ordered` clause with a depth is not supported");
    ensure!(op.schedule != Some(Schedule::Distribute), "the schedule `distribute` is not supported");
    with_variables(cx, Some(thread), |cx, arguments| cx.region(op.body, arguments))?;
    if !op.nowait {
        thread.barrier(cx);
    }
    Ok(())
}

pub(super) fn simd(cx: &mut Export) -> Result<()> {
    with_variables(cx, None, |cx, arguments| cx.region(cx.op.regions()[0], arguments))
}

#[derive(Clone, Copy)]
pub(super) struct Loop {
    lower: Value,
    step: Value,
    pub rounds: Value,
}

impl Loop {
    pub fn counting(rounds: Value) -> Self {
        Self { lower: Value::i64(0), step: Value::i64(1), rounds }
    }

    /// The bounds are signed, and the step may be negative.
    fn new(cx: &mut Export, [lower, upper, step]: [Value; 3], is_inclusive: bool) -> Self {
        let (zero, one) = (Value::i64(0), Value::i64(1));
        let [mut low, mut high, mut stride] = [lower, upper, step].map(|value| resize(cx, value, Type::I64));
        if !matches!(stride, Value::Int(_, 1..)) {
            let (goes_down, negated) = (compare(cx, IntPredicate::Slt, stride, zero), binary(cx, Sub, zero, stride));
            [low, high, stride] =
                [(high, low), (low, high), (negated, stride)].map(|(down, up)| select(cx, goes_down, down, up));
        }
        let runs = compare(cx, if is_inclusive { IntPredicate::Sle } else { IntPredicate::Slt }, low, high);
        let last = if is_inclusive { high } else { binary(cx, Sub, high, one) };
        let span = binary(cx, Sub, last, low);
        let steps = binary(cx, UDiv, span, stride);
        let rounds = binary(cx, Add, steps, one);
        Self { lower, step, rounds: select(cx, runs, rounds, zero) }
    }

    fn counter_in(self, cx: &mut Export, round: Value) -> Value {
        let round = resize(cx, round, self.step.ty());
        let distance = binary(cx, Mul, round, self.step);
        binary(cx, Add, self.lower, distance)
    }

    /// Gives `work` the counter of each of these rounds.
    pub fn run(
        self,
        cx: &mut Export,
        [first, end]: Rounds,
        hints: Option<ll::Node>,
        work: &mut Work<Value>,
    ) -> Result<()> {
        let (inside, after) = (cx.function.new_block([Type::I64, self.step.ty()]), cx.function.new_block([]));
        let (start, runs) = (self.counter_in(cx, first), compare(cx, IntPredicate::Ult, first, end));
        branch(cx, runs, (inside, &[first, start]), (after, &[]));
        cx.function.enter(inside);
        let [round, counter] = [0, 1].map(|index| cx.function.phis(inside)[index]);
        work(cx, counter)?;
        let next = [(round, Value::i64(1), Flags::NUW), (counter, self.step, Flags::NSW)]
            .map(|(value, step, flags)| cx.function.push(Operation::Binary(Add), flags, value.ty(), &[value, step]));
        let goes_on = compare(cx, IntPredicate::Ult, next[0], end);
        branch(cx, goes_on, (inside, &next), (after, &[]));
        if let Some((hints, latch)) = hints.zip(cx.function.last_inst()) {
            cx.function.attach(latch, "llvm.loop", hints);
        }
        cx.function.enter(after);
        Ok(())
    }
}

/// The constructs around the nest say how it runs.
pub(super) fn nest(cx: &mut Export) -> Result<()> {
    let (op, wrapper) = (cx.op.view::<omp::LoopNest>(), cx.op.parent());
    ensure!(op.tile_sizes.is_none(), "the `tiles` clause is not supported");
    ensure!(op.lower.len() <= NESTING as usize, "a nest has at most {NESTING} loops");
    let mut loops = Vec::new();
    for index in 0..op.lower.len() {
        let bounds = [op.lower, op.upper, op.steps].map(|values| cx.value(values[index]));
        ensure!(bounds[0].ty().integer_width(cx.llvm) <= Some(64), "a counter of more than 64 bits is not supported");
        loops.push(Loop::new(cx, bounds, op.is_inclusive));
    }
    let (collapsed, inner) = loops.split_at(op.collapse as usize);
    let outer = match *collapsed {
        [only] => only,
        _ => Loop::counting(collapsed.iter().fold(Value::i64(1), |rounds, next| binary(cx, Mul, rounds, next.rounds))),
    };
    let simd = wrapper.and_then(OpRef::get::<omp::Simd>);
    let wsloop =
        if simd.is_some() { wrapper.and_then(OpRef::parent) } else { wrapper }.and_then(OpRef::get::<omp::Wsloop>);
    let (hints, team) =
        (simd.and_then(|simd| vector_hints(cx, simd)), wsloop.map(|wsloop| (wsloop, Thread::current(cx))));
    let run_round = &mut |cx: &mut Export, counter| {
        let mut counters = if collapsed.len() == 1 { vec![counter] } else { split_round(cx, collapsed, counter) };
        run_inner(cx, inner, &mut counters, op.body)?;
        if let Some((_, thread)) = team.filter(|(wsloop, _)| wsloop.ordered.is_some()) {
            thread.call(cx, "__kmpc_dispatch_fini_8u", &[]);
        }
        Ok(())
    };
    let run = &mut |cx: &mut Export, rounds| outer.run(cx, rounds, hints, run_round);
    match team.map(|(wsloop, thread)| (schedule_number(wsloop), wsloop.chunk, thread)) {
        None => run(cx, [Value::i64(0), outer.rounds]),
        Some((STATIC, _, thread)) => share_evenly(cx, thread, outer.rounds, run),
        Some((schedule, chunk, thread)) => {
            let chunk = chunk.map_or(Value::i64(1), |chunk| resize(cx, cx.value(chunk), Type::I64));
            share_in_chunks(cx, thread, [Value::i32(schedule), outer.rounds, chunk], run)
        }
    }
}

/// The counters of loops that count as one.
fn split_round(cx: &mut Export, loops: &[Loop], mut round: Value) -> Vec<Value> {
    let mut counters = Vec::new();
    for inner in loops[1..].iter().rev() {
        let own = binary(cx, URem, round, inner.rounds);
        counters.push(inner.counter_in(cx, own));
        round = binary(cx, UDiv, round, inner.rounds);
    }
    counters.push(loops[0].counter_in(cx, round));
    counters.reverse();
    counters
}

fn run_inner(cx: &mut Export, loops: &[Loop], counters: &mut Vec<Value>, body: Region) -> Result<()> {
    let [first, rest @ ..] = loops else { return inline(cx, body, counters).map(drop) };
    first.run(cx, [Value::i64(0), first.rounds], None, &mut |cx, counter| {
        counters.push(counter);
        run_inner(cx, rest, counters, body)
    })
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
        Some(Schedule::Dynamic) => 35,
        Some(Schedule::Guided) => 36,
        Some(Schedule::Runtime) => 37,
        Some(Schedule::Auto) => 38,
        _ if op.chunk.is_some() => STATIC_CHUNKED,
        _ => STATIC,
    };
    match op.schedule_modifier {
        _ if op.ordered.is_some() => kind + ORDERED,
        _ if kind <= STATIC => kind,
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
pub(super) fn share_evenly(cx: &mut Export, thread: Thread, rounds: Value, run: &mut Work<Rounds>) -> Result<()> {
    when(cx, rounds, |cx| {
        let (slots, one) = (range_slots(cx)?, Value::i64(1));
        let last = binary(cx, Sub, rounds, one);
        store(cx, Value::i64(0), slots[1]);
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
    [schedule, rounds, chunk]: [Value; 3],
    run: &mut Work<Rounds>,
) -> Result<()> {
    when(cx, rounds, |cx| {
        let (slots, one) = (range_slots(cx)?, Value::i64(1));
        let last = binary(cx, Sub, rounds, one);
        thread.call(cx, "__kmpc_dispatch_init_8u", &[schedule, Value::i64(0), last, one, chunk]);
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
