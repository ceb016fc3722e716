//! Where new ops go, and putting them there.

use rappel_core::build::Turn;
use rappel_core::prelude::*;
use rappel_dialects::build;

use super::Rewriter;

/// A place between two ops. If its op is erased or moved, the rewriter stays at the place.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
pub enum Position {
    /// Just before an op.
    Before(Op),
    /// At the end of a block.
    End(Block),
}

impl Rewriter<'_> {
    /// Takes `op` in hand. New ops go before it, and get its location.
    pub fn take(&mut self, op: Op) -> &mut Self {
        (self.in_hand, self.loc) = (op, self.body.loc(op));
        self.before(op)
    }

    /// Gives the ops built from now on this location.
    pub fn locate(&mut self, loc: Loc) -> &mut Self {
        self.loc = loc;
        self
    }

    /// Where new ops go.
    pub fn position(&self) -> Position {
        self.positions[self.positions.len() - 1]
    }

    /// Makes new ops go there.
    pub fn go_to(&mut self, position: Position) -> &mut Self {
        self.positions.pop();
        self.positions.push(position);
        self
    }

    /// Moves to just before an op.
    pub fn before(&mut self, op: Op) -> &mut Self {
        self.go_to(Position::Before(op))
    }

    /// Moves to just after an op.
    pub fn after(&mut self, op: Op) -> &mut Self {
        self.go_to(self.position_after(op))
    }

    /// Moves to the start of a block.
    pub fn at_start(&mut self, block: Block) -> &mut Self {
        self.go_to(self.body.first_op(block).map_or(Position::End(block), Position::Before))
    }

    /// Moves to the end of a block.
    pub fn at_end(&mut self, block: Block) -> &mut Self {
        self.go_to(Position::End(block))
    }

    /// The block that new ops go into.
    pub fn block(&self) -> Block {
        match self.position() {
            Position::Before(op) => self.body.block_of(op).unwrap_or(Body::ROOT),
            Position::End(block) => block,
        }
    }

    pub(super) fn position_after(&self, op: Op) -> Position {
        let end = || Position::End(self.body.block_of(op).unwrap_or(Body::ROOT));
        self.body.next_op(op).map_or_else(end, Position::Before)
    }

    /// Works at `position`, and then comes back.
    pub fn elsewhere<T>(&mut self, position: Position, work: impl FnOnce(&mut Self) -> T) -> T {
        self.positions.push(position);
        let result = work(self);
        self.positions.pop();
        result
    }

    /// Makes a region for an op that is built next. `fill` starts in its first block, and is given that block's arguments.
    pub fn region(
        &mut self,
        arguments: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]) -> Result<()>,
    ) -> Result<Region> {
        let (region, entry) = self.body.new_region_with_block(arguments, self.loc);
        let values = Values::from_slice(self.body.arguments(entry));
        self.elsewhere(Position::End(entry), |rw| fill(rw, &values)).map(|()| region)
    }

    /// Makes a region with no blocks, for an op that is built next.
    pub fn empty_region(&mut self) -> Region {
        self.body.new_region()
    }

    /// Puts a new op at the position, unchecked. Regions in `state` leave the op that had them.
    pub fn insert(&mut self, state: &OpState) -> Op {
        let op = self.body.create(state);
        self.link(op);
        self.adopt(op);
        op
    }

    /// Puts a copy of `op` at the position. `source` is the body that holds it, if that is another. The copy uses
    /// `values` in place of their keys, and adds to them what it defines.
    pub fn clone_op(&mut self, source: Option<&Body>, op: Op, values: &mut ValueMap) -> Op {
        let first = self.body.op_count();
        let copy = self.body.copy_op_with(source, op, values);
        self.link(copy);
        self.adopt_since(first);
        copy
    }

    /// As [`Rewriter::clone_op`], for a region. No op holds the copy.
    pub fn clone_region(&mut self, source: Option<&Body>, region: Region, values: &mut ValueMap) -> Region {
        let first = self.body.op_count();
        let copy = self.body.copy_region_with(source, region, values);
        self.adopt_since(first);
        copy
    }

    /// Moves `op` to the position, with all that it holds.
    pub fn move_here(&mut self, op: Op) {
        self.unlink(op);
        self.link(op);
    }

    fn adopt_since(&mut self, first: usize) {
        (first..self.body.op_count()).for_each(|index| self.adopt(Op::from_index(index)));
    }

    fn adopt(&mut self, op: Op) {
        self.uses.add(self.body, op);
        self.touch(op);
    }

    fn link(&mut self, op: Op) {
        let block = self.block();
        // The shared constants stay first, and what is built next must follow this op.
        if let (Position::Before(next), Some(last)) = (self.position(), self.constants.last_in(block))
            && self.constants.is_shared(next)
        {
            self.after(last);
        }
        let previous = match self.position() {
            Position::Before(next) => self.body.previous_op(next),
            Position::End(_) => self.body.last_op(block),
        };
        self.link_after(block, previous, op);
    }

    pub(super) fn link_after(&mut self, block: Block, previous: Option<Op>, op: Op) {
        self.body.insert_after(block, previous, op);
        self.order.note_linked(self.body, op);
    }

    /// An op whose block has become empty, or has lost an effect, may now be simpler.
    pub(super) fn unlink(&mut self, op: Op) {
        let (Some(block), next) = (self.body.block_of(op), self.position_after(op)) else { return };
        self.positions.iter_mut().filter(|at| **at == Position::Before(op)).for_each(|at| *at = next);
        self.constants.forget(self.body, op);
        self.body.successors(op).iter().for_each(|&next| self.order.forget_edges(self.body, next));
        let parent = self.body.parent_op(op);
        self.body.unlink(op);
        let is_bare = self.body.first_op(block) == self.body.last_op(block);
        if let Some(parent) = parent.filter(|_| is_bare || !self.body.def(op).has_no_effects()) {
            self.enqueue(parent);
        }
    }
}

impl<'a> Build<'a> for Rewriter<'a> {
    fn context(&self) -> &'a Context {
        self.ctx
    }

    fn ir(&self) -> &Body {
        self.body
    }

    fn location(&self) -> Loc {
        self.loc
    }

    fn build_state(&mut self, state: &mut OpState) -> Result<Values> {
        state.check(self.ctx, self.body).map_err(|error| error.at(state.loc))?;
        let op = self.insert(state);
        Ok(self.body.results(op).collect())
    }

    /// Equal constants are shared, at the start of their function.
    fn constant(&mut self, value: Attr) -> Value {
        self.shared_constant(value)
    }

    /// A vector of equal elements counts too. An `index` counts only if it is the same number in 32 bits.
    fn known_int(&self, value: Value) -> Option<i64> {
        build::known_int(self.ctx, self.body, value)
    }

    fn unfolded(&mut self, op: IntOp, lhs: Value, rhs: Value) -> Result<Value> {
        build::unfolded(self, op, lhs, rhs)
    }

    fn loop_by(&mut self, range: [Value; 3], inits: &[Value], body: &mut Turn<Self>) -> Result<Values> {
        build::loop_by(self, |rw, types, fill| rw.region(types, fill), range, inits, body)
    }

    fn if_else(
        &mut self,
        condition: Value,
        types: &[Type],
        branch: &mut dyn FnMut(&mut Self, bool) -> Result<Values>,
    ) -> Result<Values> {
        build::if_else(self, |rw, types, fill| rw.region(types, fill), condition, types, branch)
    }
}
