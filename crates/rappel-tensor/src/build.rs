//! Small pieces of code on tensors and memrefs, which several parts of this crate build.

use rappel_core::prelude::*;
use rappel_dialects::arith::{self, CmpIPredicate};
use rappel_dialects::linalg::shape_of;
use rappel_dialects::{memref, tensor};
use rappel_passes::Rewriter;

/// The size of a dimension of a ranked tensor or memref.
pub fn size_of(rw: &mut Rewriter, source: Value, dimension: usize) -> Result<Value> {
    let size = shape_of(rw.ctx, rw.ty(source))[dimension];
    if size != DYNAMIC {
        return Ok(rw.int(Type::INDEX, size));
    }
    let index = rw.int(Type::INDEX, dimension as i64);
    size_at(rw, source, index)
}

/// The size of the dimension of a tensor or a memref that `index` names.
pub fn size_at(rw: &mut Rewriter, source: Value, index: Value) -> Result<Value> {
    match rw.ty(source).is_tensor(rw.ctx) {
        true => rw.emit(tensor::Dim { source, index }),
        false => rw.emit(memref::Dim { source, index }),
    }
}

/// An element of a tensor or a memref of integers, as an `index`.
pub fn index_in(rw: &mut Rewriter, source: Value, indices: &[Value]) -> Result<Value> {
    let value = match rw.ty(source).is_tensor(rw.ctx) {
        true => rw.emit(tensor::Extract { source, indices })?,
        false => rw.emit(memref::Load { memref: source, indices, ..default() })?,
    };
    if rw.ty(value) == Type::INDEX { Ok(value) } else { rw.emit_as(arith::IndexCast { value }, Type::INDEX) }
}

/// Compares two integers. The result is a constant if they are one value, or constants.
pub fn compare(rw: &mut Rewriter, predicate: CmpIPredicate, lhs: Value, rhs: Value) -> Result<Value> {
    use CmpIPredicate::{Uge, Ugt, Ule, Ult};
    let order = match [lhs, rhs].map(|value| rw.known_int(value)) {
        _ if lhs == rhs => std::cmp::Ordering::Equal,
        [Some(lhs), Some(rhs)] if matches!(predicate, Ult | Ule | Ugt | Uge) => (lhs as u64).cmp(&(rhs as u64)),
        [Some(lhs), Some(rhs)] => lhs.cmp(&rhs),
        _ => return rw.emit(arith::CmpI { predicate, lhs, rhs }),
    };
    let holds = match predicate {
        CmpIPredicate::Eq => order.is_eq(),
        CmpIPredicate::Ne => order.is_ne(),
        CmpIPredicate::Slt | Ult => order.is_lt(),
        CmpIPredicate::Sle | Ule => order.is_le(),
        CmpIPredicate::Sgt | Ugt => order.is_gt(),
        CmpIPredicate::Sge | Uge => order.is_ge(),
    };
    Ok(rw.int(Type::I1, holds.into()))
}

/// Chooses between two values, at once if the condition is a constant.
pub fn select(rw: &mut Rewriter, condition: Value, true_value: Value, false_value: Value) -> Result<Value> {
    match rw.known_int(condition) {
        Some(holds) => Ok(if holds != 0 { true_value } else { false_value }),
        None => rw.emit_as(arith::Select { condition, true_value, false_value }, rw.ty(true_value)),
    }
}

/// A strided memref's buffer and offset, and then its sizes and its strides.
pub fn metadata(rw: &mut Rewriter, source: Value) -> Result<Values> {
    let (ctx, ty) = (rw.ctx, rw.ty(source));
    let mut types: Types = smallvec![Type::INDEX; 2 + 2 * ty.shape(ctx).unwrap_or_default().len()];
    types[0] = MemRefType { shape: &[], element: ty.element_or_self(ctx), layout: None, space: ty.memory_space(ctx) }
        .intern(ctx);
    rw.build(memref::ExtractStridedMetadata { source }, &types)
}

/// Builds ops that run only if the condition holds.
pub fn when(rw: &mut Rewriter, condition: Value, build: &mut dyn FnMut(&mut Rewriter) -> Result<()>) -> Result<()> {
    let branch = &mut |rw: &mut Rewriter, holds: bool| {
        if holds {
            build(rw)?;
        }
        Ok(Values::new())
    };
    rw.if_else(condition, &[], branch).map(drop)
}

/// What every element of a constant tensor is, if an `arith.constant` can give that.
pub fn number_of(rw: &Rewriter, tensor: Value) -> Option<Attr> {
    let element = rw.ty(tensor).element_or_self(rw.ctx);
    let has_constants = element.is_float() || element == Type::INDEX || element.is_signless_integer(rw.ctx);
    rw.splat_of(tensor).filter(|_| has_constants)
}

/// The ops of a body that `is_wanted` is true of, each before those within it.
pub fn ops_where(ctx: &Context, body: &Body, is_wanted: impl Fn(OpRef) -> bool) -> Vec<Op> {
    let mut ops = Vec::new();
    body.walk(Body::ROOT, &mut |op| ops.extend(is_wanted(body.op(ctx, op)).then_some(op)));
    ops
}

/// The types of an op's operands and results.
pub fn types_of(op: OpRef<'_>) -> impl Iterator<Item = Type> {
    op.operand_types().chain(op.result_types().iter().copied())
}

/// Takes in hand each op that is wanted, and changes it. A body with none is not indexed.
pub fn rewrite_each(
    ctx: &Context,
    body: &mut Body,
    is_wanted: fn(OpRef) -> bool,
    change: impl Fn(&mut Rewriter, Op) -> Result<()>,
) -> Result<()> {
    let ops = ops_where(ctx, body, is_wanted);
    if ops.is_empty() {
        return Ok(());
    }
    let mut rw = Rewriter::new(ctx, body);
    ops.into_iter().try_for_each(|op| change(rw.take(op), op))
}

/// Whether this is one of the function's own arguments.
pub fn is_argument(rw: &Rewriter, value: Value) -> bool {
    let entry =
        rw.body().first_op(Body::ROOT).and_then(|function| rw.body().entry(*rw.body().regions(function).first()?));
    rw.body().defining_op(value).is_none() && rw.body().defining_block(value) == entry
}
