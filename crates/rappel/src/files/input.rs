//! Reading the input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, UncheckedAdvice};
use rappel_core::source::{Source, Storage};

use crate::Diagnostic;

/// The file in memory of this process's own, so that it may change afterwards.
pub fn read(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    described(path, File::open(path).and_then(|file| read_stream(&path.to_string_lossy(), file)))
}

/// The file as a mapping. It must not change while the source is in use.
pub fn map(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    described(path, map_or_read(path))
}

/// As [`map`], for a compiler that lives on. Its context keeps bytecode in use for good, so that is copied.
pub fn map_text(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    let source = map(path)?;
    Ok(if source.is_bytecode() { Arc::new(Source::new(source.name(), source.text().to_vec())) } else { source })
}

/// As [`map`], where `-` is standard input.
pub fn of_command(path: &Path) -> Result<Arc<Source>, Diagnostic> {
    if path == "-" { described(path, read_stream("<stdin>", io::stdin())) } else { map(path) }
}

fn described(path: &Path, source: io::Result<Source>) -> Result<Arc<Source>, Diagnostic> {
    source.map(Arc::new).map_err(|error| Diagnostic::new(format_args!("cannot read {}: {error}", path.display())))
}

fn map_or_read(path: &Path) -> io::Result<Source> {
    let (name, file) = (path.to_string_lossy(), File::open(path)?);
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() == 0 {
        return read_stream(&name, file);
    }
    // SAFETY: the callers are told that the file must not change. If it is cut short, reading it raises SIGBUS.
    unsafe { Mmap::map(&file) }.map(|map| Source::stored_in(name, Mapped(map)))
}

fn read_stream(name: &str, mut stream: impl Read) -> io::Result<Source> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).map(|_| Source::new(name, bytes))
}

/// A file of which only the parts that were read lately take the process's memory.
struct Mapped(Mmap);

impl AsRef<[u8]> for Mapped {
    fn as_ref(&self) -> &[u8] {
        &self.0
    }
}

impl Storage for Mapped {
    fn release(&self) {
        // SAFETY: the mapping is of a file and is never written, so it has the same bytes afterwards.
        _ = unsafe { self.0.unchecked_advise(UncheckedAdvice::DontNeed) };
    }
}

#[test]
fn a_released_file_reads_the_same() {
    let path = Path::new(concat!(env!("CARGO_MANIFEST_DIR"), "/Cargo.toml"));
    let source = map(path).unwrap();
    source.release();
    assert_eq!(source.text(), std::fs::read(path).unwrap());
}
