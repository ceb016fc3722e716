//! Making ops, blocks and regions, and linking and changing them.

use super::{Block, BlockData, Body, Edges, List, Op, OpData, Region, RegionData, Value, ValueDef};
use crate::declare::OpDef;
use crate::ir::op_state::copied;
use crate::ir::{Attr, Context, Loc, NamedAttr, OpState, Parts, Type};

impl Body {
    /// Empties the body and keeps its memory.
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
    pub fn create_from(&mut self, parts: Parts, results: &[Type], attrs: Option<Attr>, loc: Loc) -> Op {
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

    /// A value that nothing defines yet. It must be replaced, or [adopted](Body::adopt_argument).
    #[inline]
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

    /// Leaves the block with no arguments. The values remain, and may be [adopted](Body::adopt_argument).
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
    pub fn take_ops(&mut self, block: Block) -> Option<Op> {
        self.blocks[block.index()].last = None;
        self.blocks[block.index()].first.take()
    }

    /// Marks an op from [`Body::take_ops`] as being in no block.
    #[inline]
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

    /// Gives the op another list of operands. The sizes of its groups, if it keeps them, are the caller's to mend.
    pub fn set_operands(&mut self, op: Op, values: &[Value]) {
        self.ops[op.index()].operands = List::append(&mut self.operands, values);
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
    pub fn set_def(&mut self, op: Op, def: &'static OpDef) {
        let data = &mut self.ops[op.index()];
        (data.def, data.attrs, data.props) = (def, None, self.props.len() as u32);
        for _ in 0..def.prop_count() {
            self.props.push(None);
        }
    }

    /// Replaces the dictionary of attributes that the op does not declare.
    pub fn set_attrs(&mut self, op: Op, dictionary: Option<Attr>) {
        self.ops[op.index()].attrs = dictionary;
    }

    /// Makes each use of a key a use of its value, or of what replaces that in turn. It takes one pass over the body, so
    /// gather the replacements first. A `Rewriter` replaces one value in the time of its uses.
    pub fn replace_uses(&mut self, replacements: impl IntoIterator<Item = (Value, Value)>) {
        let mut replacements = replacements.into_iter().peekable();
        if replacements.peek().is_none() {
            return;
        }
        let mut pending = vec![None; self.value_count()];
        replacements.for_each(|(old, new)| pending.get_mut(old.index()).into_iter().for_each(|slot| *slot = Some(new)));
        let (mut settled, mut chain) = (vec![None; self.value_count()], Vec::new());
        for operand in &mut self.operands {
            // Each link is followed once, so that long chains stay linear and cycles end.
            while let Some(next) = pending.get_mut(operand.index()).and_then(Option::take) {
                chain.push(std::mem::replace(operand, next));
            }
            *operand = settled.get(operand.index()).copied().flatten().unwrap_or(*operand);
            chain.drain(..).for_each(|link| settled[link.index()] = Some(*operand));
        }
    }

    /// Adds or replaces an attribute that the op does not declare.
    pub fn set_discardable_attr(&mut self, ctx: &Context, op: Op, attr: NamedAttr) {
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
    pub fn locs_mut(&mut self) -> impl Iterator<Item = &mut Loc> {
        self.ops.iter_mut().map(|op| &mut op.loc).chain(&mut self.argument_locs)
    }
}
