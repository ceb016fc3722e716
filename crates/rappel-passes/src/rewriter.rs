//! Changing a body while knowing who uses what.
//!
//! Use lists are built on entry and kept current by every change. Each change also queues the ops that it may
//! have made simpler or dead, so a pass looks again at just those.

use std::collections::VecDeque;

use rappel_core::prelude::*;
use rappel_dialects::{arith, index, vector};

use crate::Folded;
use crate::uses::{UseLists, User};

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

/// What tells apart two ops without regions.
#[derive(PartialEq, Eq, Hash)]
pub(crate) struct Signature {
    def: &'static OpDef,
    operands: SmallVec<[Value; 4]>,
    attrs: SmallVec<[Option<Attr>; 4]>,
    results: SmallVec<[Type; 2]>,
}

impl Signature {
    pub fn of(op: OpRef) -> Self {
        let (def, mut operands) = (op.def(), SmallVec::from_slice(op.operands()));
        if op.has(Trait::Commutative) {
            operands.sort_unstable();
        }
        let mut attrs: SmallVec<_> = op.props().iter().copied().chain([op.body.attrs(op.id)]).collect();
        def.attrs.iter().zip(&mut attrs).for_each(|(field, slot)| *slot = field.unless_default(op.ctx, *slot));
        Self { def, operands, attrs, results: op.result_types().into() }
    }
}

/// Whether the regions of `op` may use no value from outside. An unknown op might be so.
pub(crate) fn is_isolated(op: OpRef) -> bool {
    op.has(Trait::Isolated) || !op.is_registered()
}

/// Whether an op means something else where it stands than it would alone.
pub(crate) fn is_masked(op: OpRef) -> bool {
    op.parent().is_some_and(OpRef::is::<vector::Mask>)
}

/// Whether `op` writes to no memory and has no other effect.
pub(crate) fn is_harmless(op: OpRef) -> bool {
    op.has(Trait::Pure) || op.has(Trait::Droppable) || op.has(Trait::RecursiveEffects) && op.children().all(is_harmless)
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

    pub fn take_in_hand(&mut self, op: Op) {
        self.in_hand = op;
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

/// Changing.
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

/// The items that `keep` is true of.
pub(crate) fn kept<'a, T: Copy>(items: &'a [T], keep: &'a [bool]) -> impl Iterator<Item = T> + 'a {
    items.iter().zip(keep).filter(|(_, keep)| **keep).map(|(&item, _)| item)
}
