//! `rappel opt`: MLIR in, MLIR out.

use std::io::Write;
use std::sync::Arc;

use clap::Args;
use rappel_core::diagnostic::{Error, Result};
use rappel_core::source::Source;
use rappel_passes::manager::{Observer, Pipeline};

use super::era::point_to_upgrade;
use super::failure::{Failure, Outcome};
use super::input::Input;
use super::output::{self, Output, SPLIT_MARKER};
use super::pass_flags::PassFlags;
use super::printing::Printing;
use super::watching::{Watcher, Watching};
use crate::files::output::Nature;
use crate::{Compiler, pipeline};

#[derive(Args)]
pub struct Opt {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    /// List the dialects, and read no input
    #[arg(long)]
    show_dialects: bool,
    /// Write bytecode instead of text
    #[arg(long)]
    emit_bytecode: bool,
    /// The version of the bytecode's format, from 0 to 6 [default: 6]
    #[arg(long, value_name = "N", requires = "emit_bytecode")]
    #[arg(value_parser = clap::value_parser!(u8).range(..=i64::from(rappel_bytecode::VERSION)))]
    emit_bytecode_version: Option<u8>,
    /// Check that the input can be written and read again with nothing changed
    #[arg(long)]
    verify_roundtrip: bool,
    #[command(flatten)]
    printing: Printing,
    #[command(flatten)]
    watching: Watching,
    #[command(flatten)]
    passes: PassFlags,
}

impl Opt {
    pub fn execute(&self, compiler: Compiler) -> Outcome {
        if self.show_dialects {
            let mut names: Vec<_> = compiler.context().dialects().iter().map(|dialect| dialect.name).collect();
            names.sort();
            return output::write("-".as_ref(), format!("Available Dialects: {}\n", names.join(",")).as_bytes());
        }
        let mut passes = self.passes.pipeline(compiler.context()).map_err(Failure::new)?;
        self.watching.apply_to(&mut passes).map_err(Failure::new)?;
        self.input.process(compiler, |compiler, source| {
            self.output.fill(Nature::Derived, compiler, source, SPLIT_MARKER, |compiler, part, out| {
                self.transform(compiler, &passes, part, out).map_err(Failure::within(compiler, part))
            })
        })
    }

    fn transform(
        &self,
        compiler: &Compiler,
        passes: &Pipeline,
        source: &Arc<Source>,
        out: &mut dyn Write,
    ) -> Result<()> {
        let ctx = compiler.context();
        let mut watcher = Watcher::new(ctx, &self.watching, &self.printing);
        let mut module = pipeline::read(ctx, source).map_err(|error| point_to_upgrade(ctx, source, error))?;
        watcher.finished("parse and verify");
        if self.verify_roundtrip {
            super::round_trip::check(ctx, &module)?;
            watcher.finished("round trip");
        }
        compiler.run_pipeline(passes, &mut module, &mut watcher)?;
        if self.emit_bytecode {
            rappel_bytecode::write(ctx, &module, self.emit_bytecode_version.unwrap_or(rappel_bytecode::VERSION), out)?;
        } else {
            out.write_all(&self.printing.print(ctx, &module)).map_err(Error::new)?;
        }
        watcher.finished("print");
        watcher.finish();
        self.output.discard(module);
        Ok(())
    }
}
