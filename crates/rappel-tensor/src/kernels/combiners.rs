//! The reductions whose terms may come in any order.

use rappel_core::prelude::*;
use rappel_dialects::arith;

use super::nest::{DURING, Id, Kind, Nest, Node};

/// The ops whose terms may come in any order with no change in the result.
const EXACT: [&OpDef; 11] = [
    arith::AddI::DEF,
    arith::MulI::DEF,
    arith::AndI::DEF,
    arith::OrI::DEF,
    arith::XOrI::DEF,
    arith::MaxSI::DEF,
    arith::MaxUI::DEF,
    arith::MinSI::DEF,
    arith::MinUI::DEF,
    arith::MaximumF::DEF,
    arith::MinimumF::DEF,
];
/// Those that may then round otherwise, or give the other zero.
const LOOSE: [&OpDef; 3] = [arith::AddF::DEF, arith::MaxNumF::DEF, arith::MinNumF::DEF];

/// Gives a [combiner](super::nest::Accumulator::combiner) to each accumulator that can have one. The nest must have its
/// stores, and be pruned.
pub fn find_combiners(nest: &mut Nest, is_strict: bool) {
    let (uses, sets) = (nest.use_counts(), nest.dependencies());
    for of in 0..nest.accumulators.len() {
        let next = nest.accumulators[of].next;
        let (node @ Node { ty, operands, .. }, 1) = (&nest.nodes[next], uses[next]) else { continue };
        let is_own = |id: Id| nest.nodes[id].kind == Kind::Carried(of) && uses[id] == 1;
        let is_term = |id: Id| sets[id] & DURING == 0;
        let takes_a_term = matches!(operands[..], [a, b] if is_own(a) && is_term(b) || is_own(b) && is_term(a));
        let combines = |def: &&OpDef| takes_a_term && (EXACT.contains(def) || !is_strict && LOOSE.contains(def));
        if let Some(combiner) = node.def().filter(combines) {
            // What its flags promise of the sums in the source's order need not hold for others.
            nest.nodes[next] = Node::op(combiner, *ty, operands);
            nest.accumulators[of].combiner = Some(combiner);
        }
    }
}

/// The term that changes nothing, for a combiner to which it matters how often a term comes.
pub fn neutral(ctx: &Context, combiner: &OpDef, ty: Type) -> Option<Attr> {
    if combiner == arith::AddF::DEF {
        Some(ctx.float(ty, -0.0))
    } else if combiner == arith::MulI::DEF {
        Some(ctx.int(ty, 1))
    } else {
        [arith::AddI::DEF, arith::XOrI::DEF].contains(&combiner).then(|| ctx.int(ty, 0))
    }
}
