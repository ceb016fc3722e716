//! The table of attributes and types, whose entries are decoded when they are first used.
//!
//! Entries name one another in chains that are thousands long, so decoding does not recurse. An entry that lacks a part
//! stops, and starts again once the part is there. Two threads may decode the same entry, and the first result counts.

use std::sync::OnceLock;
use std::sync::atomic::AtomicBool;
use std::sync::atomic::Ordering::Relaxed;

use rappel_core::limits;
use rappel_core::prelude::*;

use super::cursor::{Cursor, byte, damage, located, sound, within};
use super::{File, distinct};

const CHUNK: usize = 32;

/// The entries that have been decoded. Most never are, so room for them is made a chunk at a time.
#[derive(Default)]
pub struct Table(Vec<OnceLock<Box<[OnceLock<Known>; CHUNK]>>>);

#[derive(Clone, Copy)]
struct Known {
    /// A type goes as the attribute that holds it.
    attr: Attr,
    extent: Extent,
}

/// How large something is with all its parts spelled out. The limits are those on an alias in text.
#[derive(Clone, Copy, Default)]
struct Extent {
    size: u32,
    depth: u32,
}

/// Why an entry is not made.
pub enum Stop {
    /// The parts that it lacks are now in [`Decoding::pending`].
    Waiting,
    Failed(Error),
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Failed(error)
    }
}

pub type Step<T> = Result<T, Stop>;

/// One thread's way to the entries.
pub struct Entries<'a> {
    pub file: &'a File,
    pub ctx: &'a Context,
    pub bytes: &'a [u8],
    /// The entries to decode, the next one last.
    pending: Vec<u32>,
    /// Those of them that have started.
    waiting: HashSet<u32>,
}

/// One attempt at one entry.
pub struct Decoding<'a> {
    pub file: &'a File,
    pub ctx: &'a Context,
    pub cursor: Cursor<'a>,
    pub index: usize,
    pending: &'a mut Vec<u32>,
    parts: Extent,
}

#[inline(always)]
fn held_type(entry: Attr) -> Type {
    entry.as_type().expect("an entry among the types is checked when it is decoded")
}

impl Table {
    pub fn new(count: usize) -> Self {
        Self((0..count.div_ceil(CHUNK)).map(|_| OnceLock::new()).collect())
    }

    #[inline(always)]
    fn get(&self, index: usize) -> Option<Known> {
        self.0[index / CHUNK].get()?[index % CHUNK].get().copied()
    }

    /// Gives the one that counts.
    fn set(&self, index: usize, known: Known) -> Known {
        *self.0[index / CHUNK].get_or_init(default)[index % CHUNK].get_or_init(|| known)
    }
}

impl File {
    /// Whether an entry is spelled as an earlier subprogram is. Two functions cannot share one.
    fn is_twin(&self, entry: usize) -> bool {
        let find = || {
            let (mut seen, text) = (HashSet::new(), |entry| self.index.entry(self.source.text(), entry).rest());
            let is_twin =
                |&entry: &usize| text(entry).starts_with(b"#llvm.di_subprogram<") && !seen.insert(text(entry));
            (0..self.index.attr_count).filter(is_twin).collect()
        };
        self.twins.get_or_init(find).contains(&entry)
    }

    #[inline(always)]
    fn attr_index(&self, cursor: &mut Cursor) -> Result<usize> {
        cursor.index(self.index.attr_count, "attribute")
    }

    #[inline]
    fn optional_attr_index(&self, cursor: &mut Cursor) -> Result<Option<usize>> {
        let (at, (index, is_there)) = (cursor.at, cursor.flagged()?);
        is_there.then(|| within(at, index, self.index.attr_count, "attribute")).transpose()
    }

    #[inline(always)]
    fn type_index(&self, at: usize, number: u64) -> Result<usize> {
        Ok(self.index.attr_count + within(at, number, self.index.entry_count() - self.index.attr_count, "type")?)
    }
}

impl<'a> Entries<'a> {
    pub fn new(file: &'a File, ctx: &'a Context) -> Self {
        Self { file, ctx, bytes: file.source.text(), pending: Vec::new(), waiting: HashSet::new() }
    }

    #[inline]
    pub fn attr(&mut self, cursor: &mut Cursor) -> Result<Attr> {
        self.get(self.file.attr_index(cursor)?)
    }

