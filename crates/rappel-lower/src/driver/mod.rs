//! The driver: one walk over a body, which leaves the lowered ops where the source ones were.
//!
//! New ops go into the same [`Body`], so there is one kind of `Value`, and an op that needs no lowering is only
//! linked again. A dense table says what has become of each value.

mod blocks;
mod build;
mod constants;
mod facts;
mod idle;
mod lowerer;
mod requests;
mod stack;
mod sweep;
mod values;

pub use lowerer::Lowerer;
use rappel_core::prelude::*;
pub use requests::{Request, Requests};
pub(crate) use values::{Identity, TALL};

use crate::affine::intervals::Intervals;
use crate::types::TypeTable;
use crate::{Options, Outcome, Patterns};

/// What a pattern works with.
pub struct Lowering<'a> {
    /// Where types and attributes are made and read.
    pub ctx: &'a Context,
    pub(crate) options: &'a Options,
    /// The module's symbols as the source has them. A function there may be a stub.
    pub symbols: &'a Symbols<'a>,
    /// Holds the source ops and the new ones.
    pub body: Body,
    /// `!llvm.ptr`
    pub pointer: Type,
    /// What built ops get as their location: that of the source op in hand.
    pub loc: Loc,
    pub(crate) patterns: &'a Patterns,
    pub(crate) types: TypeTable<'a>,
    facts: facts::Facts,
    /// Affine arithmetic asks too often for this to be among the facts.
    pub(crate) intervals: Intervals,
    op: Op,
    /// Ops from this index on were built here.
    source_ops: usize,
    /// The patterns that come first for what the source op in hand builds.
    finishers: Option<&'a Patterns>,
    values: values::ValueMap,
    flow: blocks::Flow,
    scope: Box<constants::Scope>,
    requests: requests::Pending,
    sweeper: sweep::Sweeper,
}

impl Lowering<'_> {
    /// The op that the pattern is for. Only its own parts are reliable: what is around it is half lowered.
    #[inline]
    pub fn op(&self) -> OpRef<'_> {
        self.body.op(self.ctx, self.op)
    }

    /// Whether the position is within a region of an op of this kind that stays in the output.
    pub fn is_within(&self, owner: &OpDef) -> bool {
        self.flow.owners.contains(&owner.name)
    }

    /// The value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }

    /// The type of the op's first result.
    #[inline]
    pub fn result_type(&self) -> Type {
        self.body.result_types(self.op)[0]
    }

    /// The types of the results of the op in hand.
    pub fn result_types(&self) -> Types {
        Types::from_slice(self.body.result_types(self.op))
    }

    /// Whether ops of this kind are being lowered, rather than left as they are.
    pub fn lowers(&self, def: &OpDef) -> bool {
        self.patterns.covers(def)
    }

    /// For an op that has no lowering: an error when compiling, while a conversion pass leaves the op.
    pub fn refuse(&self, reason: impl std::fmt::Display) -> Result<Outcome> {
        if self.options.is_complete { Err(Error::new(reason)) } else { Ok(Outcome::Declined) }
    }

    /// Lowers the ops from `next` on at the current position. `exit` is offered a last op that leaves the region.
    fn lower_ops(&mut self, mut next: Option<Op>, mut exit: Option<&mut blocks::Exit>) -> Result<()> {
        let outer_loc = self.loc;
        while let Some(op) = next {
            next = self.body.next_op(op);
            self.body.forget(op);
            self.loc = self.body.loc(op);
            let leaves = next.is_none()
                && self.body.successors(op).is_empty()
                && self.body.def(op).traits.has(Trait::Terminator);
            let outcome = match exit.as_mut().filter(|_| leaves).map(|exit| exit(self, op)) {
                None | Some(Ok(Outcome::Declined)) => self.lower_op(op, None),
                Some(outcome) => outcome.map(drop),
            };
            outcome.map_err(|error| self.body.op(self.ctx, op).blame(error))?;
        }
        self.loc = outer_loc;
        Ok(())
    }

    /// Lowers an op that is not linked, or else links it.
    fn lower_op(&mut self, op: Op, made_from: Option<&OpState>) -> Result<()> {
        let (def, is_built, finishers) = (self.body.def(op), op.index() >= self.source_ops, self.finishers);
        let entries = finishers.filter(|table| is_built && table.covers(def)).unwrap_or(self.patterns).of(def);
        if entries.is_empty() || !self.is_convertible(op) {
            return self.keep(op);
        }
        let copy;
        let state = match made_from {
            Some(state) => state,
            None => {
                copy = self.body.state(op);
                &copy
            }
        };
        let outer = std::mem::replace(&mut self.op, op);
        let mut outcome = Outcome::Declined;
        for entry in entries.iter().rev() {
            if outcome == Outcome::Declined {
                if !is_built {
                    self.finishers = self.patterns.finishers.as_deref().filter(|_| entry.finishes);
                }
                outcome = (entry.pattern)(self, state.parts(self.ctx))?;
            }
        }
        (self.op, self.finishers) = (outer, finishers);
        if outcome == Outcome::Declined { self.keep(op) } else { Ok(()) }
    }

    /// A conversion pass leaves ops on tensors and foreign types alone, unless they only hold regions or branch.
    #[inline]
    fn is_convertible(&mut self, op: Op) -> bool {
        if self.options.is_complete
            || !self.body.regions(op).is_empty()
            || self.body.def(op).traits.has(Trait::Terminator)
        {
            return true;
        }
        let op = self.body.op(self.ctx, op);
        let types: Types = op.operand_types().chain(op.result_types().iter().copied()).collect();
        types.into_iter().all(|ty| self.convert(ty).is_ok())
    }

    /// Links an op as it is. Its operands keep their types, and the ops in its regions are lowered.
    fn keep(&mut self, op: Op) -> Result<()> {
        for index in 0..self.body.operands(op).len() {
            self.body.operands_mut(op)[index] = self.source_value(self.body.operands(op)[index])?;
        }
        self.body.results(op).for_each(|result| self.values.keep(result));
        self.link(op);
        // A nested module has symbols of its own, and is lowered as a module of its own.
        if !self.body.regions(op).is_empty() && !self.body.def(op).traits.has(Trait::SymbolTable) {
            self.lower_regions_in_place(op, false)?;
        }
        Ok(())
    }

    /// Keeps the op in hand, but with the llvm dialect's types for its operands, results and region arguments.
    pub fn keep_converted(&mut self) -> Result<Outcome> {
        let mut state = self.body.state(self.op);
        for operand in &mut state.operands {
            *operand = self.value(*operand)?;
        }
        state.results = self.convert_all(&state.results)?[..].into();
        let op = self.body.create(&state);
        self.link(op);
        self.lower_regions_in_place(op, true)?;
        self.replace(&self.body.results(op).collect::<Values>())
    }
}
