//! `--verify-roundtrip`.

use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::{PrintOptions, print_module};

use crate::pipeline;

/// Fails unless the module is the same once it has been written and read again.
pub fn check(ctx: &Context, module: &Module) -> Result<()> {
    let print =
        |module: &Module| print_module(ctx, module, PrintOptions { generic: true, locations: true, ..default() });
    let (original, loc) = (print(module), module.root(ctx).loc());
    let mut bytecode = Vec::new();
    rappel_bytecode::write(ctx, module, rappel_bytecode::VERSION, &mut bytecode)?;
    for (form, written) in [("text", original.clone()), ("bytecode", bytecode)] {
        let copy = pipeline::read(ctx, &Arc::new(Source::new(module.source.name(), written)));
        let copy = copy.or_else(|error| bail!(at loc, "the module cannot be read back from {form}: {error}"))?;
        ensure!(print(&copy) == original, at loc, "the module changes when it is written as {form} and read back");
    }
    Ok(())
}
