//! Aliases: their table, and reading their definitions, many at a time.

use std::ops::RangeInclusive;

use rayon::prelude::*;
use smallvec::SmallVec;

use super::Parser;
use super::ahead::ReadAhead;
use super::file::Access;
use crate::diagnostic::Result;
use crate::ir::{Attr, AttrKind, Body, HashMap, Loc};
use crate::word::Word;
use crate::{ensure, limits};

/// How many definitions are read at once. One that names another of its batch is read again afterwards, so a batch
/// grows only while those are rare.
const BATCH: RangeInclusive<usize> = 256..=8192;
/// How many of them a thread takes at a time.
const SHARE: usize = 32;

/// How large something is once its aliases are expanded.
#[derive(Clone, Copy, Default)]
pub(super) struct Extent {
    pub depth: u32,
    pub size: u64,
}

#[derive(Clone, Copy)]
pub(super) struct Alias {
    /// A type goes as the attribute that holds it.
    pub value: Attr,
    pub offset: u32,
    /// Its [`Extent`], which the limits keep small.
    pub size: u32,
    pub depth: u16,
    pub is_location: bool,
}

const _: () = assert!(limits::ALIAS_EXPANSION <= u32::MAX as u64 && limits::NESTING <= u16::MAX as u32);

/// Aliases by name, with the sigil. Printers make names such as `#loc12`, whose number indexes a list for the stem.
#[derive(Default)]
pub(super) struct Aliases {
    numbered: HashMap<Stem, Vec<Option<Alias>>>,
    /// How many more slots the lists may have, which bounds the memory that a large number takes.
    spare_slots: usize,
    others: HashMap<SmallVec<[u8; 24]>, Alias>,
}

#[derive(PartialEq, Eq)]
struct Stem(Box<[u8]>);

impl std::hash::Hash for Stem {
    fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
        Word(&self.0).hash(state);
    }
}

impl hashbrown::Equivalent<Stem> for Word<'_> {
    #[inline]
    fn equivalent(&self, stem: &Stem) -> bool {
        *self == Word(&stem.0)
    }
}

/// Splits off up to nine final digits, unless they start with a zero: `#a01` is not `#a1`.
#[inline]
fn stem_and_number(name: &[u8]) -> Option<(&[u8], usize)> {
    let (mut stem, mut number, mut weight) = (name, 0, 1);
    while let ([rest @ .., digit @ b'0'..=b'9'], ..1_000_000_000) = (stem, weight) {
        (stem, number, weight) = (rest, number + weight * usize::from(digit - b'0'), weight * 10);
    }
    (*name.get(stem.len())? != b'0').then_some((stem, number))
}

impl Aliases {
    pub fn for_text(length: usize) -> Self {
        Self { spare_slots: length / 32, ..Self::default() }
    }

    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<Alias> {
        let numbered = stem_and_number(name).and_then(|(stem, number)| *self.numbered.get(&Word(stem))?.get(number)?);
        numbered.or_else(|| self.others.get(name).copied())
    }

    /// Whether the name is new.
    fn insert(&mut self, name: &[u8], alias: Alias) -> bool {
        if let Some((stem, number)) = stem_and_number(name).filter(|_| !self.others.contains_key(name)) {
            let list = match self.numbered.get_mut(&Word(stem)) {
                Some(list) => list,
                None => self.numbered.entry(Stem(stem.into())).or_default(),
            };
            let added = (number + 1).saturating_sub(list.len());
            if added <= self.spare_slots {
                self.spare_slots -= added;
                list.resize(list.len() + added, None);
                return list[number].replace(alias).is_none();
            }
        }
        self.others.insert(name.into(), alias).is_none()
    }
}

struct Definition<'a> {
    name: &'a [u8],
    alias: Alias,
    end: usize,
}

#[derive(Default)]
pub(super) struct Batches<'a> {
    ahead: ReadAhead<Definition<'a>>,
    size: usize,
}

impl<'a> Parser<'a> {
    pub(super) fn alias_definition(&mut self, batches: &mut Batches<'a>) -> Result<()> {
        let (start, guess) = (self.position, batches.ahead.take(self, |p| p.read_definitions(&mut batches.size)));
        let Definition { name, alias, end } = guess.map_or_else(|| self.definition(), Ok)?;
        self.advance_to(end);
        self.definitions.note_read(self.position - start);
        if let Access::Growing(definitions) = &mut self.definitions {
            let is_new = definitions.aliases.insert(name, alias);
            ensure!(is_new, at Loc::at(start), "`{}` is defined twice", name.escape_ascii());
        }
        Ok(())
    }

