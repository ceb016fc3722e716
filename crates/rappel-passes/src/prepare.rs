//! The stage between verifying a function and lowering it, where ops are rewritten in terms of others.
//!
//! Each step names the ops that it wants. A body with none of them costs one look at each op's kind, and no index of uses.

use std::any::{Any, type_name};

use rappel_core::prelude::*;
use rappel_core::verify::Walker;

use crate::manager::State;
use crate::{Folds, Rewriter};

type Run = dyn Fn(&Preparation, &mut Rewriter, &[Op]) -> Result<()> + Send + Sync;

/// Most compilations fold nothing, and need not make the table.
type LazyFolds<'a> = dyn Fn() -> &'a Folds + Sync + 'a;

struct Step {
    name: &'static str,
    work: Work,
}

enum Work {
    Verified(Box<Run>),
    Trusted { wants: fn(&Context, &Body) -> bool, run: fn(&Preparation, &mut Body) -> Result<()> },
}

/// The steps of the `prepare` stage. The one added last runs first, so a dialect's steps may build ops that Rappel's
/// own steps want.
#[derive(Default)]
pub struct Steps {
    steps: Vec<Step>,
    /// The steps that want each kind of op, by their place in `steps`, in rising order.
    wanted: OpTable<Vec<usize>>,
}

/// What a step is given beside its function.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Preparation<'a> {
    /// The module's symbols. A function there may be only a stub: see [`Preparation::load`].
    pub symbols: &'a Symbols<'a>,
    folds: &'a LazyFolds<'a>,
    module: &'a Module,
    state: &'a [&'a State],
}

impl<'a> Preparation<'a> {
    /// For the items of `module`, whose symbols are given.
    pub fn new(module: &'a Module, symbols: &'a Symbols<'a>, folds: &'a LazyFolds<'a>, state: &'a [&'a State]) -> Self {
        Self { symbols, folds, module, state }
    }

    /// The value of this type that the compiler holds for its steps and passes.
    pub fn state<T: Any>(&self) -> Result<&'a T> {
        let found = self.state.iter().find_map(|&state| state.downcast_ref());
        found.ok_or_else(|| {
            Error::new(format_args!("a step needs state of the type `{}`, and has none", type_name::<T>()))
        })
    }

    /// The compiler's folds, for [`Rewriter::simplify`].
    pub fn folds(&self) -> &'a Folds {
        (self.folds)()
    }

    /// A verified copy of one of the module's [symbols](Preparation::symbols), as it was before this stage. It is the
    /// only op in [`Body::ROOT`].
    pub fn load(&self, symbol: OpRef) -> Result<Body> {
        let (ctx, mut body) = (symbol.ctx, Body::default());
        let op = self.module.load(ctx, symbol.id, &mut body)?;
        if self.module.is_stub(symbol.id) {
            Walker::default().verify_item(self.symbols, body.op(ctx, op))?;
        }
        Ok(body)
    }
}

impl Steps {
    /// Adds a step for the functions that hold an op of one of these kinds. `run` is given those ops, each before the
    /// ones within it. What it leaves is verified.
    pub fn add(
        &mut self,
        name: &'static str,
        wants: impl IntoIterator<Item = &'static OpDef>,
        run: impl Fn(&Preparation, &mut Rewriter, &[Op]) -> Result<()> + Send + Sync + 'static,
    ) {
        wants.into_iter().for_each(|def| self.wanted.entry(def).push(self.steps.len()));
        self.steps.push(Step { name, work: Work::Verified(Box::new(run)) });
    }

    /// Adds a step for the items that hold an op of one of these kinds, or that `wants` is true of. Nothing is verified
    /// once it has run, so it may change the item's own op. It may put new symbols after that, each named for all that it
    /// depends on: the module gets one of each name.
    pub fn add_trusted(
        &mut self,
        name: &'static str,
        kinds: impl IntoIterator<Item = &'static OpDef>,
        wants: fn(&Context, &Body) -> bool,
        run: fn(&Preparation, &mut Body) -> Result<()>,
    ) {
        kinds.into_iter().for_each(|def| self.wanted.entry(def).push(self.steps.len()));
        self.steps.push(Step { name, work: Work::Trusted { wants, run } });
    }

    /// Takes a verified body through the steps that want it.
    pub fn run(&self, cx: &Preparation, body: &mut Body) -> Result<()> {
        let (ctx, mut end, mut is_trusted) = (cx.symbols.root().ctx, self.steps.len(), false);
        while let Some(index) = self.next_for(ctx, body, end) {
            let step = &self.steps[index];
            match &step.work {
                Work::Trusted { run, .. } => run(cx, body).map(|()| is_trusted = true)?,
                Work::Verified(run) => {
                    let mut ops = Vec::new();
                    let is_wanted = |&op: &Op| self.wanted.list(body.def(op)).contains(&index);
                    body.walk(Body::ROOT, &mut |op| ops.extend(Some(op).filter(is_wanted)));
                    run(cx, &mut Rewriter::new(ctx, body), &ops)?;
                }
            }
            for item in body.ops(Body::ROOT).filter(|_| !is_trusted) {
                let blame = |error: Error| error.about(format_args!("after the step `{}`", step.name));
                Walker::default().verify_item(cx.symbols, body.op(ctx, item)).map_err(blame)?;
            }
            end = index;
        }
        Ok(())
    }

    /// The last step before `end` that wants the body.
    fn next_for(&self, ctx: &Context, body: &Body, end: usize) -> Option<usize> {
        let ops = (0..if end == 0 { 0 } else { body.op_count() }).map(Op::from_index);
        let wanted = ops.filter_map(|op| Some((op, self.wanted.get(body.def(op))?)));
        let alive = wanted.filter(|&(op, _)| body.block_of(op).is_some());
        let by_kind = alive.filter_map(|(_, steps)| steps.iter().copied().rfind(|&step| step < end)).max();
        let asks = |&index: &usize| matches!(self.steps[index].work, Work::Trusted { wants, .. } if wants(ctx, body));
        (by_kind.map_or(0, |index| index + 1)..end).rfind(asks).or(by_kind)
    }
}
