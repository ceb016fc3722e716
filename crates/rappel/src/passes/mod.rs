//! MLIR's passes by name, as `rappel opt` runs them.

mod conversion;
mod llvm;
mod op_graph;
mod options;
mod syntax;
mod table;

use rappel_core::prelude::*;

use self::conversion::Selection;
pub(crate) use self::options::truth;
pub use self::options::{OptionKind, Options, PassOption};
pub use self::table::{PASSES, find, is_upstreams};
use crate::{Compiler, pipeline};

/// A pass, which pipelines and the `opt` command call by its name.
pub struct Pass {
    pub(crate) name: &'static str,
    pub(crate) summary: &'static str,
    pub(crate) options: &'static [PassOption],
    action: Action,
}

impl Pass {
    /// A pass that edits the module, all of whose ops are in [`Module::top`]. `summary` is for `--help`.
    pub const fn new(name: &'static str, summary: &'static str, run: fn(&Context, &mut Module) -> Result<()>) -> Self {
        Self { name, summary, options: &[], action: Action::Plain(run) }
    }
}

enum Action {
    /// Lowers some ops. Neighbours in a pipeline share one walk.
    Convert(Selection),
    /// Works on each item of the module, in parallel.
    Body(fn(&Context, &mut Body, &Options)),
    /// The same, and on the module op too.
    Everywhere(fn(&Context, &mut Body)),
    Module(fn(&Context, &mut Module, &Options) -> Result<()>),
    /// A user's pass, which sees one plain tree.
    Plain(fn(&Context, &mut Module) -> Result<()>),
    /// Changes nothing, and gives a text for the user.
    Report(fn(&Context, &Module, &Options) -> String),
}

/// A pass in a pipeline.
struct Step {
    pass: &'static Pass,
    options: Options,
    /// The names of the ops to descend into, from the outermost module on. `any` suits every op.
    anchors: Vec<String>,
}

#[derive(Default)]
pub struct Pipeline {
    /// The name of the module op that it is for, unless it suits any.
    root: Option<String>,
    steps: Vec<Step>,
}

/// Is told of each stage of a pipeline: one pass, or the conversions that share a walk.
pub trait Observer {
    fn before(&mut self, _stage: &str, _module: &Module) {}

    fn after(&mut self, _stage: &str, _module: &Module) -> Result<()> {
        Ok(())
    }

    fn report(&mut self, _text: &str) {}
}

impl Observer for () {}

