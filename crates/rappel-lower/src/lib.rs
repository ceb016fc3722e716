//! From MLIR's source dialects to its llvm dialect, in one walk.
