//! The MLIR dialects that Rappel knows: their ops, types, attributes, syntax and rules.

#![warn(missing_docs)]

pub mod affine;
pub mod arith;
pub mod bufferization;
pub mod build;
pub mod cf;
pub mod complex;
pub mod dlti;
pub mod func;
pub mod gpu;
pub mod index;
pub mod index_list;
pub mod linalg;
pub mod llvm;
pub mod math;
pub mod memref;
pub mod ml_program;
pub mod nvvm;
pub mod omp;
pub mod scf;
pub mod shapes;
mod structured;
pub mod tensor;
pub mod ub;
pub mod vector;

use rappel_core::declare::Dialect;

/// Every built-in dialect but `builtin`.
pub static ALL: &[&Dialect] = &[
    &affine::DIALECT,
    &arith::DIALECT,
    &bufferization::DIALECT,
    &cf::DIALECT,
    &complex::DIALECT,
    &dlti::DIALECT,
    &func::DIALECT,
    &gpu::DIALECT,
    &index::DIALECT,
    &linalg::DIALECT,
    &llvm::DIALECT,
    &math::DIALECT,
    &memref::DIALECT,
    &ml_program::DIALECT,
    &nvvm::DIALECT,
    &omp::DIALECT,
    &scf::DIALECT,
    &tensor::DIALECT,
    &ub::DIALECT,
    &vector::DIALECT,
];
