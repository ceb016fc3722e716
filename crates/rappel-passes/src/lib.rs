//! Rewriting MLIR in place: canonicalize, cse and their like.
//!
//! No pass changes what a program computes, whatever width `index` is later given.

mod canonicalize;
mod cse;
mod dead_values;
mod facts;
mod folds;
mod inline;
mod licm;
pub mod manager;
pub mod memory;
mod normalize_loops;
mod op_graph;
mod prepare;
mod program;
mod rewriter;
mod sccp;
mod standard;
mod subscripts;
mod symbol_dce;

use rappel_core::prelude::*;

pub use canonicalize::canonicalize;
pub use cse::cse;
pub use folds::{Folded, Folds};
pub use inline::Inlinable;
pub use licm::hoist_loop_invariants;
pub use normalize_loops::normalize_affine_loops;
pub use prepare::{Preparation, Steps};
pub use rewriter::{Position, Rewriter};
pub use standard::PASSES;
pub use subscripts::Subscripts;
pub use symbol_dce::symbol_dce;

/// Makes every location unknown. Errors still point into the source.
pub fn strip_debuginfo(ctx: &Context, body: &mut Body) {
    let unknown = ctx.location(Location::Unknown);
    body.locs_mut().for_each(|loc| loc.spelled = Some(unknown));
}
