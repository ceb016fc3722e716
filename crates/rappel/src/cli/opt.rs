//! `rappel opt`: MLIR in, MLIR out.

use clap::Args;
use rappel_core::diagnostic::Error;
use rappel_core::text::{PrintOptions, print_module};

use super::failure::Outcome;
use super::session::{Input, Output};
use crate::pipeline;

#[derive(Args)]
pub struct Opt {
    #[command(flatten)]
    input: Input,
    #[command(flatten)]
    output: Output,
    #[command(flatten)]
    printing: Printing,
}

#[derive(Args)]
#[command(next_help_heading = "Printing")]
pub struct Printing {
    /// Print every op in the generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Spell attributes and types where they are used, with no aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Leave out constants of more than N elements
    #[arg(long, value_name = "N")]
    mlir_elide_elementsattrs_if_larger: Option<u64>,
}

impl Printing {
    pub fn options(&self) -> PrintOptions {
        PrintOptions {
            generic: self.mlir_print_op_generic,
            locations: self.mlir_print_debuginfo,
            local_scope: self.mlir_print_local_scope,
            elide_elements_above: self.mlir_elide_elementsattrs_if_larger,
        }
    }
}

impl Opt {
    pub fn execute(&self) -> Outcome {
        self.input.process(|ctx, source| {
            self.output.fill(source, |source, out| {
                let module = pipeline::read(ctx, source)?;
                let mut text = print_module(ctx, &module, self.printing.options());
                text.push(b'\n');
                out.write_all(&text).map_err(Error::new)
            })
        })
    }
}
