//! Aliases by name. Threads add to the table while others read it.

use std::sync::OnceLock;

use crate::ir::Attr;
use crate::ir::intern::{Interner, hash_of};
use crate::limits;
use crate::word::{Word, same};

const STEMS: usize = 64;
/// How many slots a stem may try.
const PROBES: usize = 4;
const CHUNK: usize = 256;

#[derive(Clone, Copy)]
pub(super) struct Alias {
    /// A type goes as the attribute that holds it.
    pub value: Attr,
    pub offset: u32,
    /// Its [`Extent`](super::aliases::Extent), which the limits keep small.
    pub size: u32,
    pub depth: u16,
    pub is_location: bool,
}

const _: () = assert!(limits::ALIAS_EXPANSION <= u32::MAX as u64 && limits::NESTING <= u16::MAX as u32);

/// Names have their sigil. Printers make names such as `#loc12`, whose number indexes a list for the stem.
#[derive(Default)]
pub(super) struct Aliases {
    /// By hash.
    stems: Box<[OnceLock<Stem>]>,
    /// How many chunks a list has, which bounds the memory that large numbers take.
    chunk_count: usize,
    others: OnceLock<Interner<(Box<[u8]>, Alias)>>,
}

struct Stem {
    text: Box<[u8]>,
    chunks: Box<[OnceLock<Box<Chunk>>]>,
}

type Chunk = [OnceLock<Alias>; CHUNK];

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
        Self {
            stems: (0..STEMS).map(|_| OnceLock::new()).collect(),
            chunk_count: length / 64 / CHUNK,
            others: OnceLock::new(),
        }
    }

    #[inline]
    pub fn get(&self, name: &[u8]) -> Option<Alias> {
        match self.place(name, |slot, _| slot.get()) {
            Some((chunk, index)) => chunk.get()?[index].get().copied(),
            None => self.get_other(name),
        }
    }

    #[inline(never)]
    fn get_other(&self, name: &[u8]) -> Option<Alias> {
        let others = self.others.get()?;
        others.find(hash_of(Word(name)), |entry| same(&entry.0, name)).map(|number| others.get(number).1)
    }

    /// Gives what the name stands for, which is `alias` unless it was defined already.
    pub fn insert(&self, name: &[u8], alias: Alias) -> Alias {
        let chunks = || (0..self.chunk_count).map(|_| OnceLock::new()).collect();
        match self.place(name, |slot, text| Some(slot.get_or_init(|| Stem { text: text.into(), chunks: chunks() }))) {
            Some((chunk, index)) => {
                *chunk.get_or_init(|| Box::new([const { OnceLock::new() }; CHUNK]))[index].get_or_init(|| alias)
            }
            None => {
                let others = self.others.get_or_init(Interner::default);
                let matches = |name: &&[u8], entry: &(Box<[u8]>, _)| same(&entry.0, name);
                others.get(others.intern(hash_of(Word(name)), name, matches, |name, _| (name.into(), alias))).1
            }
        }
    }

    /// Where a name lies in its stem's list, unless it is among the others.
    #[inline(always)]
    fn place<'t>(
        &'t self,
        name: &[u8],
        open: impl Fn(&'t OnceLock<Stem>, &[u8]) -> Option<&'t Stem>,
    ) -> Option<(&'t OnceLock<Box<Chunk>>, usize)> {
        let (text, number) = stem_and_number(name).filter(|(_, number)| number / CHUNK < self.chunk_count)?;
        let hash = hash_of(Word(text)) as usize;
        let mut stems = (0..PROBES).map_while(|probe| open(&self.stems[hash.wrapping_add(probe) % STEMS], text));
        stems.find(|stem| same(&stem.text, text)).map(|stem| (&stem.chunks[number / CHUNK], number % CHUNK))
    }
}
