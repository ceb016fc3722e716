//! Leaving a construct early, and the barriers at which a team learns that it is to.

use rappel_core::prelude::*;
use rappel_dialects::omp::{self, Cancelled};

use super::build::{Thread, binary, branch, call, compare, when};
use crate::Export;
use crate::ll::{self, BinaryOp, IntPredicate, Type, Value};

/// Where a thread goes to leave the innermost `omp.parallel`, if that can be cancelled and is the function in hand.
pub(super) struct TeamExit(pub Option<ll::Block>);

/// Where it goes to leave the innermost loop, sections or task.
struct WorkExit(ll::Block);

/// Whether this op's region has an op that may leave it.
pub(super) fn may_be_left(owner: OpRef) -> bool {
    owner.children().any(|child| match child.def().dialect() {
        "omp" => child.is::<omp::Cancel>() || child.is::<omp::CancellationPoint>(),
        _ => may_be_left(child),
    })
}

/// Runs `work`, which may be left for the block that `exit` holds. `on_leaving` builds that block, and the two ways meet.
fn with_exit<'a, S: 'static>(
    cx: &mut Export<'a>,
    exit: fn(ll::Block) -> S,
    work: impl FnOnce(&mut Export<'a>) -> Result<()>,
    on_leaving: impl FnOnce(&mut Export),
) -> Result<()> {
    let [left, after] = [(); 2].map(|()| cx.function.new_block([]));
    cx.with_state(exit(left), work)?;
    cx.function.jump(after, &[]);
    cx.function.enter(left);
    on_leaving(cx);
    cx.function.jump(after, &[]);
    cx.function.enter(after);
    Ok(())
}

/// Runs the work of a loop, of sections or of a task.
pub(super) fn leavable<'a>(
    cx: &mut Export<'a>,
    may_be_left: bool,
    work: impl FnOnce(&mut Export<'a>) -> Result<()>,
    on_leaving: impl FnOnce(&mut Export),
) -> Result<()> {
    if may_be_left { with_exit(cx, WorkExit, work, on_leaving) } else { work(cx) }
}

/// Runs the region of the `omp.parallel` in hand.
pub(super) fn leavable_team<'a>(
    cx: &mut Export<'a>,
    thread: Thread,
    work: impl FnOnce(&mut Export<'a>) -> Result<()>,
) -> Result<()> {
    if !may_be_left(cx.op) {
        return work(cx);
    }
    // Those who cancel wait at a barrier, which the others must come to even if they have run to the end.
    with_exit(cx, |left| TeamExit(Some(left)), |cx| work(cx).map(|()| _ = meet(cx, thread)), |_| {})
}

fn team_exit(cx: &mut Export) -> Option<ll::Block> {
    cx.state::<TeamExit>()?.0
}

/// Runs `work` and then `end`, which also runs if the team is cancelled at a barrier within.
pub(super) fn with_ending<'a>(
    cx: &mut Export<'a>,
    work: impl FnOnce(&mut Export<'a>) -> Result<()>,
    end: impl Fn(&mut Export),
) -> Result<()> {
    let Some(outer) = team_exit(cx) else { return work(cx).map(|()| end(cx)) };
    let [left, after] = [(); 2].map(|()| cx.function.new_block([]));
    cx.with_state(TeamExit(Some(left)), work)?;
    cx.function.jump(after, &[]);
    cx.function.enter(left);
    end(cx);
    cx.function.jump(outer, &[]);
    cx.function.enter(after);
    end(cx);
    Ok(())
}

/// Waits for the team, and clears its request to cancel. Gives whether there was one.
fn meet(cx: &mut Export, thread: Thread) -> Value {
    let request = thread.ask(cx, "__kmpc_cancel_barrier", &[], Type::I32);
    // The runtime looks for a request after its barrier, and hangs if a fast thread makes one before a slow one has looked.
    thread.call(cx, "__kmpc_barrier", &[]);
    compare(cx, IntPredicate::Ne, request, Value::i32(0))
}

/// `ends_cancellable` says that it ends a loop or sections that may have been cancelled.
pub(super) fn barrier(cx: &mut Export, thread: Thread, ends_cancellable: bool) {
    match team_exit(cx) {
        None if ends_cancellable => _ = meet(cx, thread),
        None => thread.call(cx, "__kmpc_barrier", &[]),
        Some(exit) => {
            // Only a lone thread still finds a request here that was for a loop, and nobody else can cancel its team.
            let (is_asked, size) = (meet(cx, thread), thread.team_size(cx));
            let (has_others, after) = (compare(cx, IntPredicate::Ne, size, Value::i32(1)), cx.function.new_block([]));
            let is_cancelled = binary(cx, BinaryOp::And, is_asked, has_others);
            branch(cx, is_cancelled, (exit, &[]), (after, &[]));
            cx.function.enter(after);
        }
    }
}

/// Goes before a construct for which the runtime counts on the whole team. A thread that has cancelled the team never comes
/// to it, so either all leave here or none does.
pub(super) fn gather_team(cx: &mut Export, thread: Thread) {
    if team_exit(cx).is_some() {
        barrier(cx, thread, false);
    }
}

/// libomp's number.
fn number(kind: Cancelled) -> Value {
    Value::i32(match kind {
        Cancelled::Parallel => 1,
        Cancelled::Loop => 2,
        Cancelled::Sections => 3,
        Cancelled::Taskgroup => 4,
    })
}

pub(super) fn cancel(cx: &mut Export) -> Result<()> {
    let (op, thread) = (cx.op.view::<omp::Cancel>(), Thread::current(cx));
    let condition = op.condition.map_or(Value::bool(true), |condition| cx.value(condition));
    when(cx, condition, |cx| {
        thread.ask(cx, "__kmpc_cancel", &[number(op.construct)], Type::I32);
        Ok(())
    })?;
    leave_if_cancelled(cx, op.construct)
}

pub(super) fn point(cx: &mut Export) -> Result<()> {
    leave_if_cancelled(cx, cx.op.view::<omp::CancellationPoint>().construct)
}

fn leave_if_cancelled(cx: &mut Export, kind: Cancelled) -> Result<()> {
    let exit = if kind == Cancelled::Parallel { team_exit(cx) } else { cx.state::<WorkExit>().map(|exit| exit.0) };
    let Some(exit) = exit else { bail!("there is no construct to leave") };
    // `__kmpc_cancellationpoint` aborts while the team has a request of another kind.
    let status = call(cx, "kmp_get_cancellation_status", &[number(kind)], Type::I32);
    let is_cancelled = compare(cx, IntPredicate::Ne, status, Value::i32(0));
    let [leaving, after] = [(); 2].map(|()| cx.function.new_block([]));
    branch(cx, is_cancelled, (leaving, &[]), (after, &[]));
    cx.function.enter(leaving);
    if kind == Cancelled::Parallel {
        let thread = Thread::current(cx);
        meet(cx, thread);
    }
    cx.function.jump(exit, &[]);
    cx.function.enter(after);
    Ok(())
}
