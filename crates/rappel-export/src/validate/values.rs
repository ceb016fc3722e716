//! Casts, selections, aggregates and memory.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::Checker;
use super::types::{check_is_plain, check_is_value, has_zero};

/// How many lanes a vector has, and whether that is scaled. `None` for other types.
#[inline]
fn lanes(ctx: &Context, ty: Type) -> Option<(i64, bool)> {
    ty.as_vector(ctx).map(|vector| (vector.shape.first().copied().unwrap_or(1), vector.is_scalable()))
}

/// The width of a number, or of the numbers in a vector.
fn lane_width(ctx: &Context, ty: Type) -> Option<u32> {
    let lane = ty.lane(ctx);
    lane.bit_width(ctx).or(lane.is::<llvm::PpcFp128>(ctx).then_some(128))
}

fn cast_types(cx: &Checker) -> (Type, Type) {
    (cx.ty(cx.op.operands()[0]), cx.result_type())
}

pub(super) fn keeps_shape(cx: &mut Checker, _: ()) -> Result<()> {
    let (ctx, (from, to)) = (cx.ctx, cast_types(cx));
    ensure!(lanes(ctx, from) == lanes(ctx, to), "`{}` and `{}` must have the same shape", ctx.show(from), ctx.show(to));
    Ok(())
}

// A cast to the same type is left out, so it passes.

pub(super) fn narrows(cx: &mut Checker, _: ()) -> Result<()> {
    let (ctx, (from, to)) = (cx.ctx, cast_types(cx));
    let is_narrower = lane_width(ctx, to) < lane_width(ctx, from);
    ensure!(is_narrower || from == to, "`{}` is not narrower than `{}`", ctx.show(to), ctx.show(from));
    keeps_shape(cx, ())
}

pub(super) fn widens(cx: &mut Checker, _: ()) -> Result<()> {
    let (ctx, (from, to)) = (cx.ctx, cast_types(cx));
    let is_wider = lane_width(ctx, to) > lane_width(ctx, from);
    ensure!(is_wider || from == to, "`{}` is not wider than `{}`", ctx.show(to), ctx.show(from));
    keeps_shape(cx, ())
}

pub(super) fn keeps_size(cx: &mut Checker, _: ()) -> Result<()> {
    const TILE_BITS: u32 = 8192;
    let (ctx, (from, to)) = (cx.ctx, cast_types(cx));
    if from == to || llvm::is_pointer(ctx, from.lane(ctx)) {
        return keeps_shape(cx, ());
    }
    let size = |ty: Type| {
        let (count, is_scalable) = lanes(ctx, ty).unwrap_or((1, false));
        let width = lane_width(ctx, ty).or(ty.is::<llvm::X86Amx>(ctx).then_some(TILE_BITS))?;
        Some((i128::from(count) * i128::from(width), is_scalable))
    };
    let agree = size(from).is_some() && size(from) == size(to);
    ensure!(agree, "`{}` and `{}` must have the same number of bits", ctx.show(from), ctx.show(to));
    Ok(())
}

pub(super) fn check_select(cx: &mut Checker, op: llvm::Select) -> Result<()> {
    let (ctx, ty) = (cx.ctx, cx.result_type());
    let agree = lanes(ctx, cx.ty(op.condition)).is_none_or(|condition| Some(condition) == lanes(ctx, ty));
    ensure!(agree, "a vector of conditions must have the shape of the values, `{}`", ctx.show(ty));
    check_is_plain(ctx, ty)
}

pub(super) fn check_shuffle(cx: &mut Checker, op: llvm::ShuffleVector) -> Result<()> {
    let (count, _) = lanes(cx.ctx, cx.ty(op.lhs)).unwrap_or_default();
    ensure!(count < 1 << 30, "LLVM shuffles only vectors of fewer than 2^30 lanes, which is the limit");
    if let Some(lane) = op.mask.iter().find(|&&lane| !(-1..count.saturating_mul(2)).contains(&lane.into())) {
        bail!("the two vectors have {count} lanes each, so there is no lane {lane}");
    }
    Ok(())
}

fn check_position(position: &[i64]) -> Result<()> {
    ensure!(!position.is_empty(), "the position needs at least one index");
    Ok(())
}

pub(super) fn check_extract(_: &mut Checker, op: llvm::ExtractValue) -> Result<()> {
    check_position(op.position)
}

pub(super) fn check_insert(_: &mut Checker, op: llvm::InsertValue) -> Result<()> {
    check_position(op.position)
}

pub(super) fn gives_a_value(cx: &mut Checker, _: ()) -> Result<()> {
    let (ctx, ty) = (cx.ctx, cx.result_type());
    ensure!(!cx.op.is::<llvm::Zero>() || has_zero(ctx, ty), "`{}` has no zero", ctx.show(ty));
    check_is_value(ctx, ty)
}

pub(super) fn check_alloca(cx: &mut Checker, op: llvm::Alloca) -> Result<()> {
    let shuns_stack = cx.check_sized(op.element)?.shuns_stack || op.element.is::<llvm::X86Amx>(cx.ctx);
    ensure!(!shuns_stack, "`{}` cannot be kept on the stack", cx.ctx.show(op.element));
    Ok(())
}

pub(super) fn check_address(cx: &mut Checker, op: llvm::GetElementPtr) -> Result<()> {
    let (ctx, base, result) = (cx.ctx, cx.ty(op.base), cx.result_type());
    let is_scalable_struct = cx.check_sized(op.element)?.is_scalable && op.element.is::<llvm::Struct>(ctx);
    ensure!(!is_scalable_struct, "the fields of a struct of scalable vectors have no fixed offsets");
    let mut shapes = cx.op.operand_types().filter_map(|ty| lanes(ctx, ty));
    let shape = shapes.next();
    ensure!(shapes.all(|other| Some(other) == shape), "the vectors among the operands must have one shape");
    ensure!(lanes(ctx, result) == shape, "the result must be a vector just if an operand is, and of that shape");
    ensure!(
        result == base || result.lane(ctx) == base.lane(ctx),
        "the result must be in the address space of the base"
    );
    Ok(())
}

pub(super) fn check_load(cx: &mut Checker, _: ()) -> Result<()> {
    cx.check_sized(cx.result_type()).map(drop)
}

pub(super) fn check_store(cx: &mut Checker, op: llvm::Store) -> Result<()> {
    cx.check_sized(cx.ty(op.value)).map(drop)
}
