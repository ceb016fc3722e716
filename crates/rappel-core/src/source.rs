//! An input file. Lines and columns are worked out only when someone asks.

use std::borrow::Cow;
use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use memmap2::Mmap;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

pub struct Source {
    name: String,
    bytes: Bytes,
    /// The sum of what [`Source::note_read`] was told.
    bytes_read: AtomicUsize,
    line_starts: OnceLock<Vec<u32>>,
    lines_before: u32,
}

enum Bytes {
    Held(Box<dyn AsRef<[u8]> + Send + Sync>),
    Mapped(Mmap),
}

struct Part(Arc<Source>, Range<usize>);

impl AsRef<[u8]> for Part {
    fn as_ref(&self) -> &[u8] {
        &self.0.text()[self.1.clone()]
    }
}

impl Source {
    /// `bytes` may be a string or a vector.
    pub fn new(name: impl Into<String>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self::of(name.into(), Bytes::Held(Box::new(bytes)))
    }

    /// Maps a file, of which only the parts that were read lately take the process's memory.
    ///
    /// # Safety
    /// The file must not change while the source lives.
    pub unsafe fn map(name: impl Into<String>, file: &std::fs::File) -> std::io::Result<Self> {
        // SAFETY: the caller's promise.
        Ok(Self::of(name.into(), Bytes::Mapped(unsafe { Mmap::map(file) }?)))
    }

    fn of(name: String, bytes: Bytes) -> Self {
        Self { name, bytes, bytes_read: AtomicUsize::new(0), line_starts: OnceLock::new(), lines_before: 0 }
    }

    /// Counts bytes that a parser has finished with, and calls [`Source::release`] a dozen times for each pass.
    pub(crate) fn note_read(&self, length: usize) {
        let Bytes::Mapped(map) = &self.bytes else { return };
        let step = (map.len() / 16).next_power_of_two().max(4 << 20);
        if (self.bytes_read.fetch_add(length, Ordering::Relaxed) & (step - 1)) + length >= step {
            self.release();
        }
    }

    /// Gives a mapped file's pages back to the system. Those that are read again come back.
    pub fn release(&self) {
        #[cfg(unix)]
        if let Bytes::Mapped(map) = &self.bytes {
            // SAFETY: the mapping is of a file and is never written, so it has the same bytes afterwards.
            let _ = unsafe { map.unchecked_advise(memmap2::UncheckedAdvice::DontNeed) };
        }
    }

    /// Some lines of this file as a file of their own, in which they keep their numbers.
    pub fn part(self: &Arc<Self>, range: Range<usize>) -> Self {
        let lines_before = self.line_and_column(range.start).0 - 1;
        Self { lines_before, ..Self::new(self.name(), Part(self.clone(), range)) }
    }

    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that offsets refer to.
    pub fn text(&self) -> &[u8] {
        let bytes: &[u8] = match &self.bytes {
            Bytes::Held(bytes) => (**bytes).as_ref(),
            Bytes::Mapped(map) => map,
        };
        bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
    }

    /// Both count from 1, and a column counts bytes.
    pub fn line_and_column(&self, offset: usize) -> (u32, u32) {
        let starts = self.line_starts.get_or_init(|| {
            [0].into_iter().chain(memchr::memchr_iter(b'\n', self.text()).map(|end| (end + 1) as u32)).collect()
        });
        let line = starts.partition_point(|&start| start as usize <= offset);
        (self.lines_before + line as u32, offset as u32 - starts[line - 1] + 1)
    }

    /// The line that holds `offset`, split there, with at most `reach` bytes on each side.
    pub(crate) fn line_around(&self, offset: usize, reach: usize) -> (Cow<'_, str>, Cow<'_, str>) {
        let (before, after) = self.text().split_at(offset.min(self.text().len()));
        let before = &before[before.len().saturating_sub(reach)..];
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
        let after = &after[..after.len().min(reach)];
        let after = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        (String::from_utf8_lossy(before), String::from_utf8_lossy(after))
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_released_file_reads_the_same() {
        let path = concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml");
        // SAFETY: nothing writes the manifest while the tests run.
        let source = unsafe { super::Source::map(path, &std::fs::File::open(path).unwrap()) }.unwrap();
        source.release();
        assert_eq!(source.text(), std::fs::read(path).unwrap());
    }
}
