//! Loops and conditionals for patterns whose ops have none of their own.
//!
//! They are `llvm` branches where the region may have more blocks, and `scf` ops where it may not.

use rappel_core::build::Turn;
use rappel_core::prelude::*;
use rappel_dialects::{llvm, scf};

use crate::Lowering;

impl Lowering<'_> {
    /// Ends the current block with a branch to a block from [`Lowering::new_llvm_block`].
    pub fn jump(&mut self, dest: Block, values: &[Value]) -> Result<()> {
        let values = &self.branch_operands(values)?;
        self.effect(llvm::Br { values, dest, ..default() })
    }

    /// As [`Lowering::jump`], to one of two blocks.
    pub fn branch_if(&mut self, condition: Value, then: (Block, &[Value]), otherwise: (Block, &[Value])) -> Result<()> {
        let (true_values, false_values) = (&self.branch_operands(then.1)?, &self.branch_operands(otherwise.1)?);
        self.effect(llvm::CondBr {
            condition,
            true_values,
            false_values,
            true_dest: then.0,
            false_dest: otherwise.0,
            ..default()
        })
    }

    /// [`Build::loop_by`]
    pub(crate) fn counted_loop(
        &mut self,
        [lower, upper, step]: [Value; 3],
        inits: &[Value],
        body: &mut Turn<Self>,
    ) -> Result<Values> {
        let types: Types = [&lower].into_iter().chain(inits).map(|&value| self.ty(value)).collect();
        let (step, upper) = (self.as_type(step, types[0])?, self.as_type(upper, types[0])?);
        let mut body = |cx: &mut Self, counter, carried: &[Value]| -> Result<Values> {
            let (next, wanted) = (body(cx, counter, carried)?, carried.len());
            ensure!(
                next.len() == wanted,
                "a turn of a loop gives {} values for the {wanted} that it carries",
                next.len()
            );
            Ok(next)
        };
        if !self.can_branch() {
            let body = self.new_region(scf::For::DEF, &types, |cx, arguments| {
                let next = body(cx, arguments[0], &arguments[1..])?;
                cx.yield_as(&next, &types[1..])
            })?;
            return self.build_around(scf::For { lower, upper, step, inits, body, is_unsigned: false }, &types[1..]);
        }
        let (header, arguments) = self.new_llvm_block(&types)?;
        let ((inside, _), (after, _)) = (self.new_llvm_block(&[])?, self.new_llvm_block(&[])?);
        self.jump(header, &[&[lower], inits].concat())?;
        self.enter(header);
        let goes_on = self.compare(llvm::ICmpPredicate::Slt, arguments[0], upper)?;
        self.branch_if(goes_on, (inside, &[]), (after, &[]))?;
        self.enter(inside);
        let mut next = body(self, arguments[0], &arguments[1..])?;
        let overflow = if self.known_int(step) == Some(1) { llvm::Overflow::NSW } else { llvm::Overflow::NONE };
        next.insert(0, self.emit(llvm::Add { lhs: arguments[0], rhs: step, overflow })?);
        let next = self.as_types(&next, &types)?;
        self.jump(header, &next)?;
        self.enter(after);
        Ok(arguments[1..].into())
    }

    /// [`Build::if_else`]
    pub(crate) fn conditional(
        &mut self,
        condition: Value,
        types: &[Type],
        branch: &mut dyn FnMut(&mut Self, bool) -> Result<Values>,
    ) -> Result<Values> {
        if let Some(known) = self.known_int(condition) {
            return branch(self, known != 0);
        }
        if !self.can_branch() {
            let mut region = |side| {
                self.new_region(scf::If::DEF, &[], |cx, _| {
                    branch(cx, side).and_then(|values| cx.yield_as(&values, types))
                })
            };
            let op = scf::If { condition, then: region(true)?, otherwise: region(false)? };
            return self.build_around(op, types);
        }
        let ((then, _), (otherwise, _)) = (self.new_llvm_block(&[])?, self.new_llvm_block(&[])?);
        let (after, results) = self.new_llvm_block(types)?;
        self.branch_if(condition, (then, &[]), (otherwise, &[]))?;
        for (block, side) in [(then, true), (otherwise, false)] {
            self.enter(block);
            let values = branch(self, side)?;
            let values = self.as_types(&values, types)?;
            self.jump(after, &values)?;
        }
        self.enter(after);
        Ok(results)
    }

    pub(crate) fn as_types(&mut self, values: &[Value], types: &[Type]) -> Result<Values> {
        values.iter().zip(types).map(|(&value, &ty)| self.as_type(value, ty)).collect()
    }

    fn yield_as(&mut self, values: &[Value], types: &[Type]) -> Result<()> {
        let values = &self.as_types(values, types)?;
        self.build_around(scf::Yield { values }, &[]).map(drop)
    }
}
