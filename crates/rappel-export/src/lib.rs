//! From MLIR's llvm dialect to LLVM IR.
