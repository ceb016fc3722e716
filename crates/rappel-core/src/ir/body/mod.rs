//! Ops, blocks, regions and values in dense vectors, named by 32-bit ids.
//!
//! Nothing is freed before the whole body is: an op that is unlinked stays readable. Order is a linked list
//! of ids, so inserting and unlinking take constant time. Whoever needs to know a value's uses makes a [`UseIndex`].

mod change;
mod uses;

use std::num::NonZeroU32;
use std::ops::Range;

pub use self::uses::{UseIndex, User};
use super::{Attr, Context, Loc, OpRef, Parts, Type};
use crate::declare::OpDef;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub struct $name(NonZeroU32);

        impl $name {
            /// The id with this [index](Self::index).
            #[inline]
            pub fn from_index(index: usize) -> Self {
                Self(NonZeroU32::MIN.saturating_add(index as u32))
            }

            /// For side tables.
            #[inline]
            pub fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        /// An id of nothing, for a builder to overwrite.
        impl Default for $name {
            fn default() -> Self {
                Self(NonZeroU32::MAX)
            }
        }
    )*};
}

ids! {
    /// An operation in a [`Body`].
    Op,
    /// A basic block in a [`Body`].
    Block,
    /// A list of blocks in a [`Body`].
    Region,
    /// An op's result or a block's argument in a [`Body`].
    Value
}

/// Where a value comes from.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum ValueDef {
    Result(Op),
    Argument(Block),
    /// A stand-in that the parser or a driver replaces before anyone else sees it.
    Placeholder,
}

/// A stretch of one of the pools.
#[derive(Clone, Copy, Default)]
struct List {
    start: u32,
    len: u32,
}

impl List {
    #[inline(always)]
    fn append<T: Copy>(pool: &mut Vec<T>, items: &[T]) -> Self {
        let start = pool.len() as u32;
        // Most lists have few items, for which a call to `memcpy` costs more than pushing.
        match *items {
            [] => {}
            [only] => pool.push(only),
            [first, second] => pool.extend([first, second]),
            [first, second, third] => pool.extend([first, second, third]),
            _ => pool.extend_from_slice(items),
        }
        Self { start, len: items.len() as u32 }
    }

    #[inline]
    fn range(self) -> Range<usize> {
        self.start as usize..self.start as usize + self.len as usize
    }
}

#[derive(Clone)]
struct OpData {
    def: &'static OpDef,
    loc: Loc,
    attrs: Option<Attr>,
    operands: List,
    results: List,
    props: u32,
    /// Few ops have regions or successors, so those lie apart, in `Body::edges`. 0 is for none.
    edges: u32,
    parent: Option<Block>,
    previous: Option<Op>,
    next: Option<Op>,
}

#[derive(Clone, Copy, Default)]
struct Edges {
    regions: List,
    successors: List,
}

#[derive(Clone, Default)]
struct BlockData {
    arguments: List,
    parent: Option<Region>,
    previous: Option<Block>,
    next: Option<Block>,
    first: Option<Op>,
    last: Option<Op>,
}

#[derive(Clone, Default)]
struct RegionData {
    parent: Option<Op>,
    first: Option<Block>,
    last: Option<Block>,
}

/// A tree of ops. Its outermost ops lie in [`Body::ROOT`].
#[derive(Clone)]
pub struct Body {
    ops: Vec<OpData>,
    blocks: Vec<BlockData>,
    regions: Vec<RegionData>,
    value_types: Vec<Type>,
    value_defs: Vec<ValueDef>,
    operands: Vec<Value>,
    props: Vec<Option<Attr>>,
    edges: Vec<Edges>,
    region_lists: Vec<Region>,
    successors: Vec<Block>,
    arguments: Vec<Value>,
    argument_locs: Vec<Loc>,
}

impl Default for Body {
    fn default() -> Self {
        Self {
            ops: Vec::new(),
            blocks: vec![BlockData::default()],
            regions: Vec::new(),
            value_types: Vec::new(),
            value_defs: Vec::new(),
            operands: Vec::new(),
            props: Vec::new(),
            edges: vec![Edges::default()],
            region_lists: Vec::new(),
            successors: Vec::new(),
            arguments: Vec::new(),
            argument_locs: Vec::new(),
        }
    }
}

