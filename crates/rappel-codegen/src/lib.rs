//! A back end that turns the model of LLVM IR into machine code for x86-64 Linux. It knows nothing of MLIR.
//!
//! A [`FunctionCompiler`] turns one function into [`Code`], knowing nothing of the rest of the module. A [`CodeSink`]
//! does so with each, lays out the variables, and writes an ELF object or maps an [`Image`] to be run.

#![warn(missing_docs)]

mod code;
mod elf;
mod function;
mod jit;
mod module;
mod processor;
mod x64;

pub use code::*;
pub use jit::{EntryType, Image, LinkError, Loaded};
pub use module::{CodePart, CodeSink, Settings};
pub use processor::{Processor, supports};
pub use x64::{Features, FunctionCompiler};

/// The refusal of a whole item.
fn lacks(what: impl std::fmt::Display) -> rappel_llvm::Refusal {
    rappel_llvm::Refusal { instruction: None, reason: format!("Rappel's own back end cannot compile {what}") }
}
