//! From text to LLVM IR. A batch of items goes through every stage while it is in the cache, and is then dropped.

use std::io::Write;
use std::sync::Arc;

use rappel_core::builtin::ModuleOp;
use rappel_core::diagnostic::advice;
use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::verify::verify_top;
use rappel_dialects::llvm;
use rappel_export::{Exporter, Hooks, Scratch};
use rappel_llvm::{Purpose, Sink, TextSink};
use rappel_lower::{Lowerer, Patterns, Prepare, Requests};
use rappel_passes::manager::map_bodies;

use super::items::{batches, map_items};
use super::prepare::Preparer;
use super::worker::{Leftovers, Worker};
use super::{Nested, Options, Stage};
use crate::{Compiler, Note};

/// A file of any age, or a module that is in memory.
#[derive(Clone, Copy)]
pub enum Given<'a> {
    Source(&'a Arc<Source>),
    Module(&'a Module),
}

impl Given<'_> {
    pub fn source(&self) -> &Source {
        match self {
            Self::Source(source) => source,
            Self::Module(module) => &module.source,
        }
    }

    /// Calls `work` on the module that the options choose.
    pub fn take_through<T>(self, compiler: &Compiler, options: &Options, work: &mut Work<T>) -> Result<T> {
        match self {
            Self::Source(source) => with_source(compiler, source, options, work),
            Self::Module(module) => with_module(compiler, module, options, work),
        }
    }
}

/// Lowers a module and writes its LLVM IR. Nothing is written unless the module is sound.
pub fn compile(compiler: &Compiler, given: Given, options: &Options, out: &mut dyn Write) -> Result<()> {
    given.take_through(compiler, options, &mut |stages, module| stages.export(module, &TextSink::default(), out))
}

/// Takes a module, which is not verified yet, through the stages.
type Work<'a, T> = dyn FnMut(&Stages, &Module) -> Result<T> + 'a;

/// Calls `work` on the module that the options choose, and again if the file has to be read in another way.
fn with_source<T>(compiler: &Compiler, source: &Arc<Source>, options: &Options, work: &mut Work<T>) -> Result<T> {
    if options.module.is_some() {
        return with_module(compiler, &super::read_any(compiler, source)?, options, work);
    }
    let (ctx, patterns) = (&compiler.ctx, options.patterns(compiler));
    let mut as_current =
        || super::read::stream(ctx, source, |module| work(&Stages::new(compiler, &patterns, options), module));
    match compiler.era.or_old(ctx, source, || as_current().map(Reading::Done))? {
        Reading::Done(made) => Ok(made),
        Reading::Old(module) => with_module(compiler, &module, options, work),
    }
}

enum Reading<T> {
    Done(T),
    Old(Box<Module>),
}

impl<T> From<Module> for Reading<T> {
    fn from(module: Module) -> Self {
        Self::Old(Box::new(module))
    }
}

/// As [`with_source`], for a module that is in memory.
fn with_module<T>(compiler: &Compiler, module: &Module, options: &Options, work: &mut Work<T>) -> Result<T> {
    if let Some(name) = &options.module {
        let nested = Nested::find(&compiler.ctx, module, name, options)?;
        return with_module(compiler, &nested.module, &nested.options, work);
    }
    work(&Stages::new(compiler, &options.patterns(compiler), options), module)
}

/// What [`compile`] exports for a verified module, as a module.
pub fn lower(compiler: &Compiler, module: &Module, options: &Options) -> Result<Module> {
    let (ctx, patterns) = (&compiler.ctx, options.patterns(compiler));
    let stages = Stages::new(compiler, &patterns, options);
    stages.refuse_loose_computation(module, &stages.live_items(module))?;
    let preparer = Preparer::new(compiler, module, options);
    if options.watch.as_ref().is_some_and(|watch| watch.dumps(Stage::Prepare)) {
        let (symbols, silent) = (module.symbols(ctx), Preparer::new(compiler, module, options));
        let (prepared, _) = map_bodies(ctx, module, || (), |(), body| silent.prepare(module, &symbols, body))?;
        options.watching(|watch| watch.made(ctx, Stage::Prepare, &prepared));
    }
    // A nested module has no part in the code, so it is lowered only for a reader.
    let is_chosen = |item: OpRef| !(item.has(Trait::SymbolTable) && options.purpose.is_for_code());
    rappel_lower::convert(ctx, module, &patterns, &options.lowering(module.root(ctx))?, &preparer, &is_chosen)
        .inspect(|_| preparer.tell(module))
}

