//! What the commands that read MLIR have in common: the input, the threads and the output.

use std::io::Write;
use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use rappel_core::source::Source;

use super::expectations::{self, Strictness};
use super::failure::{Failure, Outcome};
use super::{accidents, output};
use crate::files::input;
use crate::files::output::Nature;
use crate::{Compiler, Diagnostic, pipeline};

pub const SPLIT_MARKER: &str = "// -----";

/// Below this many bytes of input, starting threads costs more than they save.
const PARALLEL_SIZE: usize = 16 << 10;

#[derive(Args)]
pub struct Input {
    /// The MLIR file, or - for standard input
    #[arg(value_name = "INPUT", default_value = "-")]
    pub path: PathBuf,
    /// Accept ops, types and attributes of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    /// Leave out the ops of the `transform` dialect, and so the schedule that they describe
    #[arg(long)]
    drop_transform_script: bool,
    /// How many threads to use [default: one for each core]
    #[arg(long, value_name = "N", value_parser = clap::value_parser!(u16).range(1..=1024))]
    threads: Option<u16>,
    /// The same as --threads 1
    #[arg(long)]
    mlir_disable_threading: bool,
}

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

impl Input {
    /// Reads the input and calls `work` on a thread whose stack suits the deepest input.
    pub fn process<T: Send>(
        &self,
        mut compiler: Compiler,
        work: impl FnOnce(&mut Compiler, &Arc<Source>) -> Outcome<T> + Send,
    ) -> Outcome<T> {
        let source = input::of_command(&self.path)?;
        accidents::working_on(&source);
        compiler.drops_transform_script |= self.drop_transform_script;
        let source = compiler.as_read(source);
        accidents::working_on(&source);
        let is_serial = self.mlir_disable_threading || source.text().len() < PARALLEL_SIZE;
        let threads = self.threads.map_or(if is_serial { 1 } else { compiler.thread_count }, usize::from);
        let pool = start_threads(threads)?;
        compiler.ctx.allow_unregistered |= self.allow_unregistered_dialect;
        let outcome = pool.install(|| work(&mut compiler, &source));
        // The process is about to end, which frees these sooner.
        std::mem::forget((pool, compiler));
        outcome
    }
}

/// Threads whose stacks suit the deepest input. A `count` of 0 means one for each core.
pub fn start_threads(count: usize) -> Outcome<rayon::ThreadPool> {
    Ok(pipeline::start_threads(count)?)
}

impl Output {
    /// Writes what `convert` makes of the input, or of each of its parts, with `marker` between those by default.
    pub fn fill(
        &self,
        compiler: &mut Compiler,
        source: &Arc<Source>,
        marker: &str,
        convert: impl Fn(&Compiler, &Arc<Source>, &mut dyn Write) -> Outcome,
    ) -> Outcome {
        self.fill_as(Nature::Derived, compiler, source, marker, convert)
    }

    /// As [`Output::fill`], for output that may be a program.
    pub fn fill_as(
        &self,
        nature: Nature,
        compiler: &mut Compiler,
        source: &Arc<Source>,
        marker: &str,
        convert: impl Fn(&Compiler, &Arc<Source>, &mut dyn Write) -> Outcome,
    ) -> Outcome {
        let marker = self.output_split_marker.as_deref().unwrap_or(marker);
        output::write_with(&self.path, nature, |out| {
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
