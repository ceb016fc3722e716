//! The text of LLVM IR. Escaping, mangling and numbering happen here and nowhere else.

mod attached;
mod attributes;
mod constants;
mod function;
mod globals;
mod metadata;
mod module;
mod sink;
mod streams;
mod text;
mod types;

pub use attached::{Attached, split_attached};
use rappel_core::scan;
pub use sink::{LeftOut, TextPart, TextSink};
use text::{Hole, Text};

use crate::{Context, Str, Symbol};

struct Writer<'a> {
    llvm: &'a Context,
    text: &'a mut Text,
    /// Within a function: the number of each local, and of each block.
    locals: &'a [u32],
    blocks: &'a [function::Label],
}

impl<'a> Writer<'a> {
    fn new(llvm: &'a Context, text: &'a mut Text) -> Self {
        Self { llvm, text, locals: &[], blocks: &[] }
    }

    fn render(llvm: &Context, write: impl FnOnce(&mut Writer)) -> Box<[u8]> {
        let mut text = Text::default();
        write(&mut Writer::new(llvm, &mut text));
        text.bytes.into()
    }

    #[inline(always)]
    fn put(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.text.bytes.extend_from_slice(text.as_ref());
        self
    }

    /// As [`Writer::put`], for text that is mostly short and whose length is not a constant.
    #[inline]
    fn put_short(&mut self, text: impl AsRef<[u8]>) -> &mut Self {
        self.text.push_short(text.as_ref());
        self
    }

    /// A space and the keyword, unless that is empty.
    #[inline]
    fn word(&mut self, keyword: &str) -> &mut Self {
        if keyword.is_empty() { self } else { self.put(" ").put_short(keyword) }
    }

    #[inline]
    fn word_if(&mut self, condition: bool, keyword: &str) -> &mut Self {
        if condition { self.word(keyword) } else { self }
    }

    #[inline(always)]
    fn number(&mut self, number: impl itoa::Integer + TryInto<u32>) -> &mut Self {
        match number.try_into() {
            Ok(small) => self.text.push_number(small),
            _ => self.large_number(number),
        }
        self
    }

    #[inline(never)]
    fn large_number(&mut self, number: impl itoa::Integer) {
        self.put(itoa::Buffer::new().format(number));
    }

    /// The low `digits` hexadecimal digits.
    fn hex(&mut self, bits: u64, digits: usize) -> &mut Self {
        let all: [u8; 16] = std::array::from_fn(|index| HEX[(bits >> (60 - 4 * index)) as usize & 15]);
        self.put(&all[16 - digits..])
    }

    #[inline]
    fn hole(&mut self, hole: Hole) -> &mut Self {
        self.text.push_hole(hole);
        self
    }

    #[inline]
    fn list<T>(&mut self, items: impl IntoIterator<Item = T>, mut write: impl FnMut(&mut Self, T)) -> &mut Self {
        for (index, item) in items.into_iter().enumerate() {
            if index > 0 {
                self.put(", ");
            }
            write(self, item);
        }
        self
    }

    fn quoted(&mut self, bytes: &[u8]) -> &mut Self {
        self.put("\"");
        escape(bytes, &mut self.text.bytes);
        self.put("\"")
    }

    fn string(&mut self, string: Str) -> &mut Self {
        self.quoted(self.llvm.bytes(string))
    }

    /// What follows `@`, `%` or `$`. The one thing that has an empty name is number 0.
    fn name(&mut self, name: &[u8]) -> &mut Self {
        match name {
            [] => self.put("0"),
            _ if is_bare(name) => self.put(name),
            _ => self.quoted(name),
        }
    }

    fn symbol(&mut self, symbol: Symbol) -> &mut Self {
        let (llvm, entry) = (self.llvm, self.llvm.symbols.get(symbol.0));
        match (entry.is_generated, entry.is_bare) {
            (true, _) => self.hole(Hole::GeneratedName(symbol)),
            (_, true) => self.put("@").put(llvm.bytes(entry.name)),
            _ => self.put("@").name(llvm.bytes(entry.name)),
        }
    }

    fn address_space(&mut self, space: u32) -> &mut Self {
        self.put(" addrspace(").number(space).put(")")
    }
}

const HEX: &[u8; 16] = b"0123456789ABCDEF";

/// How many of the first bytes a name may hold without quotes.
fn bare_length(name: &[u8]) -> usize {
    scan::find(name, 0, |bytes| !(bytes.alphanumeric() | bytes.any_of(b"-$._")))
}

pub(crate) fn is_bare(name: &[u8]) -> bool {
    name.first().is_some_and(|first| !first.is_ascii_digit()) && bare_length(name) == name.len()
}

const fn is_plain(byte: u8) -> bool {
    (byte >= b' ') & (byte <= b'~') & (byte != b'"') & (byte != b'\\')
}

/// Appends the bytes as they stand between quotes.
fn escape(bytes: &[u8], out: &mut Vec<u8>) {
    // Up to three bytes of text and then their count, so that binary data takes no branch for each byte.
    const ESCAPES: [[u8; 4]; 256] = {
        let mut table = [[0; 4]; 256];
        let mut byte = 0;
        while byte < 256 {
            table[byte] =
                if is_plain(byte as u8) { [byte as u8, 0, 0, 1] } else { [b'\\', HEX[byte >> 4], HEX[byte & 15], 3] };
            byte += 1;
        }
        table
    };
    for chunk in bytes.chunks(64) {
        if chunk.iter().fold(true, |all, &byte| all & is_plain(byte)) {
            out.extend_from_slice(chunk);
            continue;
        }
        let (mut buffer, mut end) = ([0; 260], 0u8);
        for &byte in chunk {
            let escape = &ESCAPES[usize::from(byte)];
            buffer[usize::from(end)..][..4].copy_from_slice(escape);
            end += escape[3];
        }
        out.extend_from_slice(&buffer[..end.into()]);
    }
}
