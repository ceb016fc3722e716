//! Fast kernels: at `-O1` and up, structured ops become calls of functions made of vector code.
//!
//! Before bufferization, a [plan] fuses each block's ops on tensors into [nests](nest). After it, each op that is left on
//! [memrefs] becomes a nest of its own. A nest gets a [schedule], and equal ones share the function that is [emitted](emit).
//! Whatever cannot be a nest stays as it is, and becomes plain loops later.

mod arena;
mod buffers;
mod call;
mod combiners;
mod constants;
mod contraction;
mod emit;
mod form;
mod inline;
mod library;
mod memrefs;
mod nest;
mod plan;
mod polynomials;
mod reading;
mod scalars;
mod schedule;
mod symbols;
mod view;

use rappel_core::prelude::*;
use rappel_dialects::linalg::is_structured;
use rappel_dialects::tensor;
use rappel_passes::{Preparation, Rewriter};

use self::buffers::Buffers;
pub use self::inline::Inliner;
use self::library::Library;
use crate::bufferize::{Bufferization, expand_op};
use crate::linalg;

/// What kernels need to know of a processor.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Machine {
    /// The width of a vector register.
    pub vector_bytes: i64,
    /// How many of those there are.
    pub registers: i64,
    /// Whether one instruction multiplies and adds.
    pub has_fma: bool,
}

/// Kernels are made if the `prepare` stage has this as [state](Preparation::state). An `index` must have 64 bits.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Settings {
    /// The processor.
    pub machine: Machine,
    /// Whether each float must be what plain loops would give.
    pub is_strict: bool,
    /// Whether `scf.parallel` runs on threads.
    pub has_threads: bool,
}

impl Settings {
    /// Whether a product is fused with the sum that takes it.
    fn fuses_products(self) -> bool {
        self.machine.has_fma && !self.is_strict
    }
}

/// Does all that bufferization does, and leaves no structured op that can be a kernel.
pub(crate) fn run(cx: &Preparation, settings: Settings, body: &mut Body) -> Result<()> {
    let (ctx, bufferization) = (cx.symbols.root().ctx, cx.state::<Bufferization>()?);
    let Some(function) = body.first_op(Body::ROOT).filter(|&item| body.def(item).traits.has(Trait::Function)) else {
        return bufferization.step(cx, body);
    };
    let mut library = Library::new(ctx, settings, bufferization);
    if bufferization.may_move_reads(cx.symbols, body.op(ctx, function)) {
        let (rw, mut buffers) = (&mut Rewriter::new(ctx, body), Buffers::default());
        decompose(rw)?;
        scalars::unwrap(rw)?;
        for block in blocks_with_tensors(rw, function) {
            plan::fuse(&mut library, &mut buffers, rw, block)?;
        }
    }
    bufferization.step(cx, body)?;
    let rw = &mut Rewriter::new(ctx, body);
    let mut emitter = emit::Emitter::new(cx.symbols, settings);
    call::lower_runs(&library, &mut emitter, rw)?;
    memrefs::replace_all(&mut library, &mut emitter, rw, function)?;
    arena::gather(rw, function)
}

/// Spells as structured ops those that stand for some.
fn decompose(rw: &mut Rewriter) -> Result<()> {
    for id in rw.all_ops() {
        let (ctx, op) = (rw.ctx, rw.at(id));
        let gives_tensor = op.result_types().first().is_some_and(|&ty| reading::is_suitable_tensor(ctx, ty));
        if !rw.is_alive(id) || !gives_tensor {
            continue;
        }
        if linalg::is_decomposed(op) {
            linalg::decompose(rw, id)?;
        } else if [tensor::Splat::DEF, tensor::Generate::DEF, tensor::Gather::DEF].contains(&op.def()) {
            expand_op(rw, id).map_err(|error| rw.at(id).blame(error))?;
        }
    }
    Ok(())
}

/// Each comes before those within it. The body of a structured op is none of them.
fn blocks_with_tensors(rw: &Rewriter, function: Op) -> Vec<Block> {
    let (mut blocks, mut holders) = (Vec::new(), vec![function]);
    while let Some(holder) = holders.pop() {
        for block in rw.body().regions(holder).iter().flat_map(|&region| rw.body().blocks(region)) {
            let ops = || rw.body().ops(block).map(|op| rw.at(op));
            let computes =
                |op: OpRef| is_structured(op.def()) && !op.result_types().is_empty() || op.is::<tensor::Pad>();
            blocks.extend(ops().any(computes).then_some(block));
            holders.extend(ops().filter(|&op| call::may_be_within(op)).map(|op| op.id));
        }
    }
    blocks
}
