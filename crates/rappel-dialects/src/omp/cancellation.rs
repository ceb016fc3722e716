//! Leaving a construct early.

use rappel_core::prelude::*;

use super::{Cancelled, LoopNest, Parallel, Section, Sections, Task, Taskloop, Wsloop, wrappers};

ops! {
    /// Asks all who work on the construct around it to stop, and leaves that. It does nothing unless the program runs
    /// with `OMP_CANCELLATION=true`.
    Cancel = "omp.cancel" {
        operands { condition[?]: I1 }
        attrs { construct as "cancel_directive": Cancelled }
        format "`cancellation_construct_type` `(` $construct `)` oilist(`if` `(` $condition `)`) attr-dict"
        verify check_cancel
    }

    /// Leaves the construct around it if that has been cancelled.
    CancellationPoint = "omp.cancellation_point" {
        attrs { construct as "cancel_directive": Cancelled }
        format "`cancellation_construct_type` `(` $construct `)` attr-dict"
        verify check_point
    }
}

/// The construct that the op in hand leaves.
fn construct_left<'a>(cx: &Verifier<'a>, kind: Cancelled) -> Result<OpRef<'a>> {
    let nearest = cx.ancestors().find(|op| op.def().dialect() == "omp");
    let wrapper = |def| nearest.filter(|op| op.is::<LoopNest>()).and_then(|op| wrappers(op).find(|op| op.def() == def));
    let (found, wanted) = match kind {
        Cancelled::Parallel => (nearest.filter(|op| op.is::<Parallel>()), "an `omp.parallel`"),
        Cancelled::Loop => (wrapper(Wsloop::DEF), "the loop of an `omp.wsloop`"),
        Cancelled::Sections => (nearest.filter(|op| op.is::<Section>()).and_then(OpRef::parent), "an `omp.section`"),
        Cancelled::Taskgroup => (
            nearest.filter(|op| op.is::<Task>()).or_else(|| wrapper(Taskloop::DEF)),
            "an `omp.task` or the loop of an `omp.taskloop`",
        ),
    };
    found.ok_or_else(|| Error::new(format_args!("the nearest construct around this op must be {wanted}")))
}

fn check_cancel(cx: &Verifier, op: Cancel) -> Result<()> {
    let construct = construct_left(cx, op.construct)?;
    let (wsloop, sections) = (construct.get::<Wsloop>(), construct.get::<Sections>());
    let goes_on = wsloop.is_some_and(|op| op.nowait) || sections.is_some_and(|op| op.nowait);
    ensure!(!goes_on, "a construct that has `nowait` cannot be cancelled");
    ensure!(wsloop.is_none_or(|op| op.ordered.is_none()), "a loop that has `ordered` cannot be cancelled");
    Ok(())
}

fn check_point(cx: &Verifier, op: CancellationPoint) -> Result<()> {
    construct_left(cx, op.construct).map(drop)
}