/// Writes the LLVM IR of a module that [`lower`] gave.
pub fn export(compiler: &Compiler, lowered: &Module, options: &Options, out: &mut dyn Write) -> Result<()> {
    Stages::without_lowering(compiler, &Patterns::default(), options).export(lowered, &TextSink::default(), out)
}

/// As [`compile`], for a file that needs no lowering.
pub fn translate(compiler: &Compiler, source: &Arc<Source>, options: &Options, out: &mut dyn Write) -> Result<()> {
    let options = &Options { purpose: Purpose::Translation, ..options.clone() };
    let (none, sink) = (&Patterns::default(), &TextSink::default());
    let stages = Stages::without_lowering(compiler, none, options);
    super::read::stream(stages.ctx, source, |module| stages.export(module, sink, out))
}

pub(crate) struct Stages<'a> {
    pub ctx: &'a Context,
    patterns: &'a Patterns,
    hooks: &'a Hooks,
    /// Whose steps prepare each body, if any do.
    preparer: Option<&'a Compiler>,
    pub options: &'a Options,
}

impl<'a> Stages<'a> {
    fn new(compiler: &'a Compiler, patterns: &'a Patterns, options: &'a Options) -> Self {
        Self { ctx: &compiler.ctx, patterns, hooks: &compiler.hooks, preparer: Some(compiler), options }
    }

    fn without_lowering(compiler: &'a Compiler, none: &'a Patterns, options: &'a Options) -> Self {
        Self { preparer: None, ..Self::new(compiler, none, options) }
    }

    /// Has `sink` write the module.
    pub fn export<S: Sink>(&self, module: &Module, sink: &S, out: &mut dyn Write) -> Result<()> {
        let (ctx, symbols, items) = (self.ctx, module.symbols(self.ctx), self.live_items(module));
        self.options.watching(|watch| watch.lap(Stage::Parse));
        verify_top(ctx, module, &symbols)?;
        self.options.watching(|watch| watch.lap(Stage::Verify));
        self.refuse_loose_computation(module, &items)?;
        let options = self.options.lowering(module.root(ctx))?;
        let preparer = self.preparer.map(|compiler| Preparer::new(compiler, module, self.options));
        let steps = preparer.as_ref().map_or(&() as &dyn Prepare, |preparer| preparer);
        let outline = steps.outline(module)?;
        let prepared = outline.as_ref().map(|top| symbols.within(top));
        let prepared = prepared.as_ref().unwrap_or(&symbols);
        let prepare = |body: &mut Body| steps.prepare(module, &symbols, body);
        let recipes = self.lower_recipes(module, &items, &prepare, Lowerer::new(self.patterns, &options, prepared))?;
        let mut exporter = Exporter::new(module, prepared, self.hooks, self.options.export(&options))?;
        for body in &recipes {
            body.ops(Body::ROOT).for_each(|recipe| exporter.substitute(body.op(ctx, recipe)));
        }
        self.options.watching(|watch| watch.lap(Stage::Export));
        let (leftovers, watch) = (Leftovers::default(), self.options.watch.as_deref());
        let new_worker = || {
            Worker::new(
                module,
                &symbols,
                &exporter,
                steps,
                Lowerer::new(self.patterns, &options, prepared),
                (sink, &leftovers),
                watch,
            )
        };
        // A batch ends at its first error, which leaves the worker in no state to go on.
        let errors_within = |batch: &[Op]| -> Vec<_> {
            batch.chunks(1).filter(|_| batch.len() > 1).filter_map(|item| new_worker().run(item).err()).collect()
        };
        let run = |worker: &mut Worker<S>, batch| worker.run(batch).map_err(|first| first.and(errors_within(batch)));
        let done = map_items(&batches(module, &items), new_worker, run);
        self.options.watching(|watch| watch.gather(module, &items));
        let done = done?;
        // After a huge function this takes a while, which the output need not wait for.
        rayon::spawn(move || drop(leftovers));

        let (mut units, mut requests, mut scratch) =
            (Vec::with_capacity(done.len() + 1), Requests::default(), Scratch::new(sink.fork()));
        for (unit, asked) in done {
            units.push(unit);
            requests.add(asked);
        }
        self.options.watching(|watch| requests.bodies().for_each(|body| watch.requested(body)));
        requests.bodies().try_for_each(|body| exporter.add(&mut scratch, body))?;
        units.push(scratch.take_unit());
        self.options.watching(|watch| watch.lap(Stage::Export));
        exporter.finish(sink.fork(), units, out)?;
        self.options.watching(|watch| watch.lap(Stage::Write));
        // Only now, since another back end may start over.
        self.tell_of_nested_modules(module, &items);
        if let Some(preparer) = &preparer {
            preparer.tell(module);
        }
        Ok(())
    }

