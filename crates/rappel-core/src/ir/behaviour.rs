//! What one op does, as its declaration says: its effects, aliases, control flow and callee.

use std::ops::Range;

use smallvec::SmallVec;

use super::{Attr, Op, OpRef, Type, User, Value, Values};
use crate::declare::constraints::Source;
use crate::declare::{Aliasing, Effect, EffectOn, Effects, Passage, Port, Runs, Speculation, Trait};

/// What an op that says nothing may do. The stack that it takes, it gives back.
const UNKNOWN: &[EffectOn] =
    &[(Effect::Read, None), (Effect::Write, None), (Effect::Allocate, None), (Effect::Free, None)];

/// One effect of an op.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub struct Access {
    /// What it does.
    pub effect: Effect,
    /// The operand or result whose memory it does that to. `None` if it may be any memory.
    pub on: Option<Value>,
}

/// The function that an op calls.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Callee {
    /// A reference to a symbol.
    Symbol(Attr),
    /// One that is known only when the program runs.
    Indirect,
}

/// An item of one op's `flow`. It has *lanes*: in each, every target is one of the sources, unchanged.
#[derive(Clone, Default, Debug)]
pub struct Channel {
    /// The number of lanes.
    pub width: usize,
    /// Ops, each with the position of the operand that is in lane 0.
    pub sources: SmallVec<[(Op, usize); 4]>,
    /// Arguments of a region or results of the op, one for each lane.
    pub targets: SmallVec<[Values; 2]>,
}

impl Channel {
    /// The operands that enter a lane.
    pub fn sources_of(&self, lane: usize) -> impl Iterator<Item = User> + '_ {
        self.sources.iter().map(move |&(op, first)| (op, first + lane))
    }

    /// The values that leave a lane.
    pub fn targets_of(&self, lane: usize) -> impl Iterator<Item = Value> + '_ {
        self.targets.iter().map(move |values| values[lane])
    }
}

