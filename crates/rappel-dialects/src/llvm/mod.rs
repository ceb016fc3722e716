//! The `llvm` dialect: LLVM IR's instructions, globals and types as ops.

mod aggregates;
mod arithmetic;
mod atomics;
mod attributes;
pub(crate) mod call_syntax;
mod calls;
mod casts;
mod constants;
mod constraints;
mod control;
pub mod debug_info;
mod discardable;
mod enums;
mod functions;
mod globals;
pub mod intrinsics;
mod memory;
pub mod metadata;
mod module;
mod symbol_syntax;
mod type_syntax;
mod types;

use rappel_core::prelude::*;

pub use self::aggregates::*;
pub use self::arithmetic::*;
pub use self::atomics::*;
pub use self::attributes::*;
pub use self::calls::*;
pub use self::casts::*;
pub use self::constants::*;
pub use self::control::*;
pub use self::enums::*;
pub use self::functions::*;
pub use self::globals::*;
pub use self::memory::*;
pub use self::module::*;
pub use self::types::*;

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "llvm",
    ops: OPS,
    types: &[TYPES],
    attributes: ATTRIBUTES,
    allows_unknown_ops: true,
    verify_attribute: Some(discardable::check_attribute),
    verify_parameter_attribute: Some(discardable::check_parameter),
    ..Dialect::EMPTY
};

/// The dialect's ops, by subject.
pub const OPS: &[&[&OpDef]] = &[
    aggregates::OPS,
    arithmetic::OPS,
    atomics::OPS,
    calls::OPS,
    casts::OPS,
    constants::OPS,
    control::OPS,
    functions::OPS,
    globals::OPS,
    memory::OPS,
    module::OPS,
    intrinsics::coroutines::OPS,
    intrinsics::floats::OPS,
    intrinsics::hints::OPS,
    intrinsics::integers::OPS,
    intrinsics::memory::OPS,
    intrinsics::predicated::OPS,
    intrinsics::vectors::OPS,
];

/// The dialect's attributes, by subject.
pub const ATTRIBUTES: &[&[&RecordDef]] = &[
    attributes::ATTRIBUTES,
    enums::ATTRIBUTES,
    debug_info::ATTRIBUTES,
    debug_info::expression::ATTRIBUTES,
    metadata::ATTRIBUTES,
    metadata::loops::ATTRIBUTES,
];
