//! `rappel opt`: MLIR in, MLIR out.

use std::io::Write;
use std::sync::Arc;

use clap::Args;
use rappel_core::diagnostic::{Error, Result};
use rappel_core::source::Source;
use rappel_passes::manager::{Observer, Pipeline};

use super::era::point_to_upgrade;
use super::failure::{Failure, Outcome};
use super::output;
use super::pass_flags::PassFlags;
use super::printing::Printing;
use super::session::{Input, Output, SPLIT_MARKER};
use super::usage::NO_BYTECODE;
use super::watching::{Watcher, Watching};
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
    #[arg(long, hide = true)]
    emit_bytecode: bool,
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
        if self.emit_bytecode {
            return Err(Failure::new(NO_BYTECODE));
        }
        let mut passes = self.passes.pipeline(compiler.context()).map_err(Failure::new)?;
        self.watching.apply_to(&mut passes).map_err(Failure::new)?;
        self.input.process(compiler, |compiler, source| {
            self.output.fill(compiler, source, SPLIT_MARKER, |compiler, part, out| {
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
        compiler.run_pipeline(passes, &mut module, &mut watcher)?;
        out.write_all(&self.printing.print(ctx, &module)).map_err(Error::new)?;
        watcher.finished("print");
        watcher.finish();
        self.output.discard(module);
        Ok(())
    }
}
