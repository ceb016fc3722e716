//! Values that an op hands through its regions for nothing. This goes by the op's `flow`, so it serves any dialect.

use rappel_core::prelude::*;

use super::Folded;
use crate::Rewriter;

/// Bypasses the lanes that only ever hold one value from outside, and takes out those that nothing uses.
pub(super) fn drop_idle_lanes(rw: &mut Rewriter) -> Folded {
    let (op, mut folded) = (rw.op().id, None);
    for index in 0..rw.op().def().meaning.passages.len() {
        let channel = rw.op().channels().nth(index)?;
        for lane in 0..channel.width {
            let Some(value) = only_value(rw, &channel, lane) else { continue };
            for target in channel.targets_of(lane) {
                if rw.is_used(target) {
                    rw.replace_uses(target, value);
                    folded = Some(());
                }
            }
        }
        let is_needed = |lane| channel.targets_of(lane).any(|target| rw.is_used(target));
        let keep: Vec<bool> = (0..channel.width).map(is_needed).collect();
        if keep.contains(&false) && rw.has_removable_lanes(op, index) {
            rw.retain_lanes(op, index, &keep);
            return Some(());
        }
    }
    folded
}

fn only_value(rw: &Rewriter, channel: &Channel, lane: usize) -> Option<Value> {
    let sources = channel.sources_of(lane).map(|(op, position)| rw.body().operands(op)[position]);
    let mut others = sources.filter(|&source| channel.targets_of(lane).all(|target| target != source));
    let first = others.next()?;
    (others.all(|other| other == first) && !rw.is_defined_within(first, rw.op().id)).then_some(first)
}
