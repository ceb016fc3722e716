//! `--inline`: replacing calls by their callees' bodies, from the leaves up.
//!
//! Functions of one level do not refer to one another, unless they are recursive, and then they are not inlined. So
//! each level runs in parallel, and reads only finished bodies. The budgets keep the work linear in the input.

mod affine;
mod call;
mod llvm;
mod locations;
mod stack;

use std::sync::OnceLock;

use rappel_core::prelude::*;
use rayon::prelude::*;

pub use self::call::Inlinable;
use crate::manager::{OptionValue, Pass, PassContext, PassOption};
use crate::program::{Function, Program, callee_name, for_each_table, shares_symbols};
use crate::{Folds, Rewriter};

/// By how many times its own ops a function may grow.
const GROWTH: usize = 16;
/// The ops that a function may gain besides.
const ALLOWANCE: usize = 2_000;
/// A callee with no more ops than this is inlined however much it has grown itself.
const SMALL: usize = 200;
/// The bytes that a function's frame may gain, and those if it may be on the stack many times over.
const STACK_ROOM: u64 = 64 << 10;
const RECURSIVE_STACK_ROOM: u64 = 256;

const DEFAULT_PIPELINE: PassOption<Cleanup> =
    PassOption::new("default-pipeline", "canonicalize", "What simplifies each function: `canonicalize`, `cse` or none");
const OP_PIPELINES: PassOption<Vec<OpCleanup>> =
    PassOption::new("op-pipelines", "", "The same for one kind of function, as in `func.func(cse)`");
const MAX_ITERATIONS: PassOption<u32> =
    PassOption::new("max-iterations", "4", "How often a function is searched for calls that have become direct");
const THRESHOLD: PassOption<u32> =
    PassOption::new("inlining-threshold", "4294967295", "The most ops of a callee, in percent of its caller's");

pub(crate) const PASS: Pass = Pass::on_module("inline", "Replaces calls by the bodies of their callees", run)
    .keeping_functions_apart()
    .with_options(&[&DEFAULT_PIPELINE, &THRESHOLD, &MAX_ITERATIONS, &OP_PIPELINES]);

fn run(cx: &PassContext, module: &mut Module) -> Result<()> {
    let settings = Settings {
        folds: cx.state()?,
        cleanup: cx.option(&DEFAULT_PIPELINE)?,
        op_cleanups: cx.option(&OP_PIPELINES)?,
        rounds: cx.option(&MAX_ITERATIONS)?,
        threshold: cx.option(&THRESHOLD)?,
    };
    for_each_table(cx.ctx, module, &|program| inline_all(program, &settings))
}

struct Settings<'a> {
    folds: &'a Folds,
    cleanup: Cleanup,
    op_cleanups: Vec<OpCleanup>,
    rounds: u32,
    threshold: u32,
}

/// The passes that simplify a function before and after calls are inlined into it.
struct Cleanup(Vec<fn(&Context, &mut Body, &Folds)>);

/// The cleanup of the functions that are ops of this name.
struct OpCleanup(String, Cleanup);

impl OptionValue for Cleanup {
    fn from_text(text: &str) -> Result<Self> {
        let step = |pass: &String| -> Result<fn(&Context, &mut Body, &Folds)> {
            match pass.split_once('{').map_or(pass.as_str(), |(name, _)| name).trim() {
                "canonicalize" => Ok(crate::canonicalize),
                "cse" => Ok(|ctx, body, _| crate::cse::cse(ctx, body)),
                other => bail!("only `canonicalize` and `cse` can run while inlining; put `{other}` after `inline`"),
            }
        };
        let passes = Vec::<String>::from_text(text)?;
        passes.iter().filter(|pass| !pass.is_empty()).map(step).collect::<Result<_>>().map(Self)
    }
}

impl OptionValue for OpCleanup {
    fn from_text(text: &str) -> Result<Self> {
        let Some((name, passes)) = text.strip_suffix(')').and_then(|text| text.split_once('(')) else {
            bail!("expected an op's name and its passes, as in `func.func(cse)`, but found `{text}`")
        };
        Ok(Self(name.trim().into(), Cleanup::from_text(passes)?))
    }
}

