//! Text with holes for what only the whole module can number.

use rappel_core::scan;

use crate::{Attributes, Node, Symbol};

/// Starts a hole, whose kind and handle follow. It is in no keyword, and all else is escaped.
const MARK: u8 = 0xFF;

#[derive(Clone, Default)]
pub(super) struct Text {
    pub bytes: Vec<u8>,
}

#[derive(Clone, Copy, PartialEq, Debug)]
pub(super) enum Hole {
    Node(Node),
    Group(Attributes),
    GeneratedName(Symbol),
    StreamedBytes,
}

impl Text {
    #[inline]
    pub(super) fn push_hole(&mut self, hole: Hole) {
        let (kind, handle) = match hole {
            Hole::Node(node) => (0, node.bits()),
            Hole::Group(set) => (1, set.0),
            Hole::GeneratedName(symbol) => (2, symbol.0),
            Hole::StreamedBytes => (3, 0),
        };
        let [a, b, c, d] = handle.to_le_bytes();
        self.bytes.extend_from_slice(&[MARK, kind, a, b, c, d]);
    }

    /// Copies up to 16 bytes as two pieces that overlap, which is much cheaper than a call to `memcpy`.
    pub(super) fn push_short(&mut self, text: &[u8]) {
        fn copy_ends<const N: usize>(to: &mut [u8], from: &[u8]) {
            to[..N].copy_from_slice(&from[..N]);
            to[from.len() - N..][..N].copy_from_slice(&from[from.len() - N..]);
        }
        if !(2..=16).contains(&text.len()) {
            return self.bytes.extend_from_slice(text);
        }
        let start = self.bytes.len();
        self.bytes.extend_from_slice(&[0; 16]);
        let to = &mut self.bytes[start..];
        match text.len() {
            8.. => copy_ends::<8>(to, text),
            4.. => copy_ends::<4>(to, text),
            _ => copy_ends::<2>(to, text),
        }
        self.bytes.truncate(start + text.len());
    }

    #[inline(always)]
    pub(super) fn push_number(&mut self, number: u32) {
        match DIGITS.get(number as usize) {
            Some(digits) => self.push_digits(digits),
            None => self.push_thousands(number),
        }
    }

    fn push_thousands(&mut self, number: u32) {
        self.push_number(number / 1000);
        let digits = DIGITS[number as usize % 1000];
        let padded = (u64::from(u32::from_le_bytes(digits)) << 24 | 0x30_30_30) >> (8 * digits[3]);
        self.bytes.extend_from_slice(&padded.to_le_bytes()[..3]);
    }

    #[inline(always)]
    fn push_digits(&mut self, digits: &[u8; 4]) {
        let end = self.bytes.len() + usize::from(digits[3]);
        self.bytes.extend_from_slice(digits);
        self.bytes.truncate(end);
    }
}

/// For each number below 1,000: its digits, and last how many they are.
static DIGITS: [[u8; 4]; 1000] = {
    let (mut table, mut number) = ([[b'0', 0, 0, 1]; 1000], 1);
    while number < 1000 {
        let mut digits = if number < 10 { [0; 4] } else { table[number / 10] };
        digits[digits[3] as usize] = b'0' + (number % 10) as u8;
        digits[3] += 1;
        table[number] = digits;
        number += 1;
    }
    table
};

/// The text before the first hole, the hole, and the text after it.
#[inline]
pub(super) fn split_at_hole(text: &[u8]) -> Option<(&[u8], Hole, &[u8])> {
    // Holes come close together or not at all.
    let near = text.len().min(128);
    let length = match scan::find(&text[..near], 0, |bytes| bytes.any_of(&[MARK])) {
        length if length < near => length,
        _ => near + memchr::memchr(MARK, &text[near..])?,
    };
    let (before, rest) = text.split_at(length);
    let (&[_, kind, handle @ ..], after) = rest.split_first_chunk::<6>()?;
    let handle = u32::from_le_bytes(handle);
    let hole = match kind {
        0 => Hole::Node(Node::from_bits(handle)),
        1 => Hole::Group(Attributes(handle)),
        2 => Hole::GeneratedName(Symbol(handle)),
        _ => Hole::StreamedBytes,
    };
    Some((before, hole, after))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_and_short_texts_are_appended_exactly() {
        let (mut text, mut expected) = (Text::default(), String::new());
        for number in (0..20_000).chain((0..10_000).map(|high| high * 10_001)) {
            let word = &"abcdefghijklmnopqrs"[..number as usize % 19];
            text.push_number(number);
            text.push_short(word.as_bytes());
            expected += &format!("{number}{word}");
        }
        assert!(text.bytes == expected.as_bytes());
    }

    #[test]
    fn a_handle_may_hold_the_mark() {
        let (mut text, hole) = (Text::default(), Hole::GeneratedName(Symbol(0xFFFF)));
        text.push_short(b"before");
        text.push_hole(hole);
        text.push_short(b"after");
        assert_eq!(split_at_hole(&text.bytes), Some((&b"before"[..], hole, &b"after"[..])));
    }
}
