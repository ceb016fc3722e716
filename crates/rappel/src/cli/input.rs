//! Reading the input.

use std::fs::File;
use std::io::{self, Read};
use std::path::Path;
use std::sync::Arc;

use rappel_core::source::Source;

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
    unsafe { Source::map(name, &file) }
}

fn read_stream(name: &str, mut stream: impl Read) -> io::Result<Source> {
    let mut bytes = Vec::new();
    stream.read_to_end(&mut bytes).map(|_| Source::new(name, bytes))
}
