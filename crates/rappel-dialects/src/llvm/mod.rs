//! The `llvm` dialect.

pub mod debug_info;
pub mod metadata;

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect {
    name: "llvm",
    attributes: &[
        debug_info::ATTRIBUTES,
        debug_info::expression::ATTRIBUTES,
        metadata::ATTRIBUTES,
        metadata::loops::ATTRIBUTES,
    ],
    ..Dialect::EMPTY
};
