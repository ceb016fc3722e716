//! Taking a module through the pipeline for a session. What comes out no longer needs the compiler's context.

use std::sync::{Arc, Mutex};

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::verify::check_structure;
use rappel_llvm::Purpose;

use super::helper::on_helper;
use super::linking::{Imports, Unlinked};
use super::names::{Definition, Names};
use super::signature::Reader;
use super::symbols::{Entity, Symbol};
use super::usage::Usage;
use super::{BufferType, FunctionInfo, Parameter, lock};
use crate::pipeline::{self, Compiled, Given, Stages};
use crate::{Compiler, Diagnostic, Options, functions};

/// The most text, and the most ops, for which more threads cost more to wake than they save.
const SMALL_TEXT: usize = 32 << 10;
const SMALL_OP_COUNT: usize = 500;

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
    let (reader, mut defined, mut imports) = (Reader { ctx, options: &lowering }, Vec::new(), Imports::default());
    let (mut has_bare_pointers, mut only_read) = (false, HashMap::new());
    for (op, buffered) in module.root(ctx).children().zip(outline.as_ref().unwrap_or(module).root(ctx).children()) {
        let Some((symbol, name)) = Symbol::of(&reader, op, buffered).zip(op.symbol_name()) else { continue };
        has_bare_pointers |= functions::has_bare_pointers(op, &lowering);
        if symbol.is_defined {
            defined.push((name, symbol));
        } else {
            let place = || Diagnostic::within(ctx, &module.source)(Error::new("").at(op.loc()));
            let refuse = |reason| op.error(format_args!("`@{}` cannot be declared so: {reason}", symbol.name()));
            only_read.insert(name, imports.add(&hosting.names, &symbol, place).map_err(refuse)?);
        }
    }

    describe_arguments(&mut defined, &mut usage, &only_read);
    let mut symbols: Vec<_> = defined.into_iter().map(|(_, symbol)| symbol).collect();
    let has_own_free = symbols.iter().any(|symbol| symbol.name() == "free");
    if has_own_free {
        refuse_results(&mut symbols, "a `@free` of its own", |_| true);
    } else if has_bare_pointers {
        refuse_results(&mut symbols, "bare pointers", |buffer| !buffer.is_tensor);
    }
    imports.hides_buffers |= usage.hides_buffers || has_own_free;
    let failures = lock(&hosting.failures).clone();
    Ok(Unlinked { made, options: Options { host: None, ..options.clone() }, index_width, symbols, imports, failures })
}

/// Gives each argument its name, and says whether it may be written. `only_read` has the positions of the memrefs that
/// each declared function is known not to write.
fn describe_arguments(defined: &mut [(Name, Symbol)], usage: &mut Usage, only_read: &HashMap<Name, Vec<usize>>) {
    let written = usage.written(|callee, at| only_read.get(&callee).is_none_or(|positions| !positions.contains(&at)));
    for (name, symbol) in defined {
        let Entity::Function(FunctionInfo { signature: Ok(signature), .. }) = &mut symbol.entity else { continue };
        let uses = usage.functions.remove(name).unwrap_or_default();
        for (position, (input, used)) in signature.inputs.iter_mut().zip(uses).enumerate() {
            input.name = used.name;
            input.set_may_write(written.contains(&(*name, position)));
        }
    }
}

/// Keeps Rust from calling the functions that return such a buffer.
fn refuse_results(symbols: &mut [Symbol], cause: &str, cannot_be_freed: fn(&BufferType) -> bool) {
    for symbol in symbols {
        let Entity::Function(FunctionInfo { signature, .. }) = &mut symbol.entity else { continue };
        if signature.as_ref().is_ok_and(|own| own.results.iter().filter_map(Parameter::buffer).any(cannot_be_freed)) {
            *signature = Err(format!("it returns a buffer, which cannot be freed in a module with {cause}"));
        }
    }
}
