//! The dialect's type constraints, and those that only intrinsics have.

#![allow(non_upper_case_globals)]

use rappel_core::declare::constraints::TypeRule::{self, Is};
use rappel_core::ir::{Context, Type};

pub(super) use crate::llvm::constraints::*;
use crate::llvm::{is_pointer, is_vector};

pub(super) const Mask: TypeRule = Is("a 1-D vector of `i1`", |ctx, ty| element(ctx, ty) == Type::I1);
pub(super) const IntegerVector: TypeRule =
    Is("a 1-D vector of signless integers", |ctx, ty| element(ctx, ty).is_signless_integer(ctx));
pub(super) const FloatVector: TypeRule = Is("a 1-D vector of floats", |ctx, ty| element(ctx, ty).is_float());
pub(super) const PointerVector: TypeRule = Is("a 1-D vector of pointers", |ctx, ty| is_pointer(ctx, element(ctx, ty)));
pub(super) const AnyIntegers: TypeRule =
    Is("an integer or a 1-D vector of those", |ctx, ty| scalar_of(ctx, ty).is_integer(ctx));

/// `none` for what is not a vector that LLVM has.
fn element(ctx: &Context, ty: Type) -> Type {
    if is_vector(ctx, ty) { ty.lane(ctx) } else { Type::NONE }
}
