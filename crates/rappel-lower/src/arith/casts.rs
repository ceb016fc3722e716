//! Casts between integers, indices and floats.

use rappel_core::limits::VECTOR_ELEMENTS;
use rappel_dialects::arith::{self, RoundingMode};
use rappel_dialects::llvm;

use super::integer::llvm_overflow;
use super::rounding::{convert, from_integer, nearest};
use crate::elementwise::{add_by_rows, add_on_floats, replace_by};
use crate::formula::Term;
use crate::prelude::*;

pub(super) fn register(table: &mut Patterns) {
    for (def, is_signed) in [
        (arith::ExtSI::DEF, true),
        (arith::ExtUI::DEF, false),
        (arith::IndexCast::DEF, true),
        (arith::IndexCastUI::DEF, false),
    ] {
        add_by_rows(table, def, move |cx, op| lower_resize(cx, op.operands[0], is_signed));
    }
    add_by_rows(table, arith::TruncI::DEF, |cx, op| {
        cx.rename(llvm::Trunc::DEF, op.operands, llvm_overflow(op.ctx, op.props[0]))
    });
    add_by_rows(table, arith::Bitcast::DEF, lower_bitcast);
    add_on_floats(table, arith::FPToSI::DEF, |cx, op| cx.rename(llvm::FPToSI::DEF, op.operands, None));
    add_on_floats(table, arith::FPToUI::DEF, |cx, op| cx.rename(llvm::FPToUI::DEF, op.operands, None));
    add_by_rows(table, arith::SIToFP::DEF, |cx, op| lower_to_float(cx, op, true));
    add_by_rows(table, arith::UIToFP::DEF, |cx, op| lower_to_float(cx, op, false));
    for def in [arith::ExtF::DEF, arith::TruncF::DEF] {
        add_by_rows(table, def, |cx, op| {
            let to = result_format(cx);
            replace_by(cx, op, |[value]| [convert(value, to, rounding_of(op))])
        });
    }
    add_by_rows(table, arith::ScalingExtF::DEF, |cx, op| lower_scaling(cx, op, |value, scale| value * scale));
    add_by_rows(table, arith::ScalingTruncF::DEF, |cx, op| lower_scaling(cx, op, |value, scale| value / scale));
}

fn result_format(cx: &Lowering) -> FloatKind {
    cx.result_type().lane(cx.ctx).as_float().expect("the op gives floats")
}

fn rounding_of(op: Parts) -> RoundingMode {
    op.props[0].and_then(|mode| RoundingMode::from_attr(op.ctx, mode)).unwrap_or(RoundingMode::ToNearestEven)
}

pub(crate) fn lower_resize(cx: &mut Lowering, value: Value, is_signed: bool) -> Result<Outcome> {
    if cx.ty(value).is_memref(cx.ctx) {
        return view_as_result(cx, value);
    }
    let result = cx.resize(value, cx.result_type(), is_signed)?;
    cx.replace(&[result])
}

fn lower_bitcast(cx: &mut Lowering, op: Parts) -> Result<Outcome> {
    let ty = cx.result_type();
    if ty.is_memref(op.ctx) {
        return view_as_result(cx, op.operands[0]);
    }
    replace_by(cx, op, |[value]| [value.reinterpret(ty.lane(op.ctx))])
}

/// A cast of a memref is another view of the same memory.
fn view_as_result(cx: &mut Lowering, memref: Value) -> Result<Outcome> {
    let (ctx, from, to) = (cx.ctx, cx.ty(memref), cx.result_type());
    let width = |ty: Type| ty.element_or_self(ctx).bit_width(ctx).unwrap_or(cx.options.index_width);
    if width(from) != width(to) || from.memory_space(ctx) != to.memory_space(ctx) {
        return cx.refuse("a cast cannot change the width of a memref's elements or its memory space: copy it instead");
    }
    let parts = cx.parts(memref)?;
    let view = cx.join(to, &parts)?;
    cx.replace(&[view])
}

fn lower_to_float(cx: &mut Lowering, op: Parts, is_signed: bool) -> Result<Outcome> {
    let (to, width) = (result_format(cx), cx.ty(op.operands[0]).lane(op.ctx).integer_width(op.ctx));
    // LLVM goes to a 16-bit float by way of `f32`, which rounds twice unless the integer fits there.
    let is_direct = to.width() >= 32 || to == FloatKind::F16 || (to == FloatKind::BF16 && width <= Some(24));
    match is_direct {
        true => cx.rename(if is_signed { llvm::SIToFP::DEF } else { llvm::UIToFP::DEF }, op.operands, None),
        false => replace_by(cx, op, |[value]| [from_integer(value, is_signed, to)]),
    }
}

/// The scale is rounded to a power of two. It is applied in a type where that is exact, so only the last step rounds.
fn lower_scaling(cx: &mut Lowering, op: Parts, apply: for<'f> fn(Term<'f>, Term<'f>) -> Term<'f>) -> Result<Outcome> {
    let to = result_format(cx);
    replace_by(cx, op, |[value, scale]| {
        let wide =
            [to, value.kind()].into_iter().fold(FloatKind::F64, |a, b| if b.width() > a.width() { b } else { a });
        let (value, scale) = (nearest(value, wide), nearest(nearest(scale, FloatKind::F8E8M0FNU), wide));
        [convert(apply(value, spread(scale, value)), to, rounding_of(op))]
    })
}

/// Repeats a scalar in each element, if the other term is a vector of such.
fn spread<'f>(term: Term<'f>, other: Term<'f>) -> Term<'f> {
    if term.ty == other.ty {
        return term;
    }
    other.build(other.lane(), |cx, ty| {
        let position = cx.int(Type::I64, 0);
        let lhs = cx.emit_as(llvm::InsertElement { vector: other.value, value: term.value, position }, ty)?;
        let length = ty.element_count(cx.ctx).filter(|&length| length <= VECTOR_ELEMENTS);
        let Some(length) = length else { bail!("a scalar is spread over at most {VECTOR_ELEMENTS} elements") };
        cx.emit_as(llvm::ShuffleVector { lhs, rhs: lhs, mask: &vec![0; length as usize] }, ty)
    })
}