impl<'a> OpRef<'a> {
    /// The op's own effects, without those of the ops in its regions. A tensor is no memory, so an effect on one only
    /// tells what the op will do to its buffer.
    pub fn accesses(self) -> impl Iterator<Item = Access> + 'a {
        let meaning = &self.def().meaning;
        let known = meaning.effects.filter(|_| !meaning.unknown_if.is_some_and(|is_unknown| is_unknown(self)));
        known.unwrap_or(UNKNOWN).iter().flat_map(move |&(effect, field)| {
            let (operands, results) = match field {
                Some(Source::Operand(group)) => (self.parts().operand_group(group), 0..0),
                Some(Source::Result(group)) => (&[][..], self.result_range(group)),
                _ => (&[][..], 0..0),
            };
            let values = operands.iter().copied().chain(results.map(move |index| self.result(index)));
            let anywhere = (!matches!(field, Some(Source::Operand(_) | Source::Result(_)))).then_some(None);
            values.map(Some).chain(anywhere).map(move |on| Access { effect, on })
        })
    }

    /// The op's effects on memory, without those of the ops in its regions.
    pub fn own_effects(self) -> Effects {
        let (ctx, body) = (self.ctx, self.body);
        let is_value = |ty: Type| ty.is_tensor(ctx) || ty.lane(ctx).is_scalar(ctx) || ty.complex_part(ctx).is_some();
        let is_on_memory = |access: &Access| !access.on.is_some_and(|value| is_value(body.ty(value)));
        self.accesses().filter(is_on_memory).fold(Effects::NONE, |all, access| all | access.effect)
    }

    /// The effects on memory of running the op, regions and all.
    pub fn effects(self) -> Effects {
        if !self.has(Trait::RecursiveEffects) {
            return self.own_effects();
        }
        self.own_effects() | self.escaping(self.children().fold(Effects::NONE, |all, inner| all | inner.effects()))
    }

    /// Whether [`OpRef::effects`] has any of these. It looks no further than the first.
    pub fn may(self, wanted: impl Into<Effects>) -> bool {
        let wanted = wanted.into();
        self.own_effects().has(wanted)
            || self.has(Trait::RecursiveEffects) && self.children().any(|inner| inner.may(self.escaping(wanted)))
    }

    /// Those effects of the op's regions that show outside it.
    fn escaping(self, effects: Effects) -> Effects {
        if self.has(Trait::AllocationScope) { effects.without(Effect::AllocateOnStack) } else { effects }
    }

    /// Whether the program does the same without the op, once its results are unused.
    pub fn is_droppable(self) -> bool {
        !self.has(Trait::Terminator) && !self.may(Effects::LASTING)
    }

    /// Whether the op, regions and all, always ends and cannot trap, so that it may run where it did not before.
    /// Its effects are another question.
    pub fn is_speculatable(self) -> bool {
        self.is_speculatable_itself() && self.children().all(Self::is_speculatable)
    }

    /// As [`OpRef::is_speculatable`], whatever its regions hold.
    pub fn is_speculatable_itself(self) -> bool {
        match self.def().meaning.speculation {
            Speculation::Never => false,
            Speculation::Always => true,
            Speculation::If(is_safe) => is_safe(self),
        }
    }

    /// The results that share memory with an operand, each with how, and with that operand's position.
    pub fn aliases(self) -> impl Iterator<Item = (Value, Aliasing, usize)> + 'a {
        self.def().meaning.aliases.iter().flat_map(move |&(results, how, operands)| {
            let positions = self.result_range(results).zip(self.parts().operand_range(operands));
            positions.map(move |(index, position)| (self.result(index), how, position))
        })
    }

    /// The operand that one of the op's results is a view of.
    pub fn viewed_by(self, result: Value) -> Option<Value> {
        let mut views = self.aliases().filter(|&(view, how, _)| view == result && how == Aliasing::ViewOf);
        views.next().map(|(.., position)| self.operands()[position])
    }

    /// How often the op runs its regions, if that is known.
    pub fn runs(self) -> Option<Runs> {
        self.def().meaning.runs
    }

    /// Whether the op may run its regions more than once. Of an op that does not say, this is false.
    pub fn is_loop(self) -> bool {
        matches!(self.runs(), Some(Runs::Repeatedly | Runs::Concurrently))
    }

    /// The ways by which values go into the op's regions and come out of them.
    pub fn channels(self) -> impl Iterator<Item = Channel> + 'a {
        self.def().meaning.passages.iter().map(move |passage| self.channel(passage))
    }

    fn channel(self, passage: &Passage) -> Channel {
        let (body, parts) = (self.body, self.parts());
        let mut sources = SmallVec::<[(Op, Range<usize>); 4]>::new();
        for &port in passage.from {
            match port {
                Port::Operands(group) => sources.push((self.id, parts.operand_range(group))),
                Port::Regions(group) => {
                    let blocks = parts.region_group(group).iter().flat_map(|&region| body.blocks(region));
                    let exits = blocks.filter_map(|block| body.last_op(block)).filter(|&last| self.at(last).is_exit());
                    sources.extend(exits.map(|exit| (exit, 0..body.operands(exit).len())));
                }
                Port::Results(_) => {}
            }
        }
        let mut targets = SmallVec::<[Values; 2]>::new();
        for &port in passage.to {
            match port {
                Port::Results(group) => targets.push(self.result_range(group).map(|at| self.result(at)).collect()),
                Port::Regions(group) => {
                    let entries = parts.region_group(group).iter().filter_map(|&region| body.entry(region));
                    targets.extend(entries.map(|entry| body.arguments(entry).into()));
                }
                Port::Operands(_) => {}
            }
        }
        let lengths = sources.iter().map(|(_, range)| range.len()).chain(targets.iter().map(Values::len));
        let width = lengths.min().unwrap_or(0);
        targets.iter_mut().for_each(|values| _ = values.drain(..values.len() - width));
        Channel { width, sources: sources.into_iter().map(|(op, range)| (op, range.end - width)).collect(), targets }
    }

    /// Whether the op ends a run of its region, and hands control to the op that holds it.
    pub fn is_exit(self) -> bool {
        self.has(Trait::Terminator) && self.successors().is_empty() && !self.has(Trait::DeadEnd)
    }

    /// The function that the op calls, and the operands that it is called with. Its results are the op's.
    pub fn callee(self) -> Option<(Callee, &'a [Value])> {
        let (field, arguments) = self.def().meaning.callee?;
        let symbol = if let Source::Attr(index) = field { self.props()[index] } else { None };
        Some((symbol.map_or(Callee::Indirect, Callee::Symbol), self.parts().operand_group(arguments)))
    }

    fn result_range(self, group: usize) -> Range<usize> {
        self.def().result_shape.range(group, self.result_types().len())
    }
}
