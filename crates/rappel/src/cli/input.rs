//! The input of a command that reads MLIR, and the threads that work on it.

use std::path::PathBuf;
use std::sync::Arc;

use clap::Args;
use rappel_core::source::Source;

use super::accidents;
use super::failure::Outcome;
use crate::files::input;
use crate::{Compiler, pipeline};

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
        let pool = pipeline::start_threads(threads)?;
        compiler.ctx.allow_unregistered |= self.allow_unregistered_dialect;
        let outcome = pool.install(|| work(&mut compiler, &source));
        // The process is about to end, which frees these sooner.
        std::mem::forget((pool, compiler));
        outcome
    }
}
