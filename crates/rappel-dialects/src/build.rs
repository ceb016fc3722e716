//! What [`Build`] asks for, in `arith` and `scf`, for those who build ops that are not yet lowered.

use rappel_core::build::Turn;
use rappel_core::prelude::*;

use crate::{arith, index, scf};

/// Each operation on integers, with its ops in `arith` and in `index`.
pub const INTEGER_OPS: [(IntOp, &OpDef, &OpDef); 20] = [
    (IntOp::Add, arith::AddI::DEF, index::Add::DEF),
    (IntOp::Sub, arith::SubI::DEF, index::Sub::DEF),
    (IntOp::Mul, arith::MulI::DEF, index::Mul::DEF),
    (IntOp::DivS, arith::DivSI::DEF, index::DivS::DEF),
    (IntOp::DivU, arith::DivUI::DEF, index::DivU::DEF),
    (IntOp::RemS, arith::RemSI::DEF, index::RemS::DEF),
    (IntOp::RemU, arith::RemUI::DEF, index::RemU::DEF),
    (IntOp::CeilDivS, arith::CeilDivSI::DEF, index::CeilDivS::DEF),
    (IntOp::CeilDivU, arith::CeilDivUI::DEF, index::CeilDivU::DEF),
    (IntOp::FloorDivS, arith::FloorDivSI::DEF, index::FloorDivS::DEF),
    (IntOp::Shl, arith::ShLI::DEF, index::Shl::DEF),
    (IntOp::ShrS, arith::ShRSI::DEF, index::ShrS::DEF),
    (IntOp::ShrU, arith::ShRUI::DEF, index::ShrU::DEF),
    (IntOp::And, arith::AndI::DEF, index::And::DEF),
    (IntOp::Or, arith::OrI::DEF, index::Or::DEF),
    (IntOp::Xor, arith::XOrI::DEF, index::XOr::DEF),
    (IntOp::MinS, arith::MinSI::DEF, index::MinS::DEF),
    (IntOp::MinU, arith::MinUI::DEF, index::MinU::DEF),
    (IntOp::MaxS, arith::MaxSI::DEF, index::MaxS::DEF),
    (IntOp::MaxU, arith::MaxUI::DEF, index::MaxU::DEF),
];

/// Fills a new region's block, and is given its arguments.
pub type Fill<'f, B> = dyn FnMut(&mut B, &[Value]) -> Result<()> + 'f;

/// Makes a region whose block has arguments of these types, for an op that is built next.
pub type NewRegion<B> = fn(&mut B, &[Type], &mut Fill<B>) -> Result<Region>;

/// [`Build::unfolded`], as an op of `arith`.
pub fn unfolded<'a>(b: &mut impl Build<'a>, op: IntOp, lhs: Value, rhs: Value) -> Result<Value> {
    let mut state = OpState::new(INTEGER_OPS[op as usize].1, b.location());
    state.operands.extend([lhs, rhs]);
    state.infer_result(b.context(), b.ir())?;
    b.emit_state(&mut state)
}

/// [`Build::loop_by`], as an `scf.for`.
pub fn loop_by<'a, B: Build<'a>>(
    b: &mut B,
    new_region: NewRegion<B>,
    [lower, upper, step]: [Value; 3],
    inits: &[Value],
    turn: &mut Turn<B>,
) -> Result<Values> {
    let types: Types = [&lower].into_iter().chain(inits).map(|&value| b.ir().ty(value)).collect();
    let body = new_region(b, &types, &mut |b, arguments| {
        let values = &turn(b, arguments[0], &arguments[1..])?;
        b.effect(scf::Yield { values })
    })?;
    b.build(scf::For { lower, upper, step, inits, body, is_unsigned: false }, &types[1..])
}

/// [`Build::if_else`], as an `scf.if`.
pub fn if_else<'a, B: Build<'a>>(
    b: &mut B,
    new_region: NewRegion<B>,
    condition: Value,
    types: &[Type],
    branch: &mut dyn FnMut(&mut B, bool) -> Result<Values>,
) -> Result<Values> {
    if let Some(known) = b.known_int(condition) {
        return branch(b, known != 0);
    }
    let mut region = |side| {
        new_region(b, &[], &mut |b, _| branch(b, side).and_then(|values| b.effect(scf::Yield { values: &values })))
    };
    let op = scf::If { condition, then: region(true)?, otherwise: region(false)? };
    b.build(op, types)
}

/// The number or the elements that `value` is known to be.
pub fn constant_of(ctx: &Context, body: &Body, value: Value) -> Option<Attr> {
    body.op(ctx, body.defining_op(value)?).constant_value().filter(|attr| attr.ty(ctx) == Some(body.ty(value)))
}

/// The number that `value`, or each of its elements, is known to be.
pub fn splat_of(ctx: &Context, body: &Body, value: Value) -> Option<Attr> {
    let constant = constant_of(ctx, body, value)?;
    match constant.as_dense(ctx) {
        Some(dense) => dense.is_splat(ctx).then(|| dense.element(ctx, 0)),
        None => Some(constant).filter(|_| body.ty(value).is_scalar(ctx)),
    }
}

/// [`Build::known_int`], for a vector of equal elements too. An `index` counts only if it is the same in 32 bits.
pub fn known_int(ctx: &Context, body: &Body, value: Value) -> Option<i64> {
    let number = splat_of(ctx, body, value)?.as_int(ctx)?;
    (body.ty(value).lane(ctx) != Type::INDEX || i32::try_from(number).is_ok()).then_some(number)
}

/// The integer that a constant spells. Unlike [`known_int`], this takes an `index` past 32 bits, and an attribute of
/// another type than the value's, as in `llvm.mlir.constant(0 : index) : i64`.
pub fn stated_int(ctx: &Context, body: &Body, value: Value) -> Option<i64> {
    body.op(ctx, body.defining_op(value)?).constant_value()?.as_int(ctx)
}

#[test]
fn integer_ops_are_listed_in_the_order_of_their_enum() {
    assert!(INTEGER_OPS.iter().enumerate().all(|(index, row)| row.0 as usize == index));
}
