//! Numbers and sections as bytes.

use std::io::{self, Write};

use crate::format::{PADDING, section};

/// The length of a number that is filled in later, which has room for 35 bits.
const LATER: usize = 5;

#[derive(Default)]
pub struct Bytes(pub Vec<u8>);

/// Bytes with large constants among them, which are not copied.
#[derive(Default)]
pub struct Section<'a> {
    pub bytes: Bytes,
    /// Each with its place in `bytes`.
    blobs: Vec<(usize, &'a [u8])>,
    blob_length: usize,
    /// What its start must be a multiple of, or 0.
    alignment: usize,
}

impl Bytes {
    pub fn byte(&mut self, byte: u8) -> &mut Self {
        self.0.push(byte);
        self
    }

    pub fn raw(&mut self, bytes: &[u8]) -> &mut Self {
        self.0.extend_from_slice(bytes);
        self
    }

    #[inline]
    pub fn number(&mut self, number: u64) -> &mut Self {
        match (u64::BITS - number.leading_zeros()).div_ceil(7) as usize {
            ..=1 => self.byte((number as u8) << 1 | 1),
            length @ 2..=8 => self.raw(&((number << 1 | 1) << (length - 1)).to_le_bytes()[..length]),
            _ => self.byte(0).raw(&number.to_le_bytes()),
        }
    }

    #[inline]
    pub fn count(&mut self, count: usize) -> &mut Self {
        self.number(count as u64)
    }

    pub fn signed(&mut self, number: i64) -> &mut Self {
        self.number((number << 1 ^ number >> 63) as u64)
    }

    pub fn flagged(&mut self, number: usize, flag: bool) -> &mut Self {
        self.count(number << 1 | usize::from(flag))
    }

    /// Starts a section whose length is not known yet. [`Bytes::end_section`] takes the result.
    pub fn start_section(&mut self, id: u8) -> usize {
        self.byte(id).raw(&[0; LATER]).0.len()
    }

    pub fn end_section(&mut self, start: usize) {
        let length = ((self.0.len() - start) as u64) << LATER | 1 << (LATER - 1);
        self.0[start - LATER..start].copy_from_slice(&length.to_le_bytes()[..LATER]);
    }
}

impl From<Bytes> for Section<'_> {
    fn from(bytes: Bytes) -> Self {
        Self { bytes, ..Self::default() }
    }
}

impl<'a> Section<'a> {
    pub fn length(&self) -> usize {
        self.bytes.0.len() + self.blob_length
    }

    pub fn blob(&mut self, blob: &'a [u8]) {
        self.blobs.push((self.bytes.0.len(), blob));
        self.blob_length += blob.len();
    }

    pub fn followed_by(mut self, next: Self) -> Self {
        self.blobs.extend(next.blobs.into_iter().map(|(place, blob)| (self.bytes.0.len() + place, blob)));
        self.bytes.raw(&next.bytes.0);
        Self { blob_length: self.blob_length + next.blob_length, ..self }
    }

    pub fn align(&mut self, alignment: usize) {
        self.alignment = self.alignment.max(alignment);
        let padding = self.length().next_multiple_of(alignment) - self.length();
        self.bytes.0.resize(self.bytes.0.len() + padding, PADDING);
    }

    /// Writes it with its heading at `offset` of the file, and gives the offset after it.
    pub fn write(&self, id: u8, offset: usize, out: &mut dyn Write) -> io::Result<usize> {
        let (mut head, mut done) = (Bytes::default(), 0);
        if self.alignment > 1 {
            let end = offset + head.byte(id | section::ALIGNED).count(self.length()).count(self.alignment).0.len();
            head.0.resize(end.next_multiple_of(self.alignment) - offset, PADDING);
        } else {
            head.byte(id).count(self.length());
        }
        out.write_all(&head.0)?;
        for &(place, blob) in &self.blobs {
            out.write_all(&self.bytes.0[std::mem::replace(&mut done, place)..place])?;
            out.write_all(blob)?;
        }
        out.write_all(&self.bytes.0[done..]).map(|()| offset + head.0.len() + self.length())
    }
}
