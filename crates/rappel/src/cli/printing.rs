//! The flags that say how MLIR is printed.

use clap::Args;
use rappel_core::ir::{Context, Module};
use rappel_core::text::{PrintOptions, print_module};

#[derive(Args, Clone, Copy)]
#[command(next_help_heading = "Printing MLIR")]
pub struct Printing {
    /// Print every op in the generic form
    #[arg(long)]
    mlir_print_op_generic: bool,
    /// Print locations
    #[arg(long)]
    mlir_print_debuginfo: bool,
    /// Print locations for people to read, in a form that cannot be parsed
    #[arg(long)]
    mlir_pretty_debuginfo: bool,
    /// Spell attributes and types where they are used, with no aliases
    #[arg(long)]
    mlir_print_local_scope: bool,
    /// Leave out constants of more than N elements
    #[arg(long, value_name = "N")]
    mlir_elide_elementsattrs_if_larger: Option<u64>,
}

impl Printing {
    /// The same, in the one form that suits invalid IR.
    pub fn generic(self) -> Self {
        Self { mlir_print_op_generic: true, ..self }
    }

    pub fn options(&self) -> PrintOptions {
        PrintOptions {
            generic: self.mlir_print_op_generic,
            locations: self.mlir_print_debuginfo,
            pretty_locations: self.mlir_pretty_debuginfo,
            local_scope: self.mlir_print_local_scope,
            elide_elements_above: self.mlir_elide_elementsattrs_if_larger,
        }
    }

    pub fn print(&self, ctx: &Context, module: &Module) -> Vec<u8> {
        let mut text = print_module(ctx, module, self.options());
        text.push(b'\n');
        text
    }
}
