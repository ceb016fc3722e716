//! The way of a file through the stages.
//!
//! Each command first tries the fast way, which skips function bodies and then handles them in parallel. On any
//! error it starts over in order, so that the error reported is real, and the same on every run.

mod compile;
mod items;
mod nested;
mod worker;

use std::sync::Arc;

pub use compile::{Options, compile, compile_module, translate};
pub use nested::{Device, Nested};
use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::{Order, parse_module};
use rappel_core::verify::verify_module;
pub use rappel_lower::convert;

/// Parses and verifies a whole file.
pub fn read(ctx: &Context, source: &Arc<Source>) -> Result<Module> {
    read_in(ctx, source, Order::Skipping).or_else(|_| read_in(ctx, source, Order::Sequential))
}

fn read_in(ctx: &Context, source: &Arc<Source>, order: Order) -> Result<Module> {
    let mut module = parse_module(ctx, source.clone(), order)?;
    module.parse_functions(ctx)?;
    verify_module(ctx, &module).map(|()| module)
}
