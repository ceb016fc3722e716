//! The `omp` dialect, as calls into LLVM's libomp. It uses only what a user's hooks can.

mod atomics;
mod build;
mod loops;
mod module;
mod outline;
mod synchronization;
mod tasks;
mod teams;
mod variables;

use rappel_core::prelude::*;
use rappel_dialects::omp;

use crate::{Export, Hooks};

type Hook = fn(&mut Export) -> Result<()>;

pub(crate) fn register(hooks: &mut Hooks) {
    let table: [(_, Hook); _] = [
        (omp::Parallel::DEF, teams::parallel),
        (omp::Sections::DEF, teams::sections),
        (omp::Section::DEF, teams::section),
        (omp::Single::DEF, teams::single),
        (omp::Wsloop::DEF, loops::wsloop),
        (omp::Simd::DEF, loops::simd),
        (omp::LoopNest::DEF, loops::nest),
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
    // These are exported where they are used.
    for def in [omp::Private::DEF, omp::DeclareReduction::DEF, omp::CriticalDeclare::DEF] {
        hooks.add_for(def, |cx| cx.require_module_level());
    }
    hooks.add_for(omp::Terminator::DEF, build::leave_region);
    hooks.add_for(omp::Yield::DEF, build::leave_region);
    hooks.amend("omp", module::amend);
}

/// Each clause that has no export, by the name of its operands.
const UNSUPPORTED_CLAUSES: [(&str, &str); 5] = [
    ("allocated", "allocate"),
    ("linear", "linear"),
    ("in_reduction", "in_reduction"),
    ("task_reduction", "task_reduction"),
    ("event", "detach"),
];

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
