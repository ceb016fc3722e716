//! From MLIR's llvm dialect, and from any dialect that has [`Hooks`], to LLVM IR.
//!
//! An [`Exporter`] is shared by threads. Each turns the ops of one body at a time into a [`Unit`], and
//! hands each function, variable and alias to its [`ll::Sink`]. [`Exporter::finish`] merges the units.
//! The output is the same bytes on any number of threads.

#![warn(missing_docs)]

mod attributes;
mod builtin;
mod constants;
mod debug_info;
mod driver;
mod gpu;
mod hooks;
mod intrinsics;
mod metadata;
mod nvvm;
mod omp;
mod ops;
mod rocdl;
mod types;
mod validate;

pub use constants::lent_bytes;
pub use driver::{Export, Exporter, Operands, Options, Scratch, Unit};
pub use hooks::{Amendment, Hooks};
/// The model of LLVM IR that hooks fill.
pub use rappel_llvm as ll;

/// The hooks of the `builtin`, `llvm`, `omp`, `gpu` and `nvvm` dialects, and of the attributes of `rocdl`.
pub fn standard_hooks() -> Hooks {
    let mut hooks = Hooks::default();
    builtin::register(&mut hooks);
    ops::register(&mut hooks);
    intrinsics::register(&mut hooks);
    debug_info::register(&mut hooks);
    metadata::module::register(&mut hooks);
    omp::register(&mut hooks);
    gpu::register(&mut hooks);
    nvvm::register(&mut hooks);
    rocdl::register(&mut hooks);
    hooks
}
