//! The `llvm` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "llvm", ..Dialect::EMPTY };
