//! Chains of updates. A loop or a branch that only updates a tensor can leave it in its buffer, even if that is a slice.

use rappel_core::prelude::*;
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use super::is_choice;
use crate::bufferize::Scope;

/// How a tensor that an op hands through its regions follows from one outside it.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Link {
    /// It is this one, on every path.
    Same(Value),
    /// It is the operand at this position, updated.
    Carries(usize),
    /// Each branch gives this one, updated or not.
    Updates(Value),
}

/// A value is `head` after some updates, all of which are in the value's own block.
#[derive(Clone, Copy)]
struct Chain {
    head: Value,
    is_changed: bool,
}

pub struct Chains {
    chains: Vec<Option<Chain>>,
    /// By the argument of a region, or the result.
    links: HashMap<Value, Link>,
}

impl Chains {
    pub fn of(scope: &Scope, rw: &Rewriter, root: Op) -> Self {
        let mut chains = Self { chains: vec![None; rw.body().value_count()], links: HashMap::new() };
        chains.visit(scope, rw.at(root));
        chains
    }

    pub fn link(&self, value: Value) -> Option<Link> {
        self.links.get(&value).copied()
    }

    /// The tensor that the operand of `user` was updated from, as far as that happened in the same block.
    pub fn head(&self, user: OpRef, value: Value) -> Value {
        self.seen_from(user, value).head
    }

    fn seen_from(&self, user: OpRef, value: Value) -> Chain {
        let is_local = user.body.defining_block(value) == user.body.block_of(user.id);
        self.chains[value.index()].filter(|_| is_local).unwrap_or(Chain { head: value, is_changed: false })
    }

    fn extend(&mut self, op: OpRef, source: Value, result: Value, changes: bool) {
        let Chain { head, is_changed } = self.seen_from(op, source);
        self.chains[result.index()] = Some(Chain { head, is_changed: is_changed || changes });
    }

    fn visit(&mut self, scope: &Scope, op: OpRef) {
        op.children().for_each(|child| self.visit(scope, child));
        if !op.result_types().iter().any(|ty| ty.is_tensor(op.ctx)) || !scope.covers(op.def()) {
            return;
        }
        for (result, how, position) in op.aliases() {
            if how == Aliasing::Updates || op.is::<tensor::Cast>() {
                self.extend(op, op.operands()[position], result, how == Aliasing::Updates);
            }
        }
        let channels: SmallVec<[Channel; 2]> = op.channels().collect();
        if channels.iter().any(|channel| channel.sources.iter().any(|source| source.0 == op.id)) {
            self.link_loop(op, &channels);
        } else if is_choice(op) && op.regions().iter().all(|&region| op.body.region_arguments(region).is_empty()) {
            channels.iter().for_each(|channel| self.link_choice(op, channel));
        }
    }

    fn passed(&self, op: OpRef, (exit, position): User) -> Chain {
        self.seen_from(op.at(exit), op.body.operands(exit)[position])
    }

    fn link_choice(&mut self, op: OpRef, channel: &Channel) {
        for lane in 0..channel.width {
            let chains: SmallVec<[Chain; 2]> = channel.sources_of(lane).map(|source| self.passed(op, source)).collect();
            let (Some(&Chain { head, .. }), Some(result)) = (chains.first(), channel.targets_of(lane).next()) else {
                continue;
            };
            let holder = op.body.defining_block(head).and_then(|block| op.body.owner_of(op.body.region_of(block)?));
            let (ty, changes) = (op.body.ty(result), chains.iter().any(|chain| chain.is_changed));
            let is_shared = chains.iter().all(|chain| chain.head == head) && holder != Some(op.id);
            if is_shared && ty.is_tensor(op.ctx) && op.body.ty(head) == ty {
                self.links.insert(result, if changes { Link::Updates(head) } else { Link::Same(head) });
                self.extend(op, head, result, changes);
            }
        }
    }

    /// Follows each operand round the loop. It stays in its buffer if it keeps to one lane of each channel.
    fn link_loop(&mut self, op: OpRef, channels: &[Channel]) {
        let mut starts = HashMap::<Value, usize>::new();
        let (mut seen, mut strays, mut changed) = (HashSet::new(), HashSet::new(), HashSet::new());
        let mut lanes = Vec::new();
        for (index, channel) in channels.iter().enumerate() {
            for lane in 0..channel.width {
                let start = channel.sources_of(lane).find_map(|source| match source.0 == op.id {
                    true => Some(source.1),
                    false => starts.get(&self.passed(op, source).head).copied(),
                });
                let Some(start) = start.filter(|&start| op.body.ty(op.operands()[start]).is_tensor(op.ctx)) else {
                    continue;
                };
                starts.extend(channel.targets_of(lane).map(|target| (target, start)));
                let keeps_type = channel.targets_of(lane).all(|to| op.body.ty(to) == op.body.ty(op.operands()[start]));
                strays.extend((!seen.insert((index, start)) || !keeps_type).then_some(start));
                lanes.push((channel, lane, start));
            }
        }
        for &(channel, lane, start) in &lanes {
            for chain in channel.sources_of(lane).filter(|source| source.0 != op.id).map(|from| self.passed(op, from)) {
                strays.extend((starts.get(&chain.head) != Some(&start)).then_some(start));
                changed.extend(chain.is_changed.then_some(start));
            }
        }
        for (channel, lane, start) in lanes.into_iter().filter(|(.., start)| !strays.contains(start)) {
            let (source, changes) = (op.operands()[start], changed.contains(&start));
            for target in channel.targets_of(lane) {
                self.links.insert(target, if changes { Link::Carries(start) } else { Link::Same(source) });
                if op.body.defining_op(target).is_some() {
                    self.extend(op, source, target, changes);
                }
            }
        }
    }
}
