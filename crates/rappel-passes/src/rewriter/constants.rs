//! Constants, which are shared and gather at the start of their function.
//!
//! The shared ones are always the first ops of their block, so they are in reach of every position.

use rappel_core::prelude::*;
use rappel_dialects::{arith, index, llvm};

use super::Rewriter;
use crate::Folded;
use crate::facts::{Signature, is_isolated};

#[derive(Default)]
pub(super) struct Constants {
    /// By the block at whose start they lie. An entry is stale once its op is no longer shared there.
    known: HashMap<(Block, Signature), Op>,
    last: HashMap<Block, Op>,
    is_shared: Vec<bool>,
}

impl Constants {
    pub fn is_shared(&self, op: Op) -> bool {
        self.is_shared.get(op.index()) == Some(&true)
    }

    pub fn last_in(&self, block: Block) -> Option<Op> {
        self.last.get(&block).copied()
    }

    /// For an op that is about to leave its block.
    pub fn forget(&mut self, body: &Body, op: Op) {
        let Some(block) = body.block_of(op).filter(|_| self.is_shared(op)) else { return };
        self.is_shared[op.index()] = false;
        if self.last_in(block) == Some(op) {
            match body.previous_op(op) {
                Some(previous) => self.last.insert(block, previous),
                None => self.last.remove(&block),
            };
        }
    }
}

impl Rewriter<'_> {
    /// The constant is of the dialect of the op in hand, if that has constants of its own.
    pub(super) fn shared_constant(&mut self, value: Attr) -> Value {
        let (ctx, ty, loc) = (self.ctx, value.ty(self.ctx).unwrap_or_default(), self.loc);
        let in_hand = (self.in_hand.index() < self.body.op_count()).then(|| self.op().def().dialect());
        let mut state = match (in_hand, ty) {
            (Some("index"), Type::INDEX) => OpState::of(ctx, index::Constant { value }, loc),
            (Some("index"), Type::I1) => OpState::of(ctx, index::BoolConstant { value }, loc),
            (Some("llvm"), _) if llvm::is_compatible(ctx, ty) => OpState::of(ctx, llvm::Constant { value }, loc),
            _ => OpState::of(ctx, arith::Constant { value }, loc),
        };
        state.results.push(ty);
        let built = self.insert(&state);
        let shared = self.share_constant(built);
        self.body.result(shared, 0)
    }

    /// Moves a constant to the start of its function, or merges it with its equal there. Gives the one that stays.
    pub fn share_constant(&mut self, op: Op) -> Op {
        let mut outermost = self.at(op);
        while let Some(parent) = outermost.parent().filter(|&parent| !is_isolated(parent)) {
            outermost = parent;
        }
        let region = self.body.block_of(outermost.id).and_then(|block| self.body.region_of(block));
        let home = region.and_then(|region| self.body.entry(region)).unwrap_or(Body::ROOT);
        let key = (home, Signature::of(self.at(op)));
        let is_current = |&known: &Op| self.constants.is_shared(known) && self.body.block_of(known) == Some(home);
        match self.constants.known.get(&key).copied().filter(is_current) {
            Some(known) if known == op => known,
            Some(known) => {
                self.merge(op, known);
                known
            }
            None => {
                self.unlink(op);
                self.constants.known.insert(key, op);
                self.constants.is_shared.resize(self.body.op_count(), false);
                self.constants.is_shared[op.index()] = true;
                let previous = self.constants.last.insert(home, op);
                self.link_after(home, previous, op);
                op
            }
        }
    }

    /// Replaces the op in hand by a constant. A number stands for all the elements of a shaped result.
    pub fn replace_with_constant(&mut self, mut value: Attr) -> Folded {
        let (ctx, &[ty]) = (self.ctx, self.op().result_types()) else { return None };
        // `arith.constant` cannot give one.
        if ty.integer_width(ctx).is_some() && !ty.is_signless_integer(ctx) {
            return None;
        }
        if value.ty(ctx) != Some(ty) {
            ty.element_count(ctx).filter(|&count| count > 0 && value.ty(ctx) == Some(ty.lane(ctx)))?;
            value = ctx.dense_of(ty, [value]);
        }
        let constant = self.constant(value);
        self.replace(&[constant])
    }
}
