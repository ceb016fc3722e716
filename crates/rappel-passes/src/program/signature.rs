//! What a function takes and gives, as its body shows.

use rappel_core::prelude::*;

/// The ops that return from a function.
pub(crate) fn exits(function: OpRef<'_>) -> impl Iterator<Item = OpRef<'_>> {
    let blocks = function.regions().iter().flat_map(move |&region| function.body.blocks(region));
    blocks.filter_map(move |block| Some(function.at(function.body.last_op(block)?))).filter(|last| last.is_exit())
}

/// The types that a function's body takes and gives.
pub(crate) struct Signature {
    inputs: Types,
    /// `None` if it never returns.
    results: Option<Types>,
}

/// Whether an unknown op ends one of the blocks in the op's regions, and so may leave them with any values.
pub(crate) fn has_unknown_exit(op: OpRef) -> bool {
    let blocks = op.regions().iter().flat_map(|&region| op.body.blocks(region));
    blocks.filter_map(|block| op.body.last_op(block)).any(|last| !op.at(last).is_registered())
}

/// `None` if the function's exits are unknown, or disagree.
pub(crate) fn signature(function: OpRef) -> Option<Signature> {
    (!has_unknown_exit(function) && !function.has(Trait::Graph)).then_some(())?;
    let arguments = function.body.region_arguments(*function.regions().first()?);
    let results: Option<Types> = exits(function).next().map(|exit| exit.operand_types().collect());
    let agree = exits(function).all(|exit| exit.operand_types().eq(results.iter().flatten().copied()));
    agree.then(|| Signature { inputs: arguments.iter().map(|&value| function.body.ty(value)).collect(), results })
}

impl Signature {
    pub fn suits(&self, call: OpRef) -> bool {
        let types = call.callee().map_or(&[][..], |(_, arguments)| arguments).iter().map(|&value| call.body.ty(value));
        types.eq(self.inputs.iter().copied()) && self.results.as_ref().is_none_or(|all| **all == *call.result_types())
    }
}
