//! Starting a team or a league of teams, and giving regions to single threads of a team.

use rappel_core::prelude::*;
use rappel_dialects::omp::{self, ProcBind};

use super::build::{Shared, Thread, address, as_in_c, ident, inline, load, resize, select, size_constant, slot, when};
use super::cancellation::{barrier, gather_team, leavable, leavable_team, may_be_left};
use super::loops::share_evenly;
use super::nest::{Loop, Round};
use super::outline::{Captures, outline};
use super::variables::with_variables;
use crate::Export;
use crate::ll::{self, Flags, Operation, Type, Value};

pub(super) fn parallel(cx: &mut Export) -> Result<()> {
    let op: omp::Parallel = cx.op.view();
    let (thread, task) = microtask(cx, op.private.iter().chain(op.reduction).copied())?;
    if op.num_threads.or(op.condition).is_some() {
        // Asking for no threads leaves the number to the runtime.
        let asked = op.num_threads.map_or(Value::i32(0), |count| resize(cx, cx.value(count), Type::I32));
        let count = op.condition.map_or(asked, |condition| select(cx, cx.value(condition), asked, Value::i32(1)));
        thread.call(cx, "__kmpc_push_num_threads", &[count]);
    }
    if let Some(policy) = op.proc_bind {
        // libomp's `kmp_proc_bind_t`.
        let number = match policy {
            ProcBind::Primary | ProcBind::Master => 2,
            ProcBind::Close => 3,
            ProcBind::Spread => 4,
        };
        thread.call(cx, "__kmpc_push_proc_bind", &[Value::i32(number)]);
    }
    fork(cx, "__kmpc_fork_call", thread, task);
    Ok(())
}

pub(super) fn teams(cx: &mut Export) -> Result<()> {
    let op: omp::Teams = cx.op.view();
    let (thread, task) = microtask(cx, op.private.iter().chain(op.reduction).copied())?;
    if op.most_teams.or(op.thread_limit).or(op.condition).is_some() {
        // Zero leaves a number to the runtime.
        let [least, most, threads] = [op.least_teams.or(op.most_teams), op.most_teams, op.thread_limit]
            .map(|count| count.map_or(Value::i32(0), |count| resize(cx, cx.value(count), Type::I32)));
        let [least, most] = [least, most]
            .map(|count| op.condition.map_or(count, |condition| select(cx, cx.value(condition), count, Value::i32(1))));
        thread.call(cx, "__kmpc_push_num_teams_51", &[least, most, threads]);
    }
    fork(cx, "__kmpc_fork_teams", thread, task);
    Ok(())
}

/// Makes the function that each thread runs for the op in hand. Gives it with the address of its captures.
fn microtask(cx: &mut Export, variables: impl Iterator<Item = rappel_core::ir::Value>) -> Result<(Thread, [Value; 2])> {
    let body = cx.op.regions()[0];
    let captures = Captures::of(cx, body, variables)?;
    let routine = outline(cx, &[Type::PTR; 3], Type::VOID, |cx, parameters| {
        captures.bind(cx, parameters[2]);
        let thread = Thread { ident: ident(cx), id: load(cx, Type::I32, parameters[0]) };
        with_variables(cx, Some(thread), |cx, arguments| {
            leavable_team(cx, thread, |cx| inline(cx, body, arguments).map(drop))
        })
    })?;
    let (thread, memory) = (Thread::current(cx), slot(cx, captures.ty)?);
    captures.store(cx, memory);
    Ok((thread, [routine, memory]))
}

fn fork(cx: &mut Export, function: &str, thread: Thread, [routine, memory]: [Value; 2]) {
    let signature = cx.llvm.function_type(Type::VOID, &[Type::PTR, Type::I32, routine.ty()], true);
    let callee = cx.declare(cx.llvm.symbol(function), signature);
    let arguments = [thread.ident, Value::i32(1), routine, memory];
    let argument_attributes = &as_in_c(cx, &arguments);
    cx.function.call(ll::Call {
        variadic: Some(signature),
        argument_attributes,
        ..ll::Call::new(callee, &arguments, Type::VOID)
    });
}

/// The sections are the rounds of a loop.
pub(super) fn sections(cx: &mut Export) -> Result<()> {
    let (op, thread) = (cx.op.view::<omp::Sections>(), Thread::current(cx));
    let pieces: Vec<_> = cx.op.children().filter(|child| child.is::<omp::Section>()).map(|child| child.id).collect();
    let is_cancellable = cx.op.children().any(may_be_left);
    let run_one = &mut |cx: &mut Export, Round { number, .. }| {
        let (owner, after) = (cx.op, cx.function.new_block([]));
        let blocks: Vec<_> = pieces.iter().map(|_| cx.function.new_block([])).collect();
        let cases = blocks.iter().zip(0..).flat_map(|(&block, case)| [Value::i64(case), Value::Block(block)]);
        let operands: Vec<_> = [number, Value::Block(after)].into_iter().chain(cases).collect();
        cx.function.push(Operation::Switch, Flags::NONE, Type::VOID, &operands);
        for (&piece, block) in pieces.iter().zip(blocks) {
            cx.function.enter(block);
            cx.convert(piece)?;
            cx.function.jump(after, &[]);
        }
        cx.op = owner;
        cx.function.enter(after);
        Ok(())
    };
    with_variables(cx, Some(thread), |cx, arguments| {
        cx.body.region_arguments(op.body).iter().zip(arguments).for_each(|(&name, &value)| cx.bind(name, value));
        let all = Loop::counting(Value::i64(pieces.len() as i64));
        share_evenly(cx, thread, Shared::Sections, all.all(), &mut |cx, rounds| {
            leavable(cx, is_cancellable, |cx| all.run(cx, rounds, None, run_one), |_| {})
        })
    })?;
    if !op.nowait {
        barrier(cx, thread, is_cancellable);
    }
    Ok(())
}

pub(super) fn section(cx: &mut Export) -> Result<()> {
    let sections = cx.op.parent().expect("a verified section is in `omp.sections`");
    inline(cx, cx.op.regions()[0], &cx.values(cx.body.region_arguments(sections.regions()[0]))).map(drop)
}

pub(super) fn single(cx: &mut Export) -> Result<()> {
    let (op, thread) = (cx.op.view::<omp::Single>(), Thread::current(cx));
    if !op.copyprivate.is_empty() {
        gather_team(cx, thread);
    }
    let is_chosen = thread.ask(cx, "__kmpc_single", &[], Type::I32);
    when(cx, is_chosen, |cx| {
        with_variables(cx, None, |cx, arguments| inline(cx, op.body, arguments).map(drop))?;
        thread.call(cx, "__kmpc_end_single", &[]);
        Ok(())
    })?;
    let functions = op.copyprivate_syms.and_then(|symbols| symbols.as_array(cx.ctx)).unwrap_or_default();
    for (&variable, function) in op.copyprivate.iter().zip(functions) {
        let Some(name) = function.as_flat_symbol(cx.ctx) else { bail!("a copy function must be in this module") };
        let (copy, variable) = (cx.llvm.function_address(cx.symbol(name)?), address(cx, variable)?);
        // This waits for the team too.
        thread.call(cx, "__kmpc_copyprivate", &[size_constant(cx, 0), variable, copy, is_chosen]);
    }
    if !op.nowait && functions.is_empty() {
        thread.barrier(cx);
    }
    Ok(())
}
