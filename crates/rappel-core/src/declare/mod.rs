//! How a dialect declares its ops, types and attributes.
//!
//! A declaration is static data. The parser, the printer and the verifier interpret it, so an op costs neither
//! build time nor start-up time. See [`ops!`](crate::ops), [`attributes!`](crate::attributes),
//! [`types!`](crate::types), [`enums!`](crate::enums) and [`flags!`](crate::flags).

pub mod constraints;
mod enums;
pub mod fields;
mod meaning;
mod op_def;
mod ops_macro;
mod records;
mod table;
mod traits;

pub use enums::{EnumDef, Enumeration};
pub use fields::{AttrField, Codec};
pub use meaning::{Aliasing, Condition, Effect, EffectOn, Effects, Meaning, Passage, Port, Runs, Speculation};
pub use op_def::{Arity, Declared, Group, OpCache, OpDef, Shape, Syntax, TypeGroup, View, position_of};
pub use records::{Record, RecordDef, RecordSyntax};
pub use table::OpTable;
pub use traits::{Trait, Traits};

use crate::diagnostic::Result;
use crate::ir::{NamedAttr, Type};
use crate::verify::Verifier;

/// A namespace of ops, types and attributes. The lists come in groups, one for each macro call.
#[allow(missing_docs)]
pub struct Dialect {
    pub name: &'static str,
    pub ops: &'static [&'static [&'static OpDef]],
    pub types: &'static [&'static [&'static RecordDef]],
    pub attributes: &'static [&'static [&'static RecordDef]],
    /// Whether names that the dialect does not declare are read as unregistered ops.
    pub allows_unknown_ops: bool,
    /// Whether it declares only some of the ops that MLIR's dialect of this name has.
    pub is_partial: bool,
    /// Checks an attribute with this dialect's prefix on any op.
    pub verify_attribute: Option<fn(&Verifier, NamedAttr) -> Result<()>>,
    /// Checks an attribute with this dialect's prefix on a function's argument or result.
    pub verify_parameter_attribute: Option<ParameterCheck>,
}

type ParameterCheck = fn(&Verifier, Parameter, NamedAttr) -> Result<()>;

/// An argument or a result of a function.
#[derive(Clone, Copy)]
#[non_exhaustive]
#[allow(missing_docs)]
pub struct Parameter {
    pub is_result: bool,
    pub index: usize,
    pub ty: Type,
}

impl Dialect {
    /// A dialect with nothing in it. End every declaration with `..Dialect::EMPTY`, since fields may be added.
    pub const EMPTY: Self = Self {
        name: "",
        ops: &[],
        types: &[],
        attributes: &[],
        allows_unknown_ops: false,
        is_partial: false,
        verify_attribute: None,
        verify_parameter_attribute: None,
    };

    /// The declarations of all its ops.
    pub fn op_defs(&self) -> impl Iterator<Item = &'static OpDef> {
        self.ops.iter().copied().flatten().copied()
    }
}

/// Makes a static declaration compare, hash and show as its identity.
macro_rules! identified_by_address {
    ($def:ty) => {
        impl PartialEq for $def {
            #[inline]
            fn eq(&self, other: &Self) -> bool {
                std::ptr::eq(self, other)
            }
        }

        impl Eq for $def {}

        impl std::hash::Hash for $def {
            #[inline]
            fn hash<H: std::hash::Hasher>(&self, state: &mut H) {
                std::ptr::hash(self, state);
            }
        }

        impl std::fmt::Debug for $def {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                f.write_str(self.name)
            }
        }
    };
}

identified_by_address!(OpDef);
identified_by_address!(RecordDef);
