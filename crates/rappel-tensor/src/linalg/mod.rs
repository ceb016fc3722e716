//! What is done with linalg: other ops become structured ones, those are fused, and on memrefs they become loops.

mod build;
mod elementwise;
mod folds;
mod fusion;
mod loops;
mod overlap;
mod packing;
mod softmax;
mod winograd;

use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, Packing, Structured, projection};
use rappel_passes::manager::Pass;
use rappel_passes::{Rewriter, Steps};

use build::{Filling, filling_of, replace_with_generic};
pub use build::{empty, fill, index_at, only_copies, structured, tabulate};
pub use folds::register_folds;
pub use loops::{Loops, inline_turn, loop_sizes, to_loops};
pub(crate) use overlap::{Origin, are_apart};

use crate::build::rewrite_each;

/// The passes, under MLIR's names.
pub static PASSES: &[Pass] = &[
    Pass::on_functions(
        "convert-elementwise-to-linalg",
        "Turns elementwise ops on tensors into linalg.generic",
        |cx, body| rewrite_each(cx.ctx, body, elementwise::is_on_elements, |rw, _| elementwise::convert(rw)),
    ),
    Pass::on_functions("convert-linalg-to-affine-loops", "Turns linalg on memrefs into affine.for", |cx, body| {
        rewrite_each(cx.ctx, body, is_on_memrefs, |rw, op| to_loops(rw, op, Loops::Affine))
    }),
    Pass::on_functions("convert-linalg-to-loops", "Turns linalg on memrefs into scf.for", |cx, body| {
        rewrite_each(cx.ctx, body, is_on_memrefs, |rw, op| to_loops(rw, op, Loops::Serial))
    }),
    Pass::on_functions(
        "convert-linalg-to-parallel-loops",
        "Turns linalg on memrefs into scf.parallel and scf.for",
        |cx, body| rewrite_each(cx.ctx, body, is_on_memrefs, |rw, op| to_loops(rw, op, Loops::Parallel)),
    ),
    Pass::on_functions(
        "linalg-decompose-ops",
        "Turns pack, unpack, softmax and Winograd ops on tensors into linalg.generic",
        |cx, body| rewrite_each(cx.ctx, body, is_composite, decompose),
    ),
    Pass::on_functions(
        "linalg-fuse-elementwise-ops",
        "Fuses linalg.generic ops on tensors into their users",
        |cx, body| fusion::fuse_elementwise(&mut Rewriter::new(cx.ctx, body)),
    ),
    Pass::on_functions("linalg-generalize-named-ops", "Turns linalg's named ops into linalg.generic", |cx, body| {
        rewrite_each(cx.ctx, body, |op| linalg::is_structured(op.def()) && !op.is::<linalg::Generic>(), generalize)
    }),
];

/// Whether `scf.parallel` runs on threads, which the `prepare` stage needs as [state](rappel_passes::Preparation::state).
#[derive(Clone, Copy)]
pub struct Threads(pub bool);

/// Adds the step that makes loops. It must run after bufferization.
pub fn register_steps(steps: &mut Steps) {
    steps.add_trusted(
        "linalg-to-loops",
        structured_kinds().chain([linalg::Softmax::DEF]),
        |_, _| false,
        |cx, body| {
            let style = if cx.state::<Threads>()?.0 { Loops::Threaded } else { Loops::Serial };
            rewrite_each(cx.symbols.root().ctx, body, is_on_memrefs, |rw, op| to_loops(rw, op, style))
        },
    );
}

/// Whether [`decompose`] replaces this op.
pub fn is_decomposed(op: OpRef) -> bool {
    elementwise::is_on_elements(op) || is_composite(op)
}

/// Whether `op` is one of linalg's on tensors that stands for structured ones. These have no form on memrefs, but for
/// a softmax.
fn is_composite(op: OpRef) -> bool {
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
    if let Some(op) = Structured::of(rw.op()) {
        replace_with_generic(rw, &op);
    }
    Ok(())
}
