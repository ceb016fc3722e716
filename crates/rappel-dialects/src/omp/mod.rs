//! The `omp` dialect: the OpenMP constructs that run on the host.

mod atomics;
mod attributes;
mod clauses;
mod data;
mod loops;
mod regions;
mod synchronization;

pub use atomics::{AtomicCapture, AtomicRead, AtomicUpdate, AtomicWrite};
pub use attributes::*;
pub use data::{Binding, Clause, DeclareReduction, Private, Threadprivate, Yield, bindings};
pub use loops::{LoopNest, Simd, Wsloop};
use rappel_core::prelude::*;
pub use regions::{Parallel, Section, Sections, Single, Task, Taskgroup, Terminator};
pub use synchronization::{
    Barrier, Critical, CriticalDeclare, Flush, Masked, Master, OrderedRegion, Taskwait, Taskyield,
};

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "omp",
    ops: &[regions::OPS, loops::OPS, data::OPS, synchronization::OPS, atomics::OPS],
    attributes: &[ATTRIBUTES, ENUMS],
    ..Dialect::EMPTY
};
