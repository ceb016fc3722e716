//! Large constants beside the text that goes to a code generator, which would be slow to read them as text.
//!
//! The text gives each such variable the value zero, and holds no zero byte. One follows it, and then for each variable
//! its name, its pattern and the number of copies. A number has eight little-endian bytes, and a length comes first.

use std::io::{self, Write};

/// The value of a variable that is an array of bytes.
#[derive(PartialEq, Eq, Debug)]
pub struct Attached<'a> {
    /// The variable's name.
    pub name: &'a [u8],
    /// What is repeated.
    pub pattern: &'a [u8],
    /// How often.
    pub copies: u64,
}

pub(super) fn write<'a>(values: impl Iterator<Item = Attached<'a>>, out: &mut dyn Write) -> io::Result<()> {
    for (index, Attached { name, pattern, copies }) in values.enumerate() {
        if index == 0 {
            out.write_all(&[0])?;
        }
        for bytes in [name, pattern] {
            out.write_all(&(bytes.len() as u64).to_le_bytes())?;
            out.write_all(bytes)?;
        }
        out.write_all(&copies.to_le_bytes())?;
    }
    Ok(())
}

/// Splits what a [`TextSink`](crate::TextSink) wrote into LLVM IR and the values that are attached to it.
pub fn split_attached(output: &[u8]) -> (&[u8], impl Iterator<Item = Attached<'_>>) {
    fn number(rest: &mut &[u8]) -> Option<u64> {
        Some(u64::from_le_bytes(rest.split_off(..8)?.try_into().ok()?))
    }
    fn bytes<'a>(rest: &mut &'a [u8]) -> Option<&'a [u8]> {
        let length = number(rest)?;
        rest.split_off(..length.try_into().ok()?)
    }
    let (text, mut rest) =
        memchr::memchr(0, output).map_or((output, &[][..]), |end| (&output[..end], &output[end + 1..]));
    let next =
        move || Some(Attached { name: bytes(&mut rest)?, pattern: bytes(&mut rest)?, copies: number(&mut rest)? });
    (text, std::iter::from_fn(next))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn values_come_back_as_they_were_attached() {
        let values = || {
            [(b"a", &b"\0\xFF"[..], 3), (b"b", &[], 1)].map(|(name, pattern, copies)| Attached {
                name,
                pattern,
                copies,
            })
        };
        let mut output = b"text".to_vec();
        write(values().into_iter(), &mut output).unwrap();
        let (text, attached) = split_attached(&output);
        assert_eq!((text, attached.collect::<Vec<_>>()), (&b"text"[..], values().into()));
    }
}
