//! Optimising, assembling and running LLVM IR, with a libLLVM 22 that is loaded on first use. Its [`Jit`] also
//! links and runs what Rappel's own back end has compiled, which needs no libLLVM.
//!
//! The library is the one that `RAPPEL_LIBLLVM` names, else the system's, else that of the Rust toolchain.
//!
//! ```no_run
//! use rappel_exec::{Jit, JitOptions, Module};
//!
//! let module = Module::parse(b"define i32 @twice(i32 %x) { %y = add i32 %x, %x ret i32 %y }")?;
//! let jit = Jit::new(module, &JitOptions::default())?;
//! // SAFETY: this is the function's type, and `jit` outlives the call.
//! let twice: extern "C" fn(i32) -> i32 = unsafe { std::mem::transmute(jit.address("twice")?) };
//! assert_eq!(twice(21), 42);
//! # Ok::<(), rappel_exec::Error>(())
//! ```
//!
//! Every `unsafe` block here without a comment is a call of LLVM's C API, on handles that a live wrapper owns.

#![warn(missing_docs)]

mod api;
mod baseline;
mod code;
mod elf;
mod entry;
mod fatal;
mod ifuncs;
mod jit;
mod large;
mod library;
mod machine;
mod masks;
mod module;
mod orc;
mod resolver;
mod structors;

use std::fmt;

pub use code::{Code, OWN_ATEXIT};
pub use entry::{Entry, Returned, Scalar};
pub use fatal::{contained, on_fatal_error};
pub use jit::{Jit, JitOptions};
pub use large::{Emitted, Large, Resident};
pub use library::{has_llvm, load_llvm};
pub use machine::{Format, Level, Machine, Target};
pub use module::{Module, complaint};
pub use resolver::{keep_library, system_symbol};

/// With this crate's error by default.
pub type Result<T, E = Error> = std::result::Result<T, E>;

/// Why libLLVM could not do what was asked.
#[derive(Clone, Debug, PartialEq, Eq)]
pub enum Error {
    /// No libLLVM 22 could be loaded, for this reason.
    NoLlvm(String),
    /// This build of LLVM has no code generator for this triple.
    UnknownTarget(String),
    /// The program uses these symbols, and no library has them.
    Unresolved(Vec<String>),
    /// Anything else, in words for the user.
    Other(String),
}

impl fmt::Display for Error {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        match self {
            Self::NoLlvm(reason) => write!(
                f,
                "this needs libLLVM 22, but {reason}. Install it (`apt install libllvm22`, or Rust 1.95 with rustup), \
                 or set RAPPEL_LIBLLVM to its path"
            ),
            Self::UnknownTarget(triple) => write!(f, "LLVM knows no target `{triple}`"),
            Self::Unresolved(names) => {
                if names.iter().any(|name| name.starts_with("__kmpc_")) {
                    f.write_str("this needs libomp (`apt install libomp5`): ")?;
                }
                write!(f, "nothing defines `{}`", names.join("`, `"))
            }
            Self::Other(message) => f.write_str(message),
        }
    }
}

impl std::error::Error for Error {}
