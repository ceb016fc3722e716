//! The `nvvm` dialect: kernels for NVIDIA's GPUs, and how their threads find their place and work together.

mod attributes;
pub mod registers;
mod threads;

pub use attributes::{MemorySpace, Target};
use rappel_core::prelude::*;
pub use threads::{Barrier, Barrier0, Reduction, Shuffle, ShuffleKind, SyncWarp, Vote, VoteKind};

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "nvvm",
    ops: &[registers::OPS, threads::OPS],
    attributes: &[
        attributes::ATTRIBUTES,
        &[MemorySpace::ATTRIBUTE, Reduction::ATTRIBUTE, ShuffleKind::ATTRIBUTE, VoteKind::ATTRIBUTE],
    ],
    is_partial: true,
    verify_attribute: Some(attributes::check_attribute),
    verify_parameter_attribute: Some(attributes::check_parameter),
    ..Dialect::EMPTY
};
