//! Taking a module through the pipeline for a session. What comes out no longer needs the compiler's context.

use std::cell::RefCell;
use std::panic::{AssertUnwindSafe, catch_unwind, resume_unwind};
use std::sync::{Arc, Mutex, mpsc};
use std::time::{Duration, Instant};

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::verify::check_structure;
use rappel_llvm::Purpose;
use rayon::ThreadPool;

use super::linking::{Imports, Unlinked};
use super::lock;
use super::names::{Definition, Names};
use super::signature::Reader;
use super::symbols::{Entity, Symbol};
use super::usage::Usage;
use crate::pipeline::{self, Compiled, Given, Stages};
use crate::{Compiler, Diagnostic, Options};

/// The most text, and the most ops, for which more threads cost more to wake than they save.
const SMALL_TEXT: usize = 32 << 10;
const SMALL_OP_COUNT: usize = 500;

/// A small module is compiled in less time than this, and than it may take to wake a thread that has gone to sleep.
const PATIENCE: Duration = Duration::from_micros(200);

/// What the pipeline asks of the session, and tells it, while it compiles one module.
pub(crate) struct Hosting {
    source: Arc<Source>,
    names: Arc<Names>,
    usage: Mutex<Usage>,
    /// The errors whose addresses the code has.
    failures: Mutex<Vec<Arc<Diagnostic>>>,
}

impl Hosting {
    /// Is given each item before it is prepared.
    pub(crate) fn look_at(&self, ctx: &Context, body: &Body) {
        if let Some(item) = body.first_op(Body::ROOT) {
            let usage = Usage::of(&self.source, body.op(ctx, item));
            lock(&self.usage).add(usage);
        }
    }
}

impl rappel_lower::Host for Hosting {
    fn failure(&self, ctx: &Context, loc: Loc, message: &[u8]) -> u64 {
        let (whole, message) =
            (Diagnostic::within(ctx, &self.source)(Error::new("").at(loc)), String::from_utf8_lossy(message));
        // The checks that Rappel adds spell a whole report, for a program that has only `puts`.
        let place = whole.place().map(|place| format!("{place}: ")).unwrap_or_default();
        let report = message.strip_prefix(&place).unwrap_or(&message).strip_prefix("error: ");
        let diagnostic = Arc::new(whole.reworded(report.and_then(|report| report.lines().next()).unwrap_or(&message)));
        lock(&self.failures).push(diagnostic.clone());
        Arc::as_ptr(&diagnostic).expose_provenance() as u64
    }

    fn supplies(&self, function: &[u8]) -> bool {
        let definition = str::from_utf8(function).ok().and_then(|name| self.names.get(name));
        matches!(definition, Some(Definition::Host(_) | Definition::Module(..)))
    }
}

/// Each text gets a context of its own, so that nothing piles up and a struct's name may get another meaning.
pub(super) fn of_source(
    compiler: &Mutex<Option<Compiler>>,
    source: Arc<Source>,
    names: &Arc<Names>,
    options: &Options,
) -> Result<Unlinked, Diagnostic> {
    on_helper(|| {
        let mut compiler = lock(compiler);
        let compiler = compiler.get_or_insert_with(|| Compiler::new().allow_foreign_attributes());
        let unlinked = compile(compiler, Given::Source(&compiler.as_read(source)), names, options);
        compiler.renew_context();
        unlinked
    })
}

pub(super) fn of_module(
    compiler: &Compiler,
    module: &Module,
    names: &Arc<Names>,
    options: &Options,
) -> Result<Unlinked, Diagnostic> {
    on_helper(|| compile(compiler, Given::Module(module), names, options))
}

fn compile(compiler: &Compiler, given: Given, names: &Arc<Names>, options: &Options) -> Result<Unlinked, Diagnostic> {
    let (source, op_count) = match given {
        Given::Source(source) => (source, 0),
        Given::Module(module) => (&module.source, module.top.op_count()),
    };
    let hosting = Hosting { source: source.clone(), names: names.clone(), usage: default(), failures: default() };
    let options = Options { purpose: Purpose::Execution, host: Some(Arc::new(hosting)), ..options.clone() };
    pipeline::check_processor(&options).map_err(Diagnostic::new)?;
    let work = || {
        if let Given::Module(module) = given {
            check_structure(compiler.context(), module)?;
        }
        given.take_through(compiler, &options, &mut |stages, module| run(compiler, stages, module))
    };
    match source.text().len() <= SMALL_TEXT && op_count <= SMALL_OP_COUNT {
        true => work().map_err(Diagnostic::within(compiler.context(), source)),
        false => compiler.work_on(source, work),
    }
}

