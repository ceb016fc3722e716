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
//! [`Compiler::emit`] makes all that the `rappel` command does, up to a linked program. `docs/library.md` shows how.
//!
//! A dialect of your own is declared with the macros of the [`prelude`], lowered by [`lower`] patterns, exported by
//! [`export`] hooks, and registered as an [`Extension`]. `docs/tutorial.md` goes through one.
//!
//! # Stability
//!
//! What this reference shows keeps working in later versions. That leaves out:
//!
//! - The `rappel-*` crates, and what the macros reach without its being shown here. They may change in any version.
//! - The fields of [`OpDef`](declare::OpDef), [`RecordDef`](declare::RecordDef) and [`Codec`](declare::Codec) whose types are not shown.
//! - The version of `num-bigint`, whose `BigInt` holds [integers of any width](ir::Attr::as_big_int).
//! - Which types [`Values`](ir::Values), [`Types`](ir::Types) and the other short lists are. Use them as slices,
//!   `collect` into them, and `push` to them.
//! - The full list of a struct's fields, but for those in [`dialects`], which are MLIR 22's. Make one from its default or
//!   its constructor, as in `Dialect { name: "my", ..Dialect::EMPTY }`, and end a pattern with `..`.
//! - The words of messages, and the exact LLVM IR.
//!
//! A type, an attribute or an id belongs to the compiler or the module that made it. Using it with another may panic or
//! name the wrong thing, but is memory-safe.

#![deny(missing_docs)]

mod builder;
mod c_header;
mod cli;
mod compiler;
mod diagnostic;
#[cfg(test)]
mod docs;
mod emit;
mod files;
mod functions;
mod pipeline;
mod reference;
pub mod session;

pub use builder::Builder;
pub use compiler::{Compiler, Extension};
pub use diagnostic::{Diagnostic, Note, Place};
pub use emit::{Emit, Input, runtime_library};
pub use pipeline::{Backend, Listener, Options};
pub use rappel_core::text::PrintOptions;
pub use rappel_exec::{Level, has_llvm};
pub use rappel_legacy::Version as MlirVersion;
pub use rappel_passes::manager::{Pass, PassContext, PassOption};
pub use session::{Argument, Element, Number, Program, Session};

/// What nearly every file of a dialect, a pass or a front end needs.
pub mod prelude {
    pub use rappel_core::diagnostic::{Error, Result};
    pub use rappel_core::prelude::default;
    pub use rappel_core::{bail, ensure};

    #[doc(no_inline)]
    pub use crate::declare::constraints::*;
    #[doc(no_inline)]
    pub use crate::declare::{Dialect, Enumeration, Record, Trait, Verifier, attributes, enums, flags, ops, types};
    #[doc(no_inline)]
    pub use crate::ir::{
        Attr, Block, Body, Context, DYNAMIC, Module, Name, NamedAttr, Op, OpRef, OpState, Region, Type, Value, Values,
    };
    #[doc(no_inline)]
    pub use crate::lower::{Lowering, Outcome, Patterns};
    #[doc(no_inline)]
    pub use crate::syntax::{Parser, Printer};
    #[doc(no_inline)]
    pub use crate::{
        build::Build,
        declare::Effect,
        rewrite::{Folded, Folds, Rewriter},
    };
}

/// Modules, ops, types and attributes.
pub mod ir {
    pub use rappel_core::ir::{
        Access, AffineMap, AffineOperator, Attr, AttrKind, Block, Body, Callee, Channel, Context, DYNAMIC, Dense,
        Dominance, Expr, ExprKind, FloatKind, IntegerSet, Loc, Location, MemRefType, Module, Name, NamedAttr, Op,
        OpRef, OpState, Parts, Region, Resource, Signedness, Strides, Symbols, Type, TypeKind, Types, UseIndex, User,
        Value, ValueDef, ValueMap, Values, VectorType,
    };
}

/// Declaring a dialect's ops, types and attributes, and checking them.
pub mod declare {
    pub use rappel_core::declare::{
        Aliasing, Arity, Codec, Declared, Dialect, Effect, Effects, Enumeration, OpDef, OpTable, Record, RecordDef,
        Runs, Trait, TypeGroup, View, constraints, fields,
    };
    pub use rappel_core::verify::Verifier;
    pub use rappel_core::{attributes, checked_attrs, enums, field_types, flags, ops, types};
}

