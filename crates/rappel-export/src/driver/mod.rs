//! Takes bodies through the hooks, and merges what comes of them.

mod export;
mod regions;

use std::io::Write;
use std::mem::take;

pub(crate) use export::spellable;
pub use export::{Export, Operands};
use rappel_core::prelude::*;
use rappel_dialects::llvm::debug_info::LineTables;
use rappel_dialects::llvm::debug_info::dwarf::EmissionKind;

use crate::ll::{Sink, TextSink};
use crate::types::TypeCache;
use crate::{Hooks, constants, debug_info, intrinsics, ll, metadata, validate};

/// How a module is exported.
#[derive(Clone, Default)]
pub struct Options {
    /// Stands for the module's `llvm.target_triple`, `llvm.data_layout` and `dlti.dl_spec`.
    pub target: ll::Target,
    /// Whether functions that have no debug information get line tables.
    pub line_tables: bool,
    /// Gives what LLVM finds wrong with some LLVM IR. It is asked about calls of targets' own intrinsics.
    pub judge: Option<fn(&str) -> Option<String>>,
}

/// The export of one module, which all threads share.
pub struct Exporter<'a> {
    pub(crate) ctx: &'a Context,
    pub(crate) module: &'a Module,
    pub(crate) symbols: &'a Symbols<'a>,
    pub(crate) hooks: &'a Hooks,
    pub(crate) llvm: ll::Context,
    pub(crate) judge: Option<fn(&str) -> Option<String>>,
    line_tables: Option<LineTables<'a>>,
    substitutes: HashMap<Name, OpRef<'a>>,
}

/// The sink, the buffers and the caches of one thread, for one exporter.
pub struct Scratch<S = TextSink> {
    sink: S,
    buffers: Buffers,
}

#[derive(Default)]
struct Buffers {
    function: ll::Function,
    fragment: ll::Fragment,
    /// The constants whose bytes stay where they are.
    lent: Vec<Attr>,
    caches: Caches,
}

impl Default for Scratch {
    fn default() -> Self {
        Self::new(TextSink::default())
    }
}

impl<S: Sink> Scratch<S> {
    /// What is exported with this goes to `sink`.
    pub fn new(sink: S) -> Self {
        Self { sink, buffers: Buffers::default() }
    }

    /// Gets the memory for exporting a function of so many instructions, which an idle thread can do beforehand.
    pub fn make_room(&mut self, instructions: usize) {
        self.buffers.function.make_room(instructions);
        self.sink.make_room(instructions);
    }

    /// What was exported since the last call.
    pub fn take_unit(&mut self) -> Unit<S> {
        let Buffers { fragment, lent, caches, .. } = &mut self.buffers;
        Unit {
            part: self.sink.take(),
            fragment: take(fragment),
            lent: take(lent),
            debug_roots: take(&mut caches.debug.roots),
        }
    }
}

#[derive(Default)]
pub(crate) struct Caches {
    pub types: TypeCache,
    validator: validate::Validator,
    pub symbols: HashMap<Name, ll::Symbol>,
    /// By the dictionary of a parameter.
    pub parameter_attributes: HashMap<Attr, ll::Attributes>,
    pub intrinsics: intrinsics::Callees,
    pub pool: crate::ops::literals::Pool,
    pub metadata: metadata::Cache,
    pub debug: debug_info::State,
    /// For the body in hand, and for the module's top body.
    maps: [export::Maps; 2],
    function_count: u32,
}

/// What has become of some items that follow one another.
pub struct Unit<S: Sink = TextSink> {
    part: S::Part,
    fragment: ll::Fragment,
    lent: Vec<Attr>,
    debug_roots: Vec<debug_info::Root>,
}

impl<'a> Exporter<'a> {
    /// `symbols` are the module's. Its ops need not be those that are exported: they may be their sources.
    pub fn new(module: &'a Module, symbols: &'a Symbols<'a>, hooks: &'a Hooks, options: Options) -> Result<Self> {
        let ctx = symbols.root().ctx;
        let root = module.root(ctx);
        validate::check_module(symbols)?;
        let line_tables =
            options.line_tables.then(|| LineTables::new(ctx, &module.source, root.loc(), EmissionKind::Full));
        Ok(Self {
            ctx,
            module,
            symbols,
            hooks,
            llvm: ll::Context::new(options.target),
            judge: options.judge,
            line_tables,
            substitutes: default(),
        })
    }

    /// Makes hooks find `lowered` in place of the module's op of that name, so that they can export its regions.
    pub fn substitute(&mut self, lowered: OpRef<'a>) {
        self.substitutes.extend(lowered.symbol_name().map(|name| (name, lowered)));
    }

    /// Exports the outermost ops of `body`, which are items of the module, for [`Scratch::take_unit`].
    pub fn add(&self, scratch: &mut Scratch<impl Sink>, body: &Body) -> Result<()> {
        let Some(first) = body.first_op(Body::ROOT) else { return Ok(()) };
        let located = self.line_tables.as_ref().map(|tables| {
            let mut copy = body.clone();
            body.ops(Body::ROOT).for_each(|item| tables.add(&mut copy, item));
            copy
        });
        let body = located.as_ref().unwrap_or(body);
        let mut cx = Export::new(self, &mut scratch.buffers, body.op(self.ctx, first), &[]);
        body.ops(Body::ROOT).try_for_each(|item| cx.item(item, &mut scratch.sink))
    }

    /// Takes the module op itself through the hooks, and has `sink` write the whole module. The units are in its order.
    pub fn finish<S: Sink>(&self, sink: S, units: Vec<Unit<S>>, out: &mut dyn Write) -> Result<()> {
        self.module.source.release();
        let (mut parts, mut fragments, mut lent, mut roots) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        for unit in units {
            parts.push(unit.part);
            fragments.push(unit.fragment);
            lent.extend(unit.lent);
            roots.extend(unit.debug_roots);
        }
        let (root, Scratch { mut sink, mut buffers }) = (self.module.root(self.ctx), Scratch::new(sink));
        let mut cx = Export::new(self, &mut buffers, root, &fragments);
        cx.item(root.id, &mut sink)?;
        metadata::module::complete(&mut cx)?;
        drop(cx);
        let nodes = debug_info::define_nodes(self.ctx, &self.llvm, &roots, &mut buffers.fragment, &sink)?;
        fragments.push(buffers.fragment);
        let mut module =
            ll::Module::merge(&self.llvm, &fragments, &mut sink).map_err(|refusal| root.error(refusal.reason))?;
        (module.source_filename, module.node_numbers) = (self.module.source.name().as_bytes(), nodes.numbers);
        for value in lent {
            module.lend(value.number(), constants::lent_bytes(self.ctx, value.number()));
        }
        parts.extend([sink.take()].into_iter().chain(nodes.parts));
        sink.finish(&self.llvm, &module, parts, out).map_err(|error| match error.downcast::<ll::Refusal>() {
            Ok(refusal) => Error::new(refusal).at(root.loc()),
            Err(error) => Error::new(format_args!("cannot write the output: {error}")),
        })
    }
}
