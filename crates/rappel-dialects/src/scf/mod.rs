//! The `scf` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "scf", ..Dialect::EMPTY };
