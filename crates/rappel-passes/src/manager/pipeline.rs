//! A list of passes, and how it is run.
//!
//! It runs in *stages*. A stage is one pass on the module, or neighbouring passes on functions: a function goes through
//! all of those while it is in the cache.

use rappel_core::prelude::*;
use rappel_core::verify::{check_body_structure, verify_module};

use super::nesting::{self, is_anchor};
use super::options::Given;
use super::pass::Work;
use super::{Pass, PassContext, Passes, State, map_bodies};

/// Passes with their options and their nesting, in order.
pub struct Pipeline {
    /// When the module is verified.
    pub verification: Verification,
    /// The name of the module op that it is for, unless it suits any.
    pub(super) root: Option<String>,
    pub(super) steps: Vec<Step>,
}

/// After which passes the module is verified, which takes longer than most passes do.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Verification {
    /// After none.
    Never,
    /// After each of a user's, and after the last. This is the default.
    Sparing,
    /// After each.
    Always,
}

/// A pass in a pipeline.
pub(super) struct Step {
    pub pass: &'static Pass,
    pub options: Given,
    /// The names of the ops to descend into, from the outermost module on. `any` suits every isolated op.
    anchors: Vec<String>,
    /// Whether the pipeline nests it in nothing, whatever its declaration does.
    is_outermost: bool,
    is_built_in: bool,
}

/// Is told of each stage of a pipeline, which is named by its passes, with commas between them.
pub trait Observer {
    /// Whether this pass must be a stage of its own.
    fn watches(&self, _pass: &str) -> bool {
        false
    }

    /// The stage is about to run.
    fn before(&mut self, _stage: &str, _module: &Module) {}

    /// A piece of work has just ended: the stage, or `verify`.
    fn finished(&mut self, _work: &str) {}

    /// The stage has succeeded.
    fn after(&mut self, _stage: &str, _module: &Module) {}

    /// The stage has failed, or left invalid IR.
    fn failed(&mut self, _stage: &str, _module: &Module) {}

    /// The stage has this text for the user.
    fn report(&mut self, _text: &str) {}
}

impl Observer for () {}

impl Pipeline {
    /// Adds a pass as its flag gives it, with its options as `a=1 b`.
    pub fn push(&mut self, ctx: &Context, known: &Passes, name: &str, options: &str) -> Result<()> {
        Step::new(ctx, known, name, options, &[]).map(|step| self.steps.push(step))
    }

    /// Runs the passes on a verified module. `shared_state` is what they find with [`PassContext::state`].
    pub fn run(
        &self,
        ctx: &Context,
        shared_state: &[&State],
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        if let Some(root) = self.root.as_ref().filter(|root| !is_anchor(root, module.root(ctx))) {
            return Err(module.root(ctx).error(format_args!("the pipeline is for a `{root}`")));
        }
        let states: Vec<_> = self.steps.iter().map(|step| step.pass.new_state.map(|new| new())).collect();
        let contexts = self.steps.iter().zip(&states).map(|(step, state)| {
            let anchors = step.anchors_within(module.root(ctx));
            PassContext { ctx, step, anchors, own_state: state.as_deref(), shared_state }
        });
        let contexts: Vec<_> = contexts.collect();
        let must_verify = |cx: &PassContext| match self.verification {
            Verification::Never => false,
            Verification::Sparing => {
                !cx.step.is_built_in || self.steps.last().is_some_and(|last| std::ptr::eq(last, cx.step))
            }
            Verification::Always => true,
        };
        let may_share =
            |cx: &PassContext| matches!(cx.pass().work, Work::Functions(_)) && !observer.watches(cx.pass().name());
        let stages: Vec<_> =
            contexts.chunk_by(|cx, next| !must_verify(cx) && may_share(cx) && may_share(next)).collect();
        let mut unverified = Vec::new();
        for stage in stages {
            let name = stage.iter().map(|cx| cx.pass().name()).collect::<Vec<_>>().join(",");
            observer.before(&name, module);
            run_stage(stage, module, observer).inspect_err(|_| observer.failed(&name, module))?;
            observer.finished(&name);
            unverified.push(name.clone());
            if stage.last().is_some_and(must_verify) {
                let blame = |error: Error| error.about(format_args!("after {}", unverified.join(",")));
                verify_module(ctx, module).map_err(blame).inspect_err(|_| observer.failed(&name, module))?;
                observer.finished("verify");
                unverified.clear();
            }
            observer.after(&name, module);
        }
        Ok(())
    }
}

