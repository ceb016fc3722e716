//! From tensors and linalg to loops over memrefs, which is where lowering starts.

#![warn(missing_docs)]

pub mod bufferize;
mod buffers;
mod build;
mod checks;
pub mod kernels;
mod linalg;
mod tensors;

use rappel_passes::manager::Pass;
use rappel_passes::{Folds, Steps};

pub use checks::add_runtime_checks;
pub use linalg::Threads;

/// This crate's passes, in groups.
pub static PASSES: &[&[Pass]] = &[bufferize::PASSES, buffers::PASSES, checks::PASSES, linalg::PASSES, tensors::PASSES];

/// The steps that leave a function with no tensor and no linalg.
pub fn steps() -> Steps {
    // They are added from the last to run to the first.
    let mut steps = Steps::default();
    linalg::register_steps(&mut steps);
    bufferize::register_steps(&mut steps);
    steps
}

/// Adds the folds of the ops on tensors.
pub fn register_folds(table: &mut Folds) {
    linalg::register_folds(table);
    tensors::register_folds(table);
}
