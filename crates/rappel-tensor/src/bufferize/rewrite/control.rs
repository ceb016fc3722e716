//! Tensors that go round loops, out of branches and to blocks.

use rappel_core::declare::Port;
use rappel_core::prelude::*;

use super::{Hold, Place, View, Walk};
use crate::bufferize::plan::{Kind, Link, MergeId, Touch};

/// What an op now hands on: for each operand its new value, unless it goes, and then a flag for some.
struct Handed {
    operands: SmallVec<[Option<Value>; 8]>,
    flags: Values,
}

impl Walk<'_, '_> {
    fn has_flag(&self, merge: MergeId) -> bool {
        self.plan.merges[merge].has_flag && self.scope.options.owns_buffers
    }

    /// The merge that `value` starts, if its buffer comes with it.
    fn moving_merge(&self, value: Value) -> Option<MergeId> {
        self.plan.class_from(value).and(self.plan.merge_of(value)).filter(|&merge| self.pins[merge].is_none())
    }

    fn bind_merged(&mut self, tensor: Value, memref: Value, merge: MergeId, flag: Option<Value>) {
        let borrowed = flag.map_or(Hold::Shared, Hold::OwnedIf);
        self.bind_buffer(tensor, memref, if self.plan.merges[merge].is_owned { Hold::Owned } else { borrowed });
    }

    /// Makes memrefs of the block's arguments that edges bring buffers to, and adds their flags.
    pub(super) fn receive(&mut self, block: Block) {
        for argument in Values::from_slice(self.b.rw.body().arguments(block)) {
            if let Some(merge) = self.moving_merge(argument) {
                self.b.rw.set_type(argument, self.plan.merges[merge].ty);
                let flag = self.has_flag(merge).then(|| self.b.rw.add_argument(block, Type::I1));
                self.bind_merged(argument, argument, merge, flag);
            }
        }
    }

    /// The buffer that an edge brings to a merge, and whether it must be freed there.
    fn give(&mut self, touch: &Touch, merge: MergeId) -> Result<(Value, Option<Value>)> {
        let (ty, is_owned) = (self.plan.merges[merge].ty, self.plan.merges[merge].is_owned);
        let (own, hold) = (self.view(touch.value).memref, self.place(touch.value).hold);
        let (memref, hold) = match hold {
            _ if self.plan.borrows(merge, touch.value) || !is_owned && hold == Hold::Shared => (own, Hold::Shared),
            Hold::OwnedIf(_) if !is_owned && self.can_move(touch, ty) => {
                self.take_from(touch.value);
                (own, hold)
            }
            _ => (self.hand_over(touch, ty)?, Hold::Owned),
        };
        let flag = self.has_flag(merge).then(|| match hold {
            Hold::OwnedIf(flag) => flag,
            known => self.b.rw.int(Type::I1, (known == Hold::Owned).into()),
        });
        Ok((self.b.cast(memref, ty)?, flag))
    }

    fn hand_on(&mut self, op: Op) -> Result<Handed> {
        let plan = self.plan;
        let operands = self.b.rw.body().operands(op).iter().map(|&value| (!plan.is_tensor(value)).then_some(value));
        let mut handed = Handed { operands: operands.collect(), flags: Values::new() };
        for touch in plan.touches_of(op) {
            if let (Kind::Give(merge), Some(position)) = (touch.kind, touch.position)
                && self.pins[merge].is_none()
            {
                let (memref, flag) = self.give(touch, merge)?;
                handed.operands[position] = Some(memref);
                handed.flags.extend(flag);
            }
        }
        Ok(handed)
    }

    fn set_operands(&mut self, op: Op, handed: Handed, last_group: Option<usize>) {
        let mut operands = handed.operands.into_iter();
        self.b.rw.change_groups(op, |group, values| {
            *values = operands.by_ref().take(values.len()).flatten().collect();
            values.extend_from_slice(if Some(group) == last_group { &handed.flags } else { &[] });
        });
    }

    pub(super) fn edge(&mut self, op: Op) -> Result<()> {
        let handed = self.hand_on(op)?;
        // These come last, since the others may read what they overwrite.
        for touch in self.plan.touches_of(op) {
            if let Kind::Give(merge) = touch.kind
                && let Some((view, place)) = self.pins[merge]
                && place.base != self.place(touch.value).base
            {
                let message =
                    "the tensor is copied back to where it came from, since an update could not be made there";
                self.scope.remark(self.b.rw.at(op), message, None);
                self.b.copy(self.view(touch.value).memref, view.memref)?;
            }
        }
        self.set_operands(op, handed, self.b.rw.body().def(op).operands.len().checked_sub(1));
        Ok(())
    }