impl Settings<'_> {
    fn simplify(&self, ctx: &Context, body: &mut Body, function: Op) {
        let own = self.op_cleanups.iter().find(|OpCleanup(name, _)| name == body.def(function).name);
        let Cleanup(steps) = own.map_or(&self.cleanup, |OpCleanup(_, cleanup)| cleanup);
        steps.iter().for_each(|step| step(ctx, body, self.folds));
    }
}

fn inline_all(program: &mut Program, settings: &Settings) {
    let ctx = program.ctx;
    program.functions.par_iter_mut().for_each(|function| settings.simplify(ctx, &mut function.body, function.op));
    program.link();
    program.remove_unreached();
    if program.functions.iter().all(|function| function.callers.is_empty() && !function.is_mentioned) {
        return;
    }
    inline_by_levels(program, settings);
    program.link();
    program.remove_unreached();
}

fn inline_by_levels(program: &mut Program, settings: &Settings) {
    let ctx = program.ctx;
    let (ranks, pinning) = (program.ranks(), llvm::functions_that_pin_their_callers(program));
    let mut levels = Vec::new();
    for (index, function) in program.functions.iter_mut().enumerate() {
        levels.resize_with(levels.len().max(ranks[index].level + 1), Vec::new);
        levels[ranks[index].level].push((index, std::mem::take(&mut function.body)));
    }
    let finished: Vec<_> = ranks.iter().map(|_| OnceLock::<Body>::new()).collect();
    let inlinables: Vec<_> = ranks.iter().map(|_| OnceLock::new()).collect();
    let shared = &*program;
    let find = |name| {
        let index = *shared.by_name.get(&name)?;
        let function = &shared.functions[index];
        // A function of the level in hand can be named only from within its own cycle.
        let body = finished[index].get().filter(|_| !ranks[index].is_recursive)?;
        let describe = || {
            let callee = Inlinable::of(shared.module, settings.folds, body.op(ctx, function.op))?;
            let is_modest = callee.size() <= SMALL.max(GROWTH * function.links.size);
            (is_modest && !callee.callees.iter().any(|name| pinning.contains(name))).then_some(callee)
        };
        Some((function, inlinables[index].get_or_init(describe).as_ref()?))
    };
    for level in levels {
        level.into_par_iter().for_each(|(index, mut body)| {
            let function = &shared.functions[index];
            let may_recur = ranks[index].is_recursive || function.is_mentioned;
            if !function.is_removed && function.references().next().is_some() {
                let stack_room = if may_recur { RECURSIVE_STACK_ROOM } else { STACK_ROOM };
                inline_into(ctx, settings, (function, &mut body), stack_room, &find);
            }
            finished[index].get_or_init(|| body);
        });
    }
    drop(inlinables);
    let bodies = finished.into_iter().map(|body| body.into_inner().expect("each function is of some level"));
    program.functions.iter_mut().zip(bodies).for_each(|(function, body)| function.body = body);
}

fn inline_into<'a>(
    ctx: &Context,
    settings: &Settings,
    (caller, body): (&Function, &mut Body),
    mut stack_room: u64,
    find: &impl Fn(Name) -> Option<(&'a Function, &'a Inlinable<'a>)>,
) {
    let mut room = ALLOWANCE + GROWTH * caller.links.size;
    let most = caller.links.size.max(1).saturating_mul(settings.threshold as usize) / 100;
    for round in 0..settings.rounds {
        let mut calls = Vec::new();
        find_calls(body.op(ctx, caller.op), &mut |call, name| calls.extend(find(name).map(|callee| (call, callee))));
        if calls.is_empty() {
            return;
        }
        let (mut rw, mut has_changed) = (Rewriter::new(ctx, body), false);
        // From the last, so that splitting a block moves each op once.
        for (call, (function, callee)) in calls.into_iter().rev() {
            let is_only_moved = round == 0 && function.is_closed() && function.callers.len() == 1;
            let cost = if is_only_moved { 0 } else { callee.size() };
            if cost <= room && callee.size() <= most && rw.inline_call(call, callee, &mut stack_room).is_some() {
                (room, has_changed) = (room - cost, true);
            }
        }
        if !has_changed {
            return;
        }
        settings.simplify(ctx, body, caller.op);
    }
}

fn find_calls(holder: OpRef, found: &mut impl FnMut(Op, Name)) {
    for op in holder.children() {
        if let Some(name) = callee_name(op) {
            found(op.id, name);
        } else if !op.regions().is_empty() && shares_symbols(op) {
            find_calls(op, found);
        }
    }
}