    #[inline]
    pub fn optional_attr(&mut self, cursor: &mut Cursor) -> Result<Option<Attr>> {
        self.file.optional_attr_index(cursor)?.map(|index| self.get(index)).transpose()
    }

    /// The number of a location, as the place of an op or an argument.
    #[inline(always)]
    pub fn loc(&mut self, cursor: &mut Cursor) -> Result<Loc> {
        let (at, index) = (cursor.at, self.file.attr_index(cursor)?);
        if self.file.index.is_position(index) { Ok(Loc::at(at)) } else { self.spelled_loc(at, index) }
    }

    fn spelled_loc(&mut self, at: usize, index: usize) -> Result<Loc> {
        let attr = self.get(index)?;
        sound!(attr.as_location(self.ctx).is_some(), at, "`{}` is not a location", self.ctx.show(attr));
        Ok(located(at, attr))
    }

    /// The type with a number that was read at the offset `at`.
    #[inline(always)]
    pub fn ty(&mut self, at: usize, number: u64) -> Result<Type> {
        self.get(self.file.type_index(at, number)?).map(held_type)
    }

    /// From the last one back. An error is left for whoever needs that type.
    pub fn decode_types_until(&mut self, stop: &AtomicBool) {
        for index in (self.file.index.attr_count..self.file.index.entry_count()).rev() {
            if stop.load(Relaxed) || self.get(index).is_err() {
                return;
            }
        }
    }

    #[inline(always)]
    fn get(&mut self, index: usize) -> Result<Attr> {
        match self.file.known.get(index) {
            Some(known) => Ok(known.attr),
            None => self.resolve(index),
        }
    }

    #[inline(never)]
    fn resolve(&mut self, mut index: usize) -> Result<Attr> {
        self.pending.clear();
        self.waiting.clear();
        loop {
            let (start, earlier) = (self.file.index.entry(self.bytes, index).at, self.pending.len());
            let outcome = self.file.known.get(index).map_or_else(|| self.decode(index), Ok);
            index = match outcome {
                Ok(known) => {
                    // Emptying a table that was once large would cost more.
                    if !self.waiting.is_empty() {
                        self.waiting.remove(&(index as u32));
                    }
                    let attr = self.file.known.set(index, known).attr;
                    let Some(next) = self.pending.pop() else { return Ok(attr) };
                    next as usize
                }
                Err(Stop::Failed(error)) => return Err(error.at(byte(start))),
                Err(Stop::Waiting) => {
                    self.waiting.insert(index as u32);
                    let is_cycle = self.pending[earlier..].iter().any(|part| self.waiting.contains(part));
                    sound!(!is_cycle, start, "an attribute or a type is a part of itself");
                    // In their order, so that the first error does not depend on what other threads have decoded.
                    self.pending.push(index as u32);
                    self.pending[earlier..].reverse();
                    self.pending.pop().expect("one was just pushed") as usize
                }
            }
        }
    }

    fn decode(&mut self, index: usize) -> Step<Known> {
        let (file, ctx) = (self.file, self.ctx);
        let (cursor, is_type) = (file.index.entry(self.bytes, index), index >= file.index.attr_count);
        let mut decoding = Decoding { file, ctx, cursor, index, pending: &mut self.pending, parts: default() };
        let attr = match file.index.dialect(index).map(|dialect| dialect.bytes(ctx)) {
            None => decoding.text(is_type)?,
            Some(b"builtin") if is_type => decoding.builtin_type()?.into(),
            Some(b"builtin") => decoding.builtin_attr()?,
            // Later releases have added parameters.
            Some(b"llvm") if !is_type && file.dating.producer.later_release().is_none() => decoding.llvm_attr()?,
            Some(dialect) => decoding.foreign(dialect, is_type)?,
        };
        decoding.cursor.finish("an attribute or a type")?;
        Ok(Known { attr, extent: decoding.extent_of(attr)? })
    }
}

