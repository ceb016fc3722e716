//! The attributes of clauses, and those that describe a module.

use rappel_core::prelude::*;

enums! {
    /// Where the threads of a team are placed.
    ProcBind: "omp.procbindkind" bare { Primary = 0 "primary", Master = 1 "master", Close = 2 "close", Spread = 3 "spread" }

    /// How the rounds of a loop are dealt out to threads.
    Schedule: "omp.schedulekind" bare {
        Static = 0 "static", Dynamic = 1 "dynamic", Guided = 2 "guided", Auto = 3 "auto", Runtime = 4 "runtime",
        Distribute = 5 "distribute",
    }

    /// Whether a thread gets its rounds in increasing order.
    ScheduleModifier: "omp.sched_mod" bare {
        None = 0 "none", Monotonic = 1 "monotonic", Nonmonotonic = 2 "nonmonotonic", Simd = 3 "simd",
    }

    /// That the rounds of a loop may run in any order.
    Order: "omp.orderkind" bare { Concurrent = 1 "concurrent" }

    /// Whether two loops of the same length are dealt out alike.
    OrderModifier: "omp.order_mod" bare { Reproducible = 0 "reproducible", Unconstrained = 1 "unconstrained" }

    /// How an atomic access is ordered with others.
    MemoryOrder: "omp.memoryorderkind" bare {
        SeqCst = 0 "seq_cst", AcqRel = 1 "acq_rel", Acquire = 2 "acquire", Release = 3 "release", Relaxed = 4 "relaxed",
    }

    /// How a task uses a variable that orders it with other tasks.
    Dependence: I32 {
        In = 0 "taskdependin", Out = 1 "taskdependout", InOut = 2 "taskdependinout",
        MutexInOutSet = 3 "taskdependmutexinoutset", InOutSet = 4 "taskdependinoutset",
    }

    /// Whether a private variable starts as a copy of the original.
    Sharing: I32 { Private = 0 "private", Firstprivate = 1 "firstprivate" }

    /// What else takes part in a reduction.
    ReductionScope: I32 { Default = 0 "defaultmod", Inscan = 1 "inscan", Task = 2 "task" }
}

flags! {
    /// What a lock is likely to meet. It never changes a result.
    Hint: I64, separator ", " {
        NONE = 0 "none", UNCONTENDED = 1 "uncontended", CONTENDED = 2 "contended",
        NONSPECULATIVE = 4 "nonspeculative", SPECULATIVE = 8 "speculative",
    }

    /// What a module needs of the devices that it offloads to.
    Requires: "omp.clause_requires" bare, separator "|" {
        NONE = 0 "none", REVERSE_OFFLOAD = 1 "reverse_offload", UNIFIED_ADDRESS = 2 "unified_address",
        UNIFIED_SHARED_MEMORY = 4 "unified_shared_memory", DYNAMIC_ALLOCATORS = 8 "dynamic_allocators",
    }
}

pub(super) const ENUMS: &[&RecordDef] = &[
    ProcBind::ATTRIBUTE,
    Schedule::ATTRIBUTE,
    ScheduleModifier::ATTRIBUTE,
    Order::ATTRIBUTE,
    OrderModifier::ATTRIBUTE,
    MemoryOrder::ATTRIBUTE,
    Requires::ATTRIBUTE,
];

attributes! {
    /// One item of a `depend` clause.
    Depend = "omp.clause_task_depend" {
        params { kind: Dependence }
        format "`(` $kind `)`"
    }

    /// The kind of an `omp.private`.
    DataSharing = "omp.data_sharing_type" {
        params { kind: Sharing }
        format "`{` `type` `=` $kind `}`"
    }

    /// The modifier of a `reduction` clause.
    ReductionModifier = "omp.reduction_modifier" {
        params { scope: ReductionScope }
        format "`(` $scope `)`"
    }

    /// What a GPU may assume of the memory of an atomic update. It means nothing on the host.
    AtomicControl = "omp.atomic_control" {
        params { ignore_denormal_mode: bool = false, fine_grained_memory: bool = false, remote_memory: bool = false }
        format "`<` struct(params) `>`"
    }

    /// The settings of the device runtime.
    Flags = "omp.flags" {
        params {
            debug_kind: u32 = 0,
            assume_teams_oversubscription: bool = false,
            assume_threads_oversubscription: bool = false,
            assume_no_thread_state: bool = false,
            assume_no_nested_parallelism: bool = false,
            no_gpu_lib: bool = false,
            openmp_device_version: u32 = 50,
        }
        format "`<` struct(params) `>`"
    }

    /// The version of OpenMP, such as 52 for 5.2.
    Version = "omp.version" {
        params { version: u32 }
        format "`<` struct(params) `>`"
    }
}
