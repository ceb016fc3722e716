//! Making masks, and running an op under one. Where a mask or a condition is an `Option`, `None` is all set.

use rappel_dialects::llvm::{self, ICmpPredicate, intrinsics};
use rappel_dialects::vector;

use super::rows::*;
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    // Any conversion may need this, so it is in the group that is always on.
    table.in_group("builtin", |table| table.add(keep_whole));
    table.add(lower_constant_mask);
    table.add(lower_create_mask);
    table.add(lower_mask);
}

/// `None` if the mask or the condition is known to be all set.
pub fn unless_all_set(cx: &Lowering, mask: Value) -> Option<Value> {
    let is_set = |attr: Attr| match attr.as_dense(cx.ctx) {
        Some(dense) => dense.is_splat(cx.ctx) && dense.element(cx.ctx, 0) == true.into(),
        None => attr == true.into(),
    };
    Some(mask).filter(|_| !cx.constant_of(mask).is_some_and(is_set))
}

pub fn both(cx: &mut Lowering, a: Option<Value>, b: Option<Value>) -> Result<Option<Value>> {
    match [a, b].map(|mask| unless_all_set(cx, mask?)) {
        [Some(lhs), Some(rhs)] => cx.shared(llvm::And { lhs, rhs }, cx.ty(lhs)).map(Some),
        [a, b] => Ok(a.or(b)),
    }
}

pub fn or_all_set(cx: &mut Lowering, mask: Option<Value>, row: Type) -> Value {
    mask.unwrap_or_else(|| cx.int(row.with_element(cx.ctx, Type::I1), 1))
}

/// Whether each place of a position is below its bound, if it has one.
pub fn is_within(cx: &mut Lowering, position: &[i64], bounds: &[Option<Value>]) -> Result<Option<Value>> {
    let mut condition = None;
    for (&place, &bound) in position.iter().zip(bounds) {
        let Some(rhs) = bound else { continue };
        match cx.known_int(rhs) {
            Some(known) if place < known => {}
            Some(_) => return Ok(Some(cx.int(Type::I1, 0))),
            None => {
                let lhs = cx.index(place);
                let is_below = cx.shared(llvm::ICmp { predicate: ICmpPredicate::Slt, lhs, rhs }, Type::I1)?;
                condition = both(cx, condition, Some(is_below))?;
            }
        }
    }
    Ok(condition)
}

/// The mask of a row's lanes whose numbers are below `bound`, which may be any signed `index`.
pub fn lanes_below(cx: &mut Lowering, shape: &Shape, bound: Option<Value>) -> Result<Option<Value>> {
    let (ctx, Some(bound)) = (cx.ctx, bound) else { return Ok(None) };
    let ty = shape.row.with_element(ctx, Type::I1);
    match cx.known_int(bound) {
        Some(..=0) => return Ok(Some(cx.int(ty, 0))),
        Some(known) if !shape.is_scalable && known >= shape.length => return Ok(None),
        Some(known) if !shape.is_scalable && !shape.is_long() => {
            return Ok(Some(cx.constant(ctx.dense_of(ty, (0..shape.length).map(|lane| (lane < known).into())))));
        }
        _ => {}
    }
    let (zero, length) = (cx.index(0), cx.index(shape.length));
    let count = cx.shared(intrinsics::SMax { lhs: bound, rhs: zero }, Type::INDEX)?;
    if shape.is_scalable {
        return cx.shared(intrinsics::GetActiveLaneMask { base: zero, count }, ty).map(Some);
    }
    // Once clamped the bound fits in 32 bits, and twice as many such lanes are compared at a time.
    let mut value = cx.shared(intrinsics::SMin { lhs: count, rhs: length }, Type::INDEX)?;
    if cx.options.index_width > 32 {
        value = cx.shared(llvm::Trunc { value, ..default() }, Type::I32)?;
    }
    let lhs = shape.steps(cx, cx.ty(value))?;
    let rhs = splat(cx, value, cx.ty(lhs))?;
    cx.shared(llvm::ICmp { predicate: ICmpPredicate::Slt, lhs, rhs }, ty).map(Some)
}

