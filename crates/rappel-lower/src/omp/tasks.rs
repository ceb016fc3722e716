//! Tasks, which may run after the turn of the loop that made them, and their groups.

use rappel_dialects::{llvm, omp};

use super::convert_types;
use crate::memref::descriptors::{is_unranked, lasting, on_heap};
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_task);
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

/// The operands within the region that are unranked memrefs from outside it.
fn unranked_captures(cx: &Lowering, region: Region) -> Vec<(Op, usize)> {
    let (body, mut uses) = (&cx.body, Vec::new());
    let mut inside: HashSet<Block> = body.blocks(region).collect();
    for block in body.blocks(region) {
        body.walk(block, &mut |op| {
            inside.extend(body.regions(op).iter().flat_map(|&region| body.blocks(region)));
            let operands = body.operands(op).iter().enumerate();
            uses.extend(
                operands.filter(|&(_, &value)| is_unranked(cx.ctx, cx.ty(value))).map(|(index, _)| (op, index)),
            );
        });
    }
    uses.retain(|&(op, index)| body.defining_block(body.operands(op)[index]).is_none_or(|at| !inside.contains(&at)));
    uses
}

fn free_at_end(cx: &mut Lowering, region: Region, memref: Value) -> Result<()> {
    let (callee, address) = (Some(cx.declare_function("free", &[cx.pointer], None)?), cx.part(memref, 1)?);
    let lasts = cx.body.blocks(region).filter_map(|block| Some((block, cx.body.last_op(block)?)));
    for (block, end) in lasts.filter(|&(_, last)| cx.body.def(last) == omp::Terminator::DEF).collect::<Vec<_>>() {
        let call =
            cx.body.create(&OpState::of(cx.ctx, llvm::Call { callee, arguments: &[address], ..default() }, cx.loc));
        cx.body.insert_after(block, cx.body.previous_op(end), call);
    }
    Ok(())
}
