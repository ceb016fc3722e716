//! A file's sections, and the tables that are read before any op.
//!
//! No count is believed unless the bytes that follow have room for as many things, so memory is linear in the file.

mod affine;
mod attributes;
mod cursor;
mod distinct;
mod entries;
mod index;
mod llvm;
mod ops;
mod properties;
mod resources;
mod types;

use std::ops::Range;
use std::sync::{Arc, OnceLock};

use rappel_core::builtin::UNREGISTERED;
use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_core::source::{BYTECODE_MAGIC, Source};
use rappel_core::text::Snippets;

pub use self::cursor::byte;
use self::cursor::{Cursor, damage, sound, within};
use self::entries::Table;
use self::index::Index;
use self::properties::PropertySet;
use crate::dating::{Dating, Releases};
use crate::format::{VERSION, section, since};
use crate::layout::Layout;

/// How many times the file's length the names of its ops may take, which share their parts.
const NAME_EXPANSION: usize = 64;

/// What all threads share while they read a file.
pub struct File {
    pub source: Arc<Source>,
    pub dating: Arc<Dating>,
    version: u8,
    index: Arc<Index>,
    /// Where each lies, and its handle once it has been used.
    strings: Vec<(Range<u32>, OnceLock<Name>)>,
    known: Table,
    dialects: Vec<Name>,
    kinds: Vec<OpKind>,
    properties: Vec<PropertySet>,
    resources: Vec<Resource>,
    external_resources: Vec<ExternalResource>,
    snippets: Snippets,
    /// The subprograms that are spelled as an earlier entry is.
    twins: OnceLock<HashSet<usize>>,
    ops: Range<usize>,
}

struct OpKind {
    name: Name,
    /// `None` if such an op is refused.
    def: Option<&'static OpDef>,
    /// Whether its writer knew it, and so stored its properties by position.
    was_registered: bool,
    /// Each that the producer may have had, the latest first.
    layouts: Vec<(Releases, Layout)>,
}

/// The version, the producer's name, and all that follows.
pub fn header(source: &Source) -> Result<(u8, &[u8], Cursor<'_>)> {
    let bytes = source.text();
    ensure!(bytes.len() <= limits::SOURCE_SIZE, "the file is larger than 4 GiB, which is the limit");
    sound!(source.is_bytecode(), 0, "it does not start as bytecode does");
    let mut cursor = Cursor::new(bytes, BYTECODE_MAGIC.len()..bytes.len());
    let (loc, version) = (byte(cursor.at), cursor.number()?);
    ensure!(version <= VERSION.into(), at loc, "this is bytecode of version {version}, and the latest known is {VERSION}");
    let length = cursor.rest().iter().take_while(|&&byte| byte != 0).count();
    let name = cursor.split(length as u64 + 1)?.rest();
    Ok((version as u8, &name[..length], cursor))
}

fn sections(mut cursor: Cursor) -> Result<[Option<Cursor>; section::NAMES.len()]> {
    let mut found = [None; section::NAMES.len()];
    while cursor.left() > 0 {
        let (at, (id, contents)) = (cursor.at, cursor.section()?);
        let id = within(at, id.into(), found.len(), "kind of section")?;
        sound!(found[id].replace(contents).is_none(), at, "there is a second section for {}", section::NAMES[id]);
    }
    Ok(found)
}

impl File {
    /// With `declaring`, an op that only that context knows is read as an unregistered one with named properties.
    pub fn open(
        ctx: &Context,
        declaring: Option<&Context>,
        source: &Arc<Source>,
        dating: &Arc<Dating>,
    ) -> Result<Arc<Self>> {
        let (version, _, cursor) = header(source)?;
        let sections = sections(cursor)?;
        let needed = |id: u8| {
            let missing = || format!("it ends without a section for {}", section::NAMES[usize::from(id)]);
            sections[usize::from(id)].ok_or_else(|| damage(source.text().len(), missing()))
        };
        let mut file = Self {
            source: source.clone(),
            dating: dating.clone(),
            version,
            index: default(),
            strings: Vec::new(),
            known: default(),
            dialects: Vec::new(),
            kinds: Vec::new(),
            properties: Vec::new(),
            resources: Vec::new(),
            external_resources: Vec::new(),
            snippets: Snippets::new(ctx),
            twins: OnceLock::new(),
            ops: needed(section::OPS)?.place(),
        };
        // The dialects need the strings, and the entries need the dialects.
        let mut index = Index::default();
        index.find_strings(needed(section::STRINGS)?)?;
        file.strings = index.strings.iter().map(|place| (place.clone(), OnceLock::new())).collect();
        file.read_dialects(ctx, declaring, needed(section::DIALECTS)?)?;
        index.find_entries(&file.dialects, needed(section::ENTRY_SIZES)?, needed(section::ENTRIES)?)?;
        index.find_positions(source.text(), ctx.name("builtin"));
        (file.known, file.index) = (Table::new(index.entry_count()), Arc::new(index));
        source.set_positions(file.index.clone());
        if version >= since::PROPERTIES {
            file.find_properties(needed(section::PROPERTIES)?)?;
        }
        if needed(section::RESOURCES).or_else(|_| needed(section::RESOURCE_SIZES)).is_ok() {
            file.read_resources(ctx, needed(section::RESOURCE_SIZES)?, needed(section::RESOURCES)?)?;
        }
        Ok(Arc::new(file))
    }

