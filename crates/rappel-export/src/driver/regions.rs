//! Functions and regions: exported in place, outlined, or evaluated to a constant.

use rappel_core::limits;
use rappel_core::prelude::*;

use super::Export;
use crate::{debug_info, ll};

impl<'a> Export<'a> {
    /// Makes [`Export::function`] the function that the op in hand defines, as yet a declaration with no parameters.
    pub fn start_function(&mut self, name: ll::Symbol, result: ll::Type) -> Result<()> {
        self.require_module_level()?;
        self.reset_function(name, result);
        self.keeps_function = true;
        Ok(())
    }

    /// Fails unless the op in hand is directly in the module.
    pub fn require_module_level(&self) -> Result<()> {
        ensure!(self.depth == 0, "this op must be directly in the module");
        Ok(())
    }

    /// Adds another function to the unit. `fill` finds it in [`Export::function`] with no parameters and no blocks.
    /// It must [bind](Export::bind) the values that the function captures, which lasts until it returns.
    /// If the function in hand has debug information, the new one gets its own.
    pub fn outline<T>(
        &mut self,
        name: ll::Symbol,
        result: ll::Type,
        fill: impl FnOnce(&mut Self) -> Result<T>,
    ) -> Result<T> {
        let scope = debug_info::outlined_scope(self)?;
        let (outer, outer_replaced) = (std::mem::take(self.function), self.replaced.replace(Vec::new()));
        self.reset_function(name, result);
        let outcome = debug_info::within_outlined(self, scope, fill);
        let inner = std::mem::replace(self.function, outer);
        for (value, old) in std::mem::replace(&mut self.replaced, outer_replaced).into_iter().flatten().rev() {
            self.caches.maps[0].values[value.index()] = old;
        }
        outcome.inspect(|_| self.fragment.add_function(inner))
    }

    /// Whether [`Export::function`] is one that [`Export::outline`] makes.
    pub(crate) fn is_outlining(&self) -> bool {
        self.replaced.is_some()
    }

    /// Runs `work` with another op in hand, which may be one that [`Export::lookup`] found, to export its regions.
    pub fn within<T>(&mut self, op: OpRef<'a>, work: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        let outer = self.op;
        if std::ptr::eq(op.body, outer.body) {
            self.op = op;
            let outcome = work(self);
            self.op = outer;
            return outcome;
        }
        let replaced = self.replaced.take();
        self.switch_body(op);
        let outcome = work(self);
        self.switch_body(outer);
        self.replaced = replaced;
        outcome
    }

    fn switch_body(&mut self, op: OpRef<'a>) {
        (self.op, self.body) = (op, op.body);
        self.caches.maps.swap(0, 1);
        self.caches.maps[0].cover(op.body);
    }

    /// Exports a region. Its entry goes on in the current block, with these arguments, and its other blocks are new.
    /// Terminators go through their hooks like any op.
    pub fn region(&mut self, region: Region, arguments: &[ll::Value]) -> Result<()> {
        let body = self.body;
        let Some(entry) = body.entry(region) else { return Ok(()) };
        let parameters = body.arguments(entry);
        ensure!(parameters.len() == arguments.len(), "the region must have {} arguments", arguments.len());
        parameters.iter().zip(arguments).for_each(|(&parameter, &argument)| self.bind(parameter, argument));
        let mut types = SmallVec::<[_; 8]>::new();
        for block in body.blocks(region).skip(1) {
            types.clear();
            for &argument in body.arguments(block) {
                types.push(self.ty(body.ty(argument))?);
            }
            let made = self.function.new_block(types.iter().copied());
            self.caches.maps[0].blocks[block.index()] = Some(made);
            for (index, &argument) in body.arguments(block).iter().enumerate() {
                self.bind(argument, self.function.phis(made)[index]);
            }
        }
        let (outer, was_dead) = (self.op, self.is_in_dead_code);
        let (order, live_count) = definitions_first(body, region, &mut self.caches.maps[0].is_ordered);
        self.depth += 1;
        for (index, block) in order.into_iter().enumerate() {
            if index > 0 {
                self.function.enter(self.block(block)?);
                debug_info::locate_phis(self, block)?;
            }
            self.is_in_dead_code = was_dead || index >= live_count;
            body.ops(block).try_for_each(|op| self.convert(op))?;
        }
        (self.op, self.is_in_dead_code, self.depth) = (outer, was_dead, self.depth - 1);
        Ok(())
    }

