//! What the parser makes sure of and the verifier relies on, checked for IR that a user's code has edited.

use crate::declare::Trait;
use crate::diagnostic::Result;
use crate::ir::{Block, Body, Context, Module, Op, OpRef};
use crate::{bail, ensure, limits};

/// Checks that the module is one tree of ops, each with the parts that it declares.
pub fn check_structure(ctx: &Context, module: &Module) -> Result<()> {
    let top = &module.top;
    check_body_structure(ctx, top)?;
    ensure!(top.ops(Body::ROOT).eq([module.op]), "the module op must be the only op of the root block");
    let root = module.root(ctx);
    if !root.has(Trait::SymbolTable) && !root.has(Trait::Root) || root.regions().is_empty() {
        return Err(root.error("this cannot be the module op"));
    }
    let mut stubs = module.items().into_iter().filter(|&item| module.is_stub(item));
    stubs.try_for_each(|stub| check_body_structure(ctx, module.whole(ctx, stub).body))
}

/// As [`check_structure`], for the ops of a body's root block.
pub fn check_body_structure(ctx: &Context, body: &Body) -> Result<()> {
    let mut tree = Tree { ctx, body, ops: Vec::new(), is_defined: vec![false; body.value_count()] };
    tree.block(Body::ROOT, 0)?;
    for op in tree.ops.into_iter().map(|op| body.op(ctx, op)) {
        let is_defined = |index: usize| tree.is_defined.get(index) == Some(&true);
        if let Some(index) = op.operands().iter().position(|value| !is_defined(value.index())) {
            return Err(op.error(format_args!("operand #{index} is not defined anywhere in the module")));
        }
    }
    Ok(())
}

struct Tree<'a> {
    ctx: &'a Context,
    body: &'a Body,
    ops: Vec<Op>,
    is_defined: Vec<bool>,
}

impl Tree<'_> {
    // What is linked twice disagrees with one of its neighbours, so these checks also end every cycle.
    fn block(&mut self, block: Block, depth: u32) -> Result<()> {
        let (body, mut previous) = (self.body, None);
        body.arguments(block).iter().for_each(|argument| self.is_defined[argument.index()] = true);
        for id in body.ops(block) {
            let op = body.op(self.ctx, id);
            if body.block_of(id) != Some(block) || body.previous_op(id) != previous.replace(id) {
                return Err(op.error("this op was put in a second place without being unlinked from the first"));
            }
            check_parts(op, block).and_then(|()| self.regions(id, depth)).map_err(|error| op.blame(error))?;
            body.results(id).for_each(|result| self.is_defined[result.index()] = true);
            self.ops.push(id);
        }
        Ok(())
    }

    fn regions(&mut self, op: Op, depth: u32) -> Result<()> {
        let body = self.body;
        for &region in body.regions(op) {
            ensure!(depth <= limits::NESTING, "regions are nested more than {} deep", limits::NESTING);
            ensure!(body.owner_of(region) == Some(op), "a region of this op was given to another op too");
            let mut previous = None;
            for block in body.blocks(region) {
                let is_linked_once =
                    body.region_of(block) == Some(region) && body.previous_block(block) == previous.replace(block);
                ensure!(is_linked_once, "a block was put in a second place without being unlinked from the first");
                self.block(block, depth + 1)?;
            }
        }
        Ok(())
    }
}

fn check_parts(op: OpRef, block: Block) -> Result<()> {
    let body = op.body;
    let home = body.region_of(block);
    let is_beside =
        |target: &Block| target.index() < body.block_count() && home.is_some() && body.region_of(*target) == home;
    if let Some(index) = op.successors().iter().position(|target| !is_beside(target)) {
        bail!("successor #{index} is not a block of this op's region");
    }
    if !op.is_registered() {
        return Ok(());
    }
    body.state(op.id).check_shape()?;
    let mut attrs = op.def().attrs.iter().zip(op.props());
    attrs.try_for_each(|(field, value)| value.map_or(Ok(()), |value| field.check(op.ctx, value)))
}
