//! Writing a command's output, and what is said if that fails.

use std::io::{self, ErrorKind, Write};
use std::path::Path;

use super::failure::{Failure, Outcome};
use crate::files::output::{self, Nature};

/// Lets `produce` write to `path`, where `-` is standard output. A file appears only if all goes well.
pub fn write_with(path: &Path, nature: Nature, produce: impl FnOnce(&mut dyn Write) -> Outcome) -> Outcome {
    output::write_with(path, nature, produce).map_err(|error| failure(path, error))?
}

/// As [`write_with`], for what may be the only copy of a user's text.
pub fn write(path: &Path, bytes: &[u8]) -> Outcome {
    write_with(path, Nature::OnlyCopy, |out| out.write_all(bytes).map_err(Failure::new))
}

/// Why `path` could not be written.
pub fn failure(path: &Path, error: io::Error) -> Failure {
    if error.kind() == ErrorKind::BrokenPipe {
        Failure::ClosedPipe
    } else {
        Failure::new(output::complaint(path, &error))
    }
}
