//! MLIR's passes by name, as `rappel opt` runs them.

mod conversion;
mod llvm;
mod lookup;
mod nesting;
mod op_graph;
mod options;
mod syntax;
mod table;

use rappel_core::prelude::*;

use self::conversion::Selection;
pub use self::lookup::why_lacking;
use self::nesting::{is_anchor, is_module_name, run_stage};
pub(crate) use self::options::truth;
pub use self::options::{OptionKind, Options, PassOption};
pub use self::table::PASSES;
use crate::Compiler;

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
    /// Changes nothing, and gives a text about an op for the user.
    Report(fn(&Module, OpRef, &Options) -> String),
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
                for op in nesting::anchored(&module, module.root(ctx), anchors) {
                    observer.report(&describe(&module, op, &first.options));
                }
            }
            module = run_stage(compiler, module, stage, anchors)?;
            observer.after(&name, &module)?;
        }
        Ok(module)
    }
}

impl Step {
    fn new(known: &[&'static Pass], name: &str, options: &str, anchors: &[String]) -> Result<Self> {
        let pass = lookup::find(known, name)?;
        let fits = match (&pass.action, anchors.last()) {
            (Action::Module(_) | Action::Plain(_), Some(anchor)) => is_module_name(anchor),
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
