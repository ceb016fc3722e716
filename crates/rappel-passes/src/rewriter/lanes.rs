//! Taking out values that an op hands through its regions.

use rappel_core::declare::{Arity, Port};
use rappel_core::prelude::*;

use super::{Position, Rewriter, kept};

impl Rewriter<'_> {
    /// Whether lanes can be taken out of the op's [channel](OpRef::channels) with this index: each port is a list.
    pub fn has_removable_lanes(&self, op: Op, index: usize) -> bool {
        let op = self.at(op);
        op.channels().nth(index).is_some_and(|channel| are_lanes_removable(op, index, &channel))
    }

    /// Leaves the op's channel with this index, which must [allow](Rewriter::has_removable_lanes) it, with just the lanes
    /// that `keep` is true of. The others' targets must be unused, but by their own sources. Gives the op, which is a new
    /// one if it has lost results.
    pub fn retain_lanes(&mut self, op: Op, index: usize, keep: &[bool]) -> Op {
        let (passage, channel) = (self.body.def(op).meaning.passages[index], self.at(op).channels().nth(index));
        let Channel { sources, .. } = channel.expect("the op has this channel");
        // Lanes are the last items of their list.
        let padded = |length: usize| [&vec![true; length - keep.len()], keep].concat();
        let retain_if = |is_port: bool, values: &mut Values| {
            if is_port {
                *values = kept(values, &padded(values.len())).collect();
            }
        };
        for (exit, _) in sources.into_iter().filter(|&(source, _)| source != op) {
            let last = self.body.def(exit).operands.len() - 1;
            self.change_groups(exit, |group, values| retain_if(group == last, values));
        }
        self.change_groups(op, |group, values| retain_if(passage.from.contains(&Port::Operands(group)), values));
        let mut kept_results = vec![true; self.body.results(op).len()];
        for &port in passage.to {
            match port {
                Port::Regions(group) => {
                    let regions = self.at(op).parts().region_group(group).iter();
                    for entry in regions.filter_map(|&region| self.body.entry(region)).collect::<Vec<_>>() {
                        self.retain_arguments(entry, &padded(self.body.arguments(entry).len()));
                    }
                }
                Port::Results(group) => {
                    let end = self.body.def(op).result_shape.range(group, kept_results.len()).end;
                    kept_results[end - keep.len()..end].copy_from_slice(keep);
                }
                Port::Operands(_) => {}
            }
        }
        self.retain_results(op, &kept_results)
    }

    /// Leaves an op with just the results that `keep` is true of. The others must be unused. Gives the op, which is a
    /// new one if it has lost any.
    pub fn retain_results(&mut self, op: Op, keep: &[bool]) -> Op {
        if !keep.contains(&false) {
            return op;
        }
        let (mut state, results) = (self.body.state(op), self.body.results(op).collect::<Values>());
        state.results = kept(&state.results, keep).collect();
        let new = self.elsewhere(Position::Before(op), |rw| rw.insert(&state));
        kept(&results, keep).zip(self.body.results(new)).for_each(|(old, new)| self.replace_uses(old, new));
        self.erase(op);
        if self.in_hand == op {
            self.take(new);
        }
        new
    }
}

/// [`Rewriter::has_removable_lanes`], for the op's channel with this index.
pub(crate) fn are_lanes_removable(op: OpRef, index: usize, channel: &Channel) -> bool {
    let def = op.def();
    let is_list = |port: &Port| match *port {
        Port::Operands(group) => def.operands[group].arity == Arity::Many,
        Port::Results(group) => def.results[group].arity == Arity::Many,
        Port::Regions(_) => true,
    };
    let ends_in_list = |&(exit, first): &(Op, usize)| {
        let (parts, groups) = (op.at(exit).parts(), op.body.def(exit).operands);
        let is_list = groups.last().is_some_and(|last| last.arity == Arity::Many);
        exit == op.id || is_list && parts.operand_range(groups.len() - 1).start <= first
    };
    let passage = def.meaning.passages[index];
    passage.from.iter().chain(passage.to).all(is_list) && channel.sources.iter().all(ends_in_list)
}
