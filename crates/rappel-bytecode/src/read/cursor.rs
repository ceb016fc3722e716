//! Numbers and bytes from a stretch of the file. Offsets count from the file's start.

use std::fmt::Display;
use std::ops::Range;

use rappel_core::prelude::*;

use crate::format::{PADDING, section};

#[derive(Clone, Copy)]
pub struct Cursor<'a> {
    file: &'a [u8],
    pub at: usize,
    end: usize,
}

/// A place in the file that is of no op.
pub fn byte(offset: usize) -> Loc {
    located(offset, Attr::UNKNOWN_LOCATION)
}

#[inline]
pub fn located(offset: usize, location: Attr) -> Loc {
    Loc::at(offset).spelled_as(Some(location))
}

/// An error for what no writer makes.
#[cold]
pub fn damage(offset: usize, what: impl Display) -> Error {
    Error::new(format_args!("the bytecode is damaged: {what}")).at(byte(offset))
}

/// Returns [`damage`] at an offset, unless the condition holds.
macro_rules! sound {
    ($condition:expr, $offset:expr, $($message:tt)+) => {
        if !$condition {
            return Err($crate::read::cursor::damage($offset, format_args!($($message)+)).into());
        }
    };
}
pub(super) use sound;

impl<'a> Cursor<'a> {
    /// `place` lies within `file`.
    #[inline]
    pub fn new(file: &'a [u8], place: Range<usize>) -> Self {
        Self { file, at: place.start, end: place.end }
    }

    #[inline]
    pub fn left(&self) -> usize {
        self.end - self.at
    }

    #[inline]
    pub fn place(&self) -> Range<usize> {
        self.at..self.end
    }

    pub fn narrow_place(&self) -> Range<u32> {
        self.at as u32..self.end as u32
    }

