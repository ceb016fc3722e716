//! A whole file: its top level in one body, and each function in a body of its own.
//!
//! A function that is *detached* leaves a stub in the top body: the same op with one empty block. Threads look
//! up one another's signatures there while they parse, change and drop the functions themselves. Detaching
//! is never required, and [`Module::attach_all`] gives one plain tree.

use std::cell::Cell;
use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rayon::prelude::*;

use super::{Attr, Block, Body, Context, HashMap, Loc, Name, Op, OpRef, OpState, Region, Symbols};
use crate::builtin;
use crate::declare::{Declared, Trait};
use crate::diagnostic::Result;
use crate::source::Source;
use crate::text::{Definitions, Skipped};

/// A count of ops.
const WORTH_COPYING: usize = 10_000;

thread_local! {
    static IN_HAND: Cell<Loc> = const { Cell::new(Loc::UNKNOWN) };
}

/// A module op, and all that it holds.
pub struct Module {
    /// The text that the ops' locations point into.
    pub source: Arc<Source>,
    /// Holds the module op, in [`Body::ROOT`].
    pub top: Body,
    /// The module op.
    pub op: Op,
    pub(crate) detached: HashMap<Op, Detached>,
    pub(crate) definitions: Arc<Definitions>,
    /// In the order of the file.
    pub external_resources: Vec<ExternalResource>,
}

pub(crate) enum Detached {
    /// With the function, once another has asked to see it.
    Unread(Unread, OnceLock<Result<Box<Body>>>),
    Parsed(Box<Body>),
}

pub(crate) enum Unread {
    Text(Skipped),
    Encoded(Arc<dyn Decoder>, Range<usize>),
}

/// Reads the functions of a file that is not text.
pub trait Decoder: Send + Sync {
    /// Makes the whole function of `stub` in `body`, and does not link it. Its body is `place` of the module's source.
    fn function(&self, ctx: &Context, module: &Module, stub: Op, place: Range<usize>, body: &mut Body) -> Result<Op>;
}

/// An entry of `external_resources`, which is only carried along.
#[derive(Clone)]
#[allow(missing_docs)]
pub struct ExternalResource {
    pub group: Name,
    pub key: Name,
    pub value: Attr,
}

/// A copy of a body that has grown takes fewer allocations, and less memory, than growing anew.
fn kept(scratch: &mut Body) -> Box<Body> {
    Box::new(if scratch.op_count() < WORTH_COPYING { scratch.clone() } else { std::mem::take(scratch) })
}

impl Module {
    /// An empty `builtin.module`. Offsets in the ops put into it refer to `source`.
    pub fn new(source: Arc<Source>) -> Self {
        let (mut top, mut state) = (Body::default(), OpState::new(builtin::ModuleOp::def(), Loc::UNKNOWN));
        state.regions.push(top.new_region_with_block(&[], Loc::UNKNOWN).0);
        let op = top.create(&state);
        Self::of(source, top, op)
    }

    /// `op` is not linked, and has one region with one block.
    pub fn of(source: Arc<Source>, mut top: Body, op: Op) -> Self {
        top.append(Body::ROOT, op);
        Self { source, top, op, detached: HashMap::new(), definitions: Arc::default(), external_resources: Vec::new() }
    }

    /// A file whose outermost ops are in the one block of `region`. Unless they are just a module op, they are put in
    /// one, which lies at `offset`.
    pub fn of_file(ctx: &Context, source: Arc<Source>, mut top: Body, region: Region, offset: usize) -> Self {
        let is_module =
            |&op: &Op| top.def(op).traits.has(Trait::Root) && top.regions(op).len() == 1 && top.next_op(op).is_none();
        let only = top.entry(region).and_then(|block| top.first_op(block)).filter(is_module);
        let op = only.inspect(|&only| top.unlink(only)).unwrap_or_else(|| {
            let loc = Loc::at(offset).spelled_as(Some(ctx.file_location(ctx.name(source.name()), 0, 0)));
            top.create(&OpState::of(ctx, builtin::ModuleOp { body: region, ..Default::default() }, loc))
        });
        Self::of(source, top, op)
    }

