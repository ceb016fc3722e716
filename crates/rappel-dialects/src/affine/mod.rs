//! The `affine` dialect.

use rappel_core::prelude::*;

pub static DIALECT: Dialect = Dialect { name: "affine", ..Dialect::EMPTY };