impl Decoding<'_> {
    fn extent_of(&self, attr: Attr) -> Result<Extent> {
        let Extent { size, depth } = self.parts;
        match attr.kind(self.ctx) {
            // These are printed and exported once, however often they are used.
            AttrKind::Location(_) => return Ok(Extent { size: 1, depth: 0 }),
            AttrKind::Record { def, .. } if def.alias.is_some() => return Ok(Extent { size: 1, depth: 0 }),
            AttrKind::Type(_) if self.index < self.file.index.attr_count && size > 0 => return Ok(self.parts),
            _ => {}
        }
        if depth > limits::NESTING {
            return Err(limits::too_deep());
        }
        let limit = limits::ALIAS_EXPANSION.max(self.file.source.text().len() as u64);
        ensure!(u64::from(size) < limit, "this expands to more than {limit} types and attributes, which is the limit");
        Ok(Extent { size: size + 1, depth: depth + 1 })
    }

    fn text(&mut self, is_type: bool) -> Result<Attr> {
        let (file, start) = (self.file, self.cursor.at);
        let bytes = self.cursor.split(self.cursor.left() as u64)?.rest();
        let Some(text) = bytes.strip_suffix(&[0]) else { return Err(damage(start, "a text lacks its end")) };
        // Rappel gives each distinct attribute the number of its entry.
        let text = match file.dating.producer.is_rappel {
            true => text.into(),
            false => distinct::renumbered(text, self.index, || file.is_twin(self.index)),
        };
        let attr = file.snippets.parse(self.ctx, &text).map_err(|error| {
            Error::new(error.message()).at(byte(start + error.loc().offset().unwrap_or(0).min(bytes.len())))
        })?;
        sound!(!is_type || attr.as_type().is_some(), start, "`{}` is not a type", self.ctx.show(attr));
        Ok(attr)
    }

    /// Only its dialect can decode it. Where such attributes are ignored, one that says as much stands for it.
    fn foreign(&mut self, dialect: &[u8], is_type: bool) -> Result<Attr> {
        let (ctx, name) = (self.ctx, dialect.escape_ascii());
        let is_word = dialect.first().is_some_and(u8::is_ascii_alphabetic)
            && dialect.iter().all(|&byte| byte.is_ascii_alphanumeric() || byte == b'_');
        let is_ours = ctx.dialects().iter().any(|known| known.name.as_bytes() == dialect);
        ensure!(
            ctx.allow_foreign_attributes && is_word && !is_ours && !is_type,
            "this {} is in an encoding of the `{name}` dialect's own, which is not supported; have its producer write text",
            if is_type { "type" } else { "attribute" }
        );
        self.cursor.split(self.cursor.left() as u64)?;
        let text = ctx.name(format!("encoded<{}>", self.index));
        Ok(ctx.attr(AttrKind::Opaque { dialect: ctx.name(dialect), text, ty: Type::NONE }))
    }

    #[inline]
    fn part(&mut self, index: usize) -> Step<Attr> {
        let Some(Known { attr, extent }) = self.file.known.get(index) else {
            self.pending.push(index as u32);
            return Err(Stop::Waiting);
        };
        self.parts.size = self.parts.size.saturating_add(extent.size);
        self.parts.depth = self.parts.depth.max(extent.depth);
        Ok(attr)
    }

    #[inline]
    pub fn attr(&mut self) -> Step<Attr> {
        let index = self.file.attr_index(&mut self.cursor)?;
        self.part(index)
    }

    pub fn optional_attr(&mut self) -> Step<Option<Attr>> {
        self.file.optional_attr_index(&mut self.cursor)?.map(|index| self.part(index)).transpose()
    }

    pub fn ty(&mut self) -> Step<Type> {
        let index = self.file.type_index(self.cursor.at, self.cursor.number()?)?;
        self.part(index).map(held_type)
    }

    /// An attribute of which `read` can make something. `what` says what that takes.
    #[inline]
    pub fn attr_as<T>(&mut self, what: &str, read: impl FnOnce(Attr) -> Option<T>) -> Step<T> {
        let (at, attr) = (self.cursor.at, self.attr()?);
        read(attr).ok_or_else(|| damage(at, format_args!("`{}` is not {what}", self.ctx.show(attr))).into())
    }

    /// A string that is no attribute.
    pub fn string(&mut self) -> Result<Name> {
        self.file.string(self.ctx, &mut self.cursor)
    }

    /// A count, and that many items. It asks for all that it lacks at once, or a long list would take quadratic time.
    pub fn list<T>(&mut self, mut item: impl FnMut(&mut Self) -> Step<T>) -> Step<SmallVec<[T; 8]>> {
        let (mut items, count) = (SmallVec::new(), self.cursor.count()?);
        for _ in 0..count {
            match item(self) {
                Ok(item) => items.push(item),
                Err(Stop::Waiting) => {}
                Err(failure) => return Err(failure),
            }
        }
        if items.len() == count { Ok(items) } else { Err(Stop::Waiting) }
    }
}
