//! The position at which ops are built, and the walk through regions and blocks.

use rappel_core::prelude::*;
use rappel_dialects::{cf, llvm, memref};

use super::Lowering;
use super::constants::Scope;
use crate::Outcome;
use crate::memref::descriptors::{adopt, is_unranked};

/// Is offered each terminator that leaves an inlined region.
pub(super) type Exit<'e> = dyn FnMut(&mut Lowering, Op) -> Result<Outcome> + 'e;

/// A region whose lowering has begun.
struct SourceRegion {
    first_op: Option<Op>,
    /// The blocks after the first: those that are reached, each after its dominators, and then the rest.
    others: Vec<Block>,
    reachable: usize,
}

/// What becomes of a source block's arguments.
#[derive(Clone, Copy, PartialEq)]
enum Fate {
    /// They have the llvm dialect's types already.
    Legal,
    Converted,
    Kept,
}

#[derive(Clone, Copy, Default)]
struct BlockFacts {
    /// Some block that dominates it, if one is known.
    dominator: Option<Block>,
    /// Whether `dominator` is still being narrowed down by the branches that are built.
    is_open: bool,
    has_predecessor: bool,
    dominates_position: bool,
    /// Whether its arguments are as in the source, so that branches to it are too.
    keeps_source_types: bool,
}

#[derive(Default)]
pub(super) struct Flow {
    facts: Vec<BlockFacts>,
    /// Blocks known to dominate the position, outermost first. The last is where ops go.
    chain: Vec<Block>,
    pub is_unreachable: bool,
    /// Goes up by one for a source region's first block, and by more for its others, which may be in a cycle.
    pub depth: u32,
    /// Whether the region at the position may have only one block.
    is_single_block: bool,
    reached: Vec<bool>,
    /// The names of the ops whose regions the position is within.
    pub owners: Vec<&'static str>,
    /// Scopes that have ended, for their memory.
    #[expect(clippy::vec_box, reason = "they move in and out of `Lowering::scope`")]
    spare_scopes: Vec<Box<Scope>>,
    /// The arguments that are unranked memrefs, for the blocks that are yet to be entered.
    unranked: HashMap<Block, Values>,
    /// Why a block that was entered could not copy their descriptors.
    pub failure: Option<Error>,
}

impl Flow {
    pub fn reset(&mut self) {
        self.facts.clear();
        self.chain.clear();
        self.unranked.clear();
        (self.is_unreachable, self.is_single_block) = (false, true);
        self.move_to(Body::ROOT);
    }

    fn facts(&mut self, block: Block) -> &mut BlockFacts {
        if self.facts.len() <= block.index() {
            self.facts.resize(block.index() + 1, default());
        }
        &mut self.facts[block.index()]
    }

    pub fn dominates_position(&self, block: Block) -> bool {
        self.facts[block.index()].dominates_position
    }

    fn move_to(&mut self, block: Block) {
        let facts = *self.facts(block);
        while let Some(last) = self.chain.pop_if(|last| Some(*last) != facts.dominator) {
            self.facts(last).dominates_position = false;
        }
        self.chain.push(block);
        *self.facts(block) = BlockFacts { dominates_position: true, is_open: false, ..facts };
    }

    fn note_branch(&mut self, from: Block, to: Block) {
        let facts = *self.facts(to);
        if facts.is_open {
            let mut dominator = if facts.has_predecessor { facts.dominator } else { Some(from) };
            while let Some(above) = dominator.filter(|&block| !self.dominates_position(block)) {
                dominator = self.facts(above).dominator;
            }
            *self.facts(to) = BlockFacts { dominator, has_predecessor: true, ..facts };
        }
    }
}

