//! What a declaration says that its op does: its effects, aliases, control flow and callee, as static data.
//!
//! Generic code asks an [`OpRef`], which applies these to one op.

use std::ops::BitOr;

use super::constraints::Source;
use super::position_of;
use crate::ir::OpRef;

/// A question about one op, which a declaration answers with a function.
pub type Condition = fn(OpRef) -> bool;

/// Something that an op does besides giving its results. Whatever a program shows the world counts as a write.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Effect {
    /// Reads memory.
    Read,
    /// Writes memory.
    Write,
    /// Makes memory that nothing else refers to.
    Allocate,
    /// Makes memory that lasts until the nearest [`AllocationScope`](super::Trait::AllocationScope) ends.
    AllocateOnStack,
    /// Ends the life of memory.
    Free,
}

/// A set of [`Effect`]s, as in `Effect::Write | Effect::Free`.
#[derive(Clone, Copy, PartialEq, Eq, Debug, Default)]
pub struct Effects(u8);

impl Effects {
    /// No effect.
    pub const NONE: Self = Self(0);
    /// Every effect.
    pub const ANY: Self = Self(!0);
    /// The effects that matter even if no result is used.
    pub const LASTING: Self = Self(1 << Effect::Write as u8 | 1 << Effect::Free as u8);

    /// Whether the set is empty.
    pub fn is_none(self) -> bool {
        self == Self::NONE
    }

    /// Whether the set has any of these.
    pub fn has(self, wanted: impl Into<Self>) -> bool {
        self.0 & wanted.into().0 != 0
    }

    /// Whether the set has none but these.
    pub fn only(self, allowed: impl Into<Self>) -> bool {
        self.without(allowed).is_none()
    }

    /// The set less these.
    pub fn without(self, others: impl Into<Self>) -> Self {
        Self(self.0 & !others.into().0)
    }
}

impl From<Effect> for Effects {
    fn from(effect: Effect) -> Self {
        Self(1 << effect as u8)
    }
}

impl<T: Into<Effects>> BitOr<T> for Effects {
    type Output = Self;

    fn bitor(self, other: T) -> Self {
        Self(self.0 | other.into().0)
    }
}

impl BitOr for Effect {
    type Output = Effects;

    fn bitor(self, other: Self) -> Effects {
        Effects::from(self) | other
    }
}

/// An item of an `effects` clause: an effect, and the field whose memory it is on. With no field it may be on any.
pub type EffectOn = (Effect, Option<Source>);

/// When an op may run where it did not before, as when it is taken out of a loop.
#[derive(Clone, Copy)]
pub enum Speculation {
    /// It may trap, or never end, or it makes a promise that holds only where it stands.
    Never,
    /// Whatever its operands are.
    Always,
    /// If the function says so.
    If(Condition),
}

/// How a result shares memory with an operand.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Aliasing {
    /// It refers to all or part of what the operand does.
    ViewOf,
    /// It is either this operand or another.
    MayBe,
    /// It is the operand, a tensor, with changes. It can take the operand's buffer if nothing needs that any more.
    Updates,
}

/// How often an op runs its regions.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
pub enum Runs {
    /// Each of them, once.
    Once,
    /// At most one of them, once.
    Maybe,
    /// Any number of times, one run after the other.
    Repeatedly,
    /// Any number of times, in any order or all at once.
    Concurrently,
}

/// Where values enter or leave a [`Passage`]. The number is that of a field of the declaration.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Port {
    /// A group of operands.
    Operands(usize),
    /// A group of regions. Values leave one by its terminators' last operands, and enter as its last arguments.
    Regions(usize),
    /// A group of results.
    Results(usize),
}

/// An item of a `flow` clause. Each value at a port of `to` is the value in the same place at one of `from`.
#[derive(Clone, Copy)]
#[allow(missing_docs)]
pub struct Passage {
    pub from: &'static [Port],
    pub to: &'static [Port],
}

/// The clauses of a declaration that say what the op does. [`ops!`](crate::ops) describes them.
#[derive(Clone, Copy)]
#[non_exhaustive]
pub struct Meaning {
    /// `None` if they are unknown.
    pub effects: Option<&'static [EffectOn]>,
    /// The effects of an op of which this is true are unknown after all, as for a volatile load.
    pub unknown_if: Option<Condition>,
    /// For an op with regions, this speaks of the op alone.
    pub speculation: Speculation,
    /// Pairs of a group of results and a group of operands. Between two lists they hold item by item.
    pub aliases: &'static [(usize, Aliasing, usize)],
    /// `None` if it is unknown when the regions run.
    pub runs: Option<Runs>,
    /// The values that are handed on unchanged. Other arguments and results are made by the op itself.
    pub passages: &'static [Passage],
    /// The attribute or operand that gives the function, and the group of operands that it is called with.
    pub callee: Option<(Source, usize)>,
}

impl Meaning {
    pub(super) const UNKNOWN: Self = Self {
        effects: None,
        unknown_if: None,
        speculation: Speculation::Never,
        aliases: &[],
        runs: None,
        passages: &[],
        callee: None,
    };
}

impl Port {
    /// The port called `name`, among the names of a declaration's operands, regions and results.
    pub const fn named([operands, regions, results]: [&[&str]; 3], name: &str) -> Self {
        match (position_of(operands, name), position_of(regions, name), position_of(results, name)) {
            (Some(index), ..) => Self::Operands(index),
            (_, Some(index), _) => Self::Regions(index),
            (.., Some(index)) => Self::Results(index),
            _ => panic!("`flow` names something other than an operand, a region or a result"),
        }
    }
}
