//! Conversions between integer, index and float types.

#![allow(non_upper_case_globals)]

use std::cmp::Ordering;

use rappel_core::prelude::*;

use super::{FastMath, Overflow, RoundingMode};

const IntegerHolder: TypeRule =
    TypeRule::Is("a signless integer or `index`, or a vector, tensor or memref of those", |ctx, ty| {
        let element = ty.element_or_self(ctx);
        (element == Type::INDEX || element.is_signless_integer(ctx)) && !is_unranked_memref(ctx, ty)
    });
const NumberHolder: TypeRule =
    TypeRule::Is("a signless integer or a float, or a vector, tensor or memref of those", |ctx, ty| {
        let element = ty.element_or_self(ctx);
        (element.is_float() || element.is_signless_integer(ctx)) && !is_unranked_memref(ctx, ty)
    });

fn is_unranked_memref(ctx: &Context, ty: Type) -> bool {
    matches!(ty.kind(ctx), TypeKind::UnrankedMemRef { .. })
}

ops! {
    /// Widens an integer with zeros.
    ExtUI = "arith.extui",
    /// Widens an integer with copies of its sign.
    ExtSI = "arith.extsi" {
        operands { value: FixedIntegerLike }
        results { result: FixedIntegerLike }
        traits [Pure, Elementwise]
        format "$value attr-dict `:` type($value) `to` type($result)"
        verify widens
    }

    /// Drops an integer's high bits.
    TruncI = "arith.trunci" {
        operands { value: FixedIntegerLike }
        attrs { overflow as "overflowFlags": Overflow = Overflow::NONE }
        results { result: FixedIntegerLike }
        traits [Pure, Elementwise]
        format "$value (`overflow` `` $overflow^)? attr-dict `:` type($value) `to` type($result)"
        verify narrows
    }

    /// Converts a float to a wider float type.
    ExtF = "arith.extf" {
        operands { value: FloatLike }
        attrs { fastmath: Option<FastMath> }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$value (`fastmath` `` $fastmath^)? attr-dict `:` type($value) `to` type($result)"
        verify widens
    }

    /// Rounds a float to a narrower float type.
    TruncF = "arith.truncf" {
        operands { value: FloatLike }
        attrs { rounding as "roundingmode": Option<RoundingMode>, fastmath: Option<FastMath> }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$value ($rounding^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($value) `to` type($result)"
        verify narrows
    }

    /// Widens a float and multiplies it by a scale that is a power of two.
    ScalingExtF = "arith.scaling_extf" {
        operands { value: FloatLike, scale: FloatLike }
        attrs { fastmath: Option<FastMath> }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$value `,` $scale (`fastmath` `` $fastmath^)? attr-dict
                `:` type($value) `,` type($scale) `to` type($result)"
        verify widens
    }

    /// Divides a float by a scale that is a power of two, and rounds it to a narrower type.
    ScalingTruncF = "arith.scaling_truncf" {
        operands { value: FloatLike, scale: FloatLike }
        attrs { rounding as "roundingmode": Option<RoundingMode>, fastmath: Option<FastMath> }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$value `,` $scale ($rounding^)? (`fastmath` `` $fastmath^)? attr-dict
                `:` type($value) `,` type($scale) `to` type($result)"
        verify narrows
    }

    /// The float nearest to an unsigned integer.
    UIToFP = "arith.uitofp",
    /// The float nearest to a signed integer.
    SIToFP = "arith.sitofp" {
        operands { value: FixedIntegerLike }
        results { result: FloatLike }
        traits [Pure, Elementwise]
        format "$value attr-dict `:` type($value) `to` type($result)"
        verify keeps_shape
    }

    /// Rounds a float towards zero, to an unsigned integer.
    FPToUI = "arith.fptoui",
    /// Rounds a float towards zero, to a signed integer.
    FPToSI = "arith.fptosi" {
        operands { value: FloatLike }
        results { result: FixedIntegerLike }
        traits [Pure, Elementwise]
        format "$value attr-dict `:` type($value) `to` type($result)"
        verify keeps_shape
    }

    /// Converts between `index` and an integer, widening with the sign.
    IndexCast = "arith.index_cast",
    /// Converts between `index` and an integer, widening with zeros.
    IndexCastUI = "arith.index_castui" {
        operands { value: IntegerHolder }
        results { result: IntegerHolder }
        traits [Pure, Elementwise]
        format "$value attr-dict `:` type($value) `to` type($result)"
        verify has_one_index
    }

    /// Reads the same bits as another type.
    Bitcast = "arith.bitcast" {
        operands { value: NumberHolder }
        results { result: NumberHolder }
        traits [Pure, Elementwise]
        format "$value attr-dict `:` type($value) `to` type($result)"
        verify keeps_width
    }
}

fn source_and_target(cx: &Verifier) -> [Type; 2] {
    [cx.ty(cx.op.operands()[0]), cx.result_type()]
}

/// What `Elementwise` leaves open: memrefs, and the dynamic sizes and encodings of tensors.
fn keeps_shape(cx: &Verifier, (): ()) -> Result<()> {
    let [from, to] = source_and_target(cx);
    let is_kept = match (from.kind(cx.ctx), to.kind(cx.ctx)) {
        (TypeKind::Tensor { shape: a, encoding: first, .. }, TypeKind::Tensor { shape: b, encoding: second, .. }) => {
            a == b && first == second
        }
        (TypeKind::MemRef(MemRefType { shape: a, .. }), TypeKind::MemRef(MemRefType { shape: b, .. })) => {
            a.len() == b.len() && a.iter().zip(b).all(|(a, b)| a == b || [*a, *b].contains(&DYNAMIC))
        }
        (TypeKind::MemRef(_), _) | (_, TypeKind::MemRef(_)) => false,
        _ => from.is_scalar(cx.ctx) == to.is_scalar(cx.ctx),
    };
    ensure!(is_kept, "`{}` and `{}` may differ only in their element type", cx.show(from), cx.show(to));
    Ok(())
}

fn check_widths(cx: &Verifier, wanted: Ordering, relation: &str) -> Result<()> {
    let [from, to] = source_and_target(cx).map(|ty| ty.element_or_self(cx.ctx));
    ensure!(
        to.bit_width(cx.ctx).cmp(&from.bit_width(cx.ctx)) == wanted,
        "the result's `{}` must be {relation} the operand's `{}`",
        cx.show(to),
        cx.show(from)
    );
    keeps_shape(cx, ())
}

fn widens(cx: &Verifier, (): ()) -> Result<()> {
    check_widths(cx, Ordering::Greater, "wider than")
}

fn narrows(cx: &Verifier, (): ()) -> Result<()> {
    check_widths(cx, Ordering::Less, "narrower than")
}

fn keeps_width(cx: &Verifier, (): ()) -> Result<()> {
    check_widths(cx, Ordering::Equal, "as wide as")
}

pub(crate) fn has_one_index(cx: &Verifier, (): ()) -> Result<()> {
    let [from, to] = source_and_target(cx).map(|ty| ty.element_or_self(cx.ctx));
    ensure!(
        (from == Type::INDEX) != (to == Type::INDEX),
        "just one side must be `index`, but this casts `{}` to `{}`",
        cx.show(from),
        cx.show(to)
    );
    keeps_shape(cx, ())
}
