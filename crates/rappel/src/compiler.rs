//! The library's front door.

use std::ffi::OsString;
use std::path::Path;
use std::process::ExitCode;
use std::sync::{Arc, OnceLock};

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::{PrintOptions, print_module};
use rappel_core::verify::{check_structure, verify_module};
use rappel_export::Hooks;
use rappel_lower::Patterns;
use rappel_passes::manager::{Observer, Passes, Pipeline, State};
use rappel_passes::{Folds, Steps};
use rappel_tensor::bufferize::Rewrites;
use rayon::ThreadPool;

use crate::cli::Identity;
use crate::files::input;
use crate::pipeline::Given;
use crate::{Diagnostic, Level, MlirVersion, Options, Pass, Program, Session, pipeline};

/// The dialects, patterns, hooks and passes in use, and the context that their types and attributes live in.
///
/// A [`Module`] belongs to the compiler that made it.
pub struct Compiler {
    pub(crate) ctx: Context,
    pub(crate) era: pipeline::Era,
    pub(crate) patterns: Patterns,
    pub(crate) hooks: Hooks,
    pub(crate) passes: Passes,
    pub(crate) steps: Steps,
    pub(crate) rewrites: Rewrites,
    /// Made on first use, by `add_folds`.
    folds: OnceLock<Folds>,
    add_folds: Vec<fn(&mut Folds)>,
    pub(crate) identity: Option<Identity>,
    /// What the user has given the passes.
    pub(crate) state: Vec<Box<State>>,
    pub(crate) drops_transform_script: bool,
    /// 0 is one for each core.
    pub(crate) thread_count: usize,
    threads: OnceLock<Result<ThreadPool, Diagnostic>>,
}

/// A dialect with all that goes with it. Once it is [registered](Compiler::register), every command knows it.
#[derive(Clone, Copy)]
pub struct Extension {
    dialect: &'static Dialect,
    lowering: fn(&mut Patterns),
    export: fn(&mut Hooks),
    folds: fn(&mut Folds),
    prepare: fn(&mut Steps),
    bufferize: fn(&mut Rewrites),
    passes: &'static [Pass],
}

impl Extension {
    /// A dialect that can be parsed, verified and printed.
    pub const fn new(dialect: &'static Dialect) -> Self {
        Self {
            dialect,
            lowering: |_| {},
            export: |_| {},
            folds: |_| {},
            prepare: |_| {},
            bufferize: |_| {},
            passes: &[],
        }
    }

    /// `register` adds patterns and type conversions. A pattern for a built-in op is tried before Rappel's own.
    pub const fn lowering(self, register: fn(&mut Patterns)) -> Self {
        Self { lowering: register, ..self }
    }

    /// `register` adds hooks for what is exported without being lowered.
    pub const fn export(self, register: fn(&mut Hooks)) -> Self {
        Self { export: register, ..self }
    }

    /// `register` adds folds, which `--canonicalize`, `--sccp` and `--inline` apply.
    pub const fn folds(self, register: fn(&mut Folds)) -> Self {
        Self { folds: register, ..self }
    }

    /// `register` adds steps that rewrite a function before it is lowered.
    pub const fn prepare(self, register: fn(&mut Steps)) -> Self {
        Self { prepare: register, ..self }
    }

    /// `register` says what ops on tensors become once those have buffers, where their declarations are not enough.
    pub const fn bufferize(self, register: fn(&mut Rewrites)) -> Self {
        Self { bufferize: register, ..self }
    }

    /// Passes for [`Compiler::run_passes`] and the `opt` command.
    pub const fn passes(self, passes: &'static [Pass]) -> Self {
        Self { passes, ..self }
    }
}

impl Default for Compiler {
    fn default() -> Self {
        Self::new()
    }
}

