//! Inlining one call.

use rappel_core::limits::NESTING;
use rappel_core::prelude::*;
use rappel_dialects::cf;

use super::affine::AffineNeeds;
use super::llvm;
use super::locations::Locations;
use super::stack::{self, Slots};
use crate::program::{Signature, callee_name, signature};
use crate::{Folded, Folds, Rewriter};

/// A function whose body may take the place of a call, with what it needs of that place.
pub struct Inlinable<'a> {
    function: OpRef<'a>,
    signature: Signature,
    size: usize,
    depth: usize,
    /// Whether it has an op that does not say how its regions run, and so may care what is around it.
    has_unknown_regions: bool,
    pub(super) callees: Vec<Name>,
    slots: Slots,
    affine: AffineNeeds,
    environment: llvm::Environment,
    locations: Locations<'a>,
}

impl<'a> Inlinable<'a> {
    /// Looks over a function of `module`, in any body, in linear time. Gives `None` if no call of it can be inlined.
    pub fn of(module: &'a Module, folds: &Folds, function: OpRef<'a>) -> Option<Self> {
        let &[region] = function.regions() else { return None };
        function.body.entry(region)?;
        (function.has(Trait::Isolated) && function.attr("no_inline").is_none() && llvm::allows_callee(function))
            .then_some(())?;
        let mut callee = Self {
            function,
            signature: signature(function)?,
            size: 0,
            depth: 0,
            has_unknown_regions: false,
            callees: Vec::new(),
            slots: Slots::of(&folds.memory, function)?,
            affine: default(),
            environment: llvm::environment(function),
            locations: Locations::new(module, function),
        };
        callee.look_within(function, 1)?;
        Some(callee)
    }

    /// The number of ops that it holds.
    pub fn size(&self) -> usize {
        self.size
    }

    fn look_within(&mut self, holder: OpRef, depth: usize) -> Option<()> {
        self.depth = self.depth.max(depth);
        for op in holder.children() {
            let needs_function = depth == 1 && !op.def().parents.is_empty() && !op.is_exit();
            let is_bound = op.has(Trait::BoundToFunction) || op.has(Trait::Symbol) || needs_function;
            (op.is_registered() && !is_bound && llvm::allows_op(op, depth == 1)).then_some(())?;
            self.size += 1;
            self.callees.extend(callee_name(op));
            self.affine.note(self.function, op);
            self.locations.note(op)?;
            if !op.regions().is_empty() {
                self.has_unknown_regions |= op.runs().is_none() && !op.has(Trait::RecursiveEffects);
                self.look_within(op, depth + 1)?;
            }
        }
        Some(())
    }

    /// Whether its body is one block that ends by returning.
    fn is_straight(&self) -> bool {
        let (body, region) = (self.function.body, self.function.regions()[0]);
        body.entry(region) == body.last_block(region) && self.function.terminator_of(region).is_some_and(OpRef::is_exit)
    }

    fn fits(&self, rw: &Rewriter, call: OpRef, caller: OpRef) -> bool {
        let (Some((_, arguments)), Some(holder)) = (call.callee(), call.parent()) else { return false };
        let around = || std::iter::successors(Some(holder), |op| op.parent()).take_while(|op| op.id != caller.id);
        let is_plain_call = arguments.len() == call.operands().len()
            && call.regions().is_empty()
            && !call.has(Trait::Terminator)
            && call.attr("no_inline").is_none();
        is_plain_call
            && self.signature.suits(call)
            && (holder.id == caller.id || holder.runs().is_some())
            && !holder.has(Trait::Graph)
            && (self.is_straight() || takes_blocks(holder))
            && (!self.has_unknown_regions || around().all(|op| op.runs().is_some()))
            && around().count() + self.depth < NESTING as usize / 2
            && llvm::allows_call(call, caller, &self.environment)
            && self.locations.suit(call, caller)
            && self.affine.are_met(rw, call, arguments)
    }
}

fn takes_blocks(holder: OpRef) -> bool {
    let is_single = holder.has(Trait::SingleBlock) || holder.def().terminator.is_some();
    !is_single && (holder.has(Trait::Function) || holder.runs() == Some(Runs::Once))
}

impl Rewriter<'_> {
    /// Replaces a call by a copy of its callee's body, which is in another [`Body`]. Gives `None`, with nothing changed,
    /// where that would be wrong or invalid.
    ///
    /// The callee's stack slots move to the caller's start. Their bytes are taken from `stack_room`, and must fit it.
    /// A callee of several blocks splits the call's block, so take the calls of a block from the last to the first.
    pub fn inline_call(&mut self, call: Op, callee: &Inlinable, stack_room: &mut u64) -> Folded {
        let (op, source) = (self.at(call), callee.function);
        let caller = std::iter::successors(op.parent(), |op| op.parent()).find(|op| op.has(Trait::Function))?;
        (callee.fits(self, op, caller) && callee.slots.bytes <= *stack_room).then_some(())?;
        let frame = if callee.slots.values.is_empty() { None } else { Some(stack::frame_of(op)?) };
        let (arguments, call_site) = (Values::from_slice(op.operands()), callee.locations.call_site(op, caller));
        *stack_room -= callee.slots.bytes;

        let (first_op, first_block) = (self.body().op_count(), self.body().block_count());
        let mut values = ValueMap::with_capacity(callee.size);
        let copy = self.take(call).clone_region(Some(source.body), source.regions()[0], &mut values);
        let new_ops = (first_op..self.body().op_count()).map(Op::from_index);
        if let Some(call_site) = call_site {
            let inlined = |loc| callee.locations.inlined(source.ctx, loc, call_site);
            new_ops.clone().for_each(|new| self.set_loc(new, inlined(self.body().loc(new))));
            let new_blocks = (first_block..self.body().block_count()).map(Block::from_index);
            new_blocks.for_each(|new| self.change_argument_locs(new, inlined));
        }
        new_ops.for_each(|new| llvm::adapt(self, new));
        if callee.is_straight() {
            self.replace_with_region(copy, &arguments);
        } else {
            self.replace_with_blocks(copy, &arguments);
        }
        if let Some(frame) = frame {
            callee.slots.values.iter().rev().for_each(|slot| _ = stack::hoist(self, values[slot], frame));
        }
        Some(())
    }

    /// Replaces the op in hand by a region's blocks, whose exits then lead to the ops after it.
    fn replace_with_blocks(&mut self, region: Region, arguments: &[Value]) -> Folded {
        let (call, head, entry) = (self.op().id, self.block(), self.body().entry(region)?);
        let (in_llvm, types) = (self.op().def().dialect() == "llvm", Types::from_slice(self.op().result_types()));
        let dest = self.after(call).split_block();
        let results: Values = types.into_iter().map(|ty| self.add_argument(dest, ty)).collect();
        let lasts = self.body().blocks(region).filter_map(|block| self.body().last_op(block));
        for exit in lasts.filter(|&last| self.at(last).is_exit()).collect::<Vec<_>>() {
            let (ctx, values, loc) = (self.ctx, self.body().operands(exit), self.body().loc(exit));
            let branch = match in_llvm {
                true => OpState::of(ctx, rappel_dialects::llvm::Br { dest, values, loop_annotation: None }, loc),
                false => OpState::of(ctx, cf::Br { dest, values }, loc),
            };
            self.before(exit).insert(&branch);
            self.erase(exit);
        }
        self.move_blocks(region, head);
        self.at_end(head).inline(entry, arguments);
        self.erase_block(entry);
        self.replace(&results)
    }
}
