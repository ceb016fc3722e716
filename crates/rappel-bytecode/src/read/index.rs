//! Where the strings, attributes and types lie in a file.
//!
//! Nearly every op has a location of its own that is only a file, a line and a column, and making an attribute of each
//! would take as long as all else. So such an op gets no more than an offset, as in text, and the index finds its
//! position again for whoever asks.

use std::ops::Range;

use rappel_core::prelude::*;
use rappel_core::source::{Position, Positions};
use rayon::prelude::*;

use super::cursor::{Cursor, sound};
use crate::format::attr;

/// How many entries are worth a thread.
const SHARE: usize = 1 << 14;

#[derive(Default)]
pub struct Index {
    pub strings: Vec<Range<u32>>,
    /// Of the attributes, then of the types, and then where the last ends.
    starts: Vec<u32>,
    runs: Vec<Run>,
    pub attr_count: usize,
    /// A bit for each attribute, which says that it is only a position.
    positions: Vec<u64>,
}

/// Entries in a row that are encoded alike.
struct Run {
    first: usize,
    /// The one in whose encoding they are, unless they are text.
    dialect: Option<Name>,
}

impl Index {
    /// The sizes come first and in reverse order. Each string ends with a null byte.
    pub fn find_strings(&mut self, mut cursor: Cursor) -> Result<()> {
        let sizes: Result<Vec<_>> = (0..cursor.count()?).map(|_| cursor.number()).collect();
        for size in sizes?.into_iter().rev() {
            let Range { start, end } = cursor.split(size)?.narrow_place();
            sound!(size > 0, cursor.at, "a string lacks its end");
            self.strings.push(start..end - 1);
        }
        cursor.finish("the strings")
    }

    pub fn find_entries(&mut self, dialects: &[Name], mut sizes: Cursor, mut data: Cursor) -> Result<()> {
        self.attr_count = sizes.count()?;
        let total = (self.attr_count + sizes.count()?) as u64;
        let mut starts = Vec::with_capacity(sizes.room_for(total)? + 1);
        while sizes.left() > 0 {
            let (dialect, mut run_is_encoded) = (dialects[sizes.index(dialects.len(), "dialect")?], None);
            for _ in 0..sizes.count()? {
                let (size, is_encoded) = sizes.flagged()?;
                if run_is_encoded.replace(is_encoded) != Some(is_encoded) {
                    self.runs.push(Run { first: starts.len(), dialect: is_encoded.then_some(dialect) });
                }
                starts.push(data.split(size)?.at as u32);
            }
        }
        let found = starts.len();
        sound!(found as u64 == total, sizes.at, "there are {found} attributes and types, where {total} were announced");
        starts.push(data.at as u32);
        self.starts = starts;
        Ok(())
    }

    /// One pass in the order of the file is far quicker than a look at each when its op is read.
    pub fn find_positions(&mut self, file: &[u8], builtin: Name) {
        let mut positions = vec![0; self.attr_count.div_ceil(64)];
        positions.par_chunks_mut(SHARE / 64).enumerate().for_each(|(share, bits)| {
            let (first, mut last_name) = (share * SHARE, None);
            let mut is_string = |name: u32| {
                let is_string = last_name == Some(name)
                    || ((name as usize) < self.attr_count
                        && self.dialect(name as usize) == Some(builtin)
                        && self.string_attr(file, name as usize).is_some());
                last_name = is_string.then_some(name);
                is_string
            };
            let mut run = self.run_of(first);
            for attr in first..self.attr_count.min(first + SHARE) {
                run += usize::from(self.runs.get(run + 1).is_some_and(|next| next.first == attr));
                if self.runs[run].dialect == Some(builtin)
                    && self.numbers(file, attr, attr::FILE_POSITION).is_some_and(|[name, _, _]| is_string(name))
                {
                    bits[(attr - first) / 64] |= 1 << (attr % 64);
                }
            }
        });
        self.positions = positions;
    }

    /// Of attributes and types.
    #[inline]
    pub fn entry_count(&self) -> usize {
        self.starts.len() - 1
    }

    /// An entry's bytes.
    #[inline]
    pub fn entry<'a>(&self, file: &'a [u8], entry: usize) -> Cursor<'a> {
        Cursor::new(file, self.starts[entry] as usize..self.starts[entry + 1] as usize)
    }

    /// The one in whose encoding an entry is, unless it is text.
    pub fn dialect(&self, entry: usize) -> Option<Name> {
        self.runs[self.run_of(entry)].dialect
    }

    fn run_of(&self, entry: usize) -> usize {
        self.runs.partition_point(|run| run.first <= entry) - 1
    }

    #[inline(always)]
    pub fn is_position(&self, attr: usize) -> bool {
        self.positions.get(attr / 64).is_some_and(|bits| bits >> (attr % 64) & 1 == 1)
    }

    /// The numbers that make up a builtin attribute, if it is of this kind.
    #[inline(always)]
    fn numbers<const N: usize>(&self, file: &[u8], attr: usize, kind: u64) -> Option<[u32; N]> {
        let mut cursor = self.entry(file, attr);
        if cursor.small_number().ok()? != kind {
            return None;
        }
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = cursor.number().ok()?.try_into().ok()?;
        }
        (cursor.left() == 0).then_some(numbers)
    }

    /// What a builtin attribute holds, if it is a string.
    fn string_attr<'a>(&self, file: &'a [u8], attr: usize) -> Option<&'a [u8]> {
        let [string] = self.numbers(file, attr, attr::STRING)?;
        self.strings.get(string as usize).map(|place| &file[place.start as usize..place.end as usize])
    }
}

impl Positions for Index {
    fn at<'a>(&self, file: &'a [u8], offset: usize) -> Option<Position<'a>> {
        let attr = Cursor::new(file, offset.min(file.len())..file.len()).number().ok()? as usize;
        let [name, line, column] = self.is_position(attr).then(|| self.numbers(file, attr, attr::FILE_POSITION))??;
        Some(Position { file: self.string_attr(file, name as usize)?, line, column })
    }
}
