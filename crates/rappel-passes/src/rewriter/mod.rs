//! Changing a body while knowing who uses what.
//!
//! The uses are indexed on entry. Every op is made, changed and erased through the rewriter, so the index stays exact,
//! and an edit costs what it touches. Each edit also queues the ops that it may have made simpler or dead, so that
//! [`Rewriter::simplify`] looks again at just those.

mod blocks;
mod constants;
mod edits;
mod lanes;
mod order;
mod position;

use std::collections::VecDeque;

use rappel_core::prelude::*;
use rappel_dialects::build;

use self::constants::Constants;
pub(crate) use self::lanes::are_lanes_removable;
use self::order::Order;
pub use self::position::Position;

/// Edits a body, and knows each value's users and what dominates what.
///
/// New ops go at its [`Position`]: see [`Build`]. It also has an op *in hand*, which [`Rewriter::replace`] and its like
/// replace. [`Rewriter::take`] sets both.
pub struct Rewriter<'a> {
    /// Where types and attributes are made.
    pub ctx: &'a Context,
    body: &'a mut Body,
    uses: UseIndex,
    in_hand: Op,
    loc: Loc,
    /// The last is the one in use. The others are gone back to when a region is filled.
    positions: Vec<Position>,
    queue: VecDeque<Op>,
    is_queued: Vec<bool>,
    constants: Constants,
    order: Order,
}

/// Reading.
impl<'a> Rewriter<'a> {
    /// Takes time linear in the body.
    pub fn new(ctx: &'a Context, body: &'a mut Body) -> Self {
        Self {
            ctx,
            uses: UseIndex::of(body),
            in_hand: body.first_op(Body::ROOT).unwrap_or_default(),
            loc: Loc::UNKNOWN,
            positions: vec![Position::End(Body::ROOT)],
            body,
            queue: default(),
            is_queued: default(),
            constants: default(),
            order: default(),
        }
    }

    /// The body, to read.
    pub fn body(&self) -> &Body {
        self.body
    }

    /// The op in hand.
    pub fn op(&self) -> OpRef<'_> {
        self.at(self.in_hand)
    }

    /// Any op, to read.
    pub fn at(&self, op: Op) -> OpRef<'_> {
        self.body.op(self.ctx, op)
    }

    /// All the ops, each before those that it holds.
    pub fn all_ops(&self) -> Vec<Op> {
        let mut found = Vec::new();
        self.body.walk(Body::ROOT, &mut |op| found.push(op));
        found
    }

    /// The ops of a kind, each before those that it holds.
    pub fn all<'o, O: Declared<'o>>(&self) -> Vec<Op> {
        let mut found = Vec::new();
        self.body.walk(Body::ROOT, &mut |op| found.extend((self.body.def(op) == O::def()).then_some(op)));
        found
    }

    /// The value's type.
    pub fn ty(&self, value: Value) -> Type {
        self.body.ty(value)
    }

    /// The type of the first result of the op in hand.
    pub fn result_type(&self) -> Type {
        self.op().result_types()[0]
    }

    /// The op that gives `value`, unless it is a block's argument.
    pub fn maker(&self, value: Value) -> Option<OpRef<'_>> {
        self.body.defining_op(value).map(|op| self.at(op))
    }

    /// What `view` is a view of, through a chain of at most `most` values. That is itself if it is no view.
    pub fn viewed_through(&self, view: Value, most: usize) -> Value {
        std::iter::successors(Some(view), |&view| self.maker(view)?.viewed_by(view)).take(most).fold(view, |_, it| it)
    }

    /// The op that gives `value`, if it is an `O`.
    pub fn definition<'s, O: Declared<'s>>(&'s self, value: Value) -> Option<O> {
        self.maker(value)?.get()
    }

    /// The number or the elements that `value` is known to be.
    pub fn constant_of(&self, value: Value) -> Option<Attr> {
        build::constant_of(self.ctx, self.body, value)
    }

    /// The number that `value`, or each of its elements, is known to be.
    pub fn splat_of(&self, value: Value) -> Option<Attr> {
        build::splat_of(self.ctx, self.body, value)
    }

    /// Whether any op has `value` as an operand.
    pub fn is_used(&self, value: Value) -> bool {
        self.use_count(value) > 0
    }

    /// How many operands are `value`.
    pub fn use_count(&self, value: Value) -> usize {
        self.uses.count(value)
    }

    /// The ops that use `value`, each with the operand's position.
    pub fn users(&self, value: Value) -> impl Iterator<Item = User> + '_ {
        self.uses.users(self.body, value)
    }

    /// The branches that lead to `block`, each with the successor's position.
    pub fn edges_to(&self, block: Block) -> impl Iterator<Item = User> + '_ {
        self.uses.edges_to(self.body, block)
    }

    /// The number of edges that lead to `block`.
    pub fn predecessor_count(&self, block: Block) -> usize {
        self.uses.edge_count(block)
    }

    /// Whether `op` is in a block, which it is until it is erased.
    pub fn is_alive(&self, op: Op) -> bool {
        self.body.block_of(op).is_some()
    }

    /// Whether nothing would change without `op`.
    pub fn is_dead(&self, op: Op) -> bool {
        !self.body.results(op).any(|result| self.is_used(result)) && self.at(op).is_droppable()
    }

    /// Whether `value` is defined in a region of `op`, at any depth.
    pub fn is_defined_within(&self, value: Value, op: Op) -> bool {
        std::iter::successors(self.op().holder_of(value), |inner| inner.parent()).any(|outer| outer.id == op)
    }
}

/// The queue of ops to look at.
impl Rewriter<'_> {
    /// Asks for another look at `op`.
    pub fn enqueue(&mut self, op: Op) {
        if op.index() >= self.is_queued.len() {
            self.is_queued.resize(self.body.op_count(), false);
        }
        if !std::mem::replace(&mut self.is_queued[op.index()], true) {
            self.queue.push_back(op);
        }
    }

    /// [Takes](Rewriter::take) the next op of the queue.
    pub fn dequeue(&mut self) -> Option<Op> {
        loop {
            let op = self.queue.pop_front()?;
            self.is_queued[op.index()] = false;
            if self.is_alive(op) {
                self.take(op);
                return Some(op);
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

    /// For a value that has just lost a use.
    fn released(&mut self, value: Value) {
        let definition = self.body.defining_op(value);
        // A buffer is dead as soon as nothing reads it.
        let is_buffer =
            || definition.is_some_and(|op| !self.body.def(op).has_no_effects() && self.body.regions(op).is_empty());
        if (!self.is_used(value) || is_buffer())
            && let Some(op) = definition.or_else(|| Some(self.op().holder_of(value)?.id))
        {
            self.enqueue(op);
        }
    }

    /// For a block that has just lost an edge. With one left it may now be merged, and with none removed.
    fn released_block(&mut self, block: Block) {
        self.order.forget_edges(self.body, block);
        let last = self.edges_to(block).next().map(|(op, _)| op);
        if let Some(op) = last.or(self.body.first_op(block)).filter(|_| self.predecessor_count(block) <= 1) {
            self.enqueue(op);
        }
    }
}

/// The items that `keep` is true of.
pub(crate) fn kept<'a, T: Copy>(items: &'a [T], keep: &'a [bool]) -> impl Iterator<Item = T> + 'a {
    items.iter().zip(keep).filter(|(_, keep)| **keep).map(|(&item, _)| item)
}
