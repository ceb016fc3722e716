//! This crate's passes, under MLIR's names for them and for their options.

use rappel_core::prelude::*;

use crate::manager::{Pass, PassContext, PassOption};
use crate::{Folds, licm, memory, normalize_loops, op_graph};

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
    crate::inline::PASS,
    crate::sccp::PASS,
    crate::dead_values::PASS,
    Pass::on_module("symbol-dce", "Removes the private symbols that nothing uses", symbol_dce)
        .keeping_functions_apart(),
    Pass::on_module("strip-debuginfo", "Makes every location unknown", strip_debuginfo).choosing_items(),
    op_graph::PASS,
    Pass::on_functions("mem2reg", "Turns variables on the stack into values", |cx, body| {
        memory::mem2reg(cx.ctx, body, &cx.state::<Folds>()?.memory)
    })
    .with_options(&[&PassOption::<bool>::accepted("region-simplify")]),
    Pass::on_functions("sroa", "Splits variables on the stack into their parts", |cx, body| {
        memory::sroa(cx.ctx, body, &cx.state::<Folds>()?.memory)
    }),
    Pass::on_functions("fold-memref-alias-ops", "Makes accesses to a view access its source", |cx, body| {
        memory::fold_memref_aliases(cx.ctx, body, &cx.state::<Folds>()?.memory)
    }),
    Pass::on_functions("affine-scalrep", "Reuses what was loaded or stored, and removes dead stores", |cx, body| {
        cx.state::<Folds>().map(|folds| memory::replace_with_scalars(cx.ctx, body, &folds.memory))
    }),
    Pass::on_functions("loop-invariant-code-motion", "Moves what is the same in each turn out of loops", |cx, body| {
        licm::hoist_loop_invariants(cx.ctx, body);
        Ok(())
    }),
    Pass::on_functions("affine-loop-normalize", "Makes affine loops count from zero, by one", |cx, body| {
        normalize_loops::normalize_affine_loops(cx.ctx, body, cx.option(&PROMOTE_SINGLE_ITER)?)
    })
    .with_options(&[&PROMOTE_SINGLE_ITER]),
];

const PROMOTE_SINGLE_ITER: PassOption<bool> =
    PassOption::new("promote-single-iter", "false", "Replaces a loop that runs once by its body");

fn canonicalize(cx: &PassContext, body: &mut Body) -> Result<()> {
    crate::canonicalize(cx.ctx, body, cx.state::<Folds>()?);
    Ok(())
}

fn cse(cx: &PassContext, body: &mut Body) -> Result<()> {
    crate::cse::cse(cx.ctx, body);
    Ok(())
}

fn symbol_dce(cx: &PassContext, module: &mut Module) -> Result<()> {
    module.parse_functions(cx.ctx).map(|()| crate::symbol_dce::symbol_dce(cx.ctx, module))
}

/// Errors still point into the source afterwards.
fn strip_debuginfo(cx: &PassContext, module: &mut Module) -> Result<()> {
    let unknown = cx.ctx.location(Location::Unknown);
    let strip = |body: &mut Body| {
        body.locs_mut().for_each(|loc| loc.spelled = Some(unknown));
        Ok(())
    };
    cx.for_each_function(module, strip)?;
    if cx.is_nested() { Ok(()) } else { strip(&mut module.top) }
}
