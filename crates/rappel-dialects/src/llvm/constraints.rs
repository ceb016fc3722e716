//! What the dialect's ops ask of their operands, results and attributes.

#![allow(non_upper_case_globals)]

use std::marker::PhantomData;

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::declare::constraints::TypeRule::{Exactly, Is};
use rappel_core::prelude::*;

use super::enums::OverflowAttr;
use super::types::*;

pub const Compatible: TypeRule = Is("a type that LLVM has", is_compatible_outside);
pub const Primitive: TypeRule = Is("a type that LLVM has for values", is_primitive);
pub const Loadable: TypeRule = Is("a type that LLVM can keep in memory", is_loadable);
pub const AnyPointer: TypeRule = Is("a pointer", is_pointer);
pub const DefaultPointer: TypeRule = Exactly(|ctx| pointer(ctx, 0));
pub const AnyToken: TypeRule = Exactly(|ctx| Token {}.intern(ctx));
pub const Aggregate: TypeRule = Is("a struct or an array", is_aggregate);
pub const NonAggregate: TypeRule = Is("a type that LLVM has, other than a struct or an array", |ctx, ty| {
    is_compatible_outside(ctx, ty) && !is_aggregate(ctx, ty)
});
pub const LlvmFloat: TypeRule = Is("a float that LLVM has", is_float);
pub const LlvmVector: TypeRule = Is("a 1-D vector of integers, floats or pointers", is_vector);
pub const Bools: TypeRule = Is("`i1` or a 1-D vector of it", |ctx, ty| scalar_of(ctx, ty) == Type::I1);
pub const Integers: TypeRule = Is("a signless integer or a 1-D vector of those", |ctx, ty| {
    ty.is_signless_integer(ctx) || scalar_of(ctx, ty).is_signless_integer(ctx)
});
pub const Floats: TypeRule =
    Is("a float that LLVM has or a 1-D vector of those", |ctx, ty| is_float(ctx, scalar_of(ctx, ty)));
pub const Pointers: TypeRule = Is("a pointer or a 1-D vector of those", |ctx, ty| is_pointer(ctx, scalar_of(ctx, ty)));
pub const IntegersOrPointers: TypeRule = Is("a signless integer, a pointer or a 1-D vector of those", |ctx, ty| {
    let scalar = scalar_of(ctx, ty);
    scalar.is_signless_integer(ctx) || is_pointer(ctx, scalar)
});

/// The element of a vector that LLVM has, and any other type itself.
#[inline]
pub fn scalar_of(ctx: &Context, ty: Type) -> Type {
    match ty.as_vector(ctx) {
        Some(vector) if is_vector(ctx, ty) => vector.element,
        _ => ty,
    }
}

fn is_primitive(ctx: &Context, ty: Type) -> bool {
    is_compatible_outside(ctx, ty) && !ty.is::<Void>(ctx) && !ty.is::<Function>(ctx)
}

fn is_loadable(ctx: &Context, ty: Type) -> bool {
    match ty.kind(ctx) {
        TypeKind::Record { def, .. } if def == Pointer::DEF => true,
        TypeKind::Record { def, .. } if def == Struct::DEF => struct_body(ctx, ty).is_some(),
        _ => is_primitive(ctx, ty) && ty.get::<TargetExt>(ctx).is_none_or(|target| target.lives_in_memory(ctx)),
    }
}

fn as_function_type(ctx: &Context, attr: Attr) -> Option<Type> {
    attr.as_type().filter(|ty| ty.is::<Function>(ctx))
}

/// An attribute that holds an `!llvm.func`.
pub struct FunctionType;

rappel_core::field_types! {
    FunctionType => Type, Codec::new("an `!llvm.func`", |ctx, attr| as_function_type(ctx, attr).is_some()),
        |_, attr| attr.as_type(), |ty, _| Some(ty.into());
}

checked_attrs! {
    /// A float of any type.
    FloatAttr = Codec::new("a float", |ctx, attr| attr.as_float_bits(ctx).is_some());
}

/// Flags that MLIR keeps as a native property. Any integer may stand for them, and so may `#llvm.overflow`.
pub struct Native<E>(PhantomData<E>);

impl<E: Enumeration> FieldType for Native<E> {
    type Value = E;
    const CODEC: Codec = Codec {
        native: Some(|ctx, attr| {
            let bits = OverflowAttr::from_attr(ctx, attr).map(|flags| flags.bits() as i64).or(attr.as_int(ctx));
            bits.map_or(attr, |bits| ctx.int(Type::I32, bits))
        }),
        ..E::CODEC
    };

    #[inline]
    fn blank() -> E {
        E::blank()
    }
}

impl<'a, E: Enumeration> Field<'a> for Native<E> {
    #[inline]
    fn decode(ctx: &'a Context, attr: Attr) -> E {
        E::decode_attr(ctx, attr)
    }

    #[inline]
    fn encode(value: E, ctx: &Context) -> Option<Attr> {
        Some(value.intern(ctx))
    }
}
