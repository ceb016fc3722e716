//! MLIR's path to LLVM IR.

pub mod cli;
pub mod pipeline;
