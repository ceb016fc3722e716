//! Which values affine ops may take as dimensions and as symbols, so that a pass leaves those valid.

use rappel_core::prelude::*;
use rappel_dialects::affine::{self, is_counter, is_top_level};

use crate::Rewriter;

/// Whether the op's results are dimensions if its operands are.
pub(crate) fn is_affine_function(op: OpRef) -> bool {
    op.is::<affine::Apply>() || op.is::<affine::DelinearizeIndex>() || op.is::<affine::LinearizeIndex>()
}

fn is_affine_loop(op: OpRef) -> bool {
    op.is::<affine::For>() || op.is::<affine::Parallel>()
}

/// Whether `value` is plainly a valid symbol. `near` is any op of its body.
pub(crate) fn is_symbol(near: OpRef, value: Value) -> bool {
    is_top_level(near, value) || near.definition_of(value).is_some_and(|maker| maker.has(Trait::ConstantLike))
}

/// Whether `value` is plainly a valid dimension: a symbol, a counter, or a map of those.
pub(crate) fn is_dim(near: OpRef, value: Value) -> bool {
    let is_leaf = |&value: &Value| is_symbol(near, value) || is_counter(near, value);
    let is_map_of_leaves = |op: OpRef| op.is::<affine::Apply>() && op.operands().iter().all(is_leaf);
    is_leaf(&value) || near.definition_of(value).is_some_and(is_map_of_leaves)
}

impl Rewriter<'_> {
    /// `affine.apply` takes any `index` as a symbol but one that varies with an affine loop, which a value may have
    /// turned out to be. Each such symbol becomes its sum with zero.
    pub(crate) fn hide_counters_from_symbols(&mut self) {
        let loops = self.all_ops().into_iter().map(|op| self.at(op)).filter(|&op| is_affine_loop(op));
        let counters = loops.flat_map(|op| {
            op.body.region_arguments(op.regions()[0]).iter().copied().filter(move |&value| is_counter(op, value))
        });
        let (mut varying, mut seen): (Vec<Value>, _) = (counters.collect(), HashSet::new());
        while let Some(value) = varying.pop() {
            let users: Vec<_> = self.users(value).filter(|&(user, _)| is_affine_function(self.at(user))).collect();
            for (user, position) in users {
                if self.at(user).get::<affine::Apply>().is_some_and(|op| position >= op.map.dims as usize) {
                    let zero = self.take(user).int(Type::INDEX, 0);
                    let sum = self.unfolded(IntOp::Add, value, zero).expect("both operands are of type `index`");
                    self.set_operand(user, position, sum);
                } else if seen.insert(user) {
                    varying.extend(self.body().results(user));
                }
            }
        }
    }
}