    /// All that is left, which it does not consume.
    pub fn rest(&self) -> &'a [u8] {
        &self.file[self.place()]
    }

    /// Checks that nothing is left.
    #[inline]
    pub fn finish(&self, what: &str) -> Result<()> {
        sound!(self.left() == 0, self.at, "{} bytes are left over after {what}", self.left());
        Ok(())
    }

    /// The next `length` bytes, as a cursor of their own.
    #[inline(always)]
    pub fn split(&mut self, length: u64) -> Result<Self> {
        if length > self.left() as u64 {
            return Err(self.shortage(length));
        }
        let start = self.at;
        self.at += length as usize;
        Ok(Self::new(self.file, start..self.at))
    }

    #[cold]
    fn shortage(self, length: u64) -> Error {
        let whole = if self.end == self.file.len() { "the file" } else { "this part of the file" };
        damage(self.at, format_args!("{whole} ends after {} of the {length} bytes that should follow", self.left()))
    }

    /// A length, and that many bytes.
    #[inline]
    pub fn sized(&mut self) -> Result<Self> {
        let length = self.number()?;
        self.split(length)
    }

    #[inline(always)]
    pub fn byte(&mut self) -> Result<u8> {
        self.split(1).map(|byte| self.file[byte.at])
    }

    /// The zeros at the low end of a number's first byte count the bytes that follow it.
    #[inline(always)]
    pub fn number(&mut self) -> Result<u64> {
        if let Some(&bytes) = self.file[self.at..].first_chunk() {
            let word = u64::from_le_bytes(bytes);
            let length = word.trailing_zeros() as usize + 1;
            if length <= self.left().min(8) {
                self.at += length;
                return Ok(word << (64 - 8 * length) >> (64 - 7 * length));
            }
        }
        let (number, end) = self.rare_number()?;
        self.at = end;
        Ok(number)
    }

    /// As [`Cursor::number`], for one that is nearly always below 128. The processor can then guess where the next starts.
    #[inline(always)]
    pub fn small_number(&mut self) -> Result<u64> {
        match self.file.get(self.at) {
            Some(&byte) if byte & 1 == 1 && self.at < self.end => {
                self.at += 1;
                Ok(u64::from(byte >> 1))
            }
            _ => self.number(),
        }
    }

    /// One of more than 56 bits, or one at the file's end, and where it ends. Working on a copy lets cursors stay in registers.
    #[cold]
    fn rare_number(mut self) -> Result<(u64, usize)> {
        let first = self.byte()?;
        let following = first.trailing_zeros();
        let high = self.split(following.into())?.rest().iter().rfold(0, |high, &byte| high << 8 | u64::from(byte));
        Ok((if first == 0 { high } else { (high << 8 | u64::from(first)) >> (following + 1) }, self.at))
    }

    /// The lowest bit is the sign.
    #[inline]
    pub fn signed(&mut self) -> Result<i64> {
        self.number().map(|number| (number >> 1) as i64 ^ -((number & 1) as i64))
    }

    /// A number whose lowest bit is a flag.
    #[inline(always)]
    pub fn flagged(&mut self) -> Result<(u64, bool)> {
        self.small_number().map(|number| (number >> 1, number & 1 == 1))
    }

    #[inline]
    pub fn number_of_32_bits(&mut self) -> Result<u32> {
        let (at, number) = (self.at, self.number()?);
        number.try_into().map_err(|_| damage(at, format_args!("{number} does not fit in 32 bits")))
    }

    /// How many things follow. Each takes a byte at least, so there is room for as many in memory.
    #[inline(always)]
    pub fn count(&mut self) -> Result<usize> {
        let count = self.small_number()?;
        self.room_for(count)
    }

    #[inline(always)]
    pub fn room_for(&self, count: u64) -> Result<usize> {
        if count <= self.left() as u64 { Ok(count as usize) } else { Err(self.too_many(count)) }
    }

    #[cold]
    fn too_many(self, count: u64) -> Error {
        damage(self.at, format_args!("{count} items cannot fit in {} bytes", self.left()))
    }

    /// The number of one of `count` things.
    #[inline(always)]
    pub fn index(&mut self, count: usize, what: &str) -> Result<usize> {
        within(self.at, self.number()?, count, what)
    }

    /// As [`Cursor::index`], for a [small number](Cursor::small_number).
    #[inline(always)]
    pub fn small_index(&mut self, count: usize, what: &str) -> Result<usize> {
        within(self.at, self.small_number()?, count, what)
    }

    /// An alignment, as it was read, and the padding that it calls for.
    pub fn align(&mut self, alignment: u32) -> Result<()> {
        sound!(alignment.is_power_of_two(), self.at, "the alignment {alignment} is not a power of two");
        let padding = self.split((self.at.wrapping_neg() & (alignment as usize - 1)) as u64)?;
        sound!(padding.rest().iter().all(|&byte| byte == PADDING), padding.at, "there should be padding here");
        Ok(())
    }

    /// A section's number and its contents.
    pub fn section(&mut self) -> Result<(u8, Self)> {
        let (head, length) = (self.byte()?, self.number()?);
        if head & section::ALIGNED != 0 {
            let alignment = self.number_of_32_bits()?;
            self.align(alignment)?;
        }
        Ok((head & !section::ALIGNED, self.split(length)?))
    }

    /// The contents of a section within another.
    pub fn nested_section(&mut self, wanted: u8) -> Result<Self> {
        let (at, (id, contents)) = (self.at, self.section()?);
        sound!(id == wanted, at, "there should be a section for {} here", section::NAMES[usize::from(wanted)]);
        Ok(contents)
    }
}

/// Checks an index that was read at the offset `at`.
#[inline(always)]
pub fn within(at: usize, index: u64, count: usize, what: &str) -> Result<usize> {
    if index < count as u64 { Ok(index as usize) } else { Err(no_such(at, index, count, what)) }
}

#[cold]
fn no_such(at: usize, index: u64, count: usize, what: &str) -> Error {
    damage(at, format_args!("there is no {what} #{index}, but only {count}"))
}

#[test]
fn numbers_of_every_length_read_back() {
    use crate::write::Bytes;
    for number in (0..64).flat_map(|bit| [(1 << bit) - 1, 1 << bit]).chain([u64::MAX]) {
        for padding in [0, 9] {
            let mut bytes = Bytes::default();
            let length = bytes.number(number).signed(number as i64).0.len();
            bytes.0.resize(length + padding, 0xFF);
            let mut cursor = Cursor::new(&bytes.0, 0..length);
            assert_eq!({ cursor }.small_number().unwrap(), number);
            assert_eq!((cursor.number().unwrap(), cursor.signed().unwrap()), (number, number as i64));
            assert!(cursor.number().is_err() && cursor.small_number().is_err());
        }
    }
}
