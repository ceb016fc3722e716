//! The nodes and the stores of a sweep, as scalars or vectors.

use rappel_core::prelude::*;
use rappel_dialects::arith::{self, CmpIPredicate};
use rappel_dialects::llvm;
use rappel_passes::Rewriter;

use super::super::form::Form;
use super::super::nest::{Guard, Id, Kind, Place, element_size};
use super::sweep::{Scope, Sweep};
use super::{compare, offset, offset_by};
use crate::polynomials::approximate;

impl Sweep<'_> {
    fn width_of(&self, scope: &Scope, id: Id) -> i64 {
        if self.vector.is_some_and(|of| self.sets[id] & 1 << of != 0) { scope.width } else { 1 }
    }

    /// What one lane adds to an index.
    fn lane_step(&self, index: &Form) -> Form {
        self.vector.map_or(default(), |of| index.step(of))
    }

    /// A node that has been worked out, with this many lanes.
    pub fn operand(&self, rw: &mut Rewriter, scope: &Scope, id: Id, width: i64) -> Result<Value> {
        let Some(value) = scope.values[id] else { bail!("a kernel needs a value before it has it") };
        widen(rw, value, width)
    }

    pub fn value(&self, rw: &mut Rewriter, scope: &Scope, id: Id) -> Result<Value> {
        let (node, width) = (&self.nest.nodes[id], self.width_of(scope, id));
        match &node.kind {
            Kind::Number(number) => Ok(rw.constant(*number)),
            Kind::Scalar(symbol) => Ok(self.frame.symbols[*symbol as usize]),
            Kind::Index(form) if width == 1 => self.frame.index(rw, form, &scope.counters),
            Kind::Index(form) => {
                let (ctx, first) = (rw.ctx, self.frame.index(rw, form, &scope.counters)?);
                let lanes = rw.constant(
                    ctx.dense_of(with_lanes(ctx, node.ty, width), (0..width).map(|lane| ctx.int(node.ty, lane))),
                );
                let step = self.frame.number(rw, &self.lane_step(form)).and_then(|step| widen(rw, step, width))?;
                let (first, rest) = (widen(rw, first, width)?, rw.mul(lanes, step)?);
                rw.add(first, rest)
            }
            Kind::Load(place) => self.load(rw, scope, place, node.ty, width, None),
            Kind::Gather(place) => self.load(rw, scope, place, node.ty, width, scope.values[node.operands[0]]),
            Kind::Padded(place, guards) => {
                let mut holds = rw.int(Type::I1, 1);
                // Vectors are used only where the guards that vary with their loop hold.
                for Guard { index, size } in
                    guards.iter().filter(|guard| width == 1 || self.lane_step(&guard.index).is(0))
                {
                    let (index, size) = (self.frame.index(rw, index, &scope.counters)?, self.frame.number(rw, size)?);
                    holds = compare(rw, CmpIPredicate::Ult, index, size)
                        .and_then(|is_within| rw.integer(IntOp::And, holds, is_within))?;
                }
                let element =
                    rw.if_else(holds, &[with_lanes(rw.ctx, node.ty, width)], &mut |rw, holds| match holds {
                        true => Ok(smallvec![self.load(rw, scope, place, node.ty, width, None)?]),
                        false => Ok(smallvec![self.operand(rw, scope, node.operands[0], width)?]),
                    })?;
                Ok(element[0])
            }
            Kind::Op { def, props, .. } => {
                let mut state = OpState::new(def, rw.location());
                for (position, &operand) in node.operands.iter().enumerate() {
                    let is_choice = position == 0 && *def == arith::Select::DEF;
                    state.operands.push(self.operand(
                        rw,
                        scope,
                        operand,
                        if is_choice { self.width_of(scope, operand) } else { width },
                    )?);
                }
                let settings = self.frame.settings;
                if !settings.is_strict
                    && let Some(value) = approximate(rw, def, state.operands[0], settings.machine.has_fma)?
                {
                    return Ok(value);
                }
                (state.props, state.results) = (props[..].into(), smallvec![with_lanes(rw.ctx, node.ty, width)]);
                rw.emit_state(&mut state)
            }
            Kind::Carried(_) | Kind::Total(_) => bail!("a kernel needs an accumulator outside its loops"),
        }
    }

    fn load(
        &self,
        rw: &mut Rewriter,
        scope: &Scope,
        place: &Place,
        ty: Type,
        width: i64,
        shift: Option<Value>,
    ) -> Result<Value> {
        let (mut address, step) = (self.address(rw, scope, place, ty)?, self.lane_step(&place.index));
        let shifts = shift.filter(|&shift| rw.ty(shift) != Type::I64);
        if let (Some(shift), None) = (shift, shifts) {
            address = offset(rw, address, shift, ty)?;
        }
        match (step.known(), shifts) {
            _ if width == 1 => load(rw, address, ty, 1),
            (Some(0), None) => load(rw, address, ty, 1).and_then(|element| widen(rw, element, width)),
            (Some(1), None) => load(rw, address, ty, width),
            // The second vector starts an element early, so as to end on the last one that is wanted.
            (Some(2), None) => {
                let second = offset_by(rw, address, width - 1, ty)?;
                let (low, high) = (load(rw, address, ty, width)?, load(rw, second, ty, width)?);
                shuffle(rw, low, high, (0..width).map(|lane| 2 * lane + i64::from(2 * lane >= width)))
            }
            _ => {
                let step = self.frame.number(rw, &step)?;
                (0..width).try_fold(rw.emit_as(llvm::Poison {}, with_lanes(rw.ctx, ty, width))?, |vector, lane| {
                    let position = rw.int(Type::I64, lane);
                    let mut count = rw.mul(step, position)?;
                    if let Some(shifts) = shifts {
                        count = rw
                            .emit(llvm::ExtractElement { vector: shifts, position })
                            .and_then(|shift| rw.add(count, shift))?;
                    }
                    let value = offset(rw, address, count, ty).and_then(|address| load(rw, address, ty, 1))?;
                    rw.emit(llvm::InsertElement { vector, value, position })
                })
            }
        }
    }

    pub fn store_all(&self, rw: &mut Rewriter, scope: &Scope, are_inner: bool) -> Result<()> {
        for each in self.nest.stores.iter().filter(|store| store.is_inner == are_inner) {
            let (ty, step) = (self.nest.nodes[each.value].ty, self.lane_step(&each.place.index));
            let (address, vector) =
                (self.address(rw, scope, &each.place, ty)?, self.operand(rw, scope, each.value, scope.width)?);
            if scope.width == 1 || step.is(1) {
                store(rw, vector, address)?;
                continue;
            }
            let step = self.frame.number(rw, &step)?;
            for lane in 0..scope.width {
                let position = rw.int(Type::I64, lane);
                let (value, count) = (rw.emit(llvm::ExtractElement { vector, position })?, rw.mul(step, position)?);
                offset(rw, address, count, ty).and_then(|address| store(rw, value, address))?;
            }
        }
        Ok(())
    }
}

