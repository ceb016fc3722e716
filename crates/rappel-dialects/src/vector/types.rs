//! The constraints that vector ops share, and arithmetic on shapes.

#![allow(non_upper_case_globals)]

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::*;

pub const RankedVector: TypeRule = TypeRule::Is("a vector of rank 1 or more", |ctx, ty| is(ctx, ty, |v| v.rank() > 0));
pub const FixedVector: TypeRule =
    TypeRule::Is("a vector that is not scalable", |ctx, ty| is(ctx, ty, |v| !v.is_scalable()));
pub const Row: TypeRule = TypeRule::Is("a vector of rank 1", |ctx, ty| is(ctx, ty, |v| v.rank() == 1));
pub const ScalableRow: TypeRule =
    TypeRule::Is("a scalable vector of rank 1", |ctx, ty| is(ctx, ty, |v| v.scalable == [true]));
pub const FloatVector: TypeRule = TypeRule::Is("a vector of floats", |ctx, ty| is(ctx, ty, |v| v.element.is_float()));
pub const AnyMask: TypeRule = TypeRule::Is("a vector of `i1`", |ctx, ty| is(ctx, ty, |v| v.element == Type::I1));
pub const RankedMask: TypeRule = TypeRule::Is("a vector of `i1` of rank 1 or more", |ctx, ty| is(ctx, ty, is_mask));
pub const FixedMask: TypeRule = TypeRule::Is("a vector of `i1` of rank 1 or more that is not scalable", |ctx, ty| {
    is(ctx, ty, |v| is_mask(v) && !v.is_scalable())
});
pub const RankedBuffer: TypeRule = TypeRule::Is("a ranked memref or tensor", |ctx, ty| {
    matches!(ty.kind(ctx), TypeKind::MemRef(_) | TypeKind::Tensor { .. })
});

pub fn is(ctx: &Context, ty: Type, test: impl FnOnce(VectorType) -> bool) -> bool {
    ty.as_vector(ctx).is_some_and(test)
}

fn is_mask(vector: VectorType) -> bool {
    vector.rank() > 0 && vector.element == Type::I1
}

checked_attrs! {
    /// `[1, 2]`
    Integers = Codec::new("an array of `i64`", |ctx, attr| {
        fields::all_items(ctx, attr, |item| matches!(item.kind(ctx), AttrKind::Int { ty: Type::I64, .. }))
    });
    /// `[true, false]`
    Bools = Codec::new("an array of `true` and `false`", |ctx, attr| {
        fields::all_items(ctx, attr, |item| item.as_bool().is_some())
    });
}

/// The items of an array of integers or of booleans.
pub fn integers(ctx: &Context, array: Attr) -> SmallVec<[i64; 6]> {
    array.as_array(ctx).unwrap_or_default().iter().filter_map(|item| item.as_int(ctx)).collect()
}

/// A size, and whether it is scalable.
pub type Dimension = (i64, bool);

/// A vector type. Any other counts as the element of a vector with no dimension.
#[inline]
pub fn vector_of(ctx: &Context, ty: Type) -> VectorType<'_> {
    ty.as_vector(ctx).unwrap_or(VectorType { shape: &[], scalable: &[], element: ty })
}

/// The vector's dimensions, from the outermost.
pub fn dimensions(vector: VectorType) -> SmallVec<[Dimension; 4]> {
    vector.shape.iter().copied().zip(vector.scalable.iter().copied()).collect()
}

/// The vector type with these dimensions.
pub fn vector_with(ctx: &Context, dimensions: impl IntoIterator<Item = Dimension>, element: Type) -> Type {
    let (shape, scalable): (SmallVec<[i64; 6]>, SmallVec<[bool; 6]>) = dimensions.into_iter().unzip();
    VectorType { shape: &shape, scalable: &scalable, element }.intern(ctx)
}

/// The type of a value, as [`vector_of`] sees it.
#[inline]
pub fn operand<'a>(cx: &Verifier<'a>, value: Value) -> VectorType<'a> {
    vector_of(cx.ctx, cx.ty(value))
}

/// The type of the first result, as [`vector_of`] sees it.
#[inline]
pub fn result<'a>(cx: &Verifier<'a>) -> VectorType<'a> {
    vector_of(cx.ctx, cx.result_type())
}

pub fn check_type(cx: &Verifier, what: &str, found: Type, wanted: Type) -> Result<()> {
    ensure!(found == wanted, "{what} must be `{}`, but it is `{}`", cx.show(wanted), cx.show(found));
    Ok(())
}

pub fn check_result(cx: &Verifier, wanted: Type) -> Result<()> {
    check_type(cx, "the result", cx.result_type(), wanted)
}

pub fn check_same_element(cx: &Verifier, a: Type, b: Type) -> Result<()> {
    let agree = a.element_or_self(cx.ctx) == b.element_or_self(cx.ctx);
    ensure!(agree, "`{}` and `{}` must have the same element type", cx.show(a), cx.show(b));
    Ok(())
}

/// Checks that the first operand and the first result have one element type.
pub fn keeps_element(cx: &Verifier, _: ()) -> Result<()> {
    check_same_element(cx, cx.ty(cx.op.operands()[0]), cx.result_type())
}

/// The bits in the last dimension, by MLIR's default data layout: `index` and pointers have 64.
pub fn row_bits(ctx: &Context, ty: Type) -> u128 {
    let vector = vector_of(ctx, ty);
    let width = match vector.element.complex_part(ctx) {
        Some(part) => 2 * row_bits(ctx, part),
        None => vector.element.bit_width(ctx).unwrap_or(64).into(),
    };
    width * vector.shape.last().map_or(1, |&size| size as u128)
}
