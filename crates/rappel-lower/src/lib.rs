//! From MLIR's source dialects to its llvm dialect, in one walk.
//!
//! The reference of `rappel::lower` says what a pattern may rely on.

#![warn(missing_docs)]

mod affine;
mod arith;
mod builtin;
mod cf;
mod complex;
mod dlti;
mod driver;
mod elementwise;
mod formula;
mod func;
mod gpu;
mod helpers;
mod index;
mod math;
mod memref;
mod names;
mod omp;
mod passes;
mod patterns;
mod scf;
mod target;
mod types;
mod ub;
mod vector;

use std::sync::Arc;

pub use driver::{Lowerer, Lowering, Request, Requests};
pub use func::FunctionLike;
pub use func::c_abi::Extension;
pub use memref::Descriptor;
pub use omp::register_threads;
pub use passes::{PASSES, Prepare, convert};
pub use patterns::{Outcome, Patterns};
use rappel_core::ir::{Context, Loc};
use rappel_llvm::Target;
pub use target::TargetChoice;

/// What a file of patterns needs in scope.
pub mod prelude {
    pub use rappel_core::prelude::*;

    pub use crate::{Descriptor, Lowering, Outcome, Patterns};
}

/// How a module is lowered.
#[derive(Clone)]
pub struct Options {
    /// The machine, as [`TargetChoice::settle`] finds it.
    pub target: Target,
    /// The bits of `index`.
    pub index_width: u32,
    /// Pass every memref as a bare pointer, not only where `llvm.bareptr` says so.
    pub bare_pointers: bool,
    /// Give every function a C wrapper, not only where `llvm.emit_c_interface` says so.
    pub c_interface: bool,
    /// Allocate with `aligned_alloc`.
    pub aligned_alloc: bool,
    /// Allocate with `_mlir_memref_to_llvm_alloc` and its kin.
    pub generic_allocators: bool,
    /// Let float reductions be reordered.
    pub reassociate_reductions: bool,
    /// No later pass follows, so what cannot be lowered is an error, and there are no seams.
    pub is_complete: bool,
    /// Fold and share index arithmetic, tell LLVM where it cannot overflow, and drop what is unused. Otherwise each op of the
    /// source can be found in the result.
    pub optimises: bool,
    /// The program that will load the code and call it, if the code is for just that one.
    pub host: Option<Arc<dyn Host>>,
}

/// What a failed `cf.assert` calls where there is a [`Host`], with the `i64` from [`Host::failure`].
pub const FAILURE: &str = "rappel.fail";

/// Stands in a constant global's `allocated` pointer where there is a [`Host`]. No allocation has this address.
pub const CONSTANT_MARK: u64 = 1;

/// A program that compiles code into itself. It is told of failed assertions, and frees the memrefs that it is
/// returned: so a global's `allocated` pointer is null, or [`CONSTANT_MARK`] if it must not be written.
pub trait Host: Send + Sync {
    /// A number by which the host will know this assertion.
    fn failure(&self, ctx: &Context, loc: Loc, message: &[u8]) -> u64;

    /// Whether it has the function under its own name, so that a declaration needs no C wrapper.
    fn supplies(&self, function: &[u8]) -> bool;
}

impl Default for Options {
    fn default() -> Self {
        Self::of(Target::default())
    }
}

impl Options {
    fn of(target: Target) -> Self {
        Self {
            target,
            index_width: 64,
            bare_pointers: false,
            c_interface: false,
            aligned_alloc: false,
            generic_allocators: false,
            reassociate_reductions: false,
            is_complete: false,
            optimises: false,
            host: None,
        }
    }
}

/// The patterns of every built-in dialect.
pub fn patterns() -> Patterns {
    let mut table = Patterns::default();
    arith::register(&mut table);
    builtin::register(&mut table);
    complex::register(&mut table);
    index::register(&mut table);
    math::register(&mut table);
    memref::register(&mut table);
    affine::register(&mut table);
    omp::register(&mut table);
    scf::register(&mut table);
    ub::register(&mut table);
    cf::register(&mut table);
    func::register(&mut table);
    gpu::register(&mut table);
    vector::register(&mut table);
    table
}
