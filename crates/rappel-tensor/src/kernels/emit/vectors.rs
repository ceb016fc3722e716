//! Loading, storing and rearranging vectors. One of a single lane is a scalar.

use rappel_core::prelude::*;
use rappel_dialects::{arith, llvm, vector};
use rappel_passes::Rewriter;

use super::code::offset;
use crate::kernels::nest::element_size;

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
        None => rw.emit_as(vector::Broadcast { source: value }, ty),
    }
}

/// Loads elements that lie side by side. An `i1` has a byte to itself.
pub fn load(rw: &mut Rewriter, address: Value, ty: Type, width: i64) -> Result<Value> {
    let (ctx, alignment) = (rw.ctx, Some(element_size(ty) as u64));
    let stored = if ty == Type::I1 { Type::I8 } else { ty };
    let value = rw.emit_as(llvm::Load { address, alignment, ..default() }, with_lanes(ctx, stored, width))?;
    if stored == ty { Ok(value) } else { rw.emit_as(arith::TruncI { value, ..default() }, with_lanes(ctx, ty, width)) }
}

pub fn store(rw: &mut Rewriter, mut value: Value, address: Value) -> Result<()> {
    let (ctx, ty) = (rw.ctx, rw.ty(value));
    if ty.lane(ctx) == Type::I1 {
        value = rw.emit_as(arith::ExtUI { value }, ty.with_element(ctx, Type::I8))?;
    }
    rw.effect(llvm::Store { value, address, alignment: Some(element_size(ty.lane(ctx)) as u64), ..default() })
}

/// Loads elements that are `step` apart, each moved on by its lane of `shifts`.
pub fn gather(
    rw: &mut Rewriter,
    first: Value,
    step: Value,
    shifts: Option<Value>,
    ty: Type,
    width: i64,
) -> Result<Value> {
    let mut vector = rw.emit_as(llvm::Poison {}, with_lanes(rw.ctx, ty, width))?;
    for lane in 0..width {
        let position = rw.int(Type::I64, lane);
        let mut count = rw.mul(step, position)?;
        if let Some(shifts) = shifts {
            let shift = rw.emit(llvm::ExtractElement { vector: shifts, position })?;
            count = rw.add(count, shift)?;
        }
        let value = offset(rw, first, count, ty).and_then(|address| load(rw, address, ty, 1))?;
        vector = rw.emit(llvm::InsertElement { vector, value, position })?;
    }
    Ok(vector)
}

/// Stores elements `step` apart.
pub fn scatter(rw: &mut Rewriter, vector: Value, first: Value, step: Value, width: i64) -> Result<()> {
    for lane in 0..width {
        let position = rw.int(Type::I64, lane);
        let (value, count) = (rw.emit(llvm::ExtractElement { vector, position })?, rw.mul(step, position)?);
        offset(rw, first, count, rw.ty(value)).and_then(|address| store(rw, value, address))?;
    }
    Ok(())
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
