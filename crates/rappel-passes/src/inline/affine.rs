//! Keeping the dimensions and symbols of affine ops valid.
//!
//! Every value at the top of a function is a symbol. Where the function's body lands within another op, a value stays
//! one only if it follows from constants and from arguments that are symbols at the call.

use rappel_core::prelude::*;
use rappel_dialects::affine::{self, is_counter, is_top_level};
use rappel_dialects::memref;

use crate::Rewriter;
use crate::roles::is_affine_function;

/// How many values are looked at to tell what one argument can stand for.
const MOST_STEPS: usize = 64;

#[derive(Clone, Copy, PartialEq, Eq, Hash)]
enum Role {
    Dim,
    Symbol,
}

/// What a callee's affine ops need of a call that is not at the top of its function.
#[derive(Default)]
pub(super) struct AffineNeeds {
    needs_top: bool,
    /// The positions of arguments.
    arguments: Vec<(usize, Role)>,
    seen: HashSet<(Value, Role)>,
}

impl AffineNeeds {
    pub fn note(&mut self, function: OpRef, op: OpRef) {
        if self.needs_top || op.def().dialect() != "affine" {
            return;
        }
        let (parameters, mut pending) = (op.body.region_arguments(function.regions()[0]), inputs(op));
        let entry = op.body.entry(function.regions()[0]);
        while let Some((value, role)) = pending.pop() {
            if !self.seen.insert((value, role)) {
                continue;
            }
            if op.definition_of(value).is_none() && op.body.defining_block(value) == entry {
                self.arguments.extend(parameters.iter().position(|&other| other == value).map(|at| (at, role)));
            } else {
                self.needs_top |= !push_sources(op, value, role, &mut pending);
            }
        }
    }

    pub fn are_met(&self, rw: &Rewriter, call: OpRef, arguments: &[Value]) -> bool {
        if call.parent().is_some_and(|holder| holder.has(Trait::AffineScope)) {
            return true;
        }
        // `affine.apply` takes any value as a symbol but one that is a dimension, which a result might turn out to be.
        let mut users = call.body.results(call.id).flat_map(|result| rw.users(result));
        !self.needs_top
            && !users.any(|(user, _)| is_affine_function(rw.at(user)))
            && self.arguments.iter().all(|&(position, role)| can_be(call, arguments[position], role))
    }
}

type Needs = SmallVec<[(Value, Role); 8]>;

/// The operands of an affine op that must have a role.
fn inputs(op: OpRef) -> Needs {
    let roles = |dims: u32, values: &[Value]| -> Needs {
        values.iter().zip(0..).map(|(&value, at)| (value, if at < dims { Role::Dim } else { Role::Symbol })).collect()
    };
    let is_free = is_affine_function(op) || op.is::<affine::Min>() || op.is::<affine::Max>() || op.is_exit();
    let map = op.attr("map").and_then(|map| map.as_affine_map(op.ctx));
    if let Some(apply) = op.get::<affine::Apply>() {
        roles(0, &apply.inputs[apply.map.dims as usize..])
    } else if is_free {
        Needs::new()
    } else if let Some(op) = op.get::<affine::For>() {
        let lower = roles(op.lower_map.dims, op.lower_inputs);
        lower.into_iter().chain(roles(op.upper_map.dims, op.upper_inputs)).collect()
    } else if let Some(op) = op.get::<affine::If>() {
        roles(op.condition.dims, op.inputs)
    } else if let Some(map) = map {
        roles(map.dims, &op.operands()[op.operands().len().saturating_sub(map.input_count())..])
    } else {
        roles(0, op.operands()).into_iter().filter(|&(value, _)| op.body.ty(value) == Type::INDEX).collect()
    }
}

/// Adds what it takes for `value` to have a role wherever it is defined. False if nothing would do.
fn push_sources(near: OpRef, value: Value, role: Role, pending: &mut Needs) -> bool {
    let is_index = |&value: &Value| near.body.ty(value) == Type::INDEX;
    let Some(op) = near.definition_of(value) else { return role == Role::Dim && is_counter(near, value) };
    if op.is::<memref::Dim>() {
        pending.push((op.operands()[0], Role::Symbol));
        return true;
    }
    let role = if is_affine_function(op) { role } else { Role::Symbol };
    pending.extend(op.operands().iter().map(|&operand| (operand, role)));
    let is_pure = op.regions().is_empty() && op.own_effects().is_none() && op.is_speculatable();
    is_index(&value) && op.operands().iter().all(is_index) && (is_pure || is_affine_function(op))
}

fn can_be(call: OpRef, value: Value, role: Role) -> bool {
    let mut pending: Needs = smallvec![(value, role)];
    for _ in 0..MOST_STEPS {
        let Some((value, role)) = pending.pop() else { return true };
        if !is_top_level(call, value) && !push_sources(call, value, role, &mut pending) {
            return false;
        }
    }
    false
}