impl Compiler {
    /// A compiler for the built-in dialects.
    pub fn new() -> Self {
        let mut ctx = Context::default();
        rappel_dialects::ALL.iter().for_each(|dialect| ctx.register(dialect));
        let (patterns, hooks) = (rappel_lower::patterns(), rappel_export::standard_hooks());
        let passes = Passes::new(&[&[rappel_lower::PASSES, rappel_passes::PASSES], rappel_tensor::PASSES].concat());
        Self {
            ctx,
            era: default(),
            patterns,
            hooks,
            passes,
            steps: rappel_tensor::steps(),
            rewrites: default(),
            folds: default(),
            add_folds: vec![rappel_tensor::register_folds],
            identity: None,
            state: Vec::new(),
            drops_transform_script: false,
            thread_count: 0,
            threads: OnceLock::new(),
        }
    }

    /// Adds a dialect. What it defines takes the place of anything earlier with the same name.
    #[must_use]
    pub fn register(mut self, extension: Extension) -> Self {
        self.ctx.register(extension.dialect);
        (extension.lowering)(&mut self.patterns);
        (extension.export)(&mut self.hooks);
        (extension.prepare)(&mut self.steps);
        (extension.bufferize)(&mut self.rewrites);
        self.add_folds.push(extension.folds);
        self.folds.take();
        self.with_passes(extension.passes)
    }

    /// Adds passes that need no dialect of their own. Each takes the place of an earlier one with the same name.
    #[must_use]
    pub fn with_passes(mut self, passes: &'static [Pass]) -> Self {
        passes.iter().for_each(|pass| self.passes.add(pass));
        self
    }

