//! The `memref` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "memref", ..Dialect::EMPTY };
