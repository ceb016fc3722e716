//! The `arith` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "arith", ..Dialect::EMPTY };
