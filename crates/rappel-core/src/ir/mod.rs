//! The IR: interned types and attributes, and bodies of ops.

mod affine;
mod attributes;
mod behaviour;
mod body;
mod context;
mod copy;
mod dense;
mod dominance;
mod float;
pub mod intern;
mod large;
mod location;
mod module;
mod op_ref;
mod op_state;
mod symbols;
mod types;
mod validity;

pub use affine::{AffineMap, AffineOperator, Expr, ExprKind, IntegerSet};
pub use attributes::{Attr, AttrKind, NamedAttr};
pub use behaviour::{Access, Callee, Channel};
pub use body::{Block, Body, Op, Region, UseIndex, User, Value, ValueDef};
pub(crate) use context::Blob;
pub use context::{Context, Name, Resource};
pub use copy::ValueMap;
pub use dense::Dense;
pub use dominance::{Dominance, reverse_post_order};
pub use float::FloatKind;
pub use large::{hash_in_chunks, populate};
pub use location::{Loc, Location};
pub use module::{Decoder, ExternalResource, Module};
pub(crate) use module::{Detached, Unread};
pub use op_ref::OpRef;
pub(crate) use op_state::filled;
pub use op_state::{OpState, Parts};
pub use symbols::Symbols;
pub use types::{DYNAMIC, MemRefType, Signedness, Strides, Type, TypeKind, VectorType};
pub use validity::Holder;

/// A map with a quick hash. No output may depend on its order.
pub type HashMap<K, V> = hashbrown::HashMap<K, V>;
/// A set with a quick hash. No output may depend on its order.
pub type HashSet<T> = hashbrown::HashSet<T>;
/// A short list of values, on the stack.
pub type Values = smallvec::SmallVec<[Value; 12]>;
/// A short list of types, on the stack.
pub type Types = smallvec::SmallVec<[Type; 8]>;
