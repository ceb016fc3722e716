//! Structured control flow whose course is known, and values that it carries for nothing.

use rappel_core::prelude::*;
use rappel_dialects::{arith, memref, scf};

use super::{Folded, Folds};
use crate::Rewriter;
use crate::facts::takes_stack;

pub(super) fn register(table: &mut Folds) {
    table.add::<scf::If>(|rw, op| {
        rw.replace_with_region(if rw.known_int(op.condition)? != 0 { op.then } else { op.otherwise }, &[])
    });
    table.add::<scf::If>(select_outer_values);
    table.add::<scf::IndexSwitch>(|rw, op| {
        let selector = rw.known_int(op.selector)?;
        let case = op.cases.iter().position(|&case| case == selector);
        rw.replace_with_region(case.map_or(op.default_region, |case| op.case_regions[case]), &[])
    });
    table.add::<scf::ExecuteRegion>(|rw, op| {
        let is_straight = rw.body().entry(op.body) == rw.body().last_block(op.body);
        let yields = rw.op().terminator_of(op.body)?.is::<scf::Yield>();
        (is_straight && yields && !op.no_inline).then(|| rw.replace_with_region(op.body, &[]))?
    });
    table.add::<memref::AllocaScope>(|rw, op| {
        // An op that says nothing of itself may use the stack too, as a call that returns an unranked memref does.
        let is_known = |inner: OpRef| inner.regions().is_empty() && inner.accesses().all(|access| access.on.is_some());
        (rw.op().children().all(is_known) && !takes_stack(rw.op())).then(|| rw.replace_with_region(op.body, &[]))?
    });
    table.add::<scf::For>(unroll_trivial_loop);
    table.add::<scf::While>(skip_loop_that_never_repeats);
    table.add::<scf::Parallel>(|rw, op| {
        let is_empty = |(&lower, &upper)| {
            rw.known_int(lower).zip(rw.known_int(upper)).is_some_and(|(lower, upper)| lower >= upper)
        };
        op.lower.iter().zip(op.upper).any(is_empty).then(|| rw.replace(op.inits))?
    });
}

/// Takes out of an `scf.if` the results that neither region computes.
fn select_outer_values(rw: &mut Rewriter, op: scf::If) -> Folded {
    let yielded = |region| rw.op().terminator_of(region).map(|last| Values::from_slice(last.operands()));
    let (blocks, mut folded) = ([op.then, op.otherwise].map(|region| rw.body().entry(region)), None);
    let pairs = yielded(op.then)?.into_iter().zip(yielded(op.otherwise)?);
    for (result, (true_value, false_value)) in rw.body().results(rw.op().id).zip(pairs) {
        let is_outer = |value| !blocks.contains(&rw.body().defining_block(value));
        let is_number = rw.ty(result).is_scalar(rw.ctx);
        if rw.is_used(result)
            && is_outer(true_value)
            && is_outer(false_value)
            && (is_number || true_value == false_value)
        {
            let choice = arith::Select { condition: op.condition, true_value, false_value };
            let chosen = rw.emit_as(choice, rw.ty(result)).ok()?;
            rw.replace_uses(result, chosen);
            folded = Some(());
        }
    }
    folded
}

fn unroll_trivial_loop(rw: &mut Rewriter, op: scf::For) -> Folded {
    if op.lower == op.upper {
        return rw.replace(op.inits);
    }
    // An `i1` that is set reads as 1, and an unsigned bound may read as negative.
    let known =
        |value| rw.known_int(value).filter(|&number| rw.ty(value) != Type::I1 && (number >= 0 || !op.is_unsigned));
    let span = known(op.upper)?.checked_sub(known(op.lower)?)?;
    match span {
        ..=0 => rw.replace(op.inits),
        _ if span <= known(op.step)? && !takes_stack(rw.op()) => {
            rw.replace_with_region(op.body, &[&[op.lower], op.inits].concat())
        }
        _ => None,
    }
}

fn skip_loop_that_never_repeats(rw: &mut Rewriter, op: scf::While) -> Folded {
    let (block, test) = (rw.body().entry(op.before)?, rw.op().terminator_of(op.before)?.id);
    rw.known_int(rw.at(test).get::<scf::Condition>()?.condition).filter(|&condition| condition == 0)?;
    rw.inline(block, op.inits);
    let results = Values::from_slice(&rw.body().operands(test)[1..]);
    rw.erase(test);
    rw.replace(&results)
}