    /// The name of each kind of op that it holds.
    pub fn op_names<'a>(&self, ctx: &'a Context) -> impl Iterator<Item = &'a [u8]> {
        self.kinds.iter().map(|kind| kind.name.bytes(ctx))
    }

    pub fn has_openmp(&self, ctx: &Context) -> bool {
        self.op_names(ctx).any(|name| name.starts_with(b"omp."))
    }

    #[inline]
    fn cursor(&self, place: Range<u32>) -> Cursor<'_> {
        Cursor::new(self.source.text(), place.start as usize..place.end as usize)
    }

    fn string_at(&self, ctx: &Context, at: usize, number: u64) -> Result<Name> {
        let (place, name) = &self.strings[within(at, number, self.strings.len(), "string")?];
        Ok(*name.get_or_init(|| ctx.name(self.cursor(place.clone()).rest())))
    }

    fn string(&self, ctx: &Context, cursor: &mut Cursor) -> Result<Name> {
        self.string_at(ctx, cursor.at, cursor.number()?)
    }

    /// A string, and the flag that goes with it from the version `since` on.
    fn flagged_string(&self, ctx: &Context, cursor: &mut Cursor, since: u8) -> Result<(Name, bool)> {
        let (at, (index, flag)) =
            (cursor.at, if self.version >= since { cursor.flagged()? } else { (cursor.number()?, false) });
        Ok((self.string_at(ctx, at, index)?, flag))
    }

    fn read_dialects(&mut self, ctx: &Context, declaring: Option<&Context>, mut cursor: Cursor) -> Result<()> {
        for _ in 0..cursor.count()? {
            let (name, has_version) = self.flagged_string(ctx, &mut cursor, since::DIALECT_VERSIONS)?;
            // Only its dialect can read a version, and none that Rappel knows has one.
            if has_version {
                cursor.nested_section(section::DIALECT_VERSION)?;
            }
            self.dialects.push(name);
        }
        if self.version >= since::OPTIONAL_ARGUMENT_LOCATIONS {
            cursor.count()?;
        }
        let (mut room, mut seen) = (NAME_EXPANSION * self.source.text().len(), HashSet::new());
        while cursor.left() > 0 {
            let dialect = self.dialects[cursor.index(self.dialects.len(), "dialect")?].bytes(ctx);
            for _ in 0..cursor.count()? {
                let (rest, was_registered) = self.flagged_string(ctx, &mut cursor, since::PROPERTIES)?;
                let name = if rest == Name::EMPTY { dialect.into() } else { [dialect, rest.bytes(ctx)].join(&b'.') };
                sound!(name.len() <= room, cursor.at, "the names of its ops are far longer than the file");
                room -= name.len();
                let kind = self.op_kind(ctx, declaring, &name, was_registered);
                sound!(seen.insert(kind.name), cursor.at, "the op `{}` is listed twice", name.escape_ascii());
                self.kinds.push(kind);
            }
        }
        Ok(())
    }

    fn op_kind(&self, ctx: &Context, declaring: Option<&Context>, name: &[u8], was_registered: bool) -> OpKind {
        let def = ctx.op_def(name).or_else(|| ctx.allows_unknown_op(name).then_some(&UNREGISTERED));
        let declared = declaring.unwrap_or(ctx).op_def(name);
        let mut layouts = Vec::<(Releases, Layout)>::new();
        if was_registered && (declared.is_some() || declaring.is_some()) {
            for release in self.dating.producer.releases().rev() {
                let (own, layout) =
                    (Releases::of(release..=release), Layout::of(name, declared, self.version, release));
                match layouts.last_mut() {
                    Some((releases, later)) if *later == layout => *releases = releases.with(own),
                    _ => layouts.push((own, layout)),
                }
            }
        }
        OpKind { name: ctx.name(name), def, was_registered, layouts }
    }

    fn find_properties(&mut self, mut cursor: Cursor) -> Result<()> {
        let count = if cursor.left() == 0 { 0 } else { cursor.count()? };
        self.properties = (0..count).map(|_| cursor.sized().map(PropertySet::at)).collect::<Result<_>>()?;
        cursor.finish("the properties")
    }
}
