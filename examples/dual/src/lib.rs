//! A language of dual numbers. Each carries a value and its slope, so a function computes its own derivative.

pub mod dialect;
mod export;
mod fold;
mod lower;
mod polynomial;
mod prepare;
mod rules;
mod simplify;

pub use polynomial::Polynomial;
use rappel::Extension;

/// All that a [`rappel::Compiler`] needs to know of the language.
pub const EXTENSION: Extension = Extension::new(&dialect::DIALECT)
    .folds(fold::register)
    .prepare(prepare::register)
    .lowering(lower::register)
    .export(export::register)
    .passes(&[simplify::PASS]);
