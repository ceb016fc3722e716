//! Searching text sixteen bytes at a time.
//!
//! What is looked for is mostly a few bytes away, where a call to `memchr` costs more than the search, and a loop over
//! single bytes ends in a branch that cannot be predicted.

use wide::u8x16;

pub(crate) const WIDTH: usize = 16;

/// The bytes that a test is given. It answers with a mask, which `|`, `&` and `!` combine.
#[derive(Clone, Copy)]
pub struct Lanes(u8x16);

impl Lanes {
    /// The bytes that are among these.
    #[inline(always)]
    pub fn any_of<const N: usize>(self, bytes: &[u8; N]) -> u8x16 {
        bytes.iter().fold(u8x16::splat(0), |mask, &byte| mask | self.0.simd_eq(u8x16::splat(byte)))
    }

    /// The bytes in a range, with both its ends.
    #[inline(always)]
    pub fn between(self, least: u8, greatest: u8) -> u8x16 {
        let distance = self.0 - u8x16::splat(least);
        distance.min(u8x16::splat(greatest - least)).simd_eq(distance)
    }

    /// The letters and digits of ASCII.
    #[inline(always)]
    pub fn alphanumeric(self) -> u8x16 {
        Self(self.0 | u8x16::splat(0x20)).between(b'a', b'z') | self.between(b'0', b'9')
    }
}

/// The first place from `position` on whose byte passes the test, or else the end of the text.
#[inline(always)]
pub fn find(text: &[u8], mut position: usize, test: impl Fn(Lanes) -> u8x16) -> usize {
    loop {
        let (bytes, past_the_end) = match text.get(position..position + WIDTH).and_then(<[u8]>::first_chunk) {
            Some(&bytes) => (bytes, 0),
            None => last_bytes(text, position),
        };
        let found = test(Lanes(u8x16::from_array(bytes))).to_bitmask() | past_the_end;
        if found != 0 {
            return position + found.trailing_zeros() as usize;
        }
        position += WIDTH;
    }
}

/// The index of the first of these bytes that passes the test, or else their count.
#[inline(always)]
pub(crate) fn first_in(bytes: [u8; WIDTH], test: impl Fn(Lanes) -> u8x16) -> usize {
    (test(Lanes(u8x16::from_array(bytes))).to_bitmask() | 1 << WIDTH).trailing_zeros() as usize
}

#[cold]
fn last_bytes(text: &[u8], position: usize) -> ([u8; WIDTH], u32) {
    let (rest, mut bytes) = (text.get(position..).unwrap_or_default(), [0; WIDTH]);
    bytes[..rest.len()].copy_from_slice(rest);
    (bytes, 1 << rest.len())
}

#[cfg(test)]
mod tests {
    use super::find;

    #[test]
    fn a_search_agrees_with_one_byte_by_byte() {
        let text: Vec<u8> = (0..=255).chain([b'a'; 40]).collect();
        for start in 0..=text.len() {
            let plainly = |test: fn(u8) -> bool| (start..text.len()).find(|&at| test(text[at])).unwrap_or(text.len());
            assert_eq!(find(&text, start, |b| !b.alphanumeric()), plainly(|byte| !byte.is_ascii_alphanumeric()));
            assert_eq!(find(&text, start, |b| b.any_of(b"\0\xFF")), plainly(|byte| byte == 0 || byte == 255));
        }
    }
}
