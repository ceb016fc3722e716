//! `rappel upgrade`, and how the other commands meet a file of an older MLIR.

use std::io::Write;
use std::path::{Path, PathBuf};
use std::sync::Arc;

use clap::Args;
use rappel_core::diagnostic::{Error, Result};
use rappel_core::ir::{Context, Module};
use rappel_core::limits;
use rappel_core::source::Source;
use rappel_core::text::{PrintOptions, print_module};
use rappel_legacy::{Old, Version};
use serde_json::json;

use super::failure::{ErrorFormat, Failure, Outcome, log};
use super::{accidents, input, output};
use crate::{Compiler, Options, pipeline};

const NOTE: &str = "this file is in the syntax of an older MLIR, and `rappel upgrade` rewrites it; it gets MLIR 22's \
ABI, which may not be that of its time (in 2019 a memref was passed by a pointer to its descriptor)";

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

#[derive(Args)]
#[command(next_help_heading = "Older MLIR")]
pub struct Era {
    /// The release that wrote the input, for text whose meaning has changed: 9 to 19, 22, or the year 2019 or 2020
    #[arg(long, value_name = "N")]
    mlir_version: Option<Version>,
    #[arg(from_global)]
    error_format: ErrorFormat,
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
        let pool = rayon::ThreadPoolBuilder::new().stack_size(limits::STACK_SIZE).build();
        let pool = pool.map_err(|error| Failure::new(format_args!("cannot start threads: {error}")))?;
        // Each file gets a context of its own, since two may give one name to different structs.
        let upgrade = |path: &PathBuf| pool.install(|| self.upgrade(&fresh_context(&compiler.ctx), path)).err();
        Failure::all(self.inputs.iter().filter_map(upgrade).collect())
    }

    fn upgrade(&self, ctx: &Context, path: &Path) -> Outcome {
        let source = input::read(path)?;
        accidents::working_on(&source);
        let stated = self.era.mlir_version;
        let upgraded = match rappel_legacy::read(ctx, &source, stated) {
            Some(Old { module: Ok(module), .. }) => Ok(Some(print(ctx, module))),
            Some(Old { module: Err(_), .. }) if stated.is_none() && pipeline::read(ctx, &source).is_ok() => Ok(None),
            Some(Old { module: Err(error), .. }) => Err(error),
            None => pipeline::read(ctx, &source).map(|_| None),
        };
        match upgraded.map_err(Failure::within(&source))? {
            Some(text) if self.in_place => output::write(path, &text),
            None if self.in_place => Ok(()),
            text => output::write(&self.output, text.as_deref().unwrap_or(source.text())),
        }
    }
}

fn fresh_context(model: &Context) -> Context {
    let mut ctx = Context::default();
    model.dialects().iter().for_each(|dialect| ctx.register(dialect));
    ctx.allow_unregistered = model.allow_unregistered;
    ctx
}

/// With locations if the file spelled any.
fn print(ctx: &Context, mut module: Module) -> Vec<u8> {
    // The module that the parser puts around a file's ops has the file's start as its location.
    let implied = ctx.file_location(ctx.name(module.source.name()), 0, 0);
    let locations = module.top.locs_mut().any(|loc| loc.spelled.is_some_and(|spelled| spelled != implied));
    print_module(ctx, &module, PrintOptions { locations, ..PrintOptions::default() })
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
        let (file, (line, column)) = (source.name(), source.line_and_column(old.first_spelling.offset().unwrap_or(0)));
        log(match self.error_format {
            ErrorFormat::Human => format!("{file}:{line}:{column}: note: {NOTE}\n"),
            ErrorFormat::Json => {
                let note = json!({ "severity": "note", "file": file, "line": line, "column": column, "message": NOTE, "notes": [] });
                format!("{note}\n")
            }
        });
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
