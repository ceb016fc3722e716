//! MLIR's passes on programs that already have buffers: freeing them, moving them, and passing them to functions.

mod classes;
mod dealloc;
mod flags;
mod ownership;
mod placement;
mod results;

use rappel_core::prelude::*;
use rappel_dialects::bufferization;
use rappel_passes::manager::{Pass, PassContext, PassOption};
use rappel_passes::{Folds, Rewriter};

pub use dealloc::{fold_dealloc, lower_dealloc};

const DYNAMIC_OWNERSHIP: PassOption<bool> = PassOption::accepted("private-function-dynamic-ownership");
const MOST_BYTES: PassOption<u32> =
    PassOption::new("max-alloc-size-in-bytes", "1024", "The greatest buffer of static size that goes on the stack");
const MOST_RANK: PassOption<u32> =
    PassOption::new("max-rank-of-allocated-memref", "1", "The greatest rank of a buffer whose sizes are ranks");

/// The passes, under MLIR's names.
pub static PASSES: &[Pass] = &[
    Pass::on_functions("buffer-deallocation-pipeline", "Frees each buffer once, with memref.dealloc", free_buffers)
        .with_options(&[&DYNAMIC_OWNERSHIP]),
    Pass::on_functions(
        "ownership-based-buffer-deallocation",
        "Frees each buffer once, with bufferization.dealloc",
        |cx, body| ownership::add_deallocs(&mut Rewriter::new(cx.ctx, body)).map(drop),
    )
    .with_options(&[&DYNAMIC_OWNERSHIP]),
    Pass::on_functions(
        "buffer-deallocation-simplification",
        "Splits bufferization.dealloc where its memrefs cannot share a buffer",
        |cx, body| dealloc::simplify(&mut Rewriter::new(cx.ctx, body)),
    ),
    Pass::on_functions(
        "bufferization-lower-deallocations",
        "Turns bufferization.dealloc into memref.dealloc",
        |cx, body| lower_deallocs(&mut Rewriter::new(cx.ctx, body)),
    ),
    Pass::on_functions("buffer-hoisting", "Moves allocations out of the branches that pass them on", |cx, body| {
        placement::hoist_from_branches(&mut Rewriter::new(cx.ctx, body));
        Ok(())
    })
    .under("func.func"),
    Pass::on_functions("buffer-loop-hoisting", "Moves allocations out of loops", |cx, body| {
        placement::hoist_from_loops(&mut Rewriter::new(cx.ctx, body));
        Ok(())
    })
    .under("func.func"),
    Pass::on_functions("promote-buffers-to-stack", "Turns small memref.alloc into memref.alloca", |cx, body| {
        placement::promote_to_stack(&mut Rewriter::new(cx.ctx, body), cx.option(&MOST_BYTES)?, cx.option(&MOST_RANK)?);
        Ok(())
    })
    .under("func.func")
    .with_options(&[&MOST_BYTES, &MOST_RANK]),
    Pass::on_functions(
        "optimize-allocation-liveness",
        "Moves each free to just after its buffer's last use",
        |cx, body| {
            placement::free_early(&mut Rewriter::new(cx.ctx, body));
            Ok(())
        },
    )
    .under("func.func"),
    results::DROP_EQUIVALENT,
    results::TO_OUT_PARAMS,
];

fn free_buffers(cx: &PassContext, body: &mut Body) -> Result<()> {
    let mut rw = Rewriter::new(cx.ctx, body);
    if ownership::add_deallocs(&mut rw)? {
        lower_deallocs(&mut rw)?;
        rw.canonicalize(cx.state::<Folds>()?);
    }
    Ok(())
}

fn lower_deallocs(rw: &mut Rewriter) -> Result<()> {
    rw.all::<bufferization::Dealloc>().into_iter().try_for_each(|op| lower_dealloc(rw, op))
}

fn is_manual(op: OpRef) -> bool {
    op.attr(bufferization::MANUAL_DEALLOCATION).is_some()
}

fn memrefs_among(rw: &Rewriter, values: impl IntoIterator<Item = Value>) -> Values {
    values.into_iter().filter(|&value| rw.ty(value).is_memref(rw.ctx)).collect()
}

fn any_of(rw: &mut Rewriter, flags: impl IntoIterator<Item = Value>) -> Result<Value> {
    let none = rw.int(Type::I1, 0);
    flags.into_iter().try_fold(none, |any, flag| rw.integer(IntOp::Or, any, flag))
}

/// `flag && !other`
fn unless(rw: &mut Rewriter, flag: Value, other: Value) -> Result<Value> {
    let truth = rw.int(Type::I1, 1);
    rw.integer(IntOp::Xor, other, truth).and_then(|negated| rw.integer(IntOp::And, flag, negated))
}
