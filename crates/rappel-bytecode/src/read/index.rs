//! Where the strings, attributes and types lie in a file.
//!
//! Nearly every op has a location of its own that is only a file, a line and a column, and making an attribute of each
//! would take as long as all else. So such an op gets no more than an offset, as in text, and the index finds its
//! position again for whoever asks.

use std::ops::Range;

use rappel_core::prelude::*;
use rappel_core::source::{Position, Positions};

use super::cursor::{Cursor, sound};
use crate::format::attr;

/// In place of a dialect.
const TEXT: u32 = u32::MAX;

#[derive(Default)]
pub struct Index {
    pub strings: Vec<Range<u32>>,
    /// The attributes, then the types, and then one that only marks the end.
    entries: Vec<Entry>,
    pub attr_count: usize,
    /// The number of that dialect.
    builtin: Option<u32>,
}

struct Entry {
    start: u32,
    /// The one in whose encoding it is, or [`TEXT`].
    dialect: u32,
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

    pub fn find_entries(
        &mut self,
        ctx: &Context,
        dialects: &[Name],
        mut sizes: Cursor,
        mut data: Cursor,
    ) -> Result<()> {
        self.builtin = dialects.iter().position(|name| name.is(ctx, "builtin")).map(|number| number as u32);
        self.attr_count = sizes.count()?;
        let total = (self.attr_count + sizes.count()?) as u64;
        self.entries.reserve_exact(sizes.room_for(total)? + 1);
        while sizes.left() > 0 {
            let dialect = sizes.index(dialects.len(), "dialect")? as u32;
            for _ in 0..sizes.count()? {
                let (size, is_encoded) = sizes.flagged()?;
                let start = data.split(size)?.at as u32;
                self.entries.push(Entry { start, dialect: if is_encoded { dialect } else { TEXT } });
            }
        }
        let found = self.entries.len();
        sound!(found as u64 == total, sizes.at, "there are {found} attributes and types, where {total} were announced");
        self.entries.push(Entry { start: data.at as u32, dialect: TEXT });
        Ok(())
    }

    /// Of attributes and types.
    #[inline]
    pub fn entry_count(&self) -> usize {
        self.entries.len() - 1
    }

    /// An entry's bytes, and the number of the dialect in whose encoding they are, unless they are text.
    #[inline]
    pub fn entry<'a>(&self, file: &'a [u8], number: usize) -> (Cursor<'a>, Option<u32>) {
        let (Entry { start, dialect }, end) = (&self.entries[number], self.entries[number + 1].start);
        (Cursor::new(file, *start as usize..end as usize), Some(*dialect).filter(|&dialect| dialect != TEXT))
    }

    /// The numbers that make up an attribute, if it is a builtin one of this kind.
    #[inline(always)]
    fn numbers<const N: usize>(&self, file: &[u8], attr: u64, kind: u64) -> Option<[u32; N]> {
        let (mut cursor, dialect) = (attr < self.attr_count as u64).then(|| self.entry(file, attr as usize))?;
        if dialect? != self.builtin? || cursor.number().ok()? != kind {
            return None;
        }
        let mut numbers = [0; N];
        for number in &mut numbers {
            *number = cursor.number().ok()?.try_into().ok()?;
        }
        (cursor.left() == 0).then_some(numbers)
    }

    /// What the attribute with this number says, if it is only a position.
    #[inline]
    pub fn position<'a>(&self, file: &'a [u8], attr: u64) -> Option<Position<'a>> {
        let [name, line, column] = self.numbers(file, attr, attr::FILE_POSITION)?;
        let [string] = self.numbers(file, name.into(), attr::STRING)?;
        let name = self.strings.get(string as usize)?;
        Some(Position { file: &file[name.start as usize..name.end as usize], line, column })
    }
}

impl Positions for Index {
    fn at<'a>(&self, file: &'a [u8], offset: usize) -> Option<Position<'a>> {
        self.position(file, Cursor::new(file, offset.min(file.len())..file.len()).number().ok()?)
    }
}
