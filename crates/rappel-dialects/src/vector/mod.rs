//! The `vector` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "vector", ..Dialect::EMPTY };
