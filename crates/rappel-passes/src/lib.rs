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
mod roles;
mod sccp;
mod standard;
mod subscripts;
mod symbol_dce;

pub use canonicalize::canonicalize;
pub use folds::{Folded, Folds};
pub use inline::Inlinable;
pub use prepare::{Preparation, Steps};
pub use rewriter::{Position, Rewriter};
pub use standard::PASSES;
pub use subscripts::Subscripts;
