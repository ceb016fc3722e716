//! The `index` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "index", ..Dialect::EMPTY };
