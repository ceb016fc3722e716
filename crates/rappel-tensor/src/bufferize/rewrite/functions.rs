//! A function's arguments and results, and its calls.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::{cf, func, memref, scf};
use rappel_passes::Rewriter;

use super::{Hold, Walk, Window};
use crate::bufferize::plan::{Kind, Origin, Touch};
use crate::bufferize::signatures::Signature;
use crate::build::{compare, metadata, when};

/// The function in hand.
#[derive(Default)]
pub(super) struct Function {
    op: Op,
    /// `None` if it keeps its tensors.
    signature: Option<Signature>,
    gathers_arguments: bool,
    pub always_copies: bool,
    gathered: Vec<Gathered>,
    pub returns: Vec<Op>,
}

/// An argument that is copied on entry, unless it is dense.
#[derive(Clone, Copy)]
struct Gathered {
    argument: Value,
    dense: Value,
    is_copy: Value,
    is_writable: bool,
}

impl Function {
    pub fn is(&self, op: Option<Op>) -> bool {
        op == Some(self.op)
    }

    pub fn has_argument(&self, body: &Body, holder: Op, value: Value) -> bool {
        holder == self.op
            && self.signature.is_some()
            && body.defining_block(value) == body.entry(body.regions(holder)[0])
    }
}

impl Walk<'_, '_> {
    pub(super) fn begin(&mut self, op: Op) -> Function {
        let (function, options) = (self.b.rw.at(op), self.scope.options);
        let (signature, gathers_arguments) = (self.scope.signature(function), options.gathers_arguments(function));
        let always_copies = options.always_copies_in(function);
        if let Some(signature) = &signature {
            let arguments = Values::from_slice(function.body.region_arguments(function.regions()[0]));
            arguments.into_iter().zip(&signature.inputs).for_each(|(argument, &ty)| self.b.rw.set_type(argument, ty));
        }
        Function { op, signature, gathers_arguments, always_copies, ..default() }
    }

    pub(super) fn enter(&mut self, argument: Value) -> Result<()> {
        let (ty, is_writable) = (self.plan.layout_of(argument), self.plan.origin_of(argument) == Origin::Lent);
        let is_touched = self.plan.class_of(argument).is_some_and(|class| self.plan.classes[class].is_touched);
        let dense = if self.function.gathers_arguments && is_touched && self.ty(argument) != ty {
            self.gather(argument, ty, is_writable)?
        } else {
            self.b.cast(argument, ty)?
        };
        self.bind_buffer(argument, dense, if is_writable { Hold::Lent } else { Hold::Shared });
        if self.scope.options.owns_buffers && !self.function.gathers_arguments && ty.shape(self.ctx).is_none() {
            self.views[argument.index()].window = Window::Whole;
        }
        Ok(())
    }

    /// A strided argument as a memref of the dense type `ty`: itself if it has no gaps, or else a copy.
    fn gather(&mut self, argument: Value, ty: Type, is_writable: bool) -> Result<Value> {
        let is_copy = self.has_gaps(argument)?;
        let (then, otherwise) = (self.dense_branch(argument, ty, true)?, self.dense_branch(argument, ty, false)?);
        let dense = self.b.rw.emit_as(scf::If { condition: is_copy, then, otherwise }, ty)?;
        self.function.gathered.push(Gathered { argument, dense, is_copy, is_writable });
        Ok(dense)
    }

    fn dense_branch(&mut self, argument: Value, ty: Type, is_copy: bool) -> Result<Region> {
        let (region, outside) = (self.b.rw.region(&[], |_, _| Ok(()))?, self.b.rw.position());
        let entry = self.b.rw.body().entry(region).expect("a new region has a block");
        self.b.rw.at_end(entry);
        let dense = if is_copy { self.b.allocate_like(argument, ty)? } else { self.b.cast(argument, ty)? };
        if is_copy {
            copy_rarely(self.b.rw, argument, dense)?;
        }
        self.b.rw.effect(scf::Yield { values: &[dense] })?;
        self.b.rw.go_to(outside);
        Ok(region)
    }