    fn tell_of_nested_modules(&self, module: &Module, items: &[Op]) {
        let nested = items.iter().map(|&item| module.top.op(self.ctx, item)).filter(|op| op.is::<ModuleOp>());
        let mut nested = nested.filter(|op| op.children().next().is_some());
        let Some(first) = nested.next() else { return };
        let more = match nested.count() {
            0 => String::new(),
            count => format!(", like {count} more"),
        };
        let setting = advice("`compile --module NAME`", "the option `module`");
        let message = format_args!("this nested module is left out{more}; {setting} compiles one by its name");
        self.options.note(Note::at(&module.source, first.loc(), message));
    }

    /// Lowers the symbols whose regions are exported where they are used, such as `omp.declare_reduction`.
    fn lower_recipes(
        &self,
        module: &Module,
        items: &[Op],
        prepare: &dyn Fn(&mut Body) -> Result<()>,
        mut lowerer: Lowerer,
    ) -> Result<Vec<Body>> {
        let is_recipe = |&&item: &&Op| {
            let op = module.top.op(self.ctx, item);
            op.has(Trait::Isolated) && !op.has(Trait::Function) && self.patterns.covers(op.def())
        };
        let lower = |&item| {
            let mut body = Body::default();
            module.load(self.ctx, item, &mut body)?;
            prepare(&mut body)?;
            lowerer.run(&mut body).map(|_| body)
        };
        items.iter().filter(is_recipe).map(lower).collect()
    }

    /// All items but the llvm dialect's constants that nothing uses, which MLIR also exports as nothing.
    fn live_items(&self, module: &Module) -> Vec<Op> {
        let (top, mut items) = (&module.top, module.items());
        let is_constant =
            |item| [llvm::Constant::DEF, llvm::Zero::DEF, llvm::Undef::DEF, llvm::Poison::DEF].contains(&top.def(item));
        if items.iter().any(|&item| is_constant(item)) {
            let uses = UseIndex::of(top);
            items.retain(|&item| !is_constant(item) || uses.count(top.result(item, 0)) > 0);
        }
        items
    }

    fn refuse_loose_computation(&self, module: &Module, items: &[Op]) -> Result<()> {
        let computes =
            |op: &OpRef| !op.result_types().is_empty() || (self.patterns.covers(op.def()) && !op.has(Trait::Symbol));
        match items.iter().map(|&item| module.top.op(self.ctx, item)).find(computes) {
            Some(op) => Err(op.error("this computes outside any function, where nothing would run it")),
            None => Ok(()),
        }
    }
}
