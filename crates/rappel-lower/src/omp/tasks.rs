//! Tasks, which may run after the turn of the loop that made them, and their groups.

use rappel_dialects::llvm::{self, intrinsics};
use rappel_dialects::omp;

use super::convert_types;
use crate::memref::descriptors::{is_unranked, lasting, on_heap};
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_task);
    table.add(lower_taskloop);
    table.add_untyped(omp::Taskgroup::DEF, |cx, _| cx.allocation_scope(convert_types));
}

/// A task gets its own copy of each unranked memref's descriptor, and frees it at its end.
fn lower_task(cx: &mut Lowering, op: omp::Task) -> Result<Outcome> {
    let (task, mut copies) = (cx.op().id, HashMap::new());
    // A private variable is still in use after the region.
    for index in 0..cx.body.operands(task).len() {
        cx.body.operands_mut(task)[index] = lasting(cx, cx.body.operands(task)[index])?;
    }
    for (user, index) in unranked_captures(cx, op.body) {
        let memref = cx.body.operands(user)[index];
        if !copies.contains_key(&memref) {
            let copy = on_heap(cx, memref)?;
            free_at_end(cx, op.body, copy)?;
            copies.insert(memref, copy);
        }
        cx.body.operands_mut(user)[index] = copies[&memref];
    }
    convert_types(cx)
}

/// The stack slots of a task cannot stand between the op and its loop. So they go into the loop, and last for a round.
fn lower_taskloop(cx: &mut Lowering, op: omp::Taskloop) -> Result<Outcome> {
    let has_unranked = op.private.iter().any(|&variable| is_unranked(cx.ctx, cx.ty(variable)));
    ensure!(
        !op.nogroup || (!has_unranked && unranked_captures(cx, op.body).is_empty()),
        "with `nogroup`, the tasks cannot use an unranked memref from outside them"
    );
    let outcome = convert_types(cx)?;
    let mut slots: Vec<Op> = cx.body.entry(op.body).into_iter().flat_map(|block| cx.body.ops(block)).collect();
    let inner = cx.body.op(cx.ctx, slots.pop().expect("a verified wrapper holds a nest"));
    let round = omp::nest_within(inner).view::<omp::LoopNest>().body;
    let Some(entry) = cx.body.entry(round).filter(|_| !slots.is_empty()) else { return Ok(outcome) };
    let save = cx.body.create(&cx.state(intrinsics::StackSave::DEF, &[], &[cx.pointer]));
    for slot in slots.into_iter().rev() {
        cx.body.unlink(slot);
        cx.body.insert_after(entry, None, slot);
    }
    cx.body.insert_after(entry, None, save);
    let restore = intrinsics::StackRestore { pointer: cx.body.result(save, 0) };
    put_at_ends(cx, round, &OpState::of(cx.ctx, restore, cx.loc));
    Ok(outcome)
}

/// The operands within the region that are unranked memrefs from outside it.
fn unranked_captures(cx: &Lowering, region: Region) -> Vec<(Op, usize)> {
    let mut uses = cx.body.captures(region);
    uses.retain(|&(op, index)| is_unranked(cx.ctx, cx.ty(cx.body.operands(op)[index])));
    uses
}

fn free_at_end(cx: &mut Lowering, region: Region, memref: Value) -> Result<()> {
    let (callee, address) = (Some(cx.declare_function("free", &[cx.pointer], None)?), cx.part(memref, 1)?);
    let call = OpState::of(cx.ctx, llvm::Call { callee, arguments: &[address], ..default() }, cx.loc);
    put_at_ends(cx, region, &call);
    Ok(())
}

/// Puts an op before each terminator that leaves the region.
fn put_at_ends(cx: &mut Lowering, region: Region, state: &OpState) {
    let lasts = cx.body.blocks(region).filter_map(|block| Some((block, cx.body.last_op(block)?)));
    let is_end = |&(_, last): &(Block, Op)| [omp::Terminator::DEF, omp::Yield::DEF].contains(&cx.body.def(last));
    for (block, end) in lasts.filter(is_end).collect::<Vec<_>>() {
        let op = cx.body.create(state);
        cx.body.insert_after(block, cx.body.previous_op(end), op);
    }
}
