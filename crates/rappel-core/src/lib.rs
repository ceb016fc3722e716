//! Rappel's IR, with its parser, printer and verifier.
//!
//! This crate knows one dialect, `builtin`. The others are written with the macros of [`declare`].

#![warn(missing_docs)]

pub mod build;
pub mod builtin;
pub mod declare;
pub mod diagnostic;
pub mod integer;
pub mod ir;
pub mod limits;
pub mod scan;
pub mod source;
pub mod text;
pub mod verify;
mod word;

/// What a dialect, a pass or a lowering needs in scope.
pub mod prelude {
    pub use crate::build::Build;
    pub use crate::declare::constraints::*;
    pub use crate::declare::fields::{self, Field, FieldType, Is, Keyword, Unit};
    pub use crate::declare::{Aliasing, Effect, Effects, OpTable, Runs};
    pub use crate::declare::{Declared, Dialect, Enumeration, OpDef, Record, RecordDef, Trait, View};
    pub use crate::diagnostic::{Error, Result};
    pub use crate::integer::IntOp;
    pub use crate::ir::*;
    pub use crate::text::format::{Directive, Parsed, Slot};
    pub use crate::text::{Argument, Parser, Printer, RegionStyle, Use};
    pub use crate::verify::Verifier;
    pub use crate::{attributes, bail, ensure, enums, flags, ops, types};
    pub use smallvec::{SmallVec, smallvec};

    /// Fills in the fields of an op that a builder does not care about: `Load { address, ..default() }`.
    pub fn default<T: Default>() -> T {
        T::default()
    }
}