/// Building ops, in the same way with a [`Builder`], a [`Rewriter`](rewrite::Rewriter) or a [`Lowering`](lower::Lowering).
pub mod build {
    pub use rappel_core::build::{Build, Point, Turn};
    pub use rappel_core::integer::{IntOp, Simplified};
}

/// Changing a body in place, in folds, passes and steps of the `prepare` stage.
pub mod rewrite {
    pub use rappel_passes::memory::{Address, MemoryOps, Path, Reindex, SlotKind};
    pub use rappel_passes::{Folded, Folds, Inlinable, Position, Preparation, Rewriter, Steps, Subscripts};
    pub use rappel_tensor::bufferize::{Buffers, Rewrite, Rewrites};
}

/// The language of formats, and the parser and the printer for syntax that is written by hand.
pub mod syntax {
    pub use rappel_core::text::{Argument, Parser, Printer, RegionStyle, Shown, Use, format};
}

/// The ops, types and attributes of the built-in dialects.
pub mod dialects {
    pub use rappel_core::builtin;
    pub use rappel_dialects::{
        affine, arith, bufferization, cf, complex, dlti, func, gpu, index, index_list, linalg, llvm, math, memref,
        ml_program, nvvm, omp, scf, tensor, ub, vector,
    };
}

/// The syntax and the checks that function-like ops share.
pub mod function {
    pub use rappel_core::declare::Parameter;
    pub use rappel_core::text::function::{PrintedSignature, Signature};
    pub use rappel_core::verify::check_function;
}

/// Lowering patterns and type conversions.
///
/// A pattern is a function that is given an op with its *source* operands, builds ops of any dialect, and
/// [replaces](lower::Lowering::replace) the op's results. Whatever it builds is lowered at once, in turn.
///
/// - A value keeps its source type in a pattern's hands: an `index` may go to an `arith` op or to an `llvm` op, and the
///   driver converts, packs or casts it as that op needs. A built op's results have just the types asked for.
/// - A memref is [plain values](lower::Lowering::descriptor), and an n-D vector, a complex number or a type that was
///   converted to several is its [parts](lower::Lowering::parts). An aggregate is made only where something needs one.
/// - [Constants](build::Build::constant) cost nothing until they are used, and pure ops that end up unused are dropped.
pub mod lower {
    pub use rappel_lower::{Descriptor, FunctionLike, Lowering, Outcome, Patterns};
}

/// What goes with a [`Pass`], beside its [`PassContext`] and its [`PassOption`]s.
///
/// `docs/passes.md` shows how a pass is written.
pub mod pass {
    pub use rappel_passes::manager::{AnyOption, OptionInfo, OptionValue};
}

// The crate's `docs` is a link to the manual, which `cargo package` follows.
#[cfg(doctest)]
#[doc = include_str!("../docs/passes.md")]
struct PassesPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/library.md")]
struct LibraryPage;

#[cfg(doctest)]
#[doc = include_str!("../docs/session.md")]
struct SessionPage;

/// The hooks through which a dialect takes part in export.
pub mod export {
    pub use rappel_export::{Amendment, Export, Hooks, Operands};

    /// The model of LLVM IR that hooks fill. What a hook makes of it is written as it is, unchecked.
    pub mod ll {
        pub use rappel_llvm::{
            Access, Alias, Alignment, Arch, Attribute, AttributeKind, Attributes, BinaryOp, Block, Bytes, Call,
            CallRef, CallSite, CastOp, Constant, ConstantKind, Contents, Context, Convention, DataLayout, Flags,
            FloatKind, FloatPredicate, Fragment, Function, GlobalHeader, Initializer, InlineAsm, Inst, InstRef,
            IntPredicate, Intrinsic, Linkage, Location, MemoryAccess, Metadata, Node, NodeSpec, ObjectFormat, Operand,
            Operation, Ordering, Os, Parameter, PointerLayout, Purpose, RecordKind, RmwOp, Selection, Str, Structor,
            StructorList, Symbol, TailCall, Target, Triple, Type, TypeKind, UnnamedAddr, Value, Variable, Visibility,
        };
    }
}