    /// Where a block starts. An entry block has no start of its own.
    pub fn block(&self, block: Block) -> Result<ll::Block> {
        let made = self.caches.maps[0].blocks.get(block.index()).copied().flatten();
        made.ok_or_else(|| Error::new("a successor is not a block that can be branched to"))
    }

    /// The operand by which the current block's terminator goes to `block`, with these values for its arguments.
    pub fn edge(&mut self, block: Block, values: &[Value]) -> Result<ll::Block> {
        let (target, values) = (self.block(block)?, self.values(values));
        Ok(self.function.edge_to(target, &values))
    }

    /// The constant that a region of one block returns. The op in hand must be directly in the module.
    pub fn evaluate(&mut self, region: Region) -> Result<ll::Value> {
        self.require_module_level()?;
        let (owner, mut ends) = (self.op, Vec::new());
        self.depth += 1;
        for op in self.body.entry(region).into_iter().flat_map(|block| owner.body.ops(block)) {
            self.convert(op)?;
            ends.push((self.function.next_inst(), op));
        }
        (self.op, self.depth) = (owner, self.depth - 1);
        let value = ll::evaluate(self.llvm, self.function, limits::EXPANDED_ELEMENTS);
        self.discard_function();
        value.map_err(|failure| match failure {
            ll::Unfoldable::TooLarge => crate::constants::too_large(),
            ll::Unfoldable::TooDeep => owner.error(format_args!(
                "this initializer nests more than {} operations on addresses, which is the limit",
                limits::NESTING
            )),
            ll::Unfoldable::Instruction(inst) => {
                let culprit = ends.iter().find(|end| end.0 > inst).map_or(owner, |end| owner.at(end.1));
                culprit.error("an initializer must be constant, and LLVM has no constant for what this op gives")
            }
        })
    }

    /// Gives instructions a place to go that is never written.
    pub(super) fn discard_function(&mut self) {
        self.reset_function(ll::Symbol::default(), ll::Type::VOID);
        self.function.new_block([]);
        self.keeps_function = false;
    }

    fn reset_function(&mut self, name: ll::Symbol, result: ll::Type) {
        self.caches.function_count = self.caches.function_count.wrapping_add(1);
        self.function.reset(self.caches.function_count, name, result);
    }
}

/// All of a region's blocks, each after those that dominate it, and how many of them the entry reaches.
/// `is_ordered` is all false before and after.
fn definitions_first(body: &Body, region: Region, is_ordered: &mut [bool]) -> (SmallVec<[Block; 16]>, usize) {
    let (mut order, mut stack, mut live_count) = (SmallVec::new(), SmallVec::<[_; 16]>::new(), None);
    for root in body.blocks(region) {
        let start = order.len();
        let mut next = Some(root).filter(|root| !is_ordered[root.index()]);
        loop {
            if let Some(block) = next {
                is_ordered[block.index()] = true;
                stack.push((block, body.block_successors(block).iter()));
            }
            let Some((block, successors)) = stack.last_mut() else { break };
            next = successors.find(|successor| !is_ordered[successor.index()]).copied();
            if next.is_none() {
                order.push(*block);
                stack.pop();
            }
        }
        order[start..].reverse();
        live_count.get_or_insert(order.len());
    }
    order.iter().for_each(|block: &Block| is_ordered[block.index()] = false);
    (order, live_count.unwrap_or(0))
}