fn run(compiler: &Compiler, stages: &Stages, module: &Module) -> Result<Unlinked> {
    let (ctx, options) = (compiler.context(), stages.options);
    let hosting = options.host.as_deref().expect("a session's options have its host");
    let Compiled { made, index_width } = pipeline::make(stages, module, &mut std::io::sink())?;
    let mut usage = std::mem::take(&mut *lock(&hosting.usage));

    let (outline, lowering) = (pipeline::outline(compiler, module, options)?, options.lowering(module.root(ctx))?);
    let (reader, mut symbols, mut imports) = (Reader { ctx, options: &lowering }, Vec::new(), Imports::default());
    let (mut has_bare_pointers, mut declared) = (options.bare_pointers, HashMap::new());
    for (op, buffered) in module.root(ctx).children().zip(outline.as_ref().unwrap_or(module).root(ctx).children()) {
        let Some((symbol, name)) = Symbol::of(&reader, op, buffered).zip(op.symbol_name()) else { continue };
        has_bare_pointers |= op.attr("llvm.bareptr").is_some();
        if symbol.is_defined {
            symbols.push((name, symbol));
        } else {
            let place = || Diagnostic::within(ctx, &module.source)(Error::new("").at(op.loc()));
            let refuse = |reason| op.error(format_args!("`@{}` cannot be declared so: {reason}", symbol.name()));
            declared.insert(name, imports.add(&hosting.names, &symbol, place).map_err(refuse)?);
        }
    }

    let is_read = |callee, at| declared.get(&callee).is_some_and(|reads: &Vec<usize>| reads.contains(&at));
    let written = usage.written(|callee, at| !is_read(callee, at));
    let has_own_free = symbols.iter().any(|(_, symbol)| symbol.name() == "free");
    for (name, symbol) in &mut symbols {
        let Entity::Function(function) = &mut symbol.entity else { continue };
        let Ok(signature) = &mut function.signature else { continue };
        let uses = usage.functions.remove(name).unwrap_or_default();
        for (position, (input, used)) in signature.inputs.iter_mut().zip(uses).enumerate() {
            input.name = used.name;
            input.set_may_write(written.contains(&(*name, position)));
        }
        let mut buffers = signature.results.iter().filter_map(|result| result.buffer());
        if buffers.any(|buffer| has_own_free || (has_bare_pointers && !buffer.is_tensor)) {
            let cause = if has_own_free { "a `@free` of its own" } else { "bare pointers" };
            function.signature = Err(format!("it returns a buffer, which cannot be freed in a module with {cause}"));
        }
    }
    let (symbols, failures) = (symbols.into_iter().map(|entry| entry.1).collect(), lock(&hosting.failures).clone());
    imports.hides_buffers |= usage.hides_buffers || has_own_free;
    Ok(Unlinked { made, options: Options { host: None, ..options.clone() }, index_width, symbols, imports, failures })
}

/// Runs `work` in a pool of one thread, whose stack suits the deepest input. Each thread that adds modules has its own.
///
/// This thread does nothing meanwhile. Were it to wait as rayon does, it could take up a job that needs the session too.
fn on_helper<T: Send>(work: impl FnOnce() -> Result<T, Diagnostic> + Send) -> Result<T, Diagnostic> {
    thread_local! {
        /// With the id of the process that has the thread, which a forked one does not.
        static HELPER: RefCell<Option<(u32, Arc<ThreadPool>)>> = const { RefCell::new(None) };
    }
    let kept = HELPER.try_with(|helper| {
        let (mut helper, process) = (helper.borrow_mut(), std::process::id());
        std::mem::forget(helper.take_if(|(owner, _)| *owner != process));
        match &*helper {
            Some((_, pool)) => Ok(pool.clone()),
            None => Ok(helper.insert((process, Arc::new(pipeline::start_threads(1)?))).1.clone()),
        }
    });
    let pool = kept.unwrap_or_else(|_| pipeline::start_threads(1).map(Arc::new))?;
    let (done, outcome) = mpsc::sync_channel(1);
    let job: Box<dyn FnOnce() + Send> = Box::new(move || _ = done.send(catch_unwind(AssertUnwindSafe(work))));
    // SAFETY: the job is done with all that it borrows when it sends, and this thread waits until then.
    pool.spawn(unsafe { std::mem::transmute::<Box<dyn FnOnce() + Send>, Box<dyn FnOnce() + Send + 'static>>(job) });
    let start = Instant::now();
    let outcome = loop {
        match outcome.try_recv() {
            Err(_) if start.elapsed() < PATIENCE => std::thread::yield_now(),
            early => break early.or_else(|_| outcome.recv()),
        }
    };
    outcome.expect("the job catches its panics").unwrap_or_else(|panic| resume_unwind(panic))
}