pub fn with_lanes(ctx: &Context, element: Type, width: i64) -> Type {
    if width == 1 { element } else { ctx.vector_type(&[width], element) }
}

/// A scalar in each of `width` lanes. A vector stays as it is.
pub fn widen(rw: &mut Rewriter, value: Value, width: i64) -> Result<Value> {
    if width == 1 || rw.ty(value).as_vector(rw.ctx).is_some() {
        return Ok(value);
    }
    let ty = with_lanes(rw.ctx, rw.ty(value), width);
    match rw.constant_of(value) {
        Some(number) => Ok(rw.splat(ty, number)),
        None => rw.emit_as(rappel_dialects::vector::Broadcast { source: value }, ty),
    }
}

/// Loads elements that lie side by side. An `i1` has a byte to itself.
pub fn load(rw: &mut Rewriter, address: Value, ty: Type, width: i64) -> Result<Value> {
    let (ctx, alignment) = (rw.ctx, element_size(ty).map(|size| size as u64));
    let value = rw.emit_as(
        llvm::Load { address, alignment, ..default() },
        with_lanes(ctx, if ty == Type::I1 { Type::I8 } else { ty }, width),
    )?;
    if ty == Type::I1 {
        rw.emit_as(arith::TruncI { value, ..default() }, with_lanes(ctx, ty, width))
    } else {
        Ok(value)
    }
}

pub fn store(rw: &mut Rewriter, mut value: Value, address: Value) -> Result<()> {
    let (ctx, ty) = (rw.ctx, rw.ty(value));
    if ty.lane(ctx) == Type::I1 {
        value =
            rw.emit_as(arith::ExtUI { value }, with_lanes(ctx, Type::I8, ty.element_count(ctx).unwrap_or(1) as i64))?;
    }
    rw.effect(llvm::Store {
        value,
        address,
        alignment: element_size(ty.lane(ctx)).map(|size| size as u64),
        ..default()
    })
}

pub fn shuffle(rw: &mut Rewriter, lhs: Value, rhs: Value, lanes: impl Iterator<Item = i64>) -> Result<Value> {
    let mask: Vec<i32> = lanes.map(|lane| lane as i32).collect();
    let ty = rw.ctx.vector_type(&[mask.len() as i64], rw.ty(lhs).lane(rw.ctx));
    rw.emit_as(llvm::ShuffleVector { lhs, rhs, mask: &mask }, ty)
}

pub fn combine(rw: &mut Rewriter, def: &'static OpDef, lhs: Value, rhs: Value) -> Result<Value> {
    let mut state = OpState::new(def, rw.location());
    (state.operands, state.results) = (smallvec![lhs, rhs], smallvec![rw.ty(lhs)]);
    rw.emit_state(&mut state)
}

/// Combines the lanes of a vector, which are a power of two, half with half.
pub fn across_lanes(rw: &mut Rewriter, combiner: &'static OpDef, mut vector: Value) -> Result<Value> {
    let Some(mut width) = rw.ty(vector).as_vector(rw.ctx).map(|ty| ty.shape[0]) else { return Ok(vector) };
    while width > 2 {
        let (low, high) = (shuffle(rw, vector, vector, 0..width / 2)?, shuffle(rw, vector, vector, width / 2..width)?);
        (vector, width) = (combine(rw, combiner, low, high)?, width / 2);
    }
    let [low, high] =
        [0, 1].map(|lane| rw.int(Type::I64, lane)).map(|position| rw.emit(llvm::ExtractElement { vector, position }));
    combine(rw, combiner, low?, high?)
}
