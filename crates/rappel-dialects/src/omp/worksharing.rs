//! Constructs that leave it to the compiler how work is shared. Flang turns them into others before it exports.

use rappel_core::prelude::*;

use super::clauses::{Bools, ORDER, PointerLike, SymbolRefs};
use super::data::{BOUND_REGION, check_bindings, check_recipes};
use super::loops::check_wrapper;
use super::{Barrier, Binds, Order, OrderModifier, Parallel, ReductionModifier, Teams, Terminator};

ops! {
    /// Allows the rounds of the loop within it to run at once, on the teams or the threads that `bind` names.
    Loop<'a> = "omp.loop" {
        operands { private[*]: Any, reduction[*]: PointerLike }
        attrs {
            binds as "bind_kind": Option<Binds>,
            order: Option<Order>,
            order_mod: Option<OrderModifier>,
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
            reduction_syms: Option<SymbolRefs>,
            reduction_byref: Option<Bools>,
            reduction_mod: Option<Is<ReductionModifier>>,
        }
        regions { body }
        traits [NoTerminator, SingleBlock]
        format "oilist(`bind` `(` $binds `)` | `order` `(` custom<Order>($order, $order_mod) `)`)
                custom<BoundRegion>($body, $private, type($private), $private_syms, $private_needs_barrier,
                  $reduction, type($reduction), $reduction_syms, $reduction_byref, $reduction_mod) attr-dict"
        directives [ORDER, BOUND_REGION]
        verify check_loop
        verify_symbols check_recipes
    }

    /// Runs each part of its region once, on some thread of the team.
    Workshare = "omp.workshare" {
        attrs { nowait: Unit }
        regions { body }
        format "oilist(`nowait` $nowait) $body attr-dict"
    }

    /// Marks a loop whose rounds the `omp.workshare` around it may share out.
    WorkshareLoop = "omp.workshare.loop_wrapper" {
        regions { body }
        traits [NoTerminator, SingleBlock]
        format "$body attr-dict"
        verify check_workshare_loop
    }

    /// Runs each part of its region once, on the first thread of some team.
    Workdistribute = "omp.workdistribute" {
        regions { body }
        parents ["omp.teams"]
        format "$body attr-dict"
        verify check_workdistribute
    }
}

fn check_loop(cx: &Verifier, op: Loop) -> Result<()> {
    check_wrapper(cx, op.body, &[])?;
    check_bindings(cx)
}

fn check_workshare_loop(cx: &Verifier, op: WorkshareLoop) -> Result<()> {
    ensure!(cx.ancestors().any(OpRef::is::<Workshare>), "this op must be within an `omp.workshare`");
    check_wrapper(cx, op.body, &[])
}

fn check_workdistribute(cx: &Verifier, op: Workdistribute) -> Result<()> {
    let is_barred = |op: &OpRef| op.is::<Barrier>() || op.is::<Parallel>() || op.is::<Teams>();
    if let Some(barred) = cx.op.children().find(is_barred) {
        return Err(barred.error("this op cannot be in an `omp.workdistribute`"));
    }
    let ends = cx.op.children().filter(|op| op.is::<Terminator>()).count();
    ensure!(cx.body.entry(op.body).is_some() && ends == 1, "the region must have just one `omp.terminator`");
    Ok(())
}
