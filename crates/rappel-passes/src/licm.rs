//! Loop-invariant code motion: one walk, in which each op moves at most once.

use rappel_core::prelude::*;

use crate::facts::is_isolated;

/// Moves each op that has no effects and cannot trap out of all the loops that its operands do not depend on. No op
/// leaves a region that is not a loop's.
pub fn hoist_loop_invariants(ctx: &Context, body: &mut Body) {
    let depths = vec![0; body.block_count()];
    Pass { ctx, body, depths, levels: Vec::new(), clock: 0 }.block(Body::ROOT, 0);
}

struct Pass<'a> {
    ctx: &'a Context,
    body: &'a mut Body,
    /// How many ops lie around each block.
    depths: Vec<usize>,
    /// One for each op around the walk.
    levels: Vec<Level>,
    clock: usize,
}

struct Level {
    op: Op,
    /// When a value from the op's own region was last used within it.
    last_use: usize,
}

impl Pass<'_> {
    /// The ops of `block` may move out as far as the depth `floor`.
    fn block(&mut self, block: Block, floor: usize) {
        let (depth, mut next) = (self.levels.len(), self.body.first_op(block));
        while let Some(id) = next {
            next = self.body.next_op(id);
            self.clock += 1;
            let mut needed = floor;
            for &operand in self.body.operands(id) {
                let own = self.body.defining_block(operand).map_or(depth, |block| self.depths[block.index()]);
                needed = needed.max(own);
                if let Some(level) = self.levels.get_mut(own) {
                    level.last_use = self.clock;
                }
            }
            if !self.body.regions(id).is_empty() {
                needed = needed.max(self.regions(id, floor));
            }
            let op = self.body.op(self.ctx, id);
            if needed < depth && !op.has(Trait::Terminator) && op.is_speculatable() && op.effects().is_none() {
                self.move_before(id, self.levels[needed].op);
            }
        }
    }

    /// Gives the greatest depth from which the regions take a value that is not their own.
    fn regions(&mut self, id: Op, floor: usize) -> usize {
        let (op, start, depth) = (self.body.op(self.ctx, id), self.clock, self.levels.len() + 1);
        let floor = if op.is_loop() && !is_isolated(op) { floor } else { depth };
        let blocks: SmallVec<[Block; 4]> = op.regions().iter().flat_map(|&region| self.body.blocks(region)).collect();
        blocks.iter().for_each(|block| self.depths[block.index()] = depth);
        self.levels.push(Level { op: id, last_use: 0 });
        blocks.into_iter().for_each(|block| self.block(block, floor));
        let deepest = self.levels.iter().rposition(|level| level.last_use > start);
        self.levels.pop();
        deepest.unwrap_or(0)
    }

    fn move_before(&mut self, op: Op, next: Op) {
        let Some(block) = self.body.block_of(next) else { return };
        self.body.unlink(op);
        self.body.insert_after(block, self.body.previous_op(next), op);
    }
}
