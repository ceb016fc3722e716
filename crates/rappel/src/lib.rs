//! MLIR's path to LLVM IR.

pub mod cli;
mod pipeline;
