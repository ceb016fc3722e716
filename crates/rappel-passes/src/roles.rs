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

/// Whether putting a loop's counter in the place of `value` might make it a symbol of an `affine.apply`. That takes any
/// `index` as a symbol but one that varies with an affine loop.
pub(crate) fn must_stay_opaque(rw: &Rewriter, value: Value) -> bool {
    rw.ty(value) == Type::INDEX
        && rw.users(value).any(|(user, _)| is_affine_function(rw.at(user)))
        && std::iter::successors(rw.op().holder_of(value), |op| op.parent()).any(is_affine_loop)
}

/// Whether each of the new values can take the place of its old one.
pub(crate) fn can_stand_for(rw: &Rewriter, new: &[Value], old: impl IntoIterator<Item = Value>) -> bool {
    new.iter().zip(old).all(|(&new, old)| rw.constant_of(new).is_some() || !must_stay_opaque(rw, old))
}
