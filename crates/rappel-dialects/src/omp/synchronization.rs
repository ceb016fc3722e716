//! Constructs that make threads wait or take turns.

use rappel_core::prelude::fields::SymbolName;
use rappel_core::prelude::*;

use super::clauses::{DEPEND, Depends, IntLike, PointerLike, check_hint, check_pairing, items};
use super::{Doacross, Hint, LoopNest, Wsloop, wrappers};

ops! {
    /// Waits until every thread of the team is here, and the team's tasks are done.
    Barrier = "omp.barrier",
    /// Lets this thread run another task for a while.
    Taskyield = "omp.taskyield" {
        format "attr-dict"
    }

    /// Waits for the tasks that this task has made.
    Taskwait<'a> = "omp.taskwait" {
        operands { depend[*]: PointerLike }
        attrs { depend_kinds: Option<Depends>, nowait: Unit }
        format "oilist(`depend` `(` custom<Depend>($depend, type($depend), $depend_kinds) `)` | `nowait` $nowait) attr-dict"
        directives [DEPEND]
        verify check_taskwait
    }

    /// Makes this thread's view of memory agree with that of the others.
    Flush<'a> = "omp.flush" {
        operands { variables[*]: Any }
        format "(`(` $variables^ `:` type($variables) `)`)? attr-dict"
    }

    /// Runs its region on the first thread of the team only.
    Master = "omp.master" {
        regions { body }
        traits [NoRegionArguments]
        format "$body attr-dict"
    }

    /// Runs its region on one thread only: that of the given number, or else the first.
    Masked = "omp.masked" {
        operands { thread[?]: IntLike }
        regions { body }
        traits [NoRegionArguments]
        format "oilist(`filter` `(` $thread `:` type($thread) `)`) $body attr-dict"
    }

    /// Names a lock for `omp.critical`.
    CriticalDeclare = "omp.critical.declare" {
        attrs { sym_name: Name, hint: Hint where absent(Hint::NONE) }
        traits [Symbol]
        format "custom<Symbol>($sym_name) oilist(`hint` `(` $hint `)`) attr-dict"
        verify check_declare
    }

    /// Runs its region on one thread at a time, among all regions of the same name.
    Critical = "omp.critical" {
        attrs { name: Option<SymbolName> }
        regions { body }
        traits [NoRegionArguments]
        format "(`(` $name^ `)`)? $body attr-dict"
        verify_symbols is_declared
    }

    /// Lets the rounds go on that wait for this one, or waits for the rounds that have these counters.
    Ordered<'a> = "omp.ordered" {
        operands { counters[*]: Any }
        attrs { kind as "doacross_depend_type": Option<Is<Doacross>>, depth as "doacross_num_loops": Option<i64> }
        format "(`depend_type` `` $kind^)? (`depend_vec` `(` $counters^ `:` type($counters) `)`)? attr-dict"
        verify names_rounds_of_its_loop
    }

    /// Runs its region in the order of the rounds of the loop around it.
    OrderedRegion = "omp.ordered.region" {
        attrs { par_level_simd: Unit }
        regions { body }
        traits [NoRegionArguments]
        format "oilist(`par_level_simd` $par_level_simd) $body attr-dict"
        verify is_in_ordered_loop
    }
}

fn check_taskwait(cx: &Verifier, op: Taskwait) -> Result<()> {
    check_pairing("depend", op.depend, "kinds", items(cx.ctx, op.depend_kinds).len())
}

fn check_declare(_: &Verifier, op: CriticalDeclare) -> Result<()> {
    check_hint(op.hint)
}

fn is_declared(cx: &Verifier, op: Critical) -> Result<()> {
    match op.name.filter(|&name| !cx.symbol(name).is_some_and(OpRef::is::<CriticalDeclare>)) {
        Some(name) => bail!("there is no `omp.critical.declare` named `@{}`", name.text(cx.ctx)),
        None => Ok(()),
    }
}

fn ordered_depth(nest: OpRef) -> Option<i64> {
    wrappers(nest).find_map(OpRef::get::<Wsloop>)?.ordered
}

/// The loop may also be in a caller.
fn is_in_ordered_loop(cx: &Verifier, _: ()) -> Result<()> {
    let nest = cx.ancestors().find(|op| op.is::<LoopNest>());
    let is_shared = |nest: &OpRef| !nest.parent().is_some_and(OpRef::is::<super::Simd>);
    let is_ordered = nest.filter(is_shared).is_none_or(|nest| ordered_depth(nest) == Some(0));
    ensure!(is_ordered, "the loop around this op must have the clause `ordered(0)`");
    Ok(())
}

fn names_rounds_of_its_loop(cx: &Verifier, op: Ordered) -> Result<()> {
    let Some(depth @ 1..) = cx.ancestors().find(|op| op.is::<LoopNest>()).and_then(ordered_depth) else {
        bail!("this op must be in a loop whose `ordered` clause has a depth");
    };
    ensure!(op.depth == Some(depth), "`doacross_num_loops` must be {depth}, the depth of the loop's `ordered` clause");
    Ok(())
}
