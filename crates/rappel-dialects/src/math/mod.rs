//! The `math` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "math", ..Dialect::EMPTY };
