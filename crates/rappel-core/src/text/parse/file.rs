//! The top level of a file: its aliases, ops and resources.

use std::sync::{Arc, OnceLock};

use super::alias_table::{Alias, Aliases};
use super::recovery::Recovery;
use super::shortcuts::{ReadAhead, Spellings, TemplateTables};
use super::{Hooks, Parser};
use crate::diagnostic::Result;
use crate::ir::intern::{Interner, hash_of};
use crate::ir::{Attr, Blob, Block, Body, Context, Detached, ExternalResource, Loc, Module, Unread};
use crate::source::Source;
use crate::{bail, ensure, limits};

/// How a file is read.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Function bodies are skipped, to be read in parallel. An error may then not be the file's first, or even real.
    Skipping,
    /// The same with no guesses: each body is read once to find its end. Its error, if any, comes when it is loaded.
    Checking,
    /// Everything is read in order, into one body.
    Sequential,
}

/// Reads a file. Ops that are not all in one module are put in one.
pub fn parse_module(ctx: &Context, source: Arc<Source>, order: Order) -> Result<Module> {
    parse(ctx, source, order, None)
}

/// As [`parse_module`] in order, with a say for `hooks`.
pub fn parse_module_with(ctx: &Context, source: Arc<Source>, hooks: &dyn Hooks) -> Result<Module> {
    parse(ctx, source, Order::Sequential, Some(hooks))
}

fn parse(ctx: &Context, source: Arc<Source>, order: Order, hooks: Option<&dyn Hooks>) -> Result<Module> {
    let text = source.text();
    ensure!(text.len() <= limits::SOURCE_SIZE, "the file is larger than 4 GiB, which is the limit");
    let definitions = Definitions {
        source: Some(source.clone()),
        file: ctx.fresh_id(),
        spellings: Spellings::for_text(text.len()),
        templates: if order == Order::Skipping { TemplateTables::for_each_thread() } else { TemplateTables::default() },
        aliases: Aliases::for_text(text.len()),
        distinct: OnceLock::new(),
    };
    let mut p = Parser::new(ctx, text, 0, &definitions, Body::default());
    (p.hooks, p.may_recall, p.is_in_order) = (hooks, hooks.is_none(), true);
    (p.may_guess, p.skipped) = (order == Order::Skipping, (order != Order::Sequential).then(Vec::new));
    p.recovery = (!p.may_guess).then(Recovery::default);
    let (region, block) = p.body.new_region_with_block(&[], Loc::UNKNOWN);
    let outcome = p.file(block);
    let external_resources = p.conclude(outcome)?;
    let (top, skipped) = (std::mem::take(&mut p.body), p.skipped.take().unwrap_or_default());
    drop(p);

    let mut module = Module::of_file(ctx, source.clone(), top, region, 0);
    let is_nested = |(stub, _): &(_, _)| module.top.parent_op(*stub) != Some(module.op);
    if order != Order::Sequential && (skipped.iter().any(is_nested) || module.has_top_level_values()) {
        return parse_module(ctx, source, Order::Sequential);
    }
    let unread = |(stub, skipped)| (stub, Detached::Unread(Unread::Text(skipped), OnceLock::new()));
    module.detached = skipped.into_iter().map(unread).collect();
    (module.definitions, module.external_resources) = (Arc::new(definitions), external_resources);
    Ok(module)
}

/// What the top level defines for the bodies.
#[derive(Default)]
pub(crate) struct Definitions {
    source: Option<Arc<Source>>,
    pub(super) file: u32,
    pub(super) spellings: Spellings,
    pub(super) templates: TemplateTables,
    pub(super) aliases: Aliases,
    /// By number: the distinct attribute, and what it refers to.
    distinct: OnceLock<Interner<(u64, (Attr, Attr))>>,
}

impl Definitions {
    /// With nothing defined. Resources are those of `file`.
    pub(super) fn of_file(file: u32) -> Self {
        Self { file, ..Self::default() }
    }

