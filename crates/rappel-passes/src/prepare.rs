//! The stage between verifying a function and lowering it, where ops are rewritten in terms of others.
//!
//! Each step names the ops that it wants. A body with none of them costs one look at each op's kind, and no index of uses.

use rappel_core::prelude::*;
use rappel_core::verify::Walker;

use crate::{Folds, Rewriter};

type Run = dyn Fn(&Preparation, &mut Rewriter, &[Op]) -> Result<()> + Send + Sync;

/// Most compilations fold nothing, and need not make the table.
type LazyFolds<'a> = dyn Fn() -> &'a Folds + Sync + 'a;

struct Step {
    name: &'static str,
    run: Box<Run>,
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
}

impl<'a> Preparation<'a> {
    /// For the items of `module`, whose symbols are given.
    pub fn new(module: &'a Module, symbols: &'a Symbols<'a>, folds: &'a LazyFolds<'a>) -> Self {
        Self { symbols, folds, module }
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
        self.steps.push(Step { name, run: Box::new(run) });
    }

    /// Takes a verified body through the steps that want it.
    pub fn run(&self, cx: &Preparation, body: &mut Body) -> Result<()> {
        let Some(first) = self.next_for(body, self.steps.len()) else { return Ok(()) };
        let ctx = cx.symbols.root().ctx;
        let (mut rw, mut next) = (Rewriter::new(ctx, body), Some(first));
        while let Some(index) = next {
            let (step, mut ops) = (&self.steps[index], Vec::new());
            let is_wanted = |&op: &Op| self.wanted.list(rw.body().def(op)).contains(&index);
            rw.body().walk(Body::ROOT, &mut |op| ops.extend(Some(op).filter(is_wanted)));
            (step.run)(cx, &mut rw, &ops)?;
            for item in rw.body().ops(Body::ROOT) {
                let blame = |error: Error| error.about(format_args!("after the step `{}`", step.name));
                Walker::default().verify_item(cx.symbols, rw.at(item)).map_err(blame)?;
            }
            next = self.next_for(rw.body(), index);
        }
        Ok(())
    }

    /// The last step before `end` that wants an op of the body.
    fn next_for(&self, body: &Body, end: usize) -> Option<usize> {
        let ops = (0..if end == 0 { 0 } else { body.op_count() }).map(Op::from_index);
        let wanted = ops.filter_map(|op| Some((op, self.wanted.get(body.def(op))?)));
        let alive = wanted.filter(|&(op, _)| body.block_of(op).is_some());
        alive.filter_map(|(_, steps)| steps.iter().copied().rfind(|&step| step < end)).max()
    }
}
