//! `rappel upgrade`: an older MLIR in, MLIR 22 out.

use std::path::{Path, PathBuf};

use clap::Args;

use super::era::Era;
use super::failure::{Failure, Outcome};
use super::{accidents, output};
use crate::files::input;
use crate::{Compiler, pipeline};

#[derive(Args)]
pub struct Upgrade {
    /// The MLIR file, or - for standard input. With --in-place, any number of files
    #[arg(value_name = "INPUT", default_value = "-")]
    inputs: Vec<PathBuf>,
    /// The file to write, or - for standard output
    #[arg(short = 'o', long, value_name = "OUTPUT", default_value = "-")]
    output: PathBuf,
    /// Replace each file. One that is current, or that cannot be upgraded, is left alone
    #[arg(long, conflicts_with = "output")]
    in_place: bool,
    /// Accept ops, types and attributes of unknown dialects
    #[arg(long)]
    allow_unregistered_dialect: bool,
    #[command(flatten)]
    era: Era,
}

impl Upgrade {
    pub fn execute(&self, mut compiler: Compiler) -> Outcome {
        if self.in_place && self.inputs.iter().any(|path| path == Path::new("-")) {
            return Err(Failure::new("--in-place needs files; it cannot replace standard input"));
        }
        if !self.in_place && self.inputs.len() > 1 {
            return Err(Failure::new("several files can be upgraded only with --in-place"));
        }
        compiler.ctx.allow_unregistered |= self.allow_unregistered_dialect;
        let mut compiler = self.era.apply_to(compiler);
        let pool = pipeline::start_threads(0)?;
        let upgrade = |path: &PathBuf| {
            compiler.renew_context();
            pool.install(|| self.upgrade(&compiler, path)).err()
        };
        Failure::all(self.inputs.iter().filter_map(upgrade).collect())
    }

    fn upgrade(&self, compiler: &Compiler, path: &Path) -> Outcome {
        let source = input::of_command(path)?;
        accidents::working_on(&source);
        match pipeline::upgrade(compiler, &source).map_err(Failure::within(compiler, &source))? {
            Some(new) if self.in_place => output::write(path, &new),
            None if self.in_place => Ok(()),
            new => output::write(&self.output, &new.unwrap_or_else(|| pipeline::as_saved(&source))),
        }
    }
}
