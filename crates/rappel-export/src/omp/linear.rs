//! The `linear` clause: variables that grow by a step in each round. The loop's body names the original, and means
//! a copy.

use rappel_core::prelude::*;
use rappel_dialects::omp;

use super::build::{address, binary, cast, load, resize, slot, store};
use crate::Export;
use crate::ll::{self, BinaryOp, CastOp};

/// One variable of the clause.
#[derive(Clone, Copy)]
pub(super) struct Listed<'a> {
    wrapper: OpRef<'a>,
    pub name: Value,
    step: Value,
    ty: Option<Type>,
}

impl<'a> Listed<'a> {
    /// Those of the constructs that wrap a nest.
    pub fn all(nest: OpRef<'a>) -> Vec<Self> {
        let (mut all, mut seen) = (Vec::new(), HashSet::new());
        for wrapper in omp::wrappers(nest) {
            let (variables, steps, types) = match (wrapper.get::<omp::Wsloop>(), wrapper.get::<omp::Simd>()) {
                (Some(op), _) => (op.linear, op.linear_steps, op.linear_var_types),
                (_, Some(op)) => (op.linear, op.linear_steps, op.linear_var_types),
                _ => continue,
            };
            for (index, (&name, &step)) in variables.iter().zip(steps).enumerate() {
                if seen.insert(name) {
                    all.push(Self { wrapper, name, step, ty: types.and_then(|types| types[index].as_type()) });
                }
            }
        }
        all
    }

    /// The value that it has at the position.
    pub fn read(self, cx: &mut Export) -> Result<ll::Value> {
        let mut read = || {
            let Some(ty) = self.ty else {
                bail!("the `linear` clause needs the type of each variable in `linear_var_types`")
            };
            let (ty, original) = (cx.ty(ty)?, address(cx, self.name)?);
            ensure!(ty.number_width(cx.llvm).is_some(), "a linear variable must hold an integer or a float");
            ensure!(original.ty() == ll::Type::PTR, "a linear variable must be in the default address space");
            Ok(load(cx, ty, original))
        };
        read().map_err(|error| self.wrapper.blame(error))
    }
}

/// A variable while its loop runs.
pub(super) struct Linear {
    name: Value,
    original: ll::Value,
    copy: ll::Value,
    start: ll::Value,
    step: ll::Value,
}

impl Linear {
    /// Those of the nest in hand. Their first values are read here, unless `starts` has them.
    pub fn all(cx: &mut Export, starts: Option<&HashMap<Value, ll::Value>>) -> Result<Vec<Self>> {
        let listed = Listed::all(cx.op);
        let new = |variable @ Listed { name, step, .. }| {
            let start = match starts.and_then(|starts| starts.get(&name)) {
                Some(&start) => start,
                None => variable.read(cx)?,
            };
            let step = resize(cx, cx.value(step), ll::Type::I64);
            Ok(Self { name, original: cx.value(name), copy: slot(cx, start.ty())?, start, step })
        };
        listed.into_iter().map(new).collect()
    }

    /// Gives the copy its value in the round of this number, and makes the variable stand for the copy.
    pub fn enter(&self, cx: &mut Export, round: ll::Value) {
        let (ty, distance) = (self.start.ty(), binary(cx, BinaryOp::Mul, round, self.step));
        let (add, distance) = match ty.integer_width(cx.llvm) {
            Some(_) => (BinaryOp::Add, resize(cx, distance, ty)),
            None => (BinaryOp::FAdd, cast(cx, CastOp::SIToFP, distance, ty)),
        };
        let value = binary(cx, add, self.start, distance);
        store(cx, value, self.copy);
        cx.bind(self.name, self.copy);
    }

    pub fn leave(&self, cx: &mut Export) {
        cx.bind(self.name, self.original);
    }

    /// After the loop's last round.
    pub fn hand_back(&self, cx: &mut Export) {
        let last = load(cx, self.start.ty(), self.copy);
        store(cx, last, self.original);
    }
}
