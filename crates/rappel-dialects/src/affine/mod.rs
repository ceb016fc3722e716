//! The `affine` dialect: loops, conditions and memory accesses whose indices are affine expressions.

mod control;
mod dma;
mod indices;
mod inputs;
mod memory;
mod parallel;

pub use control::{For, If, Yield};
pub use dma::{DmaStart, DmaWait};
pub use indices::{Apply, DelinearizeIndex, LinearizeIndex, Max, Min};
pub use inputs::{is_counter, is_top_level};
pub use memory::{Load, Prefetch, Store, VectorLoad, VectorStore};
pub use parallel::Parallel;
use rappel_core::prelude::*;

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "affine",
    ops: &[control::OPS, parallel::OPS, indices::OPS, memory::OPS, dma::OPS],
    ..Dialect::EMPTY
};
