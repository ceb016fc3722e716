//! Recognising a type or a dictionary that the file has spelled before, which costs far less than reading it again.

use std::hash::BuildHasher;
use std::sync::atomic::{AtomicU64, Ordering};

use crate::diagnostic::Result;
use crate::ir::Attr;
use crate::scan;
use crate::text::Parser;
use crate::word::{Word, same};

/// By the hash of a spelling: where it stands in the file, and what it means. All threads share it.
#[derive(Default)]
pub struct Spellings(Box<[AtomicU64]>);

impl Spellings {
    pub fn for_text(length: usize) -> Self {
        Self((0..(length / 512).clamp(16, 1 << 14).next_power_of_two()).map(|_| AtomicU64::new(0)).collect())
    }
}

impl Parser<'_> {
    /// Calls `read` on a type or a dictionary, unless its text is known. Its brackets, if any, start at `open`.
    #[inline]
    pub(in crate::text::parse) fn recall(
        &mut self,
        open: usize,
        read: impl FnOnce(&mut Self) -> Result<Attr>,
    ) -> Result<Attr> {
        let (text, start) = (self.text, self.position);
        let Some(end) = self.may_recall.then(|| self.end_of_group(open)).flatten() else {
            return self.read_whole(read);
        };
        let spelling = &text[start..end];
        let slots = &self.definitions.spellings.0;
        let index = foldhash::fast::FixedState::default().hash_one(Word(spelling)) as usize & (slots.len() - 1);
        let known = slots[index].load(Ordering::Acquire);
        // A later spelling may use an alias that is not defined yet here.
        let earlier = (known >> 32) as usize;
        if let Some(attr) = Attr::from_number(known as u32)
            .filter(|_| earlier <= start && same(&text[earlier..][..spelling.len()], spelling))
        {
            self.advance_to(end);
            // `!llvm.ptr` may be the start of `!llvm.ptr<3>`, here or there.
            let goes_on = |byte| crate::text::parse::continues_word(byte) || matches!(byte, b'-' | b'<');
            if end > open || !(self.at("<") || goes_on(text[earlier + spelling.len()])) {
                return Ok(attr);
            }
            self.advance_to(start);
        }
        let attr = self.read_whole(read)?;
        if self.previous_end == end {
            self.definitions.spellings.0[index]
                .store((start as u64) << 32 | u64::from(attr.number()), Ordering::Release);
        }
        Ok(attr)
    }

    /// What is within a type is not looked up: that would take quadratic time, and a struct's name may stand for the struct.
    #[inline(never)]
    fn read_whole(&mut self, read: impl FnOnce(&mut Self) -> Result<Attr>) -> Result<Attr> {
        let outer = std::mem::replace(&mut self.may_recall, false);
        let result = self.nested(read);
        self.may_recall = outer;
        result
    }

    /// Just past the brackets at `open`, or `open` if none are there. `None` if they do not close on this line.
    #[inline]
    fn end_of_group(&self, open: usize) -> Option<usize> {
        if !matches!(self.text.get(open)?, b'<' | b'{') {
            return Some(open);
        }
        let (mut position, mut depth) = (open + 1, 1);
        while depth > 0 {
            position = scan::find(self.text, position, |bytes| bytes.any_of(b"<>{}\"\n")) + 1;
            match self.text.get(position - 1)? {
                b'<' | b'{' => depth += 1,
                b'>' if self.text[position - 2] == b'-' => {}
                b'>' | b'}' => depth -= 1,
                b'"' => position = self.scan_string(position - 1).ok()?.0,
                _ => return None,
            }
        }
        Some(position)
    }
}