    /// Whether a memref's offset or strides differ from those of the identity layout.
    fn has_gaps(&mut self, source: Value) -> Result<Value> {
        let (ctx, rw) = (self.ctx, &mut *self.b.rw);
        let (shape, parts) = (rw.ty(source).shape(ctx).unwrap_or_default(), metadata(rw, source)?);
        let (mut differences, mut wanted) = (parts[1], rw.int(Type::INDEX, 1));
        for (dim, &size) in shape.iter().enumerate().rev().filter(|(_, size)| **size != 1) {
            let difference = rw.integer(IntOp::Xor, parts[2 + shape.len() + dim], wanted)?;
            differences = rw.integer(IntOp::Or, differences, difference)?;
            let size = if size == DYNAMIC { parts[2 + dim] } else { rw.int(Type::INDEX, size) };
            wanted = rw.mul(wanted, size)?;
        }
        let zero = rw.int(Type::INDEX, 0);
        compare(rw, CmpIPredicate::Ne, differences, zero)
    }

    /// Frees the copies of arguments. Several returns first become one, so that this is spelled once.
    pub(super) fn leave(&mut self) -> Result<()> {
        let (rw, Function { returns, gathered, .. }) = (&mut *self.b.rw, &self.function);
        let Some(&last) = returns.last().filter(|_| !gathered.is_empty()) else { return Ok(()) };
        rw.take(last);
        if returns.len() > 1 {
            let types: Types = rw.op().operand_types().collect();
            let dest = rw.block_after(rw.block(), &types);
            let values = &Values::from_slice(rw.body().arguments(dest));
            rw.at_end(dest).effect(func::Return { values })?;
            for &op in returns {
                let values = &Values::from_slice(rw.body().operands(op));
                rw.take(op).replace_with(cf::Br { values, dest });
            }
            rw.take(rw.body().last_op(dest).expect("it ends with the new return"));
        }
        for &Gathered { argument, dense, is_copy, is_writable } in &self.function.gathered {
            when(self.b.rw, is_copy, &mut |rw| {
                if is_writable {
                    copy_rarely(rw, dense, argument)?;
                }
                rw.effect(memref::Dealloc { memref: dense })
            })?;
        }
        Ok(())
    }

    fn operand_touches(&self, op: Op) -> SmallVec<[(Touch, usize); 4]> {
        self.plan.touches_of(op).iter().filter_map(|&touch| Some((touch, touch.position?))).collect()
    }

    pub(super) fn give_results(&mut self, op: Op) -> Result<()> {
        for (touch, position) in self.operand_touches(op) {
            let ty = self.function.signature.as_ref().map_or(Type::NONE, |signature| signature.results[position]);
            let memref = if touch.kind == Kind::Take { self.hand_over(&touch, ty) } else { self.readable(&touch, ty) }?;
            self.b.rw.set_operand(op, position, memref);
        }
        Ok(())
    }

    pub(super) fn call(&mut self, op: Op) -> Result<()> {
        let Some(callee) = self.scope.callee(self.b.rw.at(op)) else { bail!("its callee is not known") };
        let (signature, mut state) = (callee.signature, self.b.rw.body().state(op));
        let first = state.operands.len() - signature.inputs.len();
        for (touch, position) in self.operand_touches(op) {
            let ty = signature.inputs[position - first];
            let is_ready = touch.kind == Kind::Read || !self.suits(touch.value, ty) || self.in_place(&touch).is_some();
            state.operands[position] = if is_ready {
                self.readable(&touch, ty)?
            } else {
                let copy = self.copy_for(&touch, ty)?;
                self.temporaries.push(copy);
                self.b.cast(copy, ty)?
            };
        }
        state.results = signature.results[..].into();
        for (result, value) in self.b.rw.body().results(op).zip(self.b.rw.build_state(&mut state)?) {
            match self.plan.is_tensor(result) {
                true => self.bind_buffer(result, value, Hold::Owned),
                false => self.b.rw.replace_uses(result, value),
            }
        }
        self.b.rw.erase(op);
        Ok(())
    }
}

/// A copy that is seldom made, and so should take little code.
fn copy_rarely(rw: &mut Rewriter, source: Value, target: Value) -> Result<()> {
    let mut state = OpState::of(rw.ctx, memref::Copy { source, target }, rw.location());
    state.set_attr(rw.ctx, memref::RARE, Attr::UNIT)?;
    rw.build_state(&mut state).map(drop)
}