    /// Reads ahead, on the guess that each line that starts with `#` is a definition.
    fn read_definitions(&self, size: &mut usize) -> ReadAhead<Definition<'a>> {
        let (ctx, text, known) = (self.ctx, self.text, &*self.definitions);
        let (mut starts, mut end) = (SmallVec::<[usize; SHARE]>::new(), self.position);
        while starts.len() < (*size).max(*BATCH.start()) && self.byte_at(end) == b'#' {
            starts.push(end);
            end = memchr::memchr(b'\n', &text[end..]).map_or(text.len(), |length| end + length + 1);
        }
        if starts.len() <= SHARE {
            return ReadAhead::new([], end);
        }
        let read_share = |starts: &[usize]| {
            let mut p = Parser::new(ctx, text, starts[0], Access::Complete(known), Body::default());
            let mut definitions = Vec::with_capacity(starts.len());
            for &start in starts {
                p.advance_to(start);
                p.open_types.clear();
                let Ok(Definition { name, alias, end }) = p.definition() else { continue };
                definitions.push((start, Definition { name: &text[start..][..name.len()], alias, end }));
            }
            definitions
        };
        let shares: Vec<_> = starts.par_chunks(SHARE).map(read_share).collect();
        let failures = starts.len() - shares.iter().map(Vec::len).sum::<usize>();
        *size = (if failures * 16 < starts.len() { 2 * starts.len() } else { starts.len() / 2 }).min(*BATCH.end());
        ReadAhead::new(shares.into_iter().flatten(), end)
    }

    fn definition(&mut self) -> Result<Definition<'a>> {
        let (ctx, loc, start) = (self.ctx, self.loc(), self.position);
        let name = &self.text[start..start + 1 + self.suffix()?.len()];
        ensure!(!name.contains(&b'.'), at loc, "an alias cannot have a `.` in its name: that is for dialects");
        self.expect("=")?;
        // What is recalled is not measured.
        (self.extent, self.may_recall) = (Extent::default(), false);
        let value = match (name[0], self.hooks) {
            (b'!', Some(hooks)) => hooks.aliased_type(self, name)?.into(),
            (b'!', None) => self.ty()?.into(),
            _ => self.attr()?,
        };
        self.may_recall = self.hooks.is_none();
        let kind = value.kind(ctx);
        let is_location = matches!(kind, AttrKind::Location(_));
        // These are printed and exported once, however often they are used.
        let is_shared = is_location || matches!(kind, AttrKind::Record { def, .. } if def.alias.is_some());
        let Extent { depth, size } = if is_shared { Extent::default() } else { self.extent };
        let (shown, limit) = (name.escape_ascii(), limits::ALIAS_EXPANSION);
        ensure!(size <= limit, at loc, "`{shown}` expands to more than {limit} types and attributes, which is the limit");
        let alias = Alias { value, offset: start as u32, size: size as u32, depth: depth as u16, is_location };
        Ok(Definition { name, alias, end: self.previous_end })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::ir::{Context, Type};
    use crate::source::Source;
    use crate::text::{Order, parse_module};

    /// The numbers that `names` stand for, when `text` is read on two threads.
    fn values(text: &str, names: &[&str]) -> Option<Vec<i64>> {
        let (ctx, source) = (Context::default(), Arc::new(Source::new("", text.to_owned())));
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let module = pool.install(|| parse_module(&ctx, source, Order::Skipping)).ok()?;
        let value = |name: &&str| module.definitions.aliases.get(name.as_bytes()).unwrap().value;
        assert!(names.iter().all(|name| value(name).ty(&ctx) == Some(Type::I64)));
        names.iter().map(|name| value(name).as_int(&ctx)).collect()
    }

    fn numbered(count: usize) -> String {
        (1..=count).map(|number| format!("#a{number} = {number}\n")).collect()
    }

    #[test]
    fn names_that_spell_one_number_differ() {
        let text = numbered(50) + "#a01 = -1\n#a = -2\n#a0 = -3\n#a999999999 = -4\n#a10000000001 = -5\n#1 = -6\n";
        let names = ["#a1", "#a01", "#a", "#a0", "#a999999999", "#a10000000001", "#1"];
        assert_eq!(values(&text, &names), Some(vec![1, -1, -2, -3, -4, -5, -6]));
    }

    #[test]
    fn reading_ahead_changes_nothing() {
        let text = numbered(600) + "#b = #a600 #c = 7\n#d =\n#b\n#e = 8\n";
        assert_eq!(values(&text, &["#a512", "#a513", "#b", "#c", "#d", "#e"]), Some(vec![512, 513, 600, 7, 600, 8]));
        assert_eq!(values(&(numbered(600) + "#a599 = 0\n"), &[]), None);
        assert_eq!(values(&format!("#b = #a1\n{}", numbered(600)), &[]), None);
    }
}
