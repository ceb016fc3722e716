//! The way of a file through the stages.
//!
//! Each command first tries the fast way, which skips function bodies and then handles them in parallel. On any
//! error it starts over in order, so that the error reported is real, and the same on every run.

use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::{Order, parse_module};
use rappel_core::verify::verify_module;

pub fn context(allow_unregistered: bool) -> Context {
    let mut ctx = Context::default();
    ctx.allow_unregistered = allow_unregistered;
    rappel_dialects::ALL.iter().for_each(|dialect| ctx.register(dialect));
    ctx
}

/// Parses and verifies a whole file.
pub fn read(ctx: &Context, source: &Arc<Source>) -> Result<Module> {
    let attempt = |order| {
        let mut module = parse_module(ctx, source.clone(), order)?;
        module.parse_functions(ctx)?;
        verify_module(ctx, &module).map(|()| module)
    };
    attempt(Order::Skipping).or_else(|_| attempt(Order::Sequential))
}
