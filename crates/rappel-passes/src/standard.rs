//! This crate's passes, under MLIR's names for them and for their options.

use rappel_core::prelude::*;

use crate::manager::{Pass, PassContext, PassOption};
use crate::{Folds, op_graph};

/// The passes that rewrite or describe a module without lowering it.
pub static PASSES: &[Pass] = &[
    Pass::on_functions("canonicalize", "Folds constants, identities and branches, and removes dead code", canonicalize)
        .with_options(&[
            &PassOption::<i64>::accepted("max-iterations"),
            &PassOption::<i64>::accepted("max-num-rewrites"),
            &PassOption::<String>::accepted("region-simplify").one_of(&["disabled", "normal", "aggressive"]),
            &PassOption::<bool>::accepted("test-convergence"),
            &PassOption::<bool>::accepted("top-down"),
        ]),
    Pass::on_functions("cse", "Merges equal computations", cse),
    Pass::on_module("symbol-dce", "Removes the private symbols that nothing uses", symbol_dce)
        .keeping_functions_apart(),
    Pass::on_module("strip-debuginfo", "Makes every location unknown", strip_debuginfo).choosing_items(),
    op_graph::PASS,
];

fn canonicalize(cx: &PassContext, body: &mut Body) -> Result<()> {
    crate::canonicalize(cx.ctx, body, cx.state::<Folds>()?);
    Ok(())
}

fn cse(cx: &PassContext, body: &mut Body) -> Result<()> {
    crate::cse(cx.ctx, body);
    Ok(())
}

fn symbol_dce(cx: &PassContext, module: &mut Module) -> Result<()> {
    module.parse_functions(cx.ctx).map(|()| crate::symbol_dce(cx.ctx, module))
}

fn strip_debuginfo(cx: &PassContext, module: &mut Module) -> Result<()> {
    cx.for_each_function(module, |body| {
        crate::strip_debuginfo(cx.ctx, body);
        Ok(())
    })?;
    if !cx.is_nested() {
        crate::strip_debuginfo(cx.ctx, &mut module.top);
    }
    Ok(())
}
