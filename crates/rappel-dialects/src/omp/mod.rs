//! The `omp` dialect: the OpenMP constructs that run on the host.

mod allocation;
mod atomics;
mod attributes;
mod cancellation;
mod canonical;
mod clauses;
mod data;
mod loops;
mod regions;
mod synchronization;
mod target;
mod worksharing;

pub use allocation::{AllocateDir, TargetAllocMem, TargetFreeMem};
pub use atomics::{AtomicCapture, AtomicRead, AtomicUpdate, AtomicWrite};
pub use attributes::*;
pub use cancellation::{Cancel, CancellationPoint};
pub use canonical::{CanonicalLoop, NewCli, Tile, UnrollHeuristic};
pub use data::{Binding, Clause, DeclareReduction, Private, Threadprivate, Yield, bindings};
pub use loops::{Distribute, LoopNest, Scan, Simd, Taskloop, WRAPPERS, Wsloop, nest_within, wrappers};
use rappel_core::prelude::*;
pub use regions::{Parallel, Section, Sections, Single, Task, Taskgroup, Teams, Terminator};
pub use synchronization::{
    Barrier, Critical, CriticalDeclare, Flush, Masked, Master, Ordered, OrderedRegion, Taskwait, Taskyield,
};
pub use target::{
    DeclareMapper, MapBounds, MapInfo, Target, TargetData, TargetEnterData, TargetExitData, TargetUpdate,
};
pub use worksharing::{Loop, Workdistribute, Workshare, WorkshareLoop};

/// The dialect's declarations.
pub static DIALECT: Dialect = Dialect {
    name: "omp",
    ops: &[
        regions::OPS,
        loops::OPS,
        data::OPS,
        synchronization::OPS,
        atomics::OPS,
        cancellation::OPS,
        canonical::OPS,
        target::OPS,
        allocation::OPS,
        worksharing::OPS,
    ],
    types: &[TYPES],
    attributes: &[ATTRIBUTES, ENUMS],
    ..Dialect::EMPTY
};
