//! Removing from one function what nothing needs.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use crate::program::{Function, exits};
use crate::rewriter::kept;
use crate::{Folds, Rewriter};

/// Which of a function's arguments and results stay.
pub struct Shape {
    pub arguments: Vec<bool>,
    pub results: Vec<bool>,
}

/// What goes from a body. A list of flags says which lanes stay.
pub struct Plan {
    pub dead: Vec<Op>,
    pub channels: Vec<(Op, usize, Vec<bool>)>,
    pub blocks: Vec<(Block, Vec<bool>)>,
}

pub fn sweep(
    ctx: &Context,
    function: &mut Function,
    plan: Plan,
    (own, shapes): (Option<&Shape>, &[Option<Shape>]),
    folds: Option<&Folds>,
) {
    let calls = function.links.calls.iter().filter_map(|&(call, callee)| Some((call, shapes[callee].as_ref()?)));
    let (calls, entry): (Vec<_>, _) = (calls.collect(), function.entry());
    if plan.dead.is_empty() && plan.channels.is_empty() && plan.blocks.is_empty() && calls.is_empty() && own.is_none() {
        return;
    }
    let mut rw = Rewriter::new(ctx, &mut function.body);
    plan.dead.into_iter().for_each(|op| rw.erase(op));
    retain_in_blocks(&mut rw, &plan.blocks);
    let mut changed = Vec::new();
    for channels in plan.channels.chunk_by(|(a, ..), (b, ..)| a == b) {
        let (op, ..) = channels[0];
        changed.push(channels.iter().fold(op, |op, (_, index, keep)| rw.retain_lanes(op, *index, keep)));
    }
    for (call, shape) in calls {
        if rw.is_alive(call) {
            retain_in_call(&mut rw, call, shape);
        }
    }
    if let Some(shape) = own {
        retain_in_function(&mut rw, function.op, entry, shape);
    }
    if let Some(folds) = folds {
        for op in changed {
            if rw.is_alive(op) {
                folds.apply(rw.take(op));
            }
        }
        rw.remove_dead_ops();
        rw.hide_counters_from_symbols();
    }
}

/// Takes arguments from blocks and from the edges to them. Each branch is changed once.
fn retain_in_blocks(rw: &mut Rewriter, blocks: &[(Block, Vec<bool>)]) {
    let mut branches: Vec<Op> = blocks.iter().flat_map(|&(block, _)| rw.edges_to(block)).map(|(op, _)| op).collect();
    branches.sort_unstable();
    branches.dedup();
    let by_block: HashMap<_, _> = blocks.iter().map(|(block, keep)| (*block, keep)).collect();
    for branch in branches {
        rw.change_edges(branch, |block, values| {
            if let Some(keep) = by_block.get(&block) {
                retain(values, keep);
            }
        });
    }
    blocks.iter().for_each(|(block, keep)| rw.retain_arguments(*block, keep));
}

fn retain_in_call(rw: &mut Rewriter, call: Op, shape: &Shape) {
    let (ctx, (_, arguments)) = (rw.ctx, rw.body().def(call).meaning.callee.expect("it is a call"));
    rw.change_groups(call, |group, values| {
        if group == arguments {
            retain(values, &shape.arguments);
        }
    });
    rw.change(call, |state| retain_attrs(ctx, state, shape));
    rw.retain_results(call, &shape.results);
}

fn retain_in_function(rw: &mut Rewriter, function: Op, entry: Block, shape: &Shape) {
    let ctx = rw.ctx;
    for exit in exits(rw.at(function)).map(|exit| exit.id).collect::<Vec<_>>() {
        rw.change_groups(exit, |_, values| retain(values, &shape.results));
    }
    rw.retain_arguments(entry, &shape.arguments);
    rw.change(function, |state| retain_attrs(ctx, state, shape));
}

fn retain(values: &mut Values, keep: &[bool]) {
    *values = kept(values, keep).collect();
}

/// Mends the attributes of a function or a call that have an entry for each argument or result.
fn retain_attrs(ctx: &Context, state: &mut OpState, shape: &Shape) {
    let entries = |all: Attr, keep: &[bool]| {
        let left: Vec<_> = kept(all.as_array(ctx)?, keep).collect();
        let is_empty = |entry: &Attr| entry.as_dictionary(ctx).is_some_and(|entries| entries.is_empty());
        (!left.iter().all(is_empty)).then(|| ctx.array(&left))
    };
    for (field, slot) in state.def.attrs.iter().zip(&mut state.props) {
        match (field.name, *slot) {
            ("arg_attrs", Some(all)) => *slot = entries(all, &shape.arguments),
            ("res_attrs", Some(all)) => *slot = entries(all, &shape.results),
            ("function_type", Some(ty)) => *slot = ty.as_type().map(|ty| function_type(ctx, ty, shape).into()),
            _ => {}
        }
    }
}

fn function_type(ctx: &Context, ty: Type, shape: &Shape) -> Type {
    let left = |types, keep| kept(types, keep).collect::<Types>();
    if let Some(function) = ty.get::<llvm::Function>(ctx) {
        let result = if shape.results == [false] { llvm::Void {}.intern(ctx) } else { function.result };
        return llvm::Function { inputs: &left(function.inputs, &shape.arguments), result, ..function }.intern(ctx);
    }
    let (inputs, results) = ty.as_function(ctx).expect("a signature that can change has one of these two types");
    ctx.function_type(&left(inputs, &shape.arguments), &left(results, &shape.results))
}