    pub(super) fn control(&mut self, op: Op) -> Result<()> {
        let (plan, state) = (self.plan, self.b.rw.body().state(op));
        let (mut carried, mut lent) = (HashMap::<usize, (View, Place)>::new(), Vec::new());
        for touch in plan.touches_of(op) {
            match (touch.kind, touch.position) {
                (Kind::Write { .. }, Some(position)) => _ = carried.insert(position, self.destination(touch)?),
                (Kind::Write { result: Some(result), .. }, None) => {
                    if let (Some(pin), Some(merge)) = (self.in_place(touch), plan.merge_of(result)) {
                        self.pins[merge] = Some(pin);
                        lent.extend(plan.class_of(touch.value).filter(|_| pin.1.hold == Hold::Owned));
                    }
                }
                _ => {}
            }
        }
        let handed = self.hand_on(op)?;
        let entries: SmallVec<[Block; 2]> =
            state.regions.iter().filter_map(|&region| self.b.rw.body().entry(region)).collect();
        let mut targets: Values = self.b.rw.body().results(op).collect();
        entries.iter().for_each(|&entry| targets.extend_from_slice(self.b.rw.body().arguments(entry)));
        let mut is_gone = HashSet::new();
        for target in targets {
            let (merge, link) = (plan.merge_of(target), plan.chains.link(target));
            if let (Some(merge), Some(Link::Carries(position))) = (merge, link) {
                self.pins[merge] = carried.get(&position).copied();
            }
            match (link, merge.and_then(|merge| self.pins[merge])) {
                (Some(Link::Same(source)), _) => self.views[target.index()] = self.view(source),
                (Some(_), Some((view, place))) if self.b.rw.body().defining_op(target).is_some() => {
                    self.bind(target, view, place)
                }
                (Some(_), Some((view, place))) => self.bind(target, view, Place { hold: Hold::Lent, ..place }),
                _ => continue,
            }
            is_gone.insert(target);
        }
        entries.iter().for_each(|&entry| self.receive(entry));

        lent.iter().for_each(|&class| self.places[class].hold = Hold::Lent);
        self.regions(op)?;
        lent.iter().for_each(|&class| self.places[class].hold = Hold::Owned);

        for &entry in entries.iter().filter(|_| !is_gone.is_empty()) {
            let stays: Vec<_> =
                self.b.rw.body().arguments(entry).iter().map(|argument| !is_gone.contains(argument)).collect();
            self.b.rw.retain_arguments(entry, &stays);
        }
        let mut ports = state.def.meaning.passages.iter().flat_map(|passage| passage.from);
        let inits = ports.find_map(|&port| if let Port::Operands(group) = port { Some(group) } else { None });
        self.set_operands(op, handed, inits);
        self.replace_control(op, &is_gone)
    }

    /// Builds the op anew, with memrefs and their flags for the tensors among its results that are not gone.
    fn replace_control(&mut self, op: Op, is_gone: &HashSet<Value>) -> Result<()> {
        let (plan, mut state) = (self.plan, self.b.rw.body().state(op));
        let results: Values = self.b.rw.body().results(op).filter(|result| !is_gone.contains(result)).collect();
        let merges: SmallVec<[_; 4]> = results.iter().map(|&result| self.moving_merge(result)).collect();
        let retyped =
            |(&result, merge): (_, &Option<MergeId>)| merge.map_or(self.ty(result), |merge| plan.merges[merge].ty);
        state.results = results.iter().zip(&merges).map(retyped).collect();
        state.results.extend(merges.iter().flatten().filter(|&&merge| self.has_flag(merge)).map(|_| Type::I1));
        let values = self.b.rw.build_state(&mut state)?;
        let mut flags = values[results.len()..].iter().copied();
        for ((result, merge), &value) in results.into_iter().zip(merges).zip(&values) {
            match merge {
                Some(merge) => {
                    self.bind_merged(result, value, merge, self.has_flag(merge).then(|| flags.next()).flatten())
                }
                None => self.b.rw.replace_uses(result, value),
            }
        }
        self.b.rw.erase(op);
        Ok(())
    }
}
