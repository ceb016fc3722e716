//! MLIR's path to LLVM IR.

pub mod c_header;
pub mod cli;
pub mod passes;
pub mod pipeline;
pub mod reference;
