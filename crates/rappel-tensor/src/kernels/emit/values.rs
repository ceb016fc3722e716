//! The nodes and the stores of a sweep, as scalars or vectors.

use rappel_core::prelude::*;
use rappel_dialects::arith::{self, CmpIPredicate};
use rappel_passes::Rewriter;

use super::code::{compare, offset, offset_by};
use super::sweep::{Scope, Sweep};
use super::vectors::{gather, load, scatter, shuffle, store, widen, with_lanes};
use crate::kernels::form::Form;
use crate::kernels::nest::{Guard, Id, Kind, Node, Place, Store};
use crate::kernels::polynomials::approximate;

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
        widen(rw, scope.values[id].expect("a node waits for its operands"), width)
    }

    pub fn value(&self, rw: &mut Rewriter, scope: &Scope, id: Id) -> Result<Value> {
        let (node, width) = (&self.nest.nodes[id], self.width_of(scope, id));
        match &node.kind {
            Kind::Number(number) => Ok(rw.constant(*number)),
            Kind::Scalar(symbol) => Ok(self.frame.symbol(*symbol)),
            Kind::Index(form) => self.index(rw, scope, form, width),
            Kind::Load(place) => self.load(rw, scope, place, node.ty, width, None),
            Kind::Gather(place) => self.load(rw, scope, place, node.ty, width, scope.values[node.operands[0]]),
            Kind::Padded(place, guards) => {
                let (holds, ty) = (self.all_hold(rw, scope, guards, width)?, with_lanes(rw.ctx, node.ty, width));
                let element = rw.if_else(holds, &[ty], &mut |rw, holds| match holds {
                    true => Ok(smallvec![self.load(rw, scope, place, node.ty, width, None)?]),
                    false => Ok(smallvec![self.operand(rw, scope, node.operands[0], width)?]),
                })?;
                Ok(element[0])
            }
            Kind::Op { def, props, .. } => self.compute(rw, scope, node, (def, props), width),
            Kind::Carried(_) | Kind::Total(_) => unreachable!("the reduction's loops give these their values"),
        }
    }

    fn index(&self, rw: &mut Rewriter, scope: &Scope, form: &Form, width: i64) -> Result<Value> {
        let (ctx, first) = (rw.ctx, self.frame.index(rw, form, &scope.counters)?);
        if width == 1 {
            return Ok(first);
        }
        let lanes = (0..width).map(|lane| ctx.int(Type::I64, lane));
        let lanes = rw.constant(ctx.dense_of(with_lanes(ctx, Type::I64, width), lanes));
        let step = self.frame.number(rw, &self.lane_step(form)).and_then(|step| widen(rw, step, width))?;
        let (first, rest) = (widen(rw, first, width)?, rw.mul(lanes, step)?);
        rw.add(first, rest)
    }

    fn all_hold(&self, rw: &mut Rewriter, scope: &Scope, guards: &[Guard], width: i64) -> Result<Value> {
        // Vectors are used only where the guards that vary with their loop hold.
        let mut in_doubt = guards.iter().filter(|guard| width == 1 || self.lane_step(&guard.index).is(0));
        in_doubt.try_fold(rw.int(Type::I1, 1), |all, Guard { index, size }| {
            let (index, size) = (self.frame.index(rw, index, &scope.counters)?, self.frame.number(rw, size)?);
            compare(rw, CmpIPredicate::Ult, index, size).and_then(|holds| rw.integer(IntOp::And, all, holds))
        })
    }

    fn compute(
        &self,
        rw: &mut Rewriter,
        scope: &Scope,
        node: &Node,
        (def, props): (&'static OpDef, &[Option<Attr>]),
        width: i64,
    ) -> Result<Value> {
        let (mut state, settings) = (OpState::new(def, rw.location()), self.frame.settings);
        for (position, &operand) in node.operands.iter().enumerate() {
            // One condition may choose between whole vectors.
            let width = if position == 0 && def == arith::Select::DEF { self.width_of(scope, operand) } else { width };
            state.operands.push(self.operand(rw, scope, operand, width)?);
        }
        if !settings.is_strict
            && let Some(value) = approximate(rw, def, state.operands[0], settings.machine.has_fma)?
        {
            return Ok(value);
        }
        (state.props, state.results) = (props.into(), smallvec![with_lanes(rw.ctx, node.ty, width)]);
        rw.emit_state(&mut state)
    }

    /// `shift` is added to the index, and may be a vector.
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
            _ => self.frame.number(rw, &step).and_then(|step| gather(rw, address, step, shifts, ty, width)),
        }
    }

    pub fn store_all(&self, rw: &mut Rewriter, scope: &Scope, are_inner: bool) -> Result<()> {
        for &Store { ref place, value, .. } in self.nest.stores.iter().filter(|store| store.is_inner == are_inner) {
            let (ty, step) = (self.nest.nodes[value].ty, self.lane_step(&place.index));
            let (address, value) = (self.address(rw, scope, place, ty)?, self.operand(rw, scope, value, scope.width)?);
            if scope.width == 1 || step.is(1) {
                store(rw, value, address)?;
            } else {
                self.frame.number(rw, &step).and_then(|step| scatter(rw, value, address, step, scope.width))?;
            }
        }
        Ok(())
    }
}
