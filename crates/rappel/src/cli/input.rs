//! Reading the input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use memmap2::{Mmap, UncheckedAdvice};
use rappel_core::source::{Source, Storage};

use super::failure::{Failure, Outcome};

/// `-` is standard input.
pub fn read(path: &Path) -> Outcome<Arc<Source>> {
    let source = if path == "-" { read_stream("<stdin>", io::stdin()) } else { read_file(path) };
    source.map(Arc::new).map_err(|error| Failure::new(format_args!("cannot read {}: {error}", path.display())))
}

fn read_file(path: &Path) -> io::Result<Source> {
    let (name, file) = (path.to_string_lossy(), File::open(path)?);
    let metadata = file.metadata()?;
    if !metadata.is_file() || metadata.len() == 0 {
        return read_stream(&name, file);
    }
    // SAFETY: if another process cuts the file short, reading it raises SIGBUS, which `accidents` handles.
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
    let source = read_file(path).unwrap();
    source.release();
    assert_eq!(source.text(), std::fs::read(path).unwrap());
}
