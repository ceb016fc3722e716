//! MLIR's path to LLVM IR: parse or build a module, lower it with no pass list, and write it or run it.
//!
//! ```
//! use rappel::{Argument, Compiler, Number, Options};
//!
//! let compiler = Compiler::new();
//! let module = compiler.parse("sum.mlir", "
//!     func.func @sum(%m: memref<3xf32>) -> f32 {
//!       %zero = arith.constant 0.0 : f32
//!       %sum = affine.for %i = 0 to 3 iter_args(%so_far = %zero) -> f32 {
//!         %x = affine.load %m[%i] : memref<3xf32>
//!         %next = arith.addf %so_far, %x : f32
//!         affine.yield %next : f32
//!       }
//!       return %sum : f32
//!     }")?;
//! assert!(compiler.compile(&module, &Options::default())?.contains("define float @sum("));
//!
//! let program = compiler.jit(&module, &Options::default())?;
//! // SAFETY: `@sum` reads only the three elements of its memref.
//! let results = unsafe { program.call("sum", &mut [Argument::memref(&mut [1.0f32, 2.0, 4.0], &[3])]) }?;
//! assert_eq!(results, [Number::F32(7.0)]);
//! # Ok::<(), rappel::Diagnostic>(())
//! ```
//!
//! A dialect of your own is declared with the macros of the [`prelude`], lowered by [`lower`] patterns, exported by
//! [`export`] hooks, and registered as an [`Extension`]. `docs/tutorial.md` goes through one.

#![deny(missing_docs)]

mod builder;
mod c_header;
mod cli;
mod compiler;
mod diagnostic;
#[cfg(test)]
mod docs;
mod passes;
mod pipeline;
mod program;
mod reference;

pub use builder::Builder;
pub use compiler::{Compiler, Extension};
pub use diagnostic::Diagnostic;
pub use passes::Pass;
pub use pipeline::Options;
pub use program::{Argument, Element, Number, Program};

/// What it takes to declare, read, check and lower ops: the IR, the macros, the parser and the printer.
pub mod prelude {
    pub use rappel_core::declare::Codec;
    pub use rappel_core::{checked_attrs, field_types};
    pub use rappel_lower::prelude::*;
}

/// The ops, types and attributes of the built-in dialects.
pub mod dialects {
    pub use rappel_core::builtin;
    pub use rappel_dialects::{
        affine, arith, cf, complex, dlti, func, gpu, index, llvm, math, memref, nvvm, omp, scf, ub, vector,
    };
}

/// The syntax and the checks that function-like ops share.
pub mod function {
    pub use rappel_core::declare::Parameter;
    pub use rappel_core::text::function::{PrintedSignature, Signature};
    pub use rappel_core::verify::check_function;
}

/// Lowering patterns and type conversions.
pub mod lower {
    pub use rappel_lower::{Descriptor, FunctionLike, IntOp, Lowering, Outcome, Patterns};
}

/// The hooks through which a dialect takes part in export, and the model of LLVM IR that they fill.
pub mod export {
    pub use rappel_export::{Amendment, Export, Hooks, ll};
}