/// The mask, or no lane at all unless the condition holds.
pub fn only_if(cx: &mut Lowering, condition: Option<Value>, mask: Value) -> Result<Value> {
    let Some(condition) = condition else { return Ok(mask) };
    let none = cx.int(cx.ty(mask), 0);
    cx.select(condition, mask, none)
}

fn replace_with_block(cx: &mut Lowering, bounds: &[Option<Value>]) -> Result<Outcome> {
    let shape = Shape::of_result(cx)?;
    let lanes = lanes_below(cx, &shape, bounds[shape.outer.len()])?;
    let lanes = or_all_set(cx, lanes, shape.row);
    let result = shape.build(cx, |cx, index| {
        let condition = is_within(cx, &position(index, shape.outer), bounds)?;
        only_if(cx, condition, lanes)
    })?;
    cx.replace(&[result])
}

fn lower_create_mask(cx: &mut Lowering, op: vector::CreateMask) -> Result<Outcome> {
    replace_with_block(cx, &op.bounds.iter().copied().map(Some).collect::<SmallVec<[_; 4]>>())
}

fn lower_constant_mask(cx: &mut Lowering, op: vector::ConstantMask) -> Result<Outcome> {
    let sizes = Shape::of_result(cx)?.sizes();
    let bounds: SmallVec<[_; 4]> =
        op.sizes.iter().zip(sizes).map(|(&bound, size)| (bound < size).then(|| cx.index(bound))).collect();
    replace_with_block(cx, &bounds)
}

fn lower_mask(cx: &mut Lowering, op: vector::Mask) -> Result<Outcome> {
    let Some(masked) = cx.op().children().next() else { return Ok(Outcome::Declined) };
    let (inner, own) = (cx.body.state(masked.id), cx.result_types());
    let operand_types: Types = [op.mask].iter().chain(&inner.operands).map(|&value| cx.ty(value)).collect();
    if let Err(error) = cx.convert_all(&operand_types).and_then(|_| cx.convert_all(&own)) {
        return if cx.options.is_complete { Err(error) } else { Ok(Outcome::Declined) };
    }
    if inner.def != vector::Yield::DEF {
        return super::lower_maskable(cx, inner.parts(cx.ctx), Some(op.mask), op.passthru);
    }
    let mut types = operand_types[1..].iter().copied().chain(op.passthru.map(|value| cx.ty(value)));
    let agree = own.iter().chain(own.first().filter(|_| op.passthru.is_some())).copied().eq(&mut types);
    ensure!(agree, "this op has no meaning, as its results' types are not those of its values");
    let mut results = Values::from_slice(&inner.operands);
    if let Some(passthru) = op.passthru {
        results[0] = blend(cx, op.mask, results[0], passthru)?;
    }
    cx.replace(&results)
}

/// Takes the lanes that the mask sets from `set`, and the others from `clear`.
pub fn blend(cx: &mut Lowering, mask: Value, set: Value, clear: Value) -> Result<Value> {
    let (mut set, mut clear) = (Rows::of(cx, set)?, Rows::of(cx, clear)?);
    let shape = set.shape;
    let mut mask = Rows::like(cx, mask, &shape)?;
    shape.build(cx, |cx, index| {
        let (mask, set, clear) = (mask.row(cx, index)?, set.row(cx, index)?, clear.row(cx, index)?);
        cx.select(mask, set, clear)
    })
}

/// Where a pass leaves the mask, the op within it stays too, and no cast may come between them.
fn keep_whole(cx: &mut Lowering, _: vector::Mask) -> Result<Outcome> {
    let within: SmallVec<[Op; 2]> = cx.op().children().map(|child| child.id).collect();
    for op in within {
        for index in 0..cx.body.operands(op).len() {
            let operand = cx.body.operands(op)[index];
            if cx.body.defining_block(operand) != cx.body.block_of(op) {
                cx.body.operands_mut(op)[index] = cx.source_value(operand)?;
            }
        }
    }
    let results = cx.build_with_lowered_regions(&mut cx.body.state(cx.op().id))?;
    cx.replace(&results)
}
