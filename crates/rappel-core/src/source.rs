//! An input file. Lines and columns are worked out only when someone asks.

use std::ops::Range;
use std::sync::atomic::{AtomicUsize, Ordering};
use std::sync::{Arc, OnceLock};

use crate::limits;

const BYTE_ORDER_MARK: &[u8] = "\u{feff}".as_bytes();

/// The first bytes of MLIR's bytecode.
pub const BYTECODE_MAGIC: &[u8] = b"ML\xEFR";

/// A file's name and bytes.
pub struct Source {
    name: String,
    bytes: Box<dyn Storage>,
    /// The sum of what [`Source::note_read`] was told.
    bytes_read: AtomicUsize,
    line_starts: OnceLock<Vec<u32>>,
    lines_before: u32,
    positions: OnceLock<Arc<dyn Positions>>,
}

/// A line and a column of some file.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Position<'a> {
    pub file: &'a [u8],
    pub line: u32,
    pub column: u32,
}

/// Tells where the ops of a file that is not text come from.
pub trait Positions: Send + Sync {
    /// Of what has this offset in its [`Loc`](crate::ir::Loc), and no spelled location.
    fn at<'a>(&self, file: &'a [u8], offset: usize) -> Option<Position<'a>>;
}

/// What holds a source's bytes.
pub trait Storage: AsRef<[u8]> + Send + Sync {
    /// Frees what memory it can. The bytes must read the same afterwards.
    fn release(&self) {}
}

struct Held<T>(T);

impl<T: AsRef<[u8]>> AsRef<[u8]> for Held<T> {
    fn as_ref(&self) -> &[u8] {
        self.0.as_ref()
    }
}

impl<T: AsRef<[u8]> + Send + Sync> Storage for Held<T> {}

struct Part(Arc<Source>, Range<usize>);

impl AsRef<[u8]> for Part {
    fn as_ref(&self) -> &[u8] {
        &self.0.text()[self.1.clone()]
    }
}

impl Source {
    /// `bytes` may be a string or a vector.
    pub fn new(name: impl Into<String>, bytes: impl AsRef<[u8]> + Send + Sync + 'static) -> Self {
        Self::stored_in(name, Held(bytes))
    }

    /// As [`Source::new`], for bytes whose memory can be given back.
    pub fn stored_in(name: impl Into<String>, storage: impl Storage + 'static) -> Self {
        let (name, bytes) = (name.into(), Box::new(storage));
        let (line_starts, positions) = Default::default();
        Self { name, bytes, bytes_read: AtomicUsize::new(0), line_starts, lines_before: 0, positions }
    }

    /// Counts bytes that a parser has finished with, and calls [`Source::release`] a dozen times for each pass.
    pub fn note_read(&self, length: usize) {
        let step = ((*self.bytes).as_ref().len() / 16).next_power_of_two().max(4 << 20);
        if (self.bytes_read.fetch_add(length, Ordering::Relaxed) & (step - 1)) + length >= step {
            self.release();
        }
    }

    /// Gives a mapped file's pages back to the system. Those that are read again come back.
    pub fn release(&self) {
        self.bytes.release();
    }

    /// Some lines of this file as a file of their own, in which they keep their numbers.
    pub fn part(self: &Arc<Self>, range: Range<usize>) -> Self {
        let lines_before = self.line_and_column(range.start).0 - 1;
        Self { lines_before, ..Self::new(self.name(), Part(self.clone(), range)) }
    }

    /// What errors call it.
    pub fn name(&self) -> &str {
        &self.name
    }

    /// The text that offsets refer to.
    pub fn text(&self) -> &[u8] {
        let bytes = (*self.bytes).as_ref();
        bytes.strip_prefix(BYTE_ORDER_MARK).unwrap_or(bytes)
    }

    /// Whether it is bytecode, which has offsets but no lines.
    pub fn is_bytecode(&self) -> bool {
        (*self.bytes).as_ref().starts_with(BYTECODE_MAGIC)
    }

    /// The byte order mark that comes before [the text](Source::text), or nothing.
    pub fn byte_order_mark(&self) -> &[u8] {
        if (*self.bytes).as_ref().starts_with(BYTE_ORDER_MARK) { BYTE_ORDER_MARK } else { &[] }
    }

    /// Has [`Source::position`] ask these.
    pub fn set_positions(&self, positions: Arc<dyn Positions>) {
        self.positions.get_or_init(|| positions);
    }

    /// Where an op with this offset and no spelled location comes from: this very text, or the file that bytecode names.
    pub fn position(&self, offset: usize) -> Position<'_> {
        self.positions.get().and_then(|positions| positions.at(self.text(), offset)).unwrap_or_else(|| {
            let (line, column) = self.line_and_column(offset);
            Position { file: self.name.as_bytes(), line, column }
        })
    }

    /// Both count from 1, and a column counts bytes. In bytecode both are 0.
    pub fn line_and_column(&self, offset: usize) -> (u32, u32) {
        if self.is_bytecode() {
            return (0, 0);
        }
        let starts = self.line_starts.get_or_init(|| {
            [0].into_iter().chain(memchr::memchr_iter(b'\n', self.text()).map(|end| (end + 1) as u32)).collect()
        });
        let line = starts.partition_point(|&start| start as usize <= offset);
        (self.lines_before + line as u32, offset as u32 - starts[line - 1] + 1)
    }

    /// The line that holds `offset`, cut short if it is long, and a line with a caret below that place.
    pub fn excerpt(&self, offset: usize) -> String {
        if self.is_bytecode() {
            return String::new();
        }
        let reach = limits::QUOTED_LENGTH / 2;
        let (before, after) = self.text().split_at(offset.min(self.text().len()));
        let before = &before[before.len().saturating_sub(reach)..];
        let before = &before[memchr::memrchr(b'\n', before).map_or(0, |end| end + 1)..];
        let after = &after[..after.len().min(reach)];
        let after = &after[..memchr::memchr2(b'\n', b'\r', after).unwrap_or(after.len())];
        let (before, after) = (String::from_utf8_lossy(before), String::from_utf8_lossy(after));
        let indent: String = before.chars().map(|c| if c == '\t' { c } else { ' ' }).collect();
        format!("{before}{after}\n{indent}^\n")
    }
}
