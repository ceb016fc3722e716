//! Making, splitting, moving and erasing blocks, and changing their arguments and edges.

use rappel_core::prelude::*;

use super::{Position, Rewriter, kept};

impl Rewriter<'_> {
    /// Adds an empty block after `previous`, in its region.
    pub fn block_after(&mut self, previous: Block, arguments: &[Type]) -> Block {
        let block = self.body.new_block();
        for &ty in arguments {
            self.add_argument(block, ty);
        }
        self.place_block(previous, block);
        block
    }

    /// Moves the ops from the position on into a new block after this one. The position stays at the old block's end.
    pub fn split_block(&mut self) -> Block {
        let (head, position) = (self.block(), self.position());
        let tail = self.block_after(head, &[]);
        let mut next = match position {
            Position::Before(op) if self.constants.is_shared(op) => {
                self.constants.last_in(head).and_then(|last| self.body.next_op(last))
            }
            Position::Before(op) => Some(op),
            Position::End(_) => None,
        };
        while let Some(op) = next {
            next = self.body.next_op(op);
            self.body.unlink(op);
            self.link_after(tail, self.body.last_op(tail), op);
        }
        self.at_end(head);
        tail
    }

    /// Moves all the blocks of `region` to just after `previous`, in another region.
    pub fn move_blocks(&mut self, region: Region, mut previous: Block) {
        while let Some(block) = self.body.entry(region) {
            self.body.unlink_block(block);
            self.place_block(std::mem::replace(&mut previous, block), block);
        }
    }

    fn place_block(&mut self, previous: Block, block: Block) {
        let region = self.body.region_of(previous).expect("only a region has several blocks");
        self.body.insert_block_after(region, Some(previous), block);
        self.order.forget_edges(self.body, block);
    }

    /// Moves the ops of `block` to the position, with `arguments` for the block's own.
    pub fn inline(&mut self, block: Block, arguments: &[Value]) {
        for (old, &new) in Values::from_slice(self.body.arguments(block)).into_iter().zip(arguments) {
            self.replace_uses(old, new);
        }
        while let Some(op) = self.body.first_op(block) {
            self.move_here(op);
        }
    }

    /// Gives a block one more argument. Its edges must then be [given](Rewriter::change_edges) one more value.
    pub fn add_argument(&mut self, block: Block, ty: Type) -> Value {
        self.body.add_argument(block, ty, self.loc)
    }

    /// Leaves a block with just the arguments that `keep` is true of. The others must be unused.
    pub fn retain_arguments(&mut self, block: Block, keep: &[bool]) {
        let arguments: Vec<_> =
            kept(self.body.arguments(block), keep).zip(kept(self.body.argument_locs(block), keep)).collect();
        self.body.clear_arguments(block);
        arguments.into_iter().for_each(|(argument, loc)| self.body.adopt_argument(block, argument, loc));
    }

    /// Changes where each of a block's arguments comes from.
    pub fn change_argument_locs(&mut self, block: Block, change: impl Fn(Loc) -> Loc) {
        let locs = self.body.argument_locs(block).iter().map(|&loc| change(loc));
        let arguments: Vec<_> = self.body.arguments(block).iter().copied().zip(locs).collect();
        self.body.clear_arguments(block);
        arguments.into_iter().for_each(|(argument, loc)| self.body.adopt_argument(block, argument, loc));
    }

    /// Makes one edge of a branch lead to another block, with the same values.
    pub fn set_successor(&mut self, branch: Op, edge: usize, block: Block) {
        let old = self.uses.set_successor(self.body, (branch, edge), block);
        self.released_block(old);
        self.touch(branch);
    }

    /// Changes the values that a branch passes. `edit` is given each edge's block and values, in order. Gives `None`,
    /// with nothing changed, if the op does not declare what it passes.
    pub fn change_edges(&mut self, branch: Op, mut edit: impl FnMut(Block, &mut Values)) -> Option<()> {
        let (ctx, parts) = (self.ctx, self.at(branch).parts());
        let mut ranges = parts.successor_operand_ranges()?.into_iter();
        let (mut groups, mut size_lists) = (Vec::new(), Vec::new());
        for (index, group) in parts.def.successors.iter().enumerate() {
            let (operands, size_attr) = group.operands?;
            let (mut all, mut sizes) = (Values::new(), Vec::new());
            for (&block, range) in parts.successor_group(index).iter().zip(&mut ranges) {
                let mut values = Values::from_slice(&parts.operands[range]);
                edit(block, &mut values);
                sizes.push(values.len() as i32);
                all.extend(values);
            }
            groups.push((operands, all));
            size_lists.extend(size_attr.map(|attr| (attr, ctx.i32_array(&sizes))));
        }
        self.change_groups(branch, |index, values| {
            groups.iter_mut().filter(|group| group.0 == index).for_each(|group| std::mem::swap(values, &mut group.1));
        });
        size_lists.into_iter().for_each(|(attr, sizes)| self.body.props_mut(branch)[attr] = Some(sizes));
        Some(())
    }

    /// Removes a block with all that it holds. No edge may lead to it, but from blocks that are erased too.
    pub fn erase_block(&mut self, block: Block) {
        while let Some(op) = self.body.last_op(block) {
            self.erase(op);
        }
        self.body.unlink_block(block);
    }

    /// Removes all the blocks of a region.
    pub fn erase_region(&mut self, region: Region) {
        while let Some(block) = self.body.last_block(region) {
            self.erase_block(block);
        }
    }
}
