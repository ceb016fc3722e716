//! The top level of a file: aliases, ops and resources.

use std::ops::Deref;
use std::sync::{Arc, Mutex, PoisonError};

use super::Parser;
use super::repeats::Spellings;
use crate::builtin::ModuleOp;
use crate::declare::Trait;
use crate::diagnostic::Result;
use crate::ir::{Attr, AttrKind, Block, Body, Context, Detached, ExternalResource, HashMap, Loc, Module, OpState};
use crate::source::Source;
use crate::{bail, ensure, limits};

#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Order {
    /// Function bodies are skipped, to be read in parallel. An error may then not be the file's first, or even real.
    Skipping,
    /// Everything is read in order.
    Sequential,
}

/// Reads a file. Ops that are not all in one module are put in one.
pub fn parse_module(ctx: &Context, source: Arc<Source>, order: Order) -> Result<Module> {
    let text = source.text();
    ensure!(text.len() <= limits::SOURCE_SIZE, "the file is larger than 4 GiB, which is the limit");
    ensure!(
        !text.starts_with(b"ML\xEFR"),
        "this is MLIR bytecode; turn it into text first, with `mlir-opt FILE -o FILE.mlir`"
    );
    let mut definitions =
        Definitions { file: ctx.fresh_id(), spellings: Spellings::for_text(text.len()), ..Definitions::default() };
    let mut p = Parser::new(ctx, text, 0, Access::Growing(&mut definitions), Body::default());
    p.skipped = (order == Order::Skipping).then(Vec::new);
    let (region, block) = p.body.new_region_with_block(&[], Loc::UNKNOWN);
    let external_resources = p.file(block)?;
    let (mut top, skipped) = (std::mem::take(&mut p.body), p.skipped.take().unwrap_or_default());
    drop(p);

    let is_module =
        |&op: &_| top.def(op).traits.has(Trait::Root) && top.regions(op).len() == 1 && top.next_op(op).is_none();
    let op = top.first_op(block).filter(is_module).inspect(|&only| top.unlink(only)).unwrap_or_else(|| {
        let mut loc = Loc::at(0);
        loc.spelled = Some(ctx.file_location(ctx.name(source.name()), 0, 0));
        top.create(&OpState::of(ctx, ModuleOp { body: region, ..ModuleOp::default() }, loc))
    });
    let mut module = Module::of(source.clone(), top, op);
    let is_nested = |(stub, _): &(_, _)| module.top.parent_op(*stub) != Some(op);
    if !skipped.is_empty() && (skipped.iter().any(is_nested) || module.has_top_level_values()) {
        return parse_module(ctx, source, Order::Sequential);
    }
    module.detached = skipped.into_iter().map(|(stub, skipped)| (stub, Detached::Text(skipped))).collect();
    (module.definitions, module.external_resources) = (Arc::new(definitions), external_resources);
    Ok(module)
}

/// How large something is once its aliases are expanded.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub depth: u32,
    pub size: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Alias {
    pub value: Attr,
    pub extent: Extent,
    offset: u32,
}

/// What the top level defines for the bodies.
#[derive(Default)]
pub(crate) struct Definitions {
    pub(super) file: u32,
    pub(super) spellings: Spellings,
    /// By name, with the sigil. A type goes as the attribute that holds it.
    aliases: HashMap<smallvec::SmallVec<[u8; 24]>, Alias>,
    /// By number: the distinct attribute, and what it refers to.
    distinct: Mutex<HashMap<u64, (Attr, Attr)>>,
}

pub(super) enum Access<'a> {
    Growing(&'a mut Definitions),
    Complete(&'a Definitions),
}

impl Deref for Access<'_> {
    type Target = Definitions;

    fn deref(&self) -> &Definitions {
        match self {
            Self::Growing(definitions) => definitions,
            Self::Complete(definitions) => definitions,
        }
    }
}

impl Access<'_> {
    pub(super) fn is_growing(&self) -> bool {
        matches!(self, Self::Growing(_))
    }
}

impl Definitions {
    /// An alias that is defined before `offset`.
    pub(super) fn alias(&self, name: &[u8], offset: usize) -> Option<Alias> {
        self.aliases.get(name).copied().filter(|alias| (alias.offset as usize) < offset)
    }

    /// The location that `#name` stands for, wherever it is defined.
    pub(super) fn location(&self, ctx: &Context, name: &[u8]) -> Option<Attr> {
        let mut key = smallvec::SmallVec::<[u8; 24]>::from_slice(b"#");
        key.extend_from_slice(name);
        Some(self.aliases.get(&key)?.value).filter(|attr| attr.as_location(ctx).is_some())
    }

    pub(super) fn distinct(&self, ctx: &Context, number: u64, referenced: Attr) -> (Attr, Attr) {
        let mut known = self.distinct.lock().unwrap_or_else(PoisonError::into_inner);
        *known.entry(number).or_insert_with(|| (ctx.distinct(referenced), referenced))
    }
}

impl Parser<'_> {
    fn file(&mut self, block: Block) -> Result<Vec<ExternalResource>> {
        let mut external = Vec::new();
        while self.position < self.text.len() {
            match self.peek() {
                b'#' | b'!' => self.alias_definition()?,
                b'{' if self.at("{-#") => self.delimited("{-#", "#-}", |p| p.resource_section(&mut external))?,
                _ => self.operation(block)?,
            }
        }
        self.scopes.finish(&mut self.body)?;
        self.check_blocks_are_defined()?;
        self.resolve_later_locations()?;
        Ok(external)
    }

    fn alias_definition(&mut self) -> Result<()> {
        let (ctx, loc, start) = (self.ctx, self.loc(), self.position);
        let name = &self.text[start..start + 1 + self.suffix()?.len()];
        let shown = name.escape_ascii();
        ensure!(!name.contains(&b'.'), at loc, "an alias cannot have a `.` in its name: that is for dialects");
        self.expect("=")?;
        // What is recalled is not measured.
        (self.extent, self.may_recall) = (Extent::default(), false);
        let value = if name[0] == b'!' { self.ty()?.into() } else { self.attr()? };
        self.may_recall = true;
        // These are printed and exported once, however often they are used.
        let is_shared = match value.kind(ctx) {
            AttrKind::Record { def, .. } => def.alias.is_some(),
            kind => matches!(kind, AttrKind::Location(_)),
        };
        let (extent, limit) = (if is_shared { Extent::default() } else { self.extent }, limits::ALIAS_EXPANSION);
        ensure!(extent.size <= limit, at loc, "`{shown}` expands to more than {limit} types and attributes, which is the limit");
        if let Access::Growing(definitions) = &mut self.definitions {
            let earlier = definitions.aliases.insert(name.into(), Alias { value, extent, offset: start as u32 });
            ensure!(earlier.is_none(), at loc, "`{shown}` is defined twice");
        }
        Ok(())
    }

    /// See [`Parser::trailing_location`].
    fn resolve_later_locations(&mut self) -> Result<()> {
        let skipped = self.skipped.iter_mut().flatten().flat_map(|(_, skipped)| &mut skipped.arguments);
        for loc in self.body.locs_mut().chain(skipped.map(|argument| &mut argument.loc)) {
            if let Some(name) = loc.spelled.and_then(Attr::as_string) {
                loc.spelled = self.definitions.location(self.ctx, name.bytes(self.ctx));
                ensure!(loc.spelled.is_some(), at * loc, "`#{}` is not the alias of a location", name.text(self.ctx));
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
                ctx.resource(p.definitions.file, key).define(ctx, blob);
                Ok(())
            })
        })
    }
}
