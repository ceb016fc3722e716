//! The `dlti` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "dlti", ..Dialect::EMPTY };
