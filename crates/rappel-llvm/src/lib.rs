//! A small typed model of LLVM IR, and its text.
