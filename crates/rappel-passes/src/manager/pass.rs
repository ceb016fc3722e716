//! The declaration of a pass, and what it is given when it runs.

use std::any::{Any, type_name};

use rappel_core::prelude::*;

use super::nesting::is_anchor;
use super::pipeline::Step;
use super::{AnyOption, OptionValue, PassOption, map_bodies};

/// A value that passes find by its type, with [`PassContext::state`].
pub type State = dyn Any + Send + Sync;

/// A pass, which pipelines and the `opt` command call by its name.
///
/// It is given verified IR, and what it leaves is verified.
#[derive(Clone, Copy)]
pub struct Pass {
    name: &'static str,
    summary: &'static str,
    options: &'static [&'static dyn AnyOption],
    pub(super) anchor: Option<&'static str>,
    pub(super) new_state: Option<fn() -> Box<State>>,
    pub(super) work: Work,
    pub(super) keeps_functions_apart: bool,
    pub(super) chooses_items: bool,
    pub(super) is_stand_in: bool,
}

#[derive(Clone, Copy)]
pub(super) enum Work {
    Functions(fn(&PassContext, &mut Body) -> Result<()>),
    Module(fn(&PassContext, &mut Module) -> Result<()>),
    Plain(fn(&Context, &mut Module) -> Result<()>),
    /// Changes nothing, and gives a text about an op for the user.
    Report(fn(&PassContext, &Module, OpRef) -> Result<String>),
}

impl Pass {
    /// A pass on each function, in parallel. `summary` is for `--help`.
    ///
    /// `run` is given a body that holds one item of the module in [`Body::ROOT`]: a function, a global or a nested
    /// module. Items that pass values to one another come together. [`Pass::under`] picks one kind of item.
    pub const fn on_functions(
        name: &'static str,
        summary: &'static str,
        run: fn(&PassContext, &mut Body) -> Result<()>,
    ) -> Self {
        Self::of(name, summary, Work::Functions(run))
    }

    /// A pass on the whole module, all of whose ops are in [`Module::top`].
    pub const fn on_module(
        name: &'static str,
        summary: &'static str,
        run: fn(&PassContext, &mut Module) -> Result<()>,
    ) -> Self {
        Self::of(name, summary, Work::Module(run))
    }

    /// As [`Pass::on_module`], for a pass that needs neither options nor state.
    pub const fn new(name: &'static str, summary: &'static str, run: fn(&Context, &mut Module) -> Result<()>) -> Self {
        Self::of(name, summary, Work::Plain(run))
    }

    pub(crate) const fn reporting(
        name: &'static str,
        summary: &'static str,
        describe: fn(&PassContext, &Module, OpRef) -> Result<String>,
    ) -> Self {
        Self::of(name, summary, Work::Report(describe))
    }

    const fn of(name: &'static str, summary: &'static str, work: Work) -> Self {
        let (anchor, new_state) = (None, None);
        Self {
            name,
            summary,
            options: &[],
            anchor,
            new_state,
            work,
            keeps_functions_apart: false,
            chooses_items: false,
            is_stand_in: false,
        }
    }

    /// Declares the options, as in `.with_options(&[&FACTOR, &VERBOSE])`.
    pub const fn with_options(self, options: &'static [&'static dyn AnyOption]) -> Self {
        Self { options, ..self }
    }

    /// Gives each use of the pass in a pipeline a fresh `T` as its [state](PassContext::state).
    pub const fn with_state<T: Default + Send + Sync + 'static>(self) -> Self {
        Self { new_state: Some(|| Box::<T>::default()), ..self }
    }

    /// Runs the pass only on ops of this name. Where a pipeline does not nest it in one, it is nested there by itself.
    ///
    /// The op must be [isolated](Trait::Isolated), with no operands or results. For a pass on a module, it must be a
    /// [symbol table](Trait::SymbolTable).
    pub const fn under(self, op_name: &'static str) -> Self {
        Self { anchor: Some(op_name), ..self }
    }

    /// Spares a pass on a module the copying of every function into [`Module::top`], where a function may then be
    /// only a stub with its signature. [`PassContext::for_each_function`] reaches the bodies.
    pub const fn keeping_functions_apart(self) -> Self {
        Self { keeps_functions_apart: true, ..self }
    }

    /// Lets a pass on a module be nested in an op such as `func.func`. It is then given the module around those ops,
    /// [with its functions apart](Pass::keeping_functions_apart), and changes only [its items](PassContext::is_chosen).
    pub const fn choosing_items(self) -> Self {
        Self { chooses_items: true, ..self.keeping_functions_apart() }
    }

    /// For a pass that [only stands for one of MLIR's](super::lacking). It takes any options, and sees the whole module
    /// wherever it is nested.
    pub(super) const fn standing_in(self) -> Self {
        Self { is_stand_in: true, ..self }
    }

    /// Its name in a pipeline, which is also its flag.
    pub fn name(&self) -> &'static str {
        self.name
    }

    /// What it does, in a line.
    pub fn summary(&self) -> &'static str {
        self.summary
    }

    /// The options that it declares.
    pub fn options(&self) -> &'static [&'static dyn AnyOption] {
        self.options
    }
}

/// What a pass is given beside the IR.
#[derive(Clone, Copy)]
pub struct PassContext<'a> {
    /// Where types and attributes are made and read.
    pub ctx: &'a Context,
    pub(super) step: &'a Step,
    /// Those of the step's anchors that lie within the module in hand.
    pub(super) anchors: &'a [String],
    pub(super) own_state: Option<&'a State>,
    pub(super) shared_state: &'a [&'a State],
}

impl<'a> PassContext<'a> {
    /// The pass that is running.
    pub fn pass(&self) -> &'static Pass {
        self.step.pass
    }

    /// The value that the pipeline gives an option, or else its default.
    pub fn option<T: OptionValue>(&self, option: &PassOption<T>) -> Result<T> {
        self.step.options.get(option)
    }

    /// The pass's [own state](Pass::with_state), or else the value of this type that the compiler holds for all passes.
    /// Threads share it, so what changes is atomic or locked.
    pub fn state<T: Any>(&self) -> Result<&'a T> {
        let mut all = self.own_state.iter().chain(self.shared_state);
        all.find_map(|&state| state.downcast_ref()).ok_or_else(|| {
            let name = self.pass().name;
            Error::new(format_args!("the pass `{name}` needs state of the type `{}`, and has none", type_name::<T>()))
        })
    }

    /// Whether a pass that [chooses items](Pass::choosing_items) is to change only some, and not the module op.
    pub fn is_nested(&self) -> bool {
        !self.anchors.is_empty()
    }

    /// Whether such a pass is to change this item of the module.
    pub fn is_chosen(&self, op: OpRef) -> bool {
        self.anchors.first().is_none_or(|anchor| is_anchor(anchor, op))
    }

    /// For a pass on a module: does what a [pass on functions](Pass::on_functions) does, in parallel.
    pub fn for_each_function(&self, module: &mut Module, run: impl Fn(&mut Body) -> Result<()> + Sync) -> Result<()> {
        let work = |_: &mut (), body: &mut Body| self.run_on_anchored(body, &run);
        map_bodies(self.ctx, module, || (), work).map(|(changed, _)| *module = changed)
    }
}
