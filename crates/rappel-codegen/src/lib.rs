//! A back end that turns the model of LLVM IR into machine code for x86-64 Linux. It knows nothing of MLIR.
//!
//! A [`FunctionCompiler`] turns one function into [`Code`], knowing nothing of the rest of the module.

#![warn(missing_docs)]

mod code;
mod x64;

pub use code::*;
pub use x64::{Features, FunctionCompiler};
