//! The `llvm.intr.*` ops. Each is a call of the LLVM intrinsic of the same name.
//!
//! As in MLIR, many leave their result's type open. It is checked against LLVM's signature on the way to export.

// Each list of ops is reached through its module.
#![allow(ambiguous_glob_reexports)]

pub(super) mod coroutines;
pub(super) mod floats;
pub(super) mod hints;
pub(super) mod integers;
pub(super) mod memory;
pub(super) mod predicated;
mod rules;
pub(super) mod vectors;

pub use self::coroutines::*;
pub use self::floats::*;
pub use self::hints::*;
pub use self::integers::*;
pub use self::memory::*;
pub use self::predicated::*;
pub use self::vectors::*;
