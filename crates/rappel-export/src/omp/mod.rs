//! The `omp` dialect, as calls into LLVM's libomp.

mod atomics;
mod build;
mod cancellation;
mod canonical;
mod doacross;
mod linear;
mod loops;
mod module;
mod nest;
mod outline;
mod synchronization;
mod target;
mod taskloop;
mod tasks;
mod teams;
mod variables;

use rappel_core::prelude::*;
use rappel_dialects::omp;

use crate::{Export, Hooks, ll};

type Hook = fn(&mut Export) -> Result<()>;

pub(crate) fn register(hooks: &mut Hooks) {
    let table: [(_, Hook); _] = [
        (omp::Parallel::DEF, teams::parallel),
        (omp::Teams::DEF, teams::teams),
        (omp::Sections::DEF, teams::sections),
        (omp::Section::DEF, teams::section),
        (omp::Single::DEF, teams::single),
        (omp::Wsloop::DEF, loops::wsloop),
        (omp::Simd::DEF, loops::wrapper),
        (omp::Distribute::DEF, loops::wrapper),
        (omp::Taskloop::DEF, taskloop::taskloop),
        (omp::LoopNest::DEF, loops::nest),
        (omp::Ordered::DEF, doacross::ordered),
        (omp::CanonicalLoop::DEF, canonical::canonical_loop),
        (omp::Tile::DEF, canonical::tile),
        (omp::UnrollHeuristic::DEF, |_| Ok(())),
        (omp::NewCli::DEF, give_handle),
        (omp::Cancel::DEF, cancellation::cancel),
        (omp::CancellationPoint::DEF, cancellation::point),
        (omp::Target::DEF, target::target),
        (omp::TargetData::DEF, target::data),
        (omp::TargetEnterData::DEF, target::transfer),
        (omp::TargetExitData::DEF, target::transfer),
        (omp::TargetUpdate::DEF, target::transfer),
        (omp::MapInfo::DEF, target::map_info),
        (omp::MapBounds::DEF, give_handle),
        (omp::TargetAllocMem::DEF, target::allocate),
        (omp::TargetFreeMem::DEF, target::free),
        (omp::Task::DEF, tasks::task),
        (omp::Taskgroup::DEF, tasks::taskgroup),
        (omp::Taskwait::DEF, tasks::taskwait),
        (omp::Taskyield::DEF, tasks::taskyield),
        (omp::Barrier::DEF, synchronization::barrier),
        (omp::Flush::DEF, synchronization::flush),
        (omp::Master::DEF, synchronization::masked),
        (omp::Masked::DEF, synchronization::masked),
        (omp::Critical::DEF, synchronization::critical),
        (omp::OrderedRegion::DEF, synchronization::ordered),
        (omp::AtomicRead::DEF, atomics::read),
        (omp::AtomicWrite::DEF, atomics::modify),
        (omp::AtomicUpdate::DEF, atomics::modify),
        (omp::AtomicCapture::DEF, atomics::capture),
        (omp::Threadprivate::DEF, variables::threadprivate),
    ];
    for (def, hook) in table {
        hooks.add_for(def, move |cx| check_supported(cx).and_then(|()| hook(cx)));
    }
    // These are exported where they are used, if at all.
    for def in [omp::Private::DEF, omp::DeclareReduction::DEF, omp::CriticalDeclare::DEF, omp::DeclareMapper::DEF] {
        hooks.add_for(def, |cx| cx.require_module_level());
    }
    for (def, instead) in UNSUPPORTED_OPS {
        hooks.add_for(def, move |_| bail!("this op is not supported: {instead}"));
    }
    hooks.add_for(omp::Terminator::DEF, build::leave_region);
    hooks.add_for(omp::Yield::DEF, build::leave_region);
    hooks.amend("omp", module::amend);
}

/// For an op whose result only names something, and is nothing at run time.
fn give_handle(cx: &mut Export) -> Result<()> {
    cx.set_result(ll::Value::bool(false));
    Ok(())
}

/// Each op that has no export, and what can take its place.
const UNSUPPORTED_OPS: [(&OpDef, &str); 5] = [
    (omp::Loop::DEF, "use `omp.wsloop`, `omp.distribute` or `omp.simd`"),
    (omp::Workshare::DEF, "use `omp.wsloop` and `omp.single`"),
    (omp::Workdistribute::DEF, "use `omp.distribute`"),
    (omp::Scan::DEF, "use an `omp.ordered.region`"),
    (omp::AllocateDir::DEF, "call `omp_alloc`"),
];

/// Each clause that has no export, by the name of its operands.
const UNSUPPORTED_CLAUSES: [(&str, &str); 3] =
    [("allocated", "allocate"), ("in_reduction", "in_reduction"), ("task_reduction", "task_reduction")];

fn check_supported(cx: &Export) -> Result<()> {
    for name in ["omp.is_target_device", "omp.is_gpu"] {
        let is_set = cx.root().attr(name).and_then(Attr::as_bool) == Some(true);
        ensure!(!is_set, "offloading is not supported, and the module sets `{name}`");
    }
    let parts = cx.op.parts();
    for (index, group) in parts.def.operands.iter().enumerate() {
        if let Some((_, clause)) = UNSUPPORTED_CLAUSES.iter().find(|clause| clause.0 == group.name) {
            ensure!(parts.operand_group(index).is_empty(), "the `{clause}` clause is not supported");
        }
    }
    let modifier = cx.op.attr("reduction_mod").and_then(|attr| attr.get::<omp::ReductionModifier>(cx.ctx));
    match modifier.map(|modifier| modifier.scope).filter(|&scope| scope != omp::ReductionScope::Default) {
        Some(scope) => bail!("the reduction modifier `{}` is not supported", scope.keyword()),
        None => Ok(()),
    }
}
