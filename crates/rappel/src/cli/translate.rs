//! `rappel translate`: the llvm dialect in, LLVM IR out.

use clap::Args;

use super::failure::{Failure, Outcome};
use super::input::Input;
use super::output::Output;
use super::printing::Printing;
use crate::files::output::Nature;
use crate::{Compiler, Options, pipeline};

#[derive(Args)]
pub struct Translate {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    /// The one translation that there is
    #[arg(long, required = true)]
    mlir_to_llvmir: bool,
    // MLIR's tool takes these too, and they have no effect on LLVM IR.
    #[command(flatten)]
    printing: Printing,
}

impl Translate {
    pub fn execute(&self, compiler: Compiler) -> Outcome {
        self.input.process(compiler, |compiler, source| {
            self.output.fill(Nature::Derived, compiler, source, "", |compiler, part, out| {
                pipeline::translate(compiler, part, &Options::default(), out).map_err(Failure::within(compiler, part))
            })
        })
    }
}
