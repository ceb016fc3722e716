//! The `complex` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "complex", ..Dialect::EMPTY };
