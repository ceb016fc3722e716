//! Before the plan: branches, the rounds of an `scf.forall` and tasks take the forms that the plan relies on.

use rappel_core::prelude::*;
use rappel_dialects::{arith, bufferization, cf, memref, scf, tensor};
use rappel_passes::Rewriter;

use super::Scope;
use super::slices::extracts_for;
use crate::build::number_of;

/// A round that reads a shared tensor is compared with at most this many of its insertions there.
const MOST_INSERTIONS: usize = 8;

/// A round may see in a shared tensor only the part that it replaces. For any other it reads the initial tensor, which
/// no round writes.
pub fn keep_rounds_apart(rw: &mut Rewriter, op: Op) {
    let forall = rw.at(op).view::<scf::Forall>();
    let shared = rw.body().region_arguments(forall.body)[forall.static_lower.len()..].iter().copied();
    for (shared, initial) in shared.zip(forall.outputs.iter().copied()).collect::<Vec<_>>() {
        let is_insertion =
            |rw: &Rewriter, (user, position): User| position == 1 && rw.at(user).is::<tensor::ParallelInsertSlice>();
        let insertions: SmallVec<[Op; 2]> =
            rw.users(shared).filter(|&user| is_insertion(rw, user)).take(MOST_INSERTIONS).map(|user| user.0).collect();
        rw.replace_uses_if(shared, initial, |rw, user| {
            !is_insertion(rw, user) && !insertions.iter().any(|&insertion| extracts_for(rw.at(user.0), insertion))
        });
    }
}

/// A task may run after its maker has changed or freed a tensor, so it gets a buffer of its own for each, and frees it.
pub fn give_to_task(scope: &Scope, rw: &mut Rewriter, task: Op) -> Result<()> {
    let (ctx, body, region) = (rw.ctx, rw.body(), rw.body().regions(task)[0]);
    let Some(entry) = body.entry(region) else { return Ok(()) };
    let (mut inside, mut uses) = (body.blocks(region).collect::<HashSet<_>>(), Vec::new());
    for block in body.blocks(region) {
        body.walk(block, &mut |op| {
            inside.extend(body.regions(op).iter().flat_map(|&region| body.blocks(region)));
            let operands = body.operands(op).iter().copied().enumerate();
            uses.extend(
                operands.filter(|&(_, value)| body.ty(value).is_tensor(ctx)).map(|(at, value)| (op, at, value)),
            );
        });
    }
    let is_global = |value| rw.definition::<arith::Constant>(value).is_some() && number_of(rw, value).is_none();
    uses.retain(|&(.., value)| body.defining_block(value).is_some_and(|at| !inside.contains(&at)) && !is_global(value));
    let lasts = body.blocks(region).filter_map(|block| body.last_op(block));
    let ends: Vec<Op> = lasts.filter(|&last| body.successors(last).is_empty()).collect();
    let mut given = HashMap::<Value, Value>::new();
    for (user, position, tensor) in uses {
        if let Some(&own) = given.get(&tensor) {
            rw.set_operand(user, position, own);
        } else {
            let (ty, exposure) = (rw.ty(tensor), bufferization::ToBuffer { tensor, read_only: false });
            let buffer = rw.take(task).emit_as(exposure, scope.options.buffer_type(ctx, ty))?;
            let own =
                rw.at_start(entry).emit_as(bufferization::ToTensor { buffer, restrict: true, writable: true }, ty)?;
            ends.iter().try_for_each(|&end| rw.before(end).effect(memref::Dealloc { memref: buffer }))?;
            given.insert(tensor, own);
            rw.set_operand(user, position, own);
        }
    }
    Ok(())
}

/// Removes the blocks that nothing leads to. Where a branch has a choice, each edge then is the only one into its block
/// and passes no tensor, so that there is a place for what is copied or freed on the way.
pub fn split_edges(rw: &mut Rewriter, region: Region) -> Result<()> {
    if rw.body().blocks(region).nth(1).is_none() {
        return Ok(());
    }
    let (ctx, mut pending) = (rw.ctx, Vec::from_iter(rw.body().entry(region)));
    let mut reached = HashSet::new();
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(rw.body().block_successors(block));
        }
    }
    let (blocks, idle): (Vec<_>, Vec<_>) = rw.body().blocks(region).partition(|block| reached.contains(block));
    idle.into_iter().for_each(|block| rw.erase_block(block));
    let has_tensors = |block| rw.body().arguments(block).iter().any(|&argument| rw.ty(argument).is_tensor(ctx));
    let needs_own: HashSet<Block> =
        blocks.iter().copied().filter(|&block| rw.predecessor_count(block) > 1 || has_tensors(block)).collect();
    for block in blocks {
        let Some(branch) = rw.body().last_op(block).filter(|&last| !rw.at(last).is::<cf::Br>()) else { continue };
        let targets = SmallVec::<[Block; 2]>::from_slice(rw.body().successors(branch));
        // A landing pad must stay the target of its `llvm.invoke`.
        let is_split = |rw: &Rewriter, target: Block| {
            needs_own.contains(&target)
                && rw.body().first_op(target).is_none_or(|first| rw.body().def(first).name != "llvm.landingpad")
        };
        let chosen: SmallVec<[bool; 2]> = targets.iter().map(|&target| is_split(rw, target)).collect();
        if !chosen.contains(&true) {
            continue;
        }
        let (mut passed, mut edges) = (Vec::new(), chosen.iter());
        let changed = rw.change_edges(branch, |_, values| {
            passed.push((edges.next() == Some(&true)).then(|| std::mem::take(values)))
        });
        ensure!(changed.is_some(), at rw.body().loc(branch), "this branch does not say what it passes to its blocks");
        for (edge, (dest, values)) in targets.into_iter().zip(passed).enumerate().rev() {
            let Some(values) = &values else { continue };
            let between = rw.take(branch).block_after(block, &[]);
            rw.at_end(between).effect(cf::Br { values, dest })?;
            rw.set_successor(branch, edge, between);
        }
    }
    Ok(())
}
