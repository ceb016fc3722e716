//! Where a new text means something else than the old one.

use rappel_core::prelude::*;
use rappel_core::text::{PrintOptions, print_module};

/// The ops of `wanted` that differ from their twins in `got`.
pub fn differences(ctx: &Context, wanted: &Module, got: &Module) -> Vec<Op> {
    // Each reading has its own distinct attributes and resources, which only printing shows to be the same.
    let print = |module| print_module(ctx, module, PrintOptions { generic: true, ..default() });
    if print(wanted) == print(got) {
        return Vec::new();
    }
    let (mut pending, mut pairs, mut different) = (vec![(wanted.root(ctx), got.root(ctx))], Vec::new(), Vec::new());
    let mut twins: HashMap<Value, Value> = default();
    while let Some((one, other)) = pending.pop() {
        twins.extend(values(one).zip(values(other)));
        if one.children().count() == other.children().count() {
            pending.extend(one.children().zip(other.children()));
            pairs.push((one, other));
        } else {
            different.push(one.id);
        }
    }
    let agree = |one: OpRef, other: OpRef| {
        let is_twin = |(one, other)| twins.get(one).is_none_or(|twin| twin == other);
        one.def() == other.def()
            && properties(one).eq(properties(other))
            && one.discardable_attrs() == other.discardable_attrs()
            && values(one).map(|value| one.body.ty(value)).eq(values(other).map(|value| other.body.ty(value)))
            && one.operands().len() == other.operands().len()
            && one.operands().iter().zip(other.operands()).all(is_twin)
    };
    different.extend(pairs.into_iter().filter(|&(one, other)| !agree(one, other)).map(|(one, _)| one.id));
    different
}

/// The op's results, and the arguments of its blocks.
fn values(op: OpRef) -> impl Iterator<Item = Value> {
    let blocks = op.regions().iter().flat_map(move |&region| op.body.blocks(region));
    op.body.results(op.id).chain(blocks.flat_map(move |block| op.body.arguments(block).iter().copied()))
}

fn properties(op: OpRef) -> impl Iterator<Item = Option<Attr>> {
    let default_of = move |index: usize| op.def().attrs.get(index)?.default_value(op.ctx);
    op.props().iter().enumerate().map(move |(index, prop)| prop.or_else(|| default_of(index)))
}
