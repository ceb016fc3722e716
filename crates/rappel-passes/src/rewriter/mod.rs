//! Changing a body while knowing who uses what.
//!
//! Use lists are built on entry and kept current by every change. Each change also queues the ops that it may
//! have made simpler or dead, so a pass looks again at just those.

mod edits;
mod uses;

use std::collections::VecDeque;

use rappel_core::prelude::*;

use self::uses::{UseLists, User};
use crate::facts::{Signature, is_harmless};

/// Edits a body. It has an op *in hand*, which folds replace and before which new ops go.
pub struct Rewriter<'a> {
    pub ctx: &'a Context,
    body: &'a mut Body,
    in_hand: Op,
    value_uses: UseLists,
    block_uses: UseLists,
    queue: VecDeque<Op>,
    is_queued: Vec<bool>,
    /// By the block at whose start they lie.
    constants: HashMap<(Block, Signature), Op>,
    last_constants: HashMap<Block, Op>,
}

/// Reading.
impl<'a> Rewriter<'a> {
    pub fn new(ctx: &'a Context, body: &'a mut Body) -> Self {
        let mut ops = Vec::new();
        body.walk(Body::ROOT, &mut |op| ops.push(op));
        let mut rewriter = Self {
            ctx,
            body,
            in_hand: default(),
            value_uses: default(),
            block_uses: default(),
            queue: default(),
            is_queued: default(),
            constants: default(),
            last_constants: default(),
        };
        ops.into_iter().for_each(|op| rewriter.add_uses(op));
        rewriter
    }

    pub fn body(&self) -> &Body {
        self.body
    }

    /// The op in hand.
    pub fn op(&self) -> OpRef<'_> {
        self.at(self.in_hand)
    }

    pub fn at(&self, op: Op) -> OpRef<'_> {
        self.body.op(self.ctx, op)
    }

    pub fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }

    /// The type of the first result of the op in hand.
    pub fn result_type(&self) -> Type {
        self.op().result_types()[0]
    }

    /// The op that gives `value`, if it is an `O`.
    pub fn definition<'s, O: Declared<'s>>(&'s self, value: Value) -> Option<O> {
        self.op().definition_of(value)?.get()
    }

    /// The number or the elements that `value` is known to be.
    pub fn constant_of(&self, value: Value) -> Option<Attr> {
        self.op().definition_of(value)?.constant_value().filter(|attr| attr.ty(self.ctx) == Some(self.ty(value)))
    }

    /// The number that `value`, or each of its elements, is known to be.
    pub fn splat_of(&self, value: Value) -> Option<Attr> {
        let constant = self.constant_of(value)?;
        match constant.as_dense(self.ctx) {
            Some(dense) => dense.is_splat(self.ctx).then(|| dense.element(self.ctx, 0)),
            None => Some(constant).filter(|_| self.ty(value).is_scalar(self.ctx)),
        }
    }

    /// As [`Rewriter::splat_of`], for an integer. An `index` counts only if it is the same number in 32 bits.
    pub fn int_of(&self, value: Value) -> Option<i64> {
        let is_index = self.ty(value).lane(self.ctx) == Type::INDEX;
        self.splat_of(value)?.as_int(self.ctx).filter(|&number| !is_index || i32::try_from(number).is_ok())
    }

    pub fn is_used(&self, value: Value) -> bool {
        self.value_uses.count(value.index()) > 0
    }

    /// The ops that use `value`, each with the operand's position.
    pub fn users(&self, value: Value) -> impl Iterator<Item = (Op, usize)> + '_ {
        let is_current = move |&(op, position): &User| self.is_alive(op) && self.body.operands(op)[position] == value;
        self.value_uses.candidates(value.index()).filter(is_current)
    }

    /// The number of edges that lead to `block`.
    pub fn predecessor_count(&self, block: Block) -> usize {
        self.block_uses.count(block.index())
    }

    fn is_alive(&self, op: Op) -> bool {
        self.body.block_of(op).is_some()
    }

    /// Whether nothing would change without `op`.
    pub fn is_dead(&self, op: Op) -> bool {
        let is_needed = self.at(op).has(Trait::Terminator) || self.body.results(op).any(|result| self.is_used(result));
        !is_needed && is_harmless(self.at(op))
    }
}

/// The queue of ops to look at.
impl Rewriter<'_> {
    pub fn enqueue(&mut self, op: Op) {
        self.is_queued.resize(self.body.op_count(), false);
        if !std::mem::replace(&mut self.is_queued[op.index()], true) {
            self.queue.push_back(op);
        }
    }

    /// Takes the next op of the queue in hand.
    pub fn dequeue(&mut self) -> Option<Op> {
        loop {
            self.in_hand = self.queue.pop_front()?;
            self.is_queued[self.in_hand.index()] = false;
            if self.is_alive(self.in_hand) {
                return Some(self.in_hand);
            }
        }
    }

    /// A terminator's operands matter to the op around it.
    fn touch(&mut self, op: Op) {
        self.enqueue(op);
        if let Some(parent) = self.body.parent_op(op).filter(|_| self.body.next_op(op).is_none()) {
            self.enqueue(parent);
        }
    }

    fn add_uses(&mut self, op: Op) {
        for (position, value) in self.body.operands(op).iter().enumerate() {
            self.value_uses.add(value.index(), (op, position));
        }
        for (position, block) in self.body.successors(op).iter().enumerate() {
            self.block_uses.add(block.index(), (op, position));
        }
    }

    fn release(&mut self, value: Value) {
        let is_unused = self.value_uses.remove_one(value.index()) == 0;
        let owner = || self.body.owner_of(self.body.region_of(self.body.defining_block(value)?)?);
        // A buffer is dead as soon as nothing reads it.
        let is_of_interest = is_unused || self.ty(value).is_memref(self.ctx);
        if let Some(op) = self.body.defining_op(value).or_else(owner).filter(|_| is_of_interest) {
            self.enqueue(op);
        }
    }

    /// A block with one edge left may now be merged, and one with none removed.
    fn release_block(&mut self, block: Block) {
        if self.block_uses.remove_one(block.index()) <= 1 {
            self.block_uses.prune(block.index(), |(op, _)| self.body.block_of(op).is_some());
            let last = self.block_uses.candidates(block.index()).next();
            if let Some(op) = last.map(|(op, _)| op).or(self.body.first_op(block)) {
                self.enqueue(op);
            }
        }
    }
}

/// The items that `keep` is true of.
pub(crate) fn kept<'a, T: Copy>(items: &'a [T], keep: &'a [bool]) -> impl Iterator<Item = T> + 'a {
    items.iter().zip(keep).filter(|(_, keep)| **keep).map(|(&item, _)| item)
}
