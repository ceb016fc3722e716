//! Optimising, running and assembling LLVM IR with a libLLVM that is loaded at run time.