impl Pipeline {
    /// Adds a pass as its flag gives it: `NAME` or `NAME=OPTIONS`.
    pub fn push(&mut self, known: &[&'static Pass], flag: &str) -> Result<()> {
        let (name, options) = flag.split_once('=').unwrap_or((flag, ""));
        Step::new(known, name, options, &[]).map(|step| self.steps.push(step))
    }

    /// Checks the options that name what is registered.
    pub fn check(&self, ctx: &Context) -> Result<()> {
        self.steps.iter().try_for_each(|step| step.check_filter(ctx))
    }

    pub fn run(&self, compiler: &Compiler, mut module: Module, observer: &mut dyn Observer) -> Result<Module> {
        let (ctx, mut rest) = (compiler.context(), &self.steps[..]);
        if let Some(root) = self.root.as_ref().filter(|root| !is_anchor(root, module.root(ctx))) {
            return Err(module.root(ctx).error(format_args!("the pipeline is for a `{root}`")));
        }
        while let Some(first) = rest.first() {
            let is_whole = |step: &&Step| step.reaches_all_of(ctx, &module);
            let shared = conversion::shared_walk(rest.iter().take_while(is_whole));
            let (stage, anchors) =
                if shared > 0 { (&rest[..shared], &[][..]) } else { (&rest[..1], &first.anchors[..]) };
            rest = &rest[stage.len()..];
            let name = stage.iter().map(|step| step.pass.name).collect::<Vec<_>>().join(",");
            observer.before(&name, &module);
            if let Action::Report(describe) = first.pass.action {
                observer.report(&describe(ctx, &module, &first.options));
            }
            module = run_stage(compiler, module, stage, anchors)?;
            observer.after(&name, &module)?;
        }
        Ok(module)
    }
}

impl Step {
    fn new(known: &[&'static Pass], name: &str, options: &str, anchors: &[String]) -> Result<Self> {
        let pass = find(known, name)?;
        let fits = match (&pass.action, anchors.last()) {
            (Action::Module(_) | Action::Plain(_), Some(anchor)) => is_module_name(anchor),
            (Action::Report(_), Some(_)) => false,
            _ => true,
        };
        ensure!(fits, "the pass `{name}` cannot be nested in `{}`", anchors.join("("));
        Ok(Self { pass, options: Options::parse(pass, options)?, anchors: anchors.into() })
    }

    /// Whether the anchors leave no code out, so that running on the whole module comes to the same.
    fn reaches_all_of(&self, ctx: &Context, module: &Module) -> bool {
        let has_code = |item: &OpRef| item.regions().iter().any(|&region| item.body.entry(region).is_some());
        match &self.anchors[..] {
            [] => true,
            [only] if !is_module_name(only) && !module.has_top_level_values() => {
                module.root(ctx).children().filter(has_code).all(|item| is_anchor(only, item))
            }
            _ => false,
        }
    }
}

fn is_anchor(anchor: &str, op: OpRef) -> bool {
    op.name_bytes() == anchor.as_bytes() || anchor == "any" && op.has(Trait::Isolated)
}

fn is_module_name(anchor: &str) -> bool {
    anchor.ends_with(".module")
}

fn run_stage(compiler: &Compiler, mut module: Module, stage: &[Step], anchors: &[String]) -> Result<Module> {
    let ctx = compiler.context();
    let is_chosen = |op: OpRef| anchors.first().is_none_or(|anchor| is_anchor(anchor, op));
    if anchors.len() > 1 || anchors.first().is_some_and(|anchor| is_module_name(anchor)) {
        return for_each_chosen(ctx, &module, is_chosen, |body, op| {
            if body.def(op).traits.has(Trait::SymbolTable) {
                let mut nested = run_stage(compiler, module.extract(body.op(ctx, op)), stage, &anchors[1..])?;
                nested.attach_all(ctx)?;
                replace(body, op, &nested.top);
            }
            Ok(())
        });
    }
    let Step { pass, options, .. } = &stage[0];
    match pass.action {
        Action::Convert(_) => conversion::run(compiler, &module, stage, &is_chosen),
        Action::Body(run) => on_bodies(ctx, &module, anchors.first(), |body| run(ctx, body, options)),
        Action::Everywhere(run) => {
            let mut module = on_bodies(ctx, &module, anchors.first(), |body| run(ctx, body))?;
            if anchors.is_empty() {
                run(ctx, &mut module.top);
            }
            Ok(module)
        }
        Action::Plain(run) => module.attach_all(ctx).and_then(|()| run(ctx, &mut module)).map(|()| module),
        Action::Module(run) => run(ctx, &mut module, options).map(|()| module),
        Action::Report(_) => Ok(module),
    }
}

fn on_bodies(
    ctx: &Context,
    module: &Module,
    anchor: Option<&String>,
    run: impl Fn(&mut Body) + Sync,
) -> Result<Module> {
    let Some(anchor) = anchor else {
        return pipeline::for_each_body(ctx, module, |body| {
            run(body);
            Ok(())
        });
    };
    for_each_chosen(
        ctx,
        module,
        |op| is_anchor(anchor, op),
        |body, op| {
            let mut alone = module.extract(body.op(ctx, op)).top;
            run(&mut alone);
            replace(body, op, &alone);
            Ok(())
        },
    )
}

fn for_each_chosen(
    ctx: &Context,
    module: &Module,
    is_chosen: impl Fn(OpRef) -> bool + Sync,
    change: impl Fn(&mut Body, Op) -> Result<()> + Sync,
) -> Result<Module> {
    pipeline::for_each_body(ctx, module, |body| {
        let is_fit = |op: OpRef| is_chosen(op) && op.has(Trait::Isolated) && op.result_types().is_empty();
        let chosen: Vec<_> = body.ops(Body::ROOT).filter(|&op| is_fit(body.op(ctx, op))).collect();
        chosen.into_iter().try_for_each(|op| change(body, op))
    })
}

/// Puts the outermost op of `source` in the place of `op`.
fn replace(body: &mut Body, op: Op, source: &Body) {
    if let Some(new) = source.first_op(Body::ROOT) {
        let copy = body.copy_from(source, new);
        body.insert_after(Body::ROOT, Some(op), copy);
    }
    body.unlink(op);
}