impl Body {
    /// The block, in no region, that holds the outermost ops.
    pub const ROOT: Block = Block(NonZeroU32::MIN);

    /// The op with all that it takes to read it.
    #[inline]
    pub fn op<'a>(&'a self, ctx: &'a Context, id: Op) -> OpRef<'a> {
        OpRef { ctx, body: self, id }
    }

    /// The op's declaration.
    #[inline]
    pub fn def(&self, op: Op) -> &'static OpDef {
        self.ops[op.index()].def
    }

    /// Where the op comes from.
    #[inline]
    pub fn loc(&self, op: Op) -> Loc {
        self.ops[op.index()].loc
    }

    /// The dictionary of attributes that the op does not declare.
    #[inline]
    pub fn attrs(&self, op: Op) -> Option<Attr> {
        self.ops[op.index()].attrs
    }

    /// The op's operands, of all groups.
    #[inline]
    pub fn operands(&self, op: Op) -> &[Value] {
        &self.operands[self.ops[op.index()].operands.range()]
    }

    /// The op's results.
    #[inline]
    pub fn results(&self, op: Op) -> impl ExactSizeIterator<Item = Value> + DoubleEndedIterator + Clone + use<> {
        self.ops[op.index()].results.range().map(Value::from_index)
    }

    /// One of the op's results.
    #[inline]
    pub fn result(&self, op: Op, index: usize) -> Value {
        debug_assert!(index < self.results(op).len());
        Value::from_index(self.ops[op.index()].results.start as usize + index)
    }

    /// The types of the op's results.
    #[inline]
    pub fn result_types(&self, op: Op) -> &[Type] {
        &self.value_types[self.ops[op.index()].results.range()]
    }

    /// A slot for each declared attribute, then the sizes of the operand groups if the op needs them.
    #[inline]
    pub fn props(&self, op: Op) -> &[Option<Attr>] {
        let data = &self.ops[op.index()];
        &self.props[data.props as usize..][..data.def.prop_count()]
    }

    /// The op's regions.
    #[inline]
    pub fn regions(&self, op: Op) -> &[Region] {
        &self.region_lists[self.edges[self.ops[op.index()].edges as usize].regions.range()]
    }

    /// The blocks that the op may go to.
    #[inline]
    pub fn successors(&self, op: Op) -> &[Block] {
        &self.successors[self.edges[self.ops[op.index()].edges as usize].successors.range()]
    }

    /// The op's operands, regions and successors, by group.
    #[inline(always)]
    pub fn parts<'a>(&'a self, ctx: &'a Context, op: Op) -> Parts<'a> {
        Parts::new(ctx, self.def(op), self.operands(op), self.props(op), self.regions(op), self.successors(op))
    }

    /// The value's type.
    #[inline]
    pub fn ty(&self, value: Value) -> Type {
        self.value_types[value.index()]
    }

    /// Where the value comes from.
    #[inline]
    pub fn value_def(&self, value: Value) -> ValueDef {
        self.value_defs[value.index()]
    }

    /// The op whose result this is.
    #[inline]
    pub fn defining_op(&self, value: Value) -> Option<Op> {
        match self.value_def(value) {
            ValueDef::Result(op) => Some(op),
            _ => None,
        }
    }

    /// The block that has this argument, or the op with this result.
    #[inline]
    pub fn defining_block(&self, value: Value) -> Option<Block> {
        match self.value_def(value) {
            ValueDef::Result(op) => self.block_of(op),
            ValueDef::Argument(block) => Some(block),
            ValueDef::Placeholder => None,
        }
    }

    /// The block's arguments.
    #[inline]
    pub fn arguments(&self, block: Block) -> &[Value] {
        &self.arguments[self.blocks[block.index()].arguments.range()]
    }

    /// Where each of the block's arguments comes from.
    pub fn argument_locs(&self, block: Block) -> &[Loc] {
        &self.argument_locs[self.blocks[block.index()].arguments.range()]
    }

    /// `None` for an op that is not linked.
    #[inline]
    pub fn block_of(&self, op: Op) -> Option<Block> {
        self.ops[op.index()].parent
    }

    /// The region that holds the block.
    #[inline]
    pub fn region_of(&self, block: Block) -> Option<Region> {
        self.blocks[block.index()].parent
    }

    /// The op that has the region.
    #[inline]
    pub fn owner_of(&self, region: Region) -> Option<Op> {
        self.regions[region.index()].parent
    }

    /// The op in whose region this one is.
    pub fn parent_op(&self, op: Op) -> Option<Op> {
        self.owner_of(self.region_of(self.block_of(op)?)?)
    }

    /// The block's first op.
    #[inline]
    pub fn first_op(&self, block: Block) -> Option<Op> {
        self.blocks[block.index()].first
    }

    /// The block's last op.
    #[inline]
    pub fn last_op(&self, block: Block) -> Option<Op> {
        self.blocks[block.index()].last
    }

    /// The op after this one in its block.
    #[inline]
    pub fn next_op(&self, op: Op) -> Option<Op> {
        self.ops[op.index()].next
    }

    /// The op before this one in its block.
    #[inline]
    pub fn previous_op(&self, op: Op) -> Option<Op> {
        self.ops[op.index()].previous
    }

    /// The region's first block.
    #[inline]
    pub fn entry(&self, region: Region) -> Option<Block> {
        self.regions[region.index()].first
    }

    /// The region's last block.
    pub fn last_block(&self, region: Region) -> Option<Block> {
        self.regions[region.index()].last
    }

    /// The block after this one in its region.
    #[inline]
    pub fn next_block(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].next
    }

    /// The block before this one in its region.
    pub fn previous_block(&self, block: Block) -> Option<Block> {
        self.blocks[block.index()].previous
    }

    /// The block's ops, in order.
    #[inline]
    pub fn ops(&self, block: Block) -> impl Iterator<Item = Op> + '_ {
        std::iter::successors(self.first_op(block), |&op| self.next_op(op))
    }

    /// The region's blocks, in order.
    #[inline]
    pub fn blocks(&self, region: Region) -> impl Iterator<Item = Block> + '_ {
        std::iter::successors(self.entry(region), |&block| self.next_block(block))
    }

    /// The arguments of the entry block, and none for an empty region.
    pub fn region_arguments(&self, region: Region) -> &[Value] {
        self.entry(region).map_or(&[], |entry| self.arguments(entry))
    }

    /// Where the block's last op may branch to.
    pub fn block_successors(&self, block: Block) -> &[Block] {
        self.last_op(block).map_or(&[], |last| self.successors(last))
    }

    /// Visits the ops of `block` and all within them, each before what it holds.
    pub fn walk(&self, block: Block, visit: &mut impl FnMut(Op)) {
        for op in self.ops(block) {
            visit(op);
            for &region in self.regions(op) {
                self.blocks(region).for_each(|block| self.walk(block, visit));
            }
        }
    }

    /// The uses within `region` of values from outside it: each op, and the place among its operands.
    pub fn captures(&self, region: Region) -> Vec<(Op, usize)> {
        let (mut inside, mut uses) = (self.blocks(region).collect::<hashbrown::HashSet<_>>(), Vec::new());
        for block in self.blocks(region) {
            self.walk(block, &mut |op| {
                inside.extend(self.regions(op).iter().flat_map(|&region| self.blocks(region)));
                uses.extend((0..self.operands(op).len()).map(|place| (op, place)));
            });
        }
        uses.retain(|&(op, place)| {
            self.defining_block(self.operands(op)[place]).is_none_or(|at| !inside.contains(&at))
        });
        uses
    }

    /// These bound the ids, for side tables. They count what is no longer linked too.
    pub fn op_count(&self) -> usize {
        self.ops.len()
    }

    /// As [`Body::op_count`], for blocks.
    pub fn block_count(&self) -> usize {
        self.blocks.len()
    }

    /// As [`Body::op_count`], for regions.
    pub fn region_count(&self) -> usize {
        self.regions.len()
    }

    /// As [`Body::op_count`], for values.
    pub fn value_count(&self) -> usize {
        self.value_types.len()
    }
}
