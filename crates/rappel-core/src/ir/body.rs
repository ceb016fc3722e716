//! Ops, blocks, regions and values in dense vectors, named by 32-bit ids.
//!
//! Nothing is freed before the whole body is: an op that is unlinked stays readable. Order is a linked list
//! of ids, so inserting and unlinking take constant time. There are no use lists.

use std::num::NonZeroU32;
use std::ops::Range;

use super::op_state::copied;
use super::{Attr, Context, Loc, OpRef, OpState, Parts, Type};
use crate::declare::OpDef;

macro_rules! ids {
    ($($(#[$doc:meta])* $name:ident),*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash, Debug)]
        pub struct $name(NonZeroU32);

        impl $name {
            #[inline]
            #[doc(hidden)]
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
    #[doc(hidden)]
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

/// Reading.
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
    #[doc(hidden)]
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
    #[doc(hidden)]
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

    #[inline(always)]
    #[doc(hidden)]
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

    #[doc(hidden)]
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

/// Making and changing.
impl Body {
    /// Empties the body and keeps its memory.
    #[doc(hidden)]
    pub fn clear(&mut self) {
        self.ops.clear();
        self.blocks.truncate(1);
        self.blocks[0] = BlockData::default();
        self.regions.clear();
        self.value_types.clear();
        self.value_defs.clear();
        self.operands.clear();
        self.props.clear();
        self.edges.truncate(1);
        self.region_lists.clear();
        self.successors.clear();
        self.arguments.clear();
        self.argument_locs.clear();
    }

    /// Makes an op that is in no block yet.
    pub fn create(&mut self, state: &OpState) -> Op {
        let OpState { def, loc, attrs, .. } = *state;
        let edges = self.add_edges(&state.regions, &state.successors);
        self.push_op(def, loc, &state.operands, &state.results, &state.props, attrs, edges)
    }

    /// As [`Body::create`], without gathering the parts first.
    #[inline(always)]
    pub(crate) fn create_from(&mut self, parts: Parts, results: &[Type], attrs: Option<Attr>, loc: Loc) -> Op {
        let edges = self.add_edges(parts.regions, parts.successors);
        self.push_op(parts.def, loc, parts.operands, results, parts.props, attrs, edges)
    }

    /// For the op that is made next.
    #[inline(always)]
    fn add_edges(&mut self, regions: &[Region], successors: &[Block]) -> u32 {
        if regions.is_empty() && successors.is_empty() {
            return 0;
        }
        regions.iter().for_each(|region| self.regions[region.index()].parent = Some(Op::from_index(self.ops.len())));
        let regions = List::append(&mut self.region_lists, regions);
        self.edges.push(Edges { regions, successors: List::append(&mut self.successors, successors) });
        self.edges.len() as u32 - 1
    }

    #[inline(always)]
    #[expect(clippy::too_many_arguments, reason = "an op has this many parts")]
    fn push_op(
        &mut self,
        def: &'static OpDef,
        loc: Loc,
        operands: &[Value],
        results: &[Type],
        props: &[Option<Attr>],
        attrs: Option<Attr>,
        edges: u32,
    ) -> Op {
        let op = Op::from_index(self.ops.len());
        let results = List::append(&mut self.value_types, results);
        for _ in 0..results.len {
            self.value_defs.push(ValueDef::Result(op));
        }
        let (operands, props) =
            (List::append(&mut self.operands, operands), List::append(&mut self.props, props).start);
        self.ops.push(OpData {
            def,
            loc,
            attrs,
            operands,
            results,
            props,
            edges,
            parent: None,
            previous: None,
            next: None,
        });
        op
    }

    /// What it would take to make `op` again. The regions are the op's own, not copies.
    #[inline(always)]
    pub fn state(&self, op: Op) -> OpState {
        OpState {
            def: self.def(op),
            loc: self.loc(op),
            operands: copied(self.operands(op)),
            results: copied(self.result_types(op)),
            props: copied(self.props(op)),
            attrs: self.attrs(op),
            regions: copied(self.regions(op)),
            successors: copied(self.successors(op)),
        }
    }

    /// A region with no blocks, which no op has yet.
    pub fn new_region(&mut self) -> Region {
        self.regions.push(RegionData::default());
        Region::from_index(self.regions.len() - 1)
    }

    /// Makes a block that is in no region yet.
    pub fn new_block(&mut self) -> Block {
        self.blocks.push(BlockData::default());
        Block::from_index(self.blocks.len() - 1)
    }

    /// Makes a region with one empty block.
    pub fn new_region_with_block(&mut self, arguments: &[Type], loc: Loc) -> (Region, Block) {
        let (region, block) = (self.new_region(), self.new_block());
        self.append_block(region, block);
        for &ty in arguments {
            self.add_argument(block, ty, loc);
        }
        (region, block)
    }

    #[inline]
    #[doc(hidden)]
    pub fn placeholder(&mut self, ty: Type) -> Value {
        self.value_types.push(ty);
        self.value_defs.push(ValueDef::Placeholder);
        Value::from_index(self.value_types.len() - 1)
    }

    /// Gives the block one more argument.
    pub fn add_argument(&mut self, block: Block, ty: Type, loc: Loc) -> Value {
        let value = self.placeholder(ty);
        self.adopt_argument(block, value, loc);
        value
    }

    /// Makes an existing value the block's last argument.
    #[doc(hidden)]
    pub fn adopt_argument(&mut self, block: Block, value: Value, loc: Loc) {
        let list = &mut self.blocks[block.index()].arguments;
        if list.range().end != self.arguments.len() {
            let start = self.arguments.len() as u32;
            if list.len > 0 {
                self.arguments.extend_from_within(list.range());
                self.argument_locs.extend_from_within(list.range());
            }
            list.start = start;
        }
        list.len += 1;
        self.arguments.push(value);
        self.argument_locs.push(loc);
        self.value_defs[value.index()] = ValueDef::Argument(block);
    }

    #[doc(hidden)]
    pub fn clear_arguments(&mut self, block: Block) {
        self.blocks[block.index()].arguments = List::default();
    }

    /// Puts an op that is in no block at the end of `block`.
    #[inline]
    pub fn append(&mut self, block: Block, op: Op) {
        let list = &mut self.blocks[block.index()];
        let previous = list.last.replace(op);
        match previous {
            Some(previous) => self.ops[previous.index()].next = Some(op),
            None => list.first = Some(op),
        }
        let data = &mut self.ops[op.index()];
        (data.parent, data.previous, data.next) = (Some(block), previous, None);
    }

    /// Links `op` into `block` after `previous`, or at the start.
    #[inline]
    pub fn insert_after(&mut self, block: Block, previous: Option<Op>, op: Op) {
        let next = match previous {
            Some(previous) => self.ops[previous.index()].next.replace(op),
            None => self.blocks[block.index()].first.replace(op),
        };
        match next {
            Some(next) => self.ops[next.index()].previous = Some(op),
            None => self.blocks[block.index()].last = Some(op),
        }
        let data = &mut self.ops[op.index()];
        (data.parent, data.previous, data.next) = (Some(block), previous, next);
    }

    /// Takes the op out of its block. It stays readable, and may be put elsewhere.
    #[inline]
    pub fn unlink(&mut self, op: Op) {
        let data = &mut self.ops[op.index()];
        let (Some(block), previous, next) = (data.parent.take(), data.previous.take(), data.next.take()) else {
            return;
        };
        match previous {
            Some(previous) => self.ops[previous.index()].next = next,
            None => self.blocks[block.index()].first = next,
        }
        match next {
            Some(next) => self.ops[next.index()].previous = previous,
            None => self.blocks[block.index()].last = previous,
        }
    }

    /// Moves the ops of one block to the end of another.
    pub fn move_ops(&mut self, from: Block, to: Block) {
        while let Some(op) = self.first_op(from) {
            self.unlink(op);
            self.append(to, op);
        }
    }

    /// Empties a block in constant time and returns its first op. The ops still lead to one another and name
    /// the block, until each is linked anew or [forgotten](Body::forget).
    #[doc(hidden)]
    pub fn take_ops(&mut self, block: Block) -> Option<Op> {
        self.blocks[block.index()].last = None;
        self.blocks[block.index()].first.take()
    }

    /// Marks an op from [`Body::take_ops`] as being in no block.
    #[inline]
    #[doc(hidden)]
    pub fn forget(&mut self, op: Op) {
        let data = &mut self.ops[op.index()];
        (data.parent, data.previous, data.next) = (None, None, None);
    }

    /// Puts a block that is in no region at the end of `region`.
    pub fn append_block(&mut self, region: Region, block: Block) {
        self.insert_block_after(region, self.last_block(region), block);
    }

    /// Links `block` into `region` after `previous`, or at the start.
    pub fn insert_block_after(&mut self, region: Region, previous: Option<Block>, block: Block) {
        let next = match previous {
            Some(previous) => self.blocks[previous.index()].next.replace(block),
            None => self.regions[region.index()].first.replace(block),
        };
        match next {
            Some(next) => self.blocks[next.index()].previous = Some(block),
            None => self.regions[region.index()].last = Some(block),
        }
        let data = &mut self.blocks[block.index()];
        (data.parent, data.previous, data.next) = (Some(region), previous, next);
    }

    /// Takes the block out of its region.
    pub fn unlink_block(&mut self, block: Block) {
        let data = &mut self.blocks[block.index()];
        let (Some(region), previous, next) = (data.parent.take(), data.previous.take(), data.next.take()) else {
            return;
        };
        match previous {
            Some(previous) => self.blocks[previous.index()].next = next,
            None => self.regions[region.index()].first = next,
        }
        match next {
            Some(next) => self.blocks[next.index()].previous = previous,
            None => self.regions[region.index()].last = previous,
        }
    }

    /// The op's operands, to replace.
    #[inline]
    pub fn operands_mut(&mut self, op: Op) -> &mut [Value] {
        &mut self.operands[self.ops[op.index()].operands.range()]
    }

    /// The operands of every op, linked or not, for replacing values in one pass.
    #[doc(hidden)]
    pub fn all_operands_mut(&mut self) -> &mut [Value] {
        &mut self.operands
    }

    /// The op's successors, to replace.
    pub fn successors_mut(&mut self, op: Op) -> &mut [Block] {
        &mut self.successors[self.edges[self.ops[op.index()].edges as usize].successors.range()]
    }

    /// The op's declared attributes, to replace. They are in the order of the declaration.
    pub fn props_mut(&mut self, op: Op) -> &mut [Option<Attr>] {
        let data = &self.ops[op.index()];
        &mut self.props[data.props as usize..][..data.def.prop_count()]
    }

    /// Makes the op one of another kind that has the same operands and results, and as yet no attributes.
    #[inline]
    #[doc(hidden)]
    pub fn set_def(&mut self, op: Op, def: &'static OpDef) {
        let data = &mut self.ops[op.index()];
        (data.def, data.attrs, data.props) = (def, None, self.props.len() as u32);
        for _ in 0..def.prop_count() {
            self.props.push(None);
        }
    }

    #[doc(hidden)]
    pub fn set_attrs(&mut self, op: Op, dictionary: Option<Attr>) {
        self.ops[op.index()].attrs = dictionary;
    }

    /// Makes each use of a key a use of its value, or of what replaces that in turn. It takes one pass over the body.
    pub fn replace_uses(&mut self, replacements: impl IntoIterator<Item = (Value, Value)>) {
        let mut pending = super::HashMap::from_iter(replacements);
        let mut settled = super::HashMap::new();
        for operand in self.all_operands_mut() {
            // Each link is followed once, so that long chains stay linear and cycles end.
            let mut chain = Vec::new();
            while let Some(next) = pending.remove(operand) {
                chain.push(std::mem::replace(operand, next));
            }
            *operand = settled.get(operand).copied().unwrap_or(*operand);
            settled.extend(chain.into_iter().map(|link| (link, *operand)));
        }
    }

    /// Adds or replaces an attribute that the op does not declare.
    pub fn set_discardable_attr(&mut self, ctx: &Context, op: Op, attr: super::NamedAttr) {
        let others = self.op(ctx, op).discardable_attrs().iter().copied().filter(|other| other.name != attr.name);
        let mut entries: Vec<_> = others.chain([attr]).collect();
        self.set_attrs(op, Some(ctx.dictionary(&mut entries)));
    }

    /// Changes where the op comes from.
    pub fn set_loc(&mut self, op: Op, loc: Loc) {
        self.ops[op.index()].loc = loc;
    }

    /// Changes the value's type, and nothing else.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.value_types[value.index()] = ty;
    }

    /// The location of every op and block argument.
    #[doc(hidden)]
    pub fn locs_mut(&mut self) -> impl Iterator<Item = &mut Loc> {
        self.ops.iter_mut().map(|op| &mut op.loc).chain(&mut self.argument_locs)
    }
}
