//! The attributes of clauses, those that describe a module, and the types of handles.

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

    /// Who shares the rounds of an `omp.loop`.
    Binds: "omp.bindkind" bare { Parallel = 0 "parallel", Teams = 1 "teams", Thread = 2 "thread" }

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

    /// The kind of construct that is cancelled.
    Cancelled: "omp.cancellationconstructtype" bare {
        Parallel = 0 "parallel", Loop = 1 "loop", Sections = 2 "sections", Taskgroup = 3 "taskgroup",
    }

    /// That each task but the last has exactly the rounds that `grainsize` gives.
    GrainsizeModifier: "omp.grainsizetype" bare { Strict = 0 "strict" }

    /// That there are exactly as many tasks as `num_tasks` gives.
    NumTasksModifier: "omp.numtaskstype" bare { Strict = 0 "strict" }

    /// Whether a round lets others go on, or waits for them.
    RoundRole: I32 { Source = 0 "dependsource", Sink = 1 "dependsink" }

    /// How a target region takes a variable.
    CaptureKind: I32 { This = 0 "This", ByRef = 1 "ByRef", ByCopy = 2 "ByCopy", VlaType = 3 "VLAType" }

    /// Where a symbol is wanted.
    DeviceKind: I32 { Any = 0 "any", Host = 1 "host", NoHost = 2 "nohost" }

    /// The clause of `declare target` that named a symbol.
    DeclarationKind: I32 { None = 0 "none", To = 1 "to", Link = 2 "link", Enter = 3 "enter" }

    /// What else takes part in a reduction.
    ReductionScope: I32 { Default = 0 "defaultmod", Inscan = 1 "inscan", Task = 2 "task" }
}

flags! {
    /// What a lock is likely to meet. It never changes a result.
    Hint: I64, separator ", " {
        NONE = 0 "none", UNCONTENDED = 1 "uncontended", CONTENDED = 2 "contended",
        NONSPECULATIVE = 4 "nonspeculative", SPECULATIVE = 8 "speculative",
    }

    /// How a variable gets to a device and back.
    MapFlags: "omp.clause_map_flags" bare, separator "|" {
        NONE = 0 "none", STORAGE = 1 "storage", TO = 2 "to", FROM = 4 "from", ALWAYS = 8 "always", DELETE = 0x10 "del",
        RETURN_PARAM = 0x20 "return_param", PRIVATE = 0x40 "priv", LITERAL = 0x80 "literal", IMPLICIT = 0x100 "implicit",
        CLOSE = 0x200 "close", PRESENT = 0x400 "present", OMPX_HOLD = 0x800 "ompx_hold", ATTACH = 0x1000 "attach",
        ATTACH_ALWAYS = 0x2000 "attach_always", ATTACH_NONE = 0x4000 "attach_none", ATTACH_AUTO = 0x8000 "attach_auto",
        REF_PTR = 0x10000 "ref_ptr", REF_PTEE = 0x20000 "ref_ptee", REF_PTR_PTEE = 0x40000 "ref_ptr_ptee",
        IS_DEVICE_PTR = 0x80000 "is_device_ptr",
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
    Binds::ATTRIBUTE,
    MemoryOrder::ATTRIBUTE,
    Requires::ATTRIBUTE,
    Cancelled::ATTRIBUTE,
    GrainsizeModifier::ATTRIBUTE,
    NumTasksModifier::ATTRIBUTE,
    MapFlags::ATTRIBUTE,
];

types! {
    /// Stands for a loop that is to be transformed.
    LoopHandle = "omp.cli" {}

    /// Stands for the mapped part of a dimension.
    BoundsHandle = "omp.map_bounds_ty" {}
}

attributes! {
    /// One item of a `depend` clause.
    Depend = "omp.clause_task_depend" {
        params { kind: Dependence }
        format "`(` $kind `)`"
    }

    /// The kind of an `omp.ordered`.
    Doacross = "omp.clause_depend" {
        params { role: RoundRole }
        format "`(` $role `)`"
    }

    /// How an `omp.map.info` hands its variable to a target region.
    Capture = "omp.variable_capture_kind" {
        params { kind: CaptureKind }
        format "`(` $kind `)`"
    }

    /// The devices of a `#omp.declaretarget`.
    DeviceType = "omp.device_type" {
        params { kind: DeviceKind }
        format "`(` $kind `)`"
    }

    /// The clause of a `#omp.declaretarget`.
    CaptureClause = "omp.capture_clause" {
        params { kind: DeclarationKind }
        format "`(` $kind `)`"
    }

    /// Marks a function or a global that devices have too. It means nothing on the host.
    DeclareTarget = "omp.declaretarget" {
        params { device_type: Option<Is<DeviceType>>, capture_clause: Option<Is<CaptureClause>>, automap: Option<bool> }
        format "`<` struct(params) `>`"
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
