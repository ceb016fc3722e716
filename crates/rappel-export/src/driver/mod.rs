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

use crate::types::TypeCache;
use crate::{Hooks, constants, debug_info, intrinsics, ll, metadata, validate};

/// How a module is exported.
#[derive(Clone, Default)]
pub struct Options {
    /// Stands for the module's `llvm.target_triple`, `llvm.data_layout` and `dlti.dl_spec`.
    pub target: ll::Target,
    /// Whether functions that have no debug information get line tables.
    pub line_tables: bool,
}

/// The export of one module, which all threads share.
pub struct Exporter<'a> {
    pub(crate) ctx: &'a Context,
    pub(crate) module: &'a Module,
    pub(crate) symbols: &'a Symbols<'a>,
    pub(crate) hooks: &'a Hooks,
    pub(crate) llvm: ll::Context,
    line_tables: Option<LineTables<'a>>,
    substitutes: HashMap<Name, OpRef<'a>>,
}

/// The buffers and caches of one thread, for one exporter.
#[derive(Default)]
pub struct Scratch {
    function: ll::Function,
    unit: Unit,
    caches: Caches,
}

impl Scratch {
    /// Gets the memory for exporting a function of so many instructions, which an idle thread can do beforehand.
    pub fn make_room(&mut self, instructions: usize) {
        self.unit.fragment.make_room(&mut self.function, instructions);
    }

    /// What was exported since the last call.
    pub fn take_unit(&mut self) -> Unit {
        let (streamed, debug_roots) = (take(&mut self.unit.streamed), take(&mut self.caches.debug.roots));
        Unit { fragment: self.unit.fragment.take(), streamed, debug_roots }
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
    pub metadata: metadata::Cache,
    pub debug: debug_info::State,
    /// For the body in hand, and for the module's top body.
    maps: [export::Maps; 2],
    function_count: u32,
}

/// The LLVM IR of some items that follow one another.
#[derive(Default)]
pub struct Unit {
    fragment: ll::Fragment,
    /// The constants whose bytes go straight to the output.
    streamed: Vec<Attr>,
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
            line_tables,
            substitutes: default(),
        })
    }

    /// Makes hooks find `lowered` in place of the module's op of that name, so that they can export its regions.
    pub fn substitute(&mut self, lowered: OpRef<'a>) {
        self.substitutes.extend(lowered.symbol_name().map(|name| (name, lowered)));
    }

    /// Exports the outermost ops of `body`, which are items of the module, for [`Scratch::take_unit`].
    pub fn add(&self, scratch: &mut Scratch, body: &Body) -> Result<()> {
        let Some(first) = body.first_op(Body::ROOT) else { return Ok(()) };
        let located = self.line_tables.as_ref().map(|tables| {
            let mut copy = body.clone();
            body.ops(Body::ROOT).for_each(|item| tables.add(&mut copy, item));
            copy
        });
        let body = located.as_ref().unwrap_or(body);
        let mut cx = Export::new(self, scratch, body.op(self.ctx, first), &[]);
        body.ops(Body::ROOT).try_for_each(|item| cx.item(item))
    }

    /// Takes the module op itself through the hooks, and writes the whole module. The units are in its order.
    pub fn finish(&self, mut units: Vec<Unit>, out: &mut dyn Write) -> Result<()> {
        self.module.source.release();
        let (root, mut scratch) = (self.module.root(self.ctx), Scratch::default());
        let mut cx = Export::new(self, &mut scratch, root, &units);
        cx.item(root.id)?;
        metadata::module::complete(&mut cx)?;
        drop(cx);
        let mut last = scratch.take_unit();
        let roots: Vec<_> = units.iter().flat_map(|unit| &unit.debug_roots).copied().collect();
        let nodes = debug_info::define_nodes(self.ctx, &self.llvm, &roots, &mut last.fragment)?;
        units.push(last);
        let streamed = units.iter().flat_map(|unit| &unit.streamed);
        let streamed: Vec<_> = streamed.filter_map(|&value| constants::raw_bytes(self.ctx, value)).collect();
        let header =
            ll::ModuleHeader { source_filename: self.module.source.name().as_bytes(), node_numbers: &nodes.numbers };
        let fragments = units.into_iter().map(|unit| unit.fragment).chain(nodes.fragments).collect();
        ll::write_module(&self.llvm, header, fragments, &streamed, out)
            .map_err(|error| Error::new(format_args!("cannot write the output: {error}")))
    }
}
