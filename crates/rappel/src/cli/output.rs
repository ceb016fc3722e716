//! Writing a command's output, for the whole input or a part at a time, and what is said if that fails.

use std::io::{self, ErrorKind, Write};
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use rappel_core::source::Source;

use super::accidents;
use super::expectations::{self, Strictness};
use super::failure::{Failure, Outcome};
use crate::files::output::{self, Nature};
use crate::{Compiler, Diagnostic};

pub const SPLIT_MARKER: &str = "// -----";

#[derive(Args)]
pub struct Output {
    /// The file to write, or - for standard output
    #[arg(short = 'o', long = "output", id = "output", value_name = "OUTPUT", default_value = "-")]
    pub path: PathBuf,
    /// Treat the parts between marker lines as files of their own
    #[arg(long, value_name = "MARKER", num_args = 0..=1, require_equals = true, default_missing_value = SPLIT_MARKER)]
    #[arg(help_heading = "Testing")]
    split_input_file: Option<String>,
    /// The line to write between the outputs of those parts [default: `// -----` between MLIR, else none]
    #[arg(long, value_name = "MARKER", allow_hyphen_values = true, help_heading = "Testing")]
    output_split_marker: Option<String>,
    /// Succeed if the errors are those that `expected-error` comments give
    #[arg(long, value_name = "WHICH", num_args = 0..=1, require_equals = true, default_missing_value = "all")]
    #[arg(help_heading = "Testing")]
    verify_diagnostics: Option<Strictness>,
}

impl Output {
    /// Writes what `convert` makes of the input, or of each of its parts, with `marker` between those by default.
    pub fn fill(
        &self,
        nature: Nature,
        compiler: &mut Compiler,
        source: &Arc<Source>,
        marker: &str,
        convert: impl Fn(&Compiler, &Arc<Source>, &mut dyn Write) -> Outcome,
    ) -> Outcome {
        let marker = self.output_split_marker.as_deref().unwrap_or(marker);
        write_with(&self.path, nature, |out| {
            let mut errors = Vec::new();
            for (index, part) in self.parts(source).iter().enumerate() {
                accidents::working_on(part);
                if index > 0 {
                    compiler.renew_context();
                }
                if index > 0 && !marker.is_empty() {
                    writeln!(out, "{marker}").map_err(Failure::new)?;
                }
                let error = match convert(compiler, part, out) {
                    Err(Failure::Input(error)) => Some(error),
                    outcome => outcome.map(|()| None)?,
                };
                errors.extend(self.faults(compiler, part, error));
            }
            Failure::all(errors)
        })
    }

    /// Drops what was made of one part. If that is the only one, the end of the process does so sooner.
    pub fn discard<T>(&self, made: T) {
        if self.split_input_file.is_none() {
            std::mem::forget(made);
        }
    }

    fn faults(&self, compiler: &Compiler, part: &Source, error: Option<Diagnostic>) -> Vec<Failure> {
        match self.verify_diagnostics {
            None | Some(Strictness::Off) => error.into_iter().map(Failure::Input).collect(),
            Some(strictness) => expectations::mismatches(compiler, part, error, strictness),
        }
    }

    fn parts(&self, source: &Arc<Source>) -> Vec<Arc<Source>> {
        let Some(marker) = self.split_input_file.as_ref().filter(|marker| !marker.is_empty() && !source.is_bytecode())
        else {
            return vec![source.clone()];
        };
        let (text, mut start, mut parts) = (source.text(), 0, Vec::new());
        // A longer rule of dashes is an ordinary comment.
        let markers = memchr::memmem::find_iter(text, marker).filter(|at| text.get(at + marker.len()) != Some(&b'-'));
        for end in markers.chain([text.len()]) {
            parts.push(Arc::new(source.part(start..end)));
            start = end + marker.len();
        }
        parts
    }
}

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
