//! How the commands meet a file of an older MLIR.

use std::io::Write;
use std::sync::Arc;

use clap::Args;
use rappel_core::diagnostic::{Error, Result};
use rappel_core::ir::{Context, Module};
use rappel_core::source::Source;
use rappel_legacy::Version;

use super::report;
use crate::{Compiler, Options, pipeline};

const NOTE: &str = "this file is in the syntax of an older MLIR, and `rappel upgrade` rewrites it; it gets MLIR 22's \
ABI, which may not be that of its time (in 2019 a memref was passed by a pointer to its descriptor)";

#[derive(Args)]
#[command(next_help_heading = "Older MLIR")]
pub struct Era {
    /// The release that wrote the input, for text whose meaning has changed: 9 to 19, 22, or the year 2019 or 2020
    #[arg(long, value_name = "N")]
    pub mlir_version: Option<Version>,
}

impl Era {
    /// As [`pipeline::compile`], for a file of any age.
    pub fn compile(
        &self,
        compiler: &Compiler,
        source: &Arc<Source>,
        options: &Options,
        out: &mut dyn Write,
    ) -> Result<()> {
        match self
            .or_old(compiler.context(), source, || pipeline::compile(compiler, source, options, out).map(|()| None))?
        {
            Some(old) => pipeline::compile_module(compiler, &old, options, out),
            None => Ok(()),
        }
    }

    /// As [`pipeline::read`], for a file of any age.
    pub fn read(&self, ctx: &Context, source: &Arc<Source>) -> Result<Module> {
        self.or_old(ctx, source, || pipeline::read(ctx, source))
    }

    /// Reads the file as an old one if that is stated, or else if `as_current` fails.
    fn or_old<T: From<Module>>(
        &self,
        ctx: &Context,
        source: &Arc<Source>,
        as_current: impl FnOnce() -> Result<T>,
    ) -> Result<T> {
        let old = match self.mlir_version {
            None => match as_current() {
                Err(error) => rappel_legacy::read(ctx, source, None).ok_or(error)?,
                done => return done,
            },
            stated => match rappel_legacy::read(ctx, source, stated) {
                Some(old) => old,
                None => return as_current(),
            },
        };
        let module = old.module?;
        report::note(source, old.first_spelling, NOTE);
        Ok(module.into())
    }
}

/// Adds a note to the error of a strict command, if the file is an old one.
pub fn point_to_upgrade(ctx: &Context, source: &Arc<Source>, error: Error) -> Error {
    match rappel_legacy::read(ctx, source, None) {
        Some(old) => {
            error.note(old.first_spelling, "this is a spelling of an older MLIR; `rappel upgrade` rewrites the file")
        }
        None => error,
    }
}
