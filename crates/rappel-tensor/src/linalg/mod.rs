//! What is done with linalg: other ops become structured ones, those are fused, and on memrefs they become loops.

mod build;
mod checks;
mod elementwise;
mod folds;
mod fusion;
mod loops;
mod packing;
mod softmax;
mod winograd;

use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, Packing, Structured, projection};
use rappel_passes::manager::Pass;
use rappel_passes::{Rewriter, Steps};

use build::{Filling, filling_of, index_at};
pub(crate) use build::{empty, only_copies, size_of};
pub use build::{fill, replace_with_generic, structured};
pub use checks::{Require, check_sizes};
pub use folds::register_folds;
pub use fusion::fuse_elementwise;
pub(crate) use loops::inline_turn;
pub use loops::{Loops, to_loops};

/// The passes, under MLIR's names.
pub static PASSES: &[Pass] = &[
    Pass::on_functions(
        "convert-elementwise-to-linalg",
        "Turns elementwise ops on tensors into linalg.generic",
        |cx, body| rewrite(cx.ctx, body, elementwise::is_on_elements, |rw, _| elementwise::convert(rw)),
    ),
    Pass::on_functions("convert-linalg-to-affine-loops", "Turns linalg on memrefs into affine.for", |cx, body| {
        rewrite(cx.ctx, body, is_on_memrefs, |rw, op| to_loops(rw, op, Loops::Affine))
    }),
    Pass::on_functions("convert-linalg-to-loops", "Turns linalg on memrefs into scf.for", |cx, body| {
        rewrite(cx.ctx, body, is_on_memrefs, |rw, op| to_loops(rw, op, Loops::Serial))
    }),
    Pass::on_functions(
        "convert-linalg-to-parallel-loops",
        "Turns linalg on memrefs into scf.parallel and scf.for",
        |cx, body| rewrite(cx.ctx, body, is_on_memrefs, |rw, op| to_loops(rw, op, Loops::Parallel)),
    ),
    Pass::on_functions(
        "linalg-decompose-ops",
        "Turns pack, unpack, softmax and Winograd ops on tensors into linalg.generic",
        |cx, body| rewrite(cx.ctx, body, is_composite, decompose),
    ),
    Pass::on_functions(
        "linalg-fuse-elementwise-ops",
        "Fuses linalg.generic ops on tensors into their users",
        |cx, body| fuse_elementwise(&mut Rewriter::new(cx.ctx, body), &|op| op.is::<linalg::Generic>()),
    ),
    Pass::on_functions("linalg-generalize-named-ops", "Turns linalg's named ops into linalg.generic", |cx, body| {
        rewrite(cx.ctx, body, |op| linalg::is_structured(op.def()) && !op.is::<linalg::Generic>(), generalize)
    }),
];

/// Adds the step that makes loops. It must run after bufferization.
pub fn register_steps(steps: &mut Steps) {
    steps.add_trusted(
        "linalg-to-loops",
        structured_kinds().chain([linalg::Softmax::DEF]),
        |_, _| false,
        |cx, body| rewrite(cx.symbols.root().ctx, body, is_on_memrefs, |rw, op| to_loops(rw, op, Loops::Threaded)),
    );
}

/// Whether [`decompose`] replaces this op.
pub fn is_decomposed(op: OpRef) -> bool {
    elementwise::is_on_elements(op) || is_composite(op)
}

/// Whether `op` is one of linalg's on tensors that stands for structured ones. These have no form on memrefs, but for
/// a softmax.
pub fn is_composite(op: OpRef) -> bool {
    match op.get::<linalg::Softmax>() {
        Some(_) => op.operand_types().all(|ty| ty.is_tensor(op.ctx)),
        None => op.is::<linalg::Pack>() || op.is::<linalg::Unpack>() || winograd::STEPS.contains(&op.def()),
    }
}

/// Replaces an elementwise op on tensors, or a [composite](is_composite) one, by structured ops on tensors. These may
/// use `tensor.empty`, `tensor.dim`, `tensor.extract` and constants.
pub fn decompose(rw: &mut Rewriter, op: Op) -> Result<()> {
    let def = rw.take(op).op().def();
    let outcome = if let Some(packing) = Packing::of(rw.op()) {
        packing::decompose(rw, &packing)
    } else if let Some(step) = winograd::STEPS.iter().position(|&step| step == def) {
        winograd::decompose(rw, step)
    } else if let Some(softmax) = rw.op().get() {
        softmax::decompose(rw, softmax).map(drop)
    } else {
        elementwise::convert(rw)
    };
    outcome.map_err(|error| rw.at(op).blame(error))
}

pub(crate) fn structured_kinds() -> impl Iterator<Item = &'static OpDef> {
    linalg::DIALECT.op_defs().filter(|def| def.meaning.runs.is_some())
}

fn is_on_memrefs(op: OpRef) -> bool {
    (linalg::is_structured(op.def()) || op.is::<linalg::Softmax>()) && op.result_types().is_empty()
}

fn generalize(rw: &mut Rewriter, _: Op) -> Result<()> {
    Structured::of(rw.op()).iter().for_each(|op| replace_with_generic(rw, op));
    Ok(())
}

/// Takes in hand each op that is wanted, and changes it. A body with none is not indexed.
fn rewrite(
    ctx: &Context,
    body: &mut Body,
    is_wanted: fn(OpRef) -> bool,
    change: fn(&mut Rewriter, Op) -> Result<()>,
) -> Result<()> {
    let mut ops = Vec::new();
    body.walk(Body::ROOT, &mut |op| ops.extend(is_wanted(body.op(ctx, op)).then_some(op)));
    if ops.is_empty() {
        return Ok(());
    }
    let mut rw = Rewriter::new(ctx, body);
    ops.into_iter().try_for_each(|op| change(rw.take(op), op))
}
