//! Comparing and hashing the short words that fill MLIR's text, without a call to `memcmp`.

use std::hash::{Hash, Hasher};

/// Bytes as the key of a hash table.
#[derive(Clone, Copy, Eq)]
pub(crate) struct Word<'a>(pub &'a [u8]);

/// Two numbers that, with the length, determine up to 16 bytes.
#[inline(always)]
fn ends(bytes: &[u8]) -> (u64, u64) {
    if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u64::from_le_bytes(first), u64::from_le_bytes(last))
    } else if let (Some(&first), Some(&last)) = (bytes.first_chunk(), bytes.last_chunk()) {
        (u32::from_le_bytes(first).into(), u32::from_le_bytes(last).into())
    } else if let [first, .., last] | [first @ last] = *bytes {
        (u64::from(first) | u64::from(bytes[bytes.len() / 2]) << 8, last.into())
    } else {
        (0, 0)
    }
}

#[inline(always)]
pub(crate) fn same(a: &[u8], b: &[u8]) -> bool {
    a.len() == b.len() && if a.len() <= 16 { ends(a) == ends(b) } else { a == b }
}

impl PartialEq for Word<'_> {
    #[inline(always)]
    fn eq(&self, other: &Self) -> bool {
        same(self.0, other.0)
    }
}

impl Hash for Word<'_> {
    #[inline(always)]
    fn hash<H: Hasher>(&self, state: &mut H) {
        if self.0.len() <= 16 {
            let (first, last) = ends(self.0);
            state.write_u64(first);
            state.write_u64(last.wrapping_add(self.0.len() as u64));
        } else {
            state.write(self.0);
        }
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn words_that_differ_in_any_one_byte_are_told_apart() {
        for length in 0..20 {
            let word = vec![b'a'; length];
            assert!(super::same(&word, &word.clone()));
            for position in 0..length {
                let mut other = word.clone();
                other[position] = b'b';
                assert!(!super::same(&word, &other), "at {position} of {length}");
            }
        }
    }
}
