//! A language of dual numbers. Each carries a value and its slope, so a function computes its own derivative.

pub mod dialect;
mod export;
mod lower;
mod polynomial;
mod simplify;

pub use polynomial::Polynomial;
use rappel::{Extension, Pass};

/// All that a [`rappel::Compiler`] needs to know of the language.
pub const EXTENSION: Extension =
    Extension::new(&dialect::DIALECT).lowering(lower::register).export(export::register).passes(PASSES);

const PASSES: &[Pass] = &[Pass::new("dual-simplify", "Removes a dual.split of a dual.make", simplify::run)];
