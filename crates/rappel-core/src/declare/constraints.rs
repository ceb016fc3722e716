//! What a declaration may ask of an operand's or a result's type. A dialect can define more of its own.

#![allow(non_upper_case_globals)]

use super::position_of;
use crate::ir::{Context, Type, TypeKind};

/// What a declaration asks of an operand's or a result's type.
#[derive(Clone, Copy)]
pub enum TypeRule {
    /// A description for messages, such as "a float", and the test.
    Is(&'static str, fn(&Context, Type) -> bool),
    /// One type, which the syntax need not spell.
    Exactly(fn(&Context) -> Type),
    /// A function of another field's type, which the syntax need not spell either.
    /// Between two lists it holds item by item.
    Derived(Derivation, Source),
}

/// How one type follows from another.
#[derive(Clone, Copy)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Derivation {
    Same,
    /// A description such as "the element type", and the function, which gives `None` for an unfit type.
    By(&'static str, fn(&Context, Type) -> Option<Type>),
}

/// A field of the declaration, by its index.
#[derive(Clone, Copy, PartialEq, Eq)]
#[allow(missing_docs)]
pub enum Source {
    Operand(usize),
    Result(usize),
    Attr(usize),
}

impl Source {
    /// The field called `name`, among the names of a declaration's operands, results and attributes.
    pub const fn named([operands, results, attrs]: [&[&str]; 3], name: &str) -> Self {
        match (position_of(operands, name), position_of(results, name), position_of(attrs, name)) {
            (Some(index), ..) => Self::Operand(index),
            (_, Some(index), _) => Self::Result(index),
            (.., Some(index)) => Self::Attr(index),
            _ => panic!("a clause names a field that is not declared"),
        }
    }
}

impl Derivation {
    /// The rule that derives a type from that of the field which [`Source::named`] finds.
    pub const fn of(self, names: [&[&str]; 3], name: &str) -> TypeRule {
        TypeRule::Derived(self, Source::named(names, name))
    }

    /// The type that follows from `ty`, if that is fit.
    #[inline]
    pub fn apply(self, ctx: &Context, ty: Type) -> Option<Type> {
        match self {
            Self::Same => Some(ty),
            Self::By(_, derive) => derive(ctx, ty),
        }
    }
}

impl TypeRule {
    pub(crate) fn same_as(self) -> Option<Source> {
        match self {
            Self::Derived(Derivation::Same, source) => Some(source),
            _ => None,
        }
    }
}

use TypeRule::{Exactly, Is};

/// The type of another field.
pub const SameAs: Derivation = Derivation::Same;
/// The element type of another field.
pub const ElementOf: Derivation = Derivation::By("the element type", |ctx, ty| ty.element(ctx));
/// `i1`, in the shape of another field.
pub const BoolsLike: Derivation = Derivation::By("`i1` in the shape", |ctx, ty| Some(ty.with_element(ctx, Type::I1)));

/// `i1`
pub const I1: TypeRule = Exactly(|_| Type::I1);
/// `i8`
pub const I8: TypeRule = Exactly(|_| Type::I8);
/// `i32`
pub const I32: TypeRule = Exactly(|_| Type::I32);
/// `i64`
pub const I64: TypeRule = Exactly(|_| Type::I64);
/// `index`
pub const Index: TypeRule = Exactly(|_| Type::INDEX);

/// Any type.
pub const Any: TypeRule = Is("any type", |_, _| true);
/// An integer of any signedness.
pub const AnyInteger: TypeRule = Is("an integer", |ctx, ty| ty.is_integer(ctx));
/// An integer such as `i32`.
pub const SignlessInteger: TypeRule = Is("a signless integer", |ctx, ty| ty.is_signless_integer(ctx));
/// A signless integer or `index`.
pub const SignlessOrIndex: TypeRule = Is("a signless integer or `index`", is_signless_or_index);
/// A float.
pub const AnyFloat: TypeRule = Is("a float", |_, ty| ty.is_float());
/// A vector.
pub const AnyVector: TypeRule = Is("a vector", |ctx, ty| ty.as_vector(ctx).is_some());
/// A tensor, ranked or not.
pub const AnyTensor: TypeRule = Is("a tensor", |ctx, ty| ty.is_tensor(ctx));
/// A ranked tensor.
pub const RankedTensor: TypeRule = Is("a ranked tensor", |ctx, ty| matches!(ty.kind(ctx), TypeKind::Tensor { .. }));
/// A ranked memref.
pub const RankedMemRef: TypeRule = Is("a ranked memref", |ctx, ty| ty.as_memref(ctx).is_some());
/// A memref, ranked or not.
pub const AnyMemRef: TypeRule = Is("a memref", |ctx, ty| ty.is_memref(ctx));
/// A memref with a strided layout.
pub const StridedMemRef: TypeRule = Is("a memref with a strided layout", |ctx, ty| {
    ty.as_memref(ctx).is_some_and(|memref| memref.strides(ctx).is_some())
});
/// A function type.
pub const AnyFunction: TypeRule = Is("a function type", |ctx, ty| matches!(ty.kind(ctx), TypeKind::Function { .. }));
/// `i1`, or a vector or tensor of it.
pub const BoolLike: TypeRule = Is("`i1`, or a vector or tensor of it", |ctx, ty| ty.lane(ctx) == Type::I1);
/// A float, or a vector or tensor of floats.
pub const FloatLike: TypeRule = Is("a float, or a vector or tensor of floats", |ctx, ty| ty.lane(ctx).is_float());
/// A signless integer or `index`, or a vector or tensor of those.
pub const IntegerLike: TypeRule = Is("a signless integer or `index`, or a vector or tensor of those", |ctx, ty| {
    is_signless_or_index(ctx, ty.lane(ctx))
});
/// A signless integer, or a vector or tensor of those.
pub const FixedIntegerLike: TypeRule =
    Is("a signless integer, or a vector or tensor of those", |ctx, ty| ty.lane(ctx).is_signless_integer(ctx));

fn is_signless_or_index(ctx: &Context, ty: Type) -> bool {
    ty == Type::INDEX || ty.is_signless_integer(ctx)
}
