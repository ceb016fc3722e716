//! Structured control flow whose course is known, and values that it carries for nothing.

use rappel_core::prelude::*;
use rappel_dialects::{arith, memref, scf};

use super::{Folded, Folds};
use crate::Rewriter;
use crate::rewriter::kept;

pub(super) fn register(table: &mut Folds) {
    table.add::<scf::If>(|rw, op| {
        rw.replace_with_region(if rw.int_of(op.condition)? != 0 { op.then } else { op.otherwise }, &[])
    });
    table.add::<scf::If>(select_outer_values);
    table.add::<scf::IndexSwitch>(|rw, op| {
        let selector = rw.int_of(op.selector)?;
        let case = op.cases.iter().position(|&case| case == selector);
        rw.replace_with_region(case.map_or(op.default_region, |case| op.case_regions[case]), &[])
    });
    for def in [scf::If::DEF, scf::IndexSwitch::DEF] {
        table.add_for(def, drop_unused_results);
    }
    table.add::<scf::ExecuteRegion>(|rw, op| {
        let is_straight = rw.body().entry(op.body) == rw.body().last_block(op.body);
        let yields = rw.op().terminator_of(op.body)?.is::<scf::Yield>();
        (is_straight && yields && !op.no_inline).then(|| rw.replace_with_region(op.body, &[]))?
    });
    table.add::<memref::AllocaScope>(|rw, op| {
        let is_plain = |inner: OpRef| {
            inner.regions().is_empty()
                && (inner.has(Trait::Pure) || inner.is::<memref::Store>() || inner.is::<memref::Load>())
        };
        let has_no_stack_memory = rw.op().children().all(is_plain);
        has_no_stack_memory.then(|| rw.replace_with_region(op.body, &[]))?
    });
    table.add::<scf::For>(unroll_trivial_loop);
    table.add::<scf::For>(|rw, op| drop_idle_carries(rw, op.inits, op.body));
    table.add::<scf::While>(skip_loop_that_never_repeats);
    table.add::<scf::Parallel>(|rw, op| {
        let is_empty =
            |(&lower, &upper)| rw.int_of(lower).zip(rw.int_of(upper)).is_some_and(|(lower, upper)| lower >= upper);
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
            let chosen = rw.build(arith::Select { condition: op.condition, true_value, false_value }, rw.ty(result));
            rw.replace_uses(result, chosen);
            folded = Some(());
        }
    }
    folded
}

/// Replaces the op in hand by `state` with just some of the results. The regions yield just those too.
fn retain_results(rw: &mut Rewriter, mut state: OpState, keep: &[bool]) -> Folded {
    for &region in &state.regions {
        if let Some(last) = rw.op().terminator_of(region) {
            rw.retain_operands(last.id, keep);
        }
    }
    state.results = kept(&state.results, keep).collect();
    let (old, new) = (rw.op().id, rw.insert(&state));
    let results: Values = rw.body().results(old).collect();
    kept(&results, keep).zip(rw.body().results(new)).for_each(|(old, new)| rw.replace_uses(old, new));
    rw.erase(old);
    Some(())
}

/// For an op whose regions each yield its results.
pub(super) fn drop_unused_results(rw: &mut Rewriter, _: Parts) -> Folded {
    let keep: Vec<bool> = rw.body().results(rw.op().id).map(|result| rw.is_used(result)).collect();
    keep.contains(&false).then(|| retain_results(rw, rw.body().state(rw.op().id), &keep))?
}

fn unroll_trivial_loop(rw: &mut Rewriter, op: scf::For) -> Folded {
    if op.lower == op.upper {
        return rw.replace(op.inits);
    }
    // An `i1` that is set reads as 1, and an unsigned bound may read as negative.
    let known = |value| rw.int_of(value).filter(|&number| rw.ty(value) != Type::I1 && (number >= 0 || !op.is_unsigned));
    let span = known(op.upper)?.checked_sub(known(op.lower)?)?;
    match span {
        ..=0 => rw.replace(op.inits),
        _ if span <= known(op.step)? => rw.replace_with_region(op.body, &[&[op.lower], op.inits].concat()),
        _ => None,
    }
}

/// Stops a loop from carrying values that never change or that nothing uses. `inits` are its last operands.
pub(super) fn drop_idle_carries(rw: &mut Rewriter, inits: &[Value], body: Region) -> Folded {
    let (id, block) = (rw.op().id, rw.body().entry(body)?);
    let (carried, yielded) = (
        Values::from_slice(&rw.body().arguments(block)[1..]),
        Values::from_slice(rw.op().terminator_of(body)?.operands()),
    );
    let mut keep = Vec::new();
    for (index, result) in rw.body().results(id).enumerate() {
        if yielded[index] == carried[index] || yielded[index] == inits[index] {
            rw.replace_uses(carried[index], inits[index]);
            rw.replace_uses(result, inits[index]);
        }
        keep.push(rw.is_used(carried[index]) || rw.is_used(result));
    }
    keep.contains(&false).then_some(())?;
    let mut state = rw.body().state(id);
    let first_init = state.operands.len() - inits.len();
    let inits: Values = kept(&state.operands[first_init..], &keep).collect();
    state.operands.truncate(first_init);
    state.push_group(state.def.operands.len() - 1, &inits);
    rw.retain_arguments(block, &[&[true], &keep[..]].concat());
    retain_results(rw, state, &keep)
}

fn skip_loop_that_never_repeats(rw: &mut Rewriter, op: scf::While) -> Folded {
    let (block, test) = (rw.body().entry(op.before)?, rw.op().terminator_of(op.before)?.id);
    rw.int_of(rw.at(test).get::<scf::Condition>()?.condition).filter(|&condition| condition == 0)?;
    rw.inline(block, op.inits);
    let results = Values::from_slice(&rw.body().operands(test)[1..]);
    rw.erase(test);
    rw.replace(&results)
}
