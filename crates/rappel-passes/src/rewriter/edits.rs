//! The changes that a rewriter can make.

use rappel_core::prelude::*;
use rappel_dialects::{arith, index};

use super::uses::User;
use super::{Rewriter, kept};
use crate::Folded;
use crate::facts::{Signature, is_isolated};

impl Rewriter<'_> {
    /// Puts a new op before the one in hand. Regions in `state` leave the op that had them.
    pub fn insert(&mut self, state: &OpState) -> Op {
        self.insert_before(self.in_hand, state)
    }

    fn insert_before(&mut self, next: Op, state: &OpState) -> Op {
        let op = self.body.create(state);
        self.body.insert_after(self.body.block_of(next).unwrap_or(Body::ROOT), self.body.previous_op(next), op);
        self.add_uses(op);
        self.touch(op);
        op
    }

    /// Puts a new op with one result before the one in hand.
    pub fn build<'o>(&mut self, op: impl Declared<'o>, ty: Type) -> Value {
        let mut state = OpState::of(self.ctx, op, self.op().loc());
        state.results.push(ty);
        let op = self.insert(&state);
        self.body.result(op, 0)
    }

    /// A value for a number or for dense elements. An op of the `index` dialect gets a constant of its own dialect.
    pub fn constant(&mut self, value: Attr) -> Value {
        let ty = value.ty(self.ctx).unwrap_or_default();
        let built = match (self.op().def().dialect(), ty) {
            ("index", Type::INDEX) => self.build(index::Constant { value }, ty),
            ("index", Type::I1) => self.build(index::BoolConstant { value }, ty),
            _ => self.build(arith::Constant { value }, ty),
        };
        let shared = self.share_constant(self.body.defining_op(built).unwrap_or_default());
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
        match self.constants.get(&key).copied().filter(|&known| self.is_alive(known)) {
            Some(known) if known == op => known,
            Some(known) => {
                self.merge(op, known);
                known
            }
            None => {
                self.constants.insert(key, op);
                self.unlink(op);
                let previous = self.last_constants.insert(home, op).filter(|&last| self.is_alive(last));
                self.body.insert_after(home, previous, op);
                op
            }
        }
    }

    pub fn set_operand(&mut self, op: Op, position: usize, value: Value) {
        let old = std::mem::replace(&mut self.body.operands_mut(op)[position], value);
        self.value_uses.add(value.index(), (op, position));
        self.release(old);
        self.touch(op);
    }

    pub fn replace_uses(&mut self, old: Value, new: Value) {
        let users: SmallVec<[User; 8]> = self.users(old).collect();
        users.into_iter().for_each(|(op, position)| self.set_operand(op, position, new));
    }

    /// Erases `op` in favour of an equal one.
    pub fn merge(&mut self, op: Op, equal: Op) {
        self.body.results(op).zip(self.body.results(equal)).for_each(|(old, new)| self.replace_uses(old, new));
        self.erase(op);
    }

    /// Replaces the op in hand by values, one for each result.
    pub fn replace(&mut self, values: &[Value]) -> Folded {
        let results = self.body.results(self.in_hand);
        // Where order does not count, an op can be its own operand.
        if results.clone().zip(values).any(|(old, &new)| old == new) {
            return None;
        }
        results.zip(values).for_each(|(old, &new)| self.replace_uses(old, new));
        self.erase(self.in_hand);
        Some(())
    }

    /// Replaces the op in hand by another with the same result types.
    pub fn replace_with<'o>(&mut self, op: impl Declared<'o>) -> Folded {
        let mut state = OpState::of(self.ctx, op, self.op().loc());
        state.results = self.op().result_types().into();
        self.replace_with_state(&state)
    }

    pub fn replace_with_state(&mut self, state: &OpState) -> Folded {
        let new = self.insert(state);
        self.merge(self.in_hand, new);
        Some(())
    }

    /// Replaces the op in hand by a constant. A number stands for all the elements of a shaped result.
    pub fn replace_with_constant(&mut self, mut value: Attr) -> Folded {
        let (ctx, ty) = (self.ctx, self.result_type());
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

    /// Moves the ops of `block` before the op in hand, with `arguments` for the block's own.
    pub fn inline(&mut self, block: Block, arguments: &[Value]) {
        for (old, &new) in Values::from_slice(self.body.arguments(block)).into_iter().zip(arguments) {
            self.replace_uses(old, new);
        }
        let destination = self.body.block_of(self.in_hand).unwrap_or(Body::ROOT);
        while let Some(op) = self.body.first_op(block) {
            self.body.unlink(op);
            self.body.insert_after(destination, self.body.previous_op(self.in_hand), op);
        }
    }

    /// Replaces the op in hand by one run of a region's only block, and by what that block's terminator passes on.
    pub fn replace_with_region(&mut self, region: Region, arguments: &[Value]) -> Folded {
        let Some(block) = self.body.entry(region) else { return self.replace(&[]) };
        let terminator = self.body.last_op(block)?;
        self.inline(block, arguments);
        let results = Values::from_slice(self.body.operands(terminator));
        self.erase(terminator);
        self.replace(&results)
    }

    /// Leaves an op that has one operand group with just the operands that `keep` is true of.
    pub fn retain_operands(&mut self, op: Op, keep: &[bool]) {
        let mut state = self.body.state(op);
        state.operands = kept(&state.operands, keep).collect();
        self.insert_before(op, &state);
        self.erase(op);
    }

    /// Leaves a block with just the arguments that `keep` is true of. The others must be unused.
    pub fn retain_arguments(&mut self, block: Block, keep: &[bool]) {
        let arguments: Vec<_> =
            kept(self.body.arguments(block), keep).zip(kept(self.body.argument_locs(block), keep)).collect();
        self.body.clear_arguments(block);
        arguments.into_iter().for_each(|(argument, loc)| self.body.adopt_argument(block, argument, loc));
    }

    /// An op whose block has become empty may now be simpler.
    fn unlink(&mut self, op: Op) {
        let (block, parent) = (self.body.block_of(op), self.body.parent_op(op));
        self.body.unlink(op);
        let is_bare = block.is_some_and(|block| self.body.first_op(block) == self.body.last_op(block));
        if let Some(parent) = parent.filter(|_| is_bare || !self.at(op).has(Trait::Pure)) {
            self.enqueue(parent);
        }
    }

    /// Removes an op with all that it holds.
    pub fn erase(&mut self, op: Op) {
        self.unlink(op);
        Values::from_slice(self.body.operands(op)).into_iter().for_each(|value| self.release(value));
        self.body.successors(op).to_vec().into_iter().for_each(|block| self.release_block(block));
        for region in self.body.regions(op).to_vec() {
            while let Some(block) = self.body.last_block(region).filter(|_| self.body.owner_of(region) == Some(op)) {
                self.erase_block(block);
            }
        }
    }

    pub fn erase_block(&mut self, block: Block) {
        while let Some(op) = self.body.last_op(block) {
            self.erase(op);
        }
        self.body.unlink_block(block);
    }
}