    /// A copy of a module that is nested in this one, as a module of its own.
    pub fn extract(&self, nested: OpRef) -> Self {
        let mut top = Body::default();
        let op = top.copy_from(nested.body, nested.id);
        Self::of(self.source.clone(), top, op)
    }

    /// The module op, to read.
    pub fn root<'a>(&'a self, ctx: &'a Context) -> OpRef<'a> {
        self.top.op(ctx, self.op)
    }

    /// The module op's block.
    pub fn block(&self) -> Block {
        self.top.entry(self.top.regions(self.op)[0]).unwrap_or(Body::ROOT)
    }

    /// The ops directly in the module, in order.
    pub fn items(&self) -> Vec<Op> {
        self.top.entry(self.top.regions(self.op)[0]).map(|block| self.top.ops(block).collect()).unwrap_or_default()
    }

    /// A table of the symbols that the module has now.
    pub fn symbols<'a>(&'a self, ctx: &'a Context) -> Symbols<'a> {
        let mut symbols = Symbols::new(self.root(ctx));
        symbols.module = Some(self);
        symbols
    }

    /// Whether the item is a function whose body is kept apart.
    pub fn is_stub(&self, item: Op) -> bool {
        self.detached.contains_key(&item)
    }

    /// An item with all that it holds. A function that is still unread stays a stub.
    pub fn whole<'a>(&'a self, ctx: &'a Context, item: Op) -> OpRef<'a> {
        match self.detached.get(&item) {
            Some(Detached::Parsed(body)) => body.op(ctx, body.first_op(Body::ROOT).unwrap_or_default()),
            _ => self.top.op(ctx, item),
        }
    }

    /// As [`Module::whole`], but a function that is still unread is parsed.
    pub(crate) fn parsed<'a>(&'a self, ctx: &'a Context, item: Op, scratch: &mut Body) -> Result<OpRef<'a>> {
        let Some(Detached::Unread(_, shown)) = self.detached.get(&item) else { return Ok(self.whole(ctx, item)) };
        // Parsing may take up another thread's job, which may ask too, so nothing waits for it.
        let shown = shown.get().unwrap_or_else(|| {
            scratch.clear();
            let parsed = self.fill(ctx, item, scratch).map(|_| kept(scratch));
            shown.get_or_init(|| parsed)
        });
        let body = shown.as_deref().map_err(Clone::clone)?;
        Ok(body.op(ctx, body.first_op(Body::ROOT).unwrap_or_default()))
    }

    /// Makes a function with one empty block the stub of one that `decoder` reads when it is needed.
    pub fn defer(&mut self, stub: Op, decoder: Arc<dyn Decoder>, place: Range<usize>) {
        self.detached.insert(stub, Detached::Unread(Unread::Encoded(decoder, place), OnceLock::new()));
    }

    /// Whether items pass values to one another, so that none can be [loaded](Module::load) alone.
    pub fn has_top_level_values(&self) -> bool {
        self.items().into_iter().any(|item| self.top.results(item).len() > 0)
    }

    /// The place of the item that this thread works on, for the report of a crash.
    pub fn item_in_hand() -> Loc {
        IN_HAND.get()
    }

    /// Notes that this thread turns to an item, as [`Module::load`] does.
    pub fn take_in_hand(&self, item: Op) {
        IN_HAND.set(self.top.loc(item));
    }

    /// Makes `body` hold the item and nothing else, by parsing or copying it.
    pub fn load(&self, ctx: &Context, item: Op, body: &mut Body) -> Result<Op> {
        self.take_in_hand(item);
        if let Some(Detached::Parsed(parsed)) = self.detached.get(&item) {
            body.clone_from(parsed);
            return Ok(self.whole(ctx, item).id);
        }
        body.clear();
        self.fill(ctx, item, body)
    }

