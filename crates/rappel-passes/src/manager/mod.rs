//! The pass manager: how a pass is declared, found by its name, nested and run.
//!
//! It knows no pass. Each crate declares its own, and the compiler gathers them in a [`Passes`]. A pipeline gives
//! the same module as its passes give one after the other, each in a process of its own.

mod bodies;
mod lacking;
mod nesting;
mod options;
mod pass;
mod pipeline;
mod syntax;
mod table;

pub use bodies::{any_item, map_bodies};
pub use options::{AnyOption, OptionInfo, OptionValue, PassOption};
pub use pass::{Pass, PassContext, State};
pub use pipeline::{Observer, Pipeline, Verification};
pub use table::Passes;
