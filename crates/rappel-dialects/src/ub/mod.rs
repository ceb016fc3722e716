//! The `ub` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "ub", ..Dialect::EMPTY };