    /// Holds a value that every pass finds by its type, with [`PassContext::state`](crate::PassContext::state).
    #[must_use]
    pub fn with_state<T: Send + Sync + 'static>(mut self, state: T) -> Self {
        self.state.retain(|earlier| !earlier.is::<T>());
        self.state.push(Box::new(state));
        self
    }

    /// The value of this type that was [given](Compiler::with_state), as the passes have left it.
    pub fn state<T: 'static>(&self) -> Option<&T> {
        self.state.iter().find_map(|state| state.downcast_ref())
    }

    /// Lets ops, types and attributes of dialects that are not registered be parsed.
    #[must_use]
    pub fn allow_unregistered_dialects(mut self) -> Self {
        self.ctx.allow_unregistered = true;
        self
    }

    /// States the release that wrote the texts to be parsed, for those whose meaning has changed. With 22, no older
    /// syntax is read.
    #[must_use]
    pub fn mlir_version(mut self, version: MlirVersion) -> Self {
        self.era.stated = Some(version);
        self
    }

    /// Forgets every type and attribute, which frees their memory and lets a struct's name have another meaning. The
    /// modules, types and attributes that were made before no longer belong to this compiler.
    pub fn renew_context(&mut self) {
        self.ctx.renew();
    }

    /// Lets through the attributes of unknown dialects that front ends leave behind, as the commands `compile` and `run` do.
    #[must_use]
    pub fn allow_foreign_attributes(mut self) -> Self {
        self.ctx.allow_foreign_attributes = true;
        self
    }

    /// Leaves the ops of the `transform` dialect out of the texts that are read.
    #[must_use]
    pub fn drop_transform_script(mut self) -> Self {
        self.drops_transform_script = true;
        self
    }

    /// How many threads compile. The default, 0, is one for each core. The output is the same on any number.
    #[must_use]
    pub fn threads(mut self, count: usize) -> Self {
        (self.thread_count, self.threads) = (count, OnceLock::new());
        self
    }

    /// Where types and attributes are made and read.
    pub fn context(&self) -> &Context {
        &self.ctx
    }

    /// Gives the [command line](Compiler::main) the name and the version that it shows in its help, completions and
    /// errors. Without this it has the name of its executable.
    #[must_use]
    pub fn named(mut self, name: &'static str, version: &'static str) -> Self {
        self.identity = Some(Identity { name, version });
        self
    }

    /// Runs the whole `rappel` command line, on this process's arguments.
    pub fn main(self) -> ExitCode {
        self.main_with(std::env::args_os()).into()
    }

    /// As [`Compiler::main`], on these words, of which the first is the program's name. It gives the exit status.
    ///
    /// This takes over the process, so it is the last thing that one does: it sets the handlers of signals and panics,
    /// frees little, and for `run` exits by itself.
    pub fn main_with(self, words: impl IntoIterator<Item = impl Into<OsString>>) -> u8 {
        crate::cli::main(self, words.into_iter().map(Into::into).collect())
    }

    /// An empty module, for a [`Builder`](crate::Builder) to fill.
    pub fn new_module(&self, name: &str) -> Module {
        Module::new(Arc::new(Source::new(name, "")))
    }

    /// As [`Compiler::new_module`], with a module op of your own, which `root` makes around an empty region.
    pub fn new_module_of<'o, O: Declared<'o>>(
        &self,
        name: &str,
        root: impl FnOnce(Region) -> O,
    ) -> Result<Module, Diagnostic> {
        let mut top = Body::default();
        let (region, _) = top.new_region_with_block(&[], Loc::UNKNOWN);
        let state = OpState::of(&self.ctx, root(region), Loc::UNKNOWN);
        if !state.def.traits.has(Trait::Root) || state.regions[..] != [region] || !state.operands.is_empty() {
            return Err(Diagnostic::new(format_args!(
                "{}: a module op has the trait `Root`, the region that it is given, and no operands",
                state.def.name
            )));
        }
        state.check_shape()?;
        let op = top.create(&state);
        Ok(Module::of(Arc::new(Source::new(name, "")), top, op))
    }

    /// Parses and verifies MLIR, also in the syntax of an older release. All its ops are in [`Module::top`]. `name` is for errors.
    pub fn parse(&self, name: &str, text: impl Into<Vec<u8>>) -> Result<Module, Diagnostic> {
        self.parse_source(Arc::new(Source::new(name, text.into())))
    }

    /// As [`Compiler::parse`], for a file.
    pub fn parse_file(&self, path: impl AsRef<Path>) -> Result<Module, Diagnostic> {
        self.parse_source(input::read(path.as_ref())?)
    }

    fn parse_source(&self, source: Arc<Source>) -> Result<Module, Diagnostic> {
        let source = self.as_read(source);
        self.work_on(&source, || self.attached(pipeline::read_any(self, &source)?))
    }

    /// The file without what this compiler leaves out.
    pub(crate) fn as_read(&self, source: Arc<Source>) -> Arc<Source> {
        if self.drops_transform_script && !source.is_bytecode() {
            Arc::new(pipeline::without_script(&source))
        } else {
            source
        }
    }

    /// Rewrites the text of an older MLIR as MLIR 22, with its comments and its layout. Current text comes back as it is.
    pub fn upgrade(&self, name: &str, text: impl Into<Vec<u8>>) -> Result<Vec<u8>, Diagnostic> {
        let source = Arc::new(Source::new(name, text.into()));
        self.work_on(&source, || Ok(pipeline::upgrade(self, &source)?.unwrap_or_else(|| pipeline::as_saved(&source))))
    }

    /// The LLVM IR of a file in the llvm dialect, as `mlir-translate` gives it: nothing is lowered, and no target is added.
    pub fn translate(&self, name: &str, text: impl Into<Vec<u8>>) -> Result<String, Diagnostic> {
        let (source, mut ir) = (self.as_read(Arc::new(Source::new(name, text.into()))), Vec::new());
        self.work_on(&source, || pipeline::translate(self, &source, &Options::default(), &mut ir)).map(|()| text_of(ir))
    }

    /// Checks a module that was built or edited. The other methods do this by themselves.
    pub fn verify(&self, module: &Module) -> Result<(), Diagnostic> {
        self.work_on(&module.source, || {
            check_structure(&self.ctx, module).and_then(|()| verify_module(&self.ctx, module))
        })
    }

    /// The module as `mlir-opt` prints it.
    pub fn print(&self, module: &Module) -> Result<String, Diagnostic> {
        self.print_with(module, PrintOptions::default())
    }

    /// As [`Compiler::print`], but with locations, or in the generic form, or as the other options say.
    pub fn print_with(&self, module: &Module, options: PrintOptions) -> Result<String, Diagnostic> {
        self.verify(module)?;
        self.work_on(&module.source, || Ok(text_of(print_module(&self.ctx, module, options))))
    }

    /// Runs a pipeline such as `builtin.module(func.func(canonicalize,unroll{factor=2}),symbol-dce)`.
    ///
    /// It is an error if the module is invalid, or if a pass leaves it so.
    pub fn run_passes(&self, mut module: Module, pipeline: &str) -> Result<Module, Diagnostic> {
        let pipeline = Pipeline::parse(&self.ctx, &self.passes, pipeline)?;
        self.verify(&module)?;
        self.work_on(&module.source.clone(), || {
            self.run_pipeline(&pipeline, &mut module, &mut ())?;
            self.attached(module)
        })
    }

    pub(crate) fn run_pipeline(
        &self,
        pipeline: &Pipeline,
        module: &mut Module,
        observer: &mut dyn Observer,
    ) -> Result<()> {
        let own: [&State; _] = [&self.patterns, &self.rewrites, self.folds()];
        let state: Vec<_> = own.into_iter().chain(self.state.iter().map(Box::as_ref)).collect();
        pipeline.run(&self.ctx, &state, module, observer)
    }

    /// Lowers the module, and gives its LLVM IR, which libLLVM has no part in. [`Compiler::emit`] gives the other outputs.
    pub fn compile(&self, module: &Module, options: &Options) -> Result<String, Diagnostic> {
        let mut ir = Vec::new();
        let compile = || {
            check_structure(&self.ctx, module)
                .and_then(|()| pipeline::compile(self, Given::Module(module), options, &mut ir))
        };
        self.work_on(&module.source, compile).map(|()| text_of(ir))
    }

    /// Compiles the module into this process, in a [`Session`] of its own. The level is `-O2` unless the options give one.
    pub fn jit(&self, module: &Module, options: &Options) -> Result<Program, Diagnostic> {
        Session::new().add(self, module, &Options { level: options.level.or(Some(Level::O2)), ..options.clone() })
    }

    pub(crate) fn folds(&self) -> &Folds {
        self.folds.get_or_init(|| {
            let mut folds = Folds::standard();
            self.add_folds.iter().for_each(|add| add(&mut folds));
            folds
        })
    }

    pub(crate) fn check_structure(&self, module: &Module) -> Result<(), Diagnostic> {
        self.work_on(&module.source, || check_structure(&self.ctx, module))
    }

    fn attached(&self, mut module: Module) -> Result<Module> {
        module.attach_all(&self.ctx).map(|()| module)
    }

    /// As [`Compiler::on_threads`], for work whose errors are in `source`.
    pub(crate) fn work_on<T: Send>(
        &self,
        source: &Source,
        work: impl FnOnce() -> Result<T> + Send,
    ) -> Result<T, Diagnostic> {
        self.on_threads(|| work().map_err(Diagnostic::within(&self.ctx, source)))
    }

    /// Runs `work` on threads whose stacks suit the deepest input.
    pub(crate) fn on_threads<T: Send>(
        &self,
        work: impl FnOnce() -> Result<T, Diagnostic> + Send,
    ) -> Result<T, Diagnostic> {
        // A fuzzer's inputs are so small that the hop to another thread would take most of its time.
        if cfg!(fuzzing) {
            return work();
        }
        let threads = self.threads.get_or_init(|| pipeline::start_threads(self.thread_count));
        threads.as_ref().map_err(Diagnostic::clone)?.install(work)
    }
}

fn text_of(bytes: Vec<u8>) -> String {
    String::from_utf8_lossy(&bytes).into_owned()
}