impl Lowering<'_> {
    /// The block that ops are appended to.
    #[inline]
    pub fn block(&self) -> Block {
        self.flow.chain[self.flow.chain.len() - 1]
    }

    #[inline]
    pub(super) fn link(&mut self, op: Op) {
        let (block, def) = (self.block(), self.body.def(op));
        self.body.append(block, op);
        if !def.successors.is_empty() {
            self.body.successors(op).iter().for_each(|&to| self.flow.note_branch(block, to));
        } else if def == llvm::Alloca::DEF || def == memref::Alloca::DEF {
            self.note_stack_allocation(op);
        }
    }

    /// Whether the position is in the first block of its function, which runs once.
    pub(crate) fn is_at_entry(&self) -> bool {
        self.scope.entry == Some(self.block())
    }

    /// Whether the position is in a region that may have more blocks. When compiling, a function's ops always are.
    pub fn can_branch(&self) -> bool {
        !self.flow.is_single_block
    }

    /// A block for `cf` ops to branch to, and its arguments, which have these source types.
    pub fn new_block(&mut self, types: &[Type]) -> Result<(Block, Values)> {
        self.fresh_block(types, self.lowers(cf::Br::DEF))
    }

    /// A block for [`Lowering::jump`] and [`Lowering::branch_if`], which work whichever patterns are on.
    pub fn new_llvm_block(&mut self, types: &[Type]) -> Result<(Block, Values)> {
        self.fresh_block(types, true)
    }

    fn fresh_block(&mut self, types: &[Type], converts: bool) -> Result<(Block, Values)> {
        ensure!(
            self.can_branch(),
            "this op becomes several blocks, but the op around it allows only one: lower that first"
        );
        let block = self.body.new_block();
        *self.flow.facts(block) = BlockFacts { is_open: true, keeps_source_types: !converts, ..default() };
        let mut arguments = Values::new();
        for &ty in types {
            arguments.push(match converts {
                true => self.add_converted_argument(block, ty, self.loc)?,
                false => self.body.add_argument(block, ty, self.loc),
            });
        }
        Ok((block, arguments))
    }

    /// What the type tells of a value is not passed.
    fn add_converted_argument(&mut self, block: Block, ty: Type, loc: Loc) -> Result<Value> {
        let converted = self.conversion(ty)?;
        let Some(fields) = converted.expanded() else {
            let whole = self.body.add_argument(block, converted.whole, loc);
            return self.as_type(whole, ty);
        };
        let part = |field: &crate::types::Field| match field.known {
            Some(known) => Ok(self.index(known)),
            None => self.add_converted_argument(block, field.ty, loc),
        };
        let parts = fields.iter().map(part).collect::<Result<Values>>()?;
        let argument = self.join(ty, &parts)?;
        if is_unranked(self.ctx, ty) {
            self.flow.unranked.entry(block).or_default().push(argument);
        }
        Ok(argument)
    }

    /// What an `llvm` terminator passes to a block for these values.
    pub(crate) fn branch_operands(&mut self, values: &[Value]) -> Result<Values> {
        let mut operands = Values::new();
        for &value in values {
            if self.types.is_known_to_be_legal(self.ty(value)) || self.ty(value) == Type::INDEX {
                operands.push(value);
                continue;
            }
            match self.conversion(self.ty(value))?.expanded() {
                Some(fields) => {
                    let parts = self.parts(value)?.into_iter().zip(fields).filter(|(_, field)| field.known.is_none());
                    operands.extend(self.branch_operands(&parts.map(|(part, _)| part).collect::<Values>())?);
                }
                None => operands.push(value),
            }
        }
        Ok(operands)
    }

    /// Whether `llvm` terminators may branch to the block.
    pub(crate) fn is_converted(&self, block: Block) -> bool {
        self.flow.facts.get(block.index()).is_none_or(|facts| !facts.keeps_source_types)
    }

    /// Makes ops go to the end of `block`. A new block is placed after the current one.
    pub fn enter(&mut self, block: Block) {
        let current = self.block();
        if let (None, Some(region)) = (self.body.region_of(block), self.body.region_of(current)) {
            self.body.insert_block_after(region, Some(current), block);
        }
        self.flow.move_to(block);
        if !self.flow.unranked.is_empty()
            && let Some(arguments) = self.flow.unranked.remove(&block)
        {
            self.flow.failure = adopt(self, &arguments).err().or(self.flow.failure.take());
        }
    }

    /// Lowers a region of one block at the position, and gives the operands of its terminator.
    pub fn inline_block(&mut self, region: Region, arguments: &[Value]) -> Result<Values> {
        let mut yielded = Values::new();
        self.inline_region(region, arguments, &mut |cx, terminator| {
            yielded = Values::from_slice(cx.body.operands(terminator));
            Ok(Outcome::Replaced)
        })?;
        Ok(yielded)
    }

    /// Lowers a region at the position, where its first block starts. `exit` is offered each terminator that has no
    /// successor, at that terminator's position. A region can be lowered only once.
    pub fn inline_region(&mut self, region: Region, arguments: &[Value], exit: &mut Exit) -> Result<()> {
        for (index, &argument) in arguments.iter().enumerate().take(self.body.region_arguments(region).len()) {
            self.bind(self.body.region_arguments(region)[index], argument)?;
        }
        let Some(entry) = self.body.entry(region) else { return Ok(()) };
        let source = self.take_source(region, entry);
        self.lower_blocks(source, false, Some(exit))
    }

    fn take_source(&mut self, region: Region, entry: Block) -> SourceRegion {
        let mut others = Vec::new();
        if self.body.next_block(entry).is_some() {
            others = reverse_post_order(&self.body, region, &mut self.flow.reached).split_off(1);
            for last in self.body.blocks(region).filter_map(|block| self.body.last_op(block)) {
                if !self.patterns.covers(self.body.def(last)) {
                    self.body
                        .successors(last)
                        .iter()
                        .for_each(|&block| self.flow.facts(block).keeps_source_types = true);
                }
            }
            if !self.options.is_complete {
                self.keep_blocks_if_mixed(region);
            }
        }
        let reachable = others.len();
        others.extend(self.body.blocks(region).skip(1).filter(|block| !self.flow.reached[block.index()]));
        SourceRegion { first_op: self.body.take_ops(entry), others, reachable }
    }

    /// Lowers a region's first block at the position, and then the others.
    fn lower_blocks(&mut self, source: SourceRegion, is_in_place: bool, mut exit: Option<&mut Exit>) -> Result<()> {
        let SourceRegion { first_op, others, reachable } = source;
        let has_room = others.is_empty() || is_in_place || self.can_branch();
        ensure!(has_room, "this op has several blocks, but the op around it allows only one: lower that first");
        self.convert_block_arguments(&others)?;
        self.flow.depth += 1;
        self.lower_ops(first_op, exit.as_deref_mut())?;
        self.flow.depth += 1;
        let (start, was_unreachable) = (self.block(), self.flow.is_unreachable);
        for (index, &block) in others.iter().enumerate() {
            if !is_in_place {
                self.body.unlink_block(block);
            }
            self.flow.facts(block).dominator = Some(start);
            self.flow.is_unreachable |= index >= reachable;
            // Entering may build ops, which must come first.
            let first_op = self.body.take_ops(block);
            self.enter(block);
            self.lower_ops(first_op, exit.as_deref_mut())?;
        }
        (self.flow.is_unreachable, self.flow.depth) = (was_unreachable, self.flow.depth - 2);
        self.flow.failure.take().map_or(Ok(()), Err)
    }

    fn fate_of_arguments(&mut self, block: Block) -> Fate {
        let (mut is_legal, mut is_convertible) = (true, self.lowers(cf::Br::DEF) && self.is_converted(block));
        for argument in Values::from_slice(self.body.arguments(block)) {
            let converted = self.convert(self.ty(argument)).ok();
            is_legal &= converted == Some(self.ty(argument));
            is_convertible &= converted.is_some() || self.options.is_complete;
        }
        match (is_legal, is_convertible) {
            (true, _) => Fate::Legal,
            (false, true) => Fate::Converted,
            (false, false) => Fate::Kept,
        }
    }

    /// A branch is lowered whole or not at all. So if one has successors of both fates, the region's blocks all stay.
    fn keep_blocks_if_mixed(&mut self, region: Region) {
        let blocks: Vec<_> = self.body.blocks(region).collect();
        let is_mixed = blocks.iter().any(|&block| {
            let successors = self.body.block_successors(block).to_vec();
            let fates: Vec<_> = successors.into_iter().map(|next| self.fate_of_arguments(next)).collect();
            fates.contains(&Fate::Kept) && fates.contains(&Fate::Converted)
        });
        if is_mixed {
            blocks.into_iter().for_each(|block| self.flow.facts(block).keeps_source_types = true);
        }
    }

    /// Converts the arguments of each block, if every branch to it will be lowered.
    fn convert_block_arguments(&mut self, blocks: &[Block]) -> Result<()> {
        for &block in blocks {
            let fate = self.fate_of_arguments(block);
            self.flow.facts(block).keeps_source_types = fate == Fate::Kept;
            if fate != Fate::Converted {
                self.body.arguments(block).iter().for_each(|&argument| self.values.keep(argument));
                continue;
            }
            for (argument, loc) in self.take_arguments(block) {
                let converted =
                    self.add_converted_argument(block, self.ty(argument), loc).map_err(|error| error.at(loc))?;
                self.bind(argument, converted)?;
            }
        }
        Ok(())
    }

    /// Takes a block's arguments from it, so that it can be given others that they are then [bound](Lowering::bind) to.
    pub(crate) fn take_arguments(&mut self, block: Block) -> Vec<(Value, Loc)> {
        let arguments =
            self.body.arguments(block).iter().copied().zip(self.body.argument_locs(block).iter().copied()).collect();
        self.body.clear_arguments(block);
        arguments
    }

    pub(super) fn lower_regions_in_place(&mut self, op: Op, converts_arguments: bool) -> Result<()> {
        let owner = self.body.op(self.ctx, op);
        let (def, is_registered) = (owner.def(), owner.is_registered());
        for region in SmallVec::<[Region; 4]>::from_slice(owner.regions()) {
            let Some(entry) = self.body.entry(region) else { continue };
            // Nothing is known of a foreign op, so nothing is shared across its border.
            self.lower_region(region, if is_registered { def } else { rappel_dialects::func::Func::DEF }, |cx| {
                if !converts_arguments {
                    cx.body.arguments(entry).iter().for_each(|&argument| cx.values.keep(argument));
                    return Ok(());
                }
                cx.take_arguments(entry).into_iter().try_for_each(|(argument, loc)| {
                    let ty = cx.convert(cx.ty(argument))?;
                    let converted = cx.body.add_argument(entry, ty, loc);
                    cx.bind(argument, converted)
                })
            })?;
        }
        Ok(())
    }

    /// Lowers a source region where it is, to become a region of an op of kind `owner`. `prologue` runs first, at its
    /// start, and must [bind](Lowering::bind) the first block's arguments.
    pub(crate) fn lower_region(
        &mut self,
        region: Region,
        owner: &OpDef,
        prologue: impl FnOnce(&mut Self) -> Result<()>,
    ) -> Result<()> {
        let Some(entry) = self.body.entry(region) else { return Ok(()) };
        let source = self.take_source(region, entry);
        self.within(entry, owner, |cx| prologue(cx).and_then(|()| cx.lower_blocks(source, true, None)))
    }

    /// Makes a region for an op of kind `owner`. `fill` builds its ops, given its arguments, and these are lowered at once.
    pub fn new_region(
        &mut self,
        owner: &OpDef,
        types: &[Type],
        fill: impl FnOnce(&mut Self, &[Value]) -> Result<()>,
    ) -> Result<Region> {
        let (region, entry) = self.body.new_region_with_block(types, self.loc);
        let arguments = Values::from_slice(self.body.arguments(entry));
        self.within(entry, owner, |cx| fill(cx, &arguments)).map(|()| region)
    }

    fn within(&mut self, entry: Block, owner: &OpDef, work: impl FnOnce(&mut Self) -> Result<()>) -> Result<()> {
        let (outer_block, outer_frame, has) = (self.block(), self.scope.frame, |wanted| owner.traits.has(wanted));
        let is_single_block = has(Trait::SingleBlock) || has(Trait::Graph) || owner.terminator.is_some();
        let was_single_block = std::mem::replace(&mut self.flow.is_single_block, is_single_block);
        let outer_scope = has(Trait::Isolated).then(|| {
            let mut inner = self.flow.spare_scopes.pop().unwrap_or_default();
            inner.restart(Some(entry));
            std::mem::replace(&mut self.scope, inner)
        });
        if has_own_frame(owner) {
            self.scope.frame = Some(entry);
        }
        self.flow.facts(entry).dominator = Some(outer_block);
        self.flow.move_to(entry);
        self.flow.owners.push(owner.name);
        work(self)?;
        self.flow.owners.pop();
        self.flow.move_to(outer_block);
        if let Some(outer_scope) = outer_scope {
            self.flow.spare_scopes.push(std::mem::replace(&mut self.scope, outer_scope));
        }
        (self.scope.frame, self.flow.is_single_block) = (outer_frame, was_single_block);
        Ok(())
    }
}

/// Whether a region gets its own stack slots, as it must if it may run on another thread. Any other leaves them to the
/// region around it, where a loop allocates them only once.
fn has_own_frame(owner: &OpDef) -> bool {
    owner.traits.has(Trait::AllocationScope) && owner.meaning.runs.is_none_or(|runs| runs == Runs::Concurrently)
}
