//! Constructs that make threads wait or take turns.

use rappel_core::prelude::fields::SymbolName;
use rappel_core::prelude::*;

use super::clauses::{DEPEND, Depends, IntLike, PointerLike, check_hint, check_pairing, items};
use super::{Hint, LoopNest, Wsloop};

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

/// The loop may also be in a caller.
fn is_in_ordered_loop(cx: &Verifier, _: ()) -> Result<()> {
    let wrapper = cx.ancestors().find(|op| op.is::<LoopNest>()).and_then(OpRef::parent);
    let is_ordered = wrapper.and_then(OpRef::get::<Wsloop>).is_none_or(|wsloop| wsloop.ordered == Some(0));
    ensure!(is_ordered, "the loop around this op must have the clause `ordered(0)`");
    Ok(())
}
