//! What the patterns of several dialects share. All of it builds `llvm` ops, so it works whichever patterns are on.

mod control;
mod elementwise;
mod integers;
mod intervals;
mod memory;
mod memrefs;

pub(crate) use intervals::Interval;
pub use memrefs::Descriptor;
