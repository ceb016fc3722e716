//! Rewriting MLIR in place: canonicalize, cse and their like.