    /// An alias that is defined before `offset`.
    #[inline]
    pub(super) fn alias(&self, name: &[u8], offset: usize) -> Option<Alias> {
        self.aliases.get(name).filter(|alias| (alias.offset as usize) < offset)
    }

    /// The location that `name`, with its `#`, stands for, wherever it is defined.
    #[inline]
    pub(super) fn location(&self, name: &[u8]) -> Option<Attr> {
        self.aliases.get(name).filter(|alias| alias.is_location).map(|alias| alias.value)
    }

    /// See [`Source::note_read`].
    pub(super) fn note_read(&self, length: usize) {
        self.source.iter().for_each(|source| source.note_read(length));
    }

    pub(super) fn distinct(&self, ctx: &Context, number: u64, referenced: Attr) -> (Attr, Attr) {
        let known = self.distinct.get_or_init(Interner::default);
        let store = |number, _: &mut _| (number, (ctx.distinct(referenced), referenced));
        known.get(known.intern(hash_of(number), number, |&number, entry| entry.0 == number, store)).1
    }
}

impl Parser<'_> {
    fn file(&mut self, block: Block) -> Result<Vec<ExternalResource>> {
        let (mut external, mut alone_until, mut items) = (Vec::new(), 0, ReadAhead::default());
        while self.position < self.text.len() {
            match self.peek() {
                b'#' | b'!' => self.alias_definitions(&mut alone_until)?,
                b'{' if self.at("{-#") => self.delimited("{-#", "#-}", |p| p.resource_section(&mut external))?,
                _ if self.may_guess => self.items(block, &mut items)?,
                _ => self.item(block)?,
            }
        }
        if self.has_lost_an_item() {
            return Ok(external);
        }
        self.scopes.finish(&mut self.body)?;
        self.check_blocks_are_defined()?;
        self.resolve_later_locations()?;
        Ok(external)
    }

    /// See [`Parser::trailing_location`].
    fn resolve_later_locations(&mut self) -> Result<()> {
        let skipped = self.skipped.iter_mut().flatten().flat_map(|(_, skipped)| &mut skipped.arguments);
        for loc in self.body.locs_mut().chain(skipped.map(|argument| &mut argument.loc)) {
            if let Some(name) = loc.spelled.and_then(Attr::as_string) {
                loc.spelled = self.definitions.location(name.bytes(self.ctx));
                ensure!(loc.spelled.is_some(), at * loc, "`{}` is not the alias of a location", name.text(self.ctx));
            }
        }
        Ok(())
    }

    /// `dialect_resources: { builtin: { key: "0x…" } }`, or the same for `external_resources`.
    fn resource_section(&mut self, external: &mut Vec<ExternalResource>) -> Result<()> {
        let (ctx, loc) = (self.ctx, self.loc());
        let is_external = match self.word()? {
            b"dialect_resources" => false,
            b"external_resources" => true,
            _ => bail!(at loc, "expected `dialect_resources` or `external_resources`"),
        };
        self.expect(":")?;
        self.delimited("{", "}", |p| {
            let (loc, group) = (p.loc(), ctx.name(p.word()?));
            ensure!(is_external || group.is(ctx, "builtin"), at loc, "only the builtin dialect has resources");
            p.expect(":")?;
            p.delimited("{", "}", |p| {
                let key = ctx.name(p.word_or_string()?);
                p.expect(":")?;
                if is_external {
                    return p.attr().map(|value| external.push(ExternalResource { group, key, value }));
                }
                let (loc, blob) = (p.loc(), p.hex_string()?);
                let alignment = blob.first_chunk().map(|&bytes| u32::from_le_bytes(bytes));
                ensure!(alignment.is_some_and(|a| a.count_ones() <= 1), at loc, "a blob starts with its alignment, a power of two in four bytes");
                ctx.resource(p.definitions.file, key).define(ctx, Blob::Spelled(blob));
                Ok(())
            })
        })
    }
}