fn run_stage(stage: &[PassContext], module: &mut Module, observer: &mut dyn Observer) -> Result<()> {
    let cx = &stage[0];
    match cx.pass().work {
        Work::Functions(_) => {
            let run_all = |_: &mut (), body: &mut Body| stage.iter().try_for_each(|cx| run_on_function(cx, body));
            map_bodies(cx.ctx, module, || (), run_all).map(|(changed, _)| *module = changed)
        }
        Work::Module(run) => nesting::run_on_modules(cx, module, &run),
        Work::Plain(run) => nesting::run_on_modules(cx, module, &|cx, module| run(cx.ctx, module)),
        Work::Report(describe) => nesting::anchored(module, module.root(cx.ctx), cx.anchors)
            .into_iter()
            .try_for_each(|op| describe(cx, module, op).map(|text| observer.report(&text))),
    }
}

fn run_on_function(cx: &PassContext, body: &mut Body) -> Result<()> {
    let Work::Functions(run) = cx.pass().work else { return Ok(()) };
    cx.run_on_anchored(body, &|body| run(cx, body))
}

impl PassContext<'_> {
    pub(super) fn run_on_anchored(&self, body: &mut Body, run: &dyn Fn(&mut Body) -> Result<()>) -> Result<()> {
        nesting::run_on_anchored(self.ctx, body, self.anchors, &|body| {
            run(body).and_then(|()| self.check_unless_built_in(|| check_body_structure(self.ctx, body)))
        })
    }

    /// What a user's pass has left is checked before anything copies or verifies it.
    pub(super) fn check_unless_built_in(&self, check: impl FnOnce() -> Result<()>) -> Result<()> {
        if self.step.is_built_in {
            return Ok(());
        }
        check().map_err(|error| error.about(format_args!("after {}", self.pass().name())))
    }
}

impl Step {
    pub fn new(ctx: &Context, known: &Passes, name: &str, options: &str, anchors: &[String]) -> Result<Self> {
        let (pass, is_outermost, mut anchors) = (known.find(name)?, anchors.is_empty(), anchors.to_vec());
        if pass.is_stand_in {
            return Ok(Self { pass, options: Given::default(), anchors: Vec::new(), is_outermost, is_built_in: true });
        }
        if let Some(own) = pass.anchor {
            anchors.pop_if(|last| last == own || last == "any");
            nesting::check_own_anchor(ctx, name, own, anchors.last())?;
            anchors.push(own.into());
        }
        let around_the_module = match pass.work {
            Work::Functions(_) | Work::Report(_) => &[][..],
            _ => &anchors[..anchors.len().saturating_sub(pass.chooses_items.into())],
        };
        let fits = around_the_module.iter().all(|anchor| nesting::may_be_module(ctx, anchor));
        ensure!(fits, "the pass `{name}` cannot be nested in `{}`", anchors.join("("));
        Ok(Self {
            pass,
            options: Given::parse(ctx, pass, options)?,
            anchors,
            is_outermost,
            is_built_in: known.is_built_in(pass),
        })
    }

    /// A pass that is declared to be under the module op itself has nothing to descend into.
    fn anchors_within(&self, root: OpRef) -> &[String] {
        let is_for_root = self.is_outermost && self.pass.anchor.is_some_and(|own| is_anchor(own, root));
        if is_for_root { &[] } else { &self.anchors }
    }
}