    fn fill(&self, ctx: &Context, item: Op, body: &mut Body) -> Result<Op> {
        let op = match self.detached.get(&item) {
            Some(Detached::Unread(Unread::Text(skipped), _)) => skipped.parse(ctx, self, item, body)?,
            Some(Detached::Unread(Unread::Encoded(decoder, place), _)) => {
                decoder.function(ctx, self, item, place.clone(), body)?
            }
            _ => body.copy_from(&self.top, item),
        };
        body.append(Body::ROOT, op);
        Ok(op)
    }

    /// Parses, in parallel, the functions that are still unread.
    pub fn parse_functions(&mut self, ctx: &Context) -> Result<()> {
        for function in self.detached.values_mut() {
            if let Detached::Unread(_, shown) = function
                && let Some(Ok(body)) = shown.take()
            {
                *function = Detached::Parsed(body);
            }
        }
        let is_unread = |item: &Op| matches!(self.detached.get(item), Some(Detached::Unread(..)));
        let parse = |body: &mut Body, item| self.load(ctx, item, body).map(|_| (item, Detached::Parsed(kept(body))));
        let unread = self.items().into_par_iter().filter(is_unread);
        let parsed: Vec<_> = unread.map_init(Body::default, parse).collect::<Result<_>>()?;
        self.detached.extend(parsed);
        Ok(())
    }

    /// Moves every function into the top body.
    pub fn attach_all(&mut self, ctx: &Context) -> Result<()> {
        self.parse_functions(ctx)?;
        for item in self.items() {
            if let Some(Detached::Parsed(body)) = self.detached.remove(&item) {
                let whole = self.top.copy_from(&body, body.first_op(Body::ROOT).unwrap_or_default());
                self.top.insert_after(self.block(), Some(item), whole);
                self.top.unlink(item);
            }
        }
        Ok(())
    }

    /// The same module op with nothing in it, to be filled by [`Module::push`].
    pub fn emptied(&self) -> Self {
        let (mut top, mut state) = (Body::default(), self.top.state(self.op));
        state.regions[0] = top.new_region_with_block(&[], Loc::UNKNOWN).0;
        let op = top.create(&state);
        Self { external_resources: self.external_resources.clone(), ..Self::of(self.source.clone(), top, op) }
    }

    /// As [`Module::load`], but without a copy if the item is a stub. It must then be [replaced](Module::replace) or
    /// unlinked.
    pub fn take(&mut self, ctx: &Context, item: Op) -> Result<Body> {
        let mut body = Body::default();
        match self.detached.get_mut(&item) {
            Some(Detached::Parsed(parsed)) => std::mem::swap(&mut body, parsed),
            _ => _ = self.load(ctx, item, &mut body)?,
        }
        self.detached.remove(&item);
        Ok(body)
    }

    /// Puts the one outermost op of `body` in the place of an item.
    pub fn replace(&mut self, item: Op, body: Body) {
        self.push(body);
        let (block, new) = (self.block(), self.top.last_op(self.block()).unwrap_or(item));
        self.top.unlink(new);
        self.top.insert_after(block, Some(item), new);
        self.top.unlink(item);
    }

    /// Appends the outermost ops of `body`. A function that is alone there stays detached, which saves a copy.
    pub fn push(&mut self, body: Body) {
        let block = self.block();
        let is_definition = |&op: &Op| {
            body.def(op).traits.has(Trait::Function)
                && matches!(body.regions(op), &[only] if body.entry(only).is_some())
        };
        match body.first_op(Body::ROOT).filter(|&op| body.next_op(op).is_none()).filter(is_definition) {
            Some(function) => {
                let mut state = body.state(function);
                state.regions[0] = self.top.new_region_with_block(&[], Loc::UNKNOWN).0;
                let stub = self.top.create(&state);
                self.top.append(block, stub);
                self.detached.insert(stub, Detached::Parsed(Box::new(body)));
            }
            None => body.ops(Body::ROOT).for_each(|op| {
                let copy = self.top.copy_from(&body, op);
                self.top.append(block, copy);
            }),
        }
    }
}
