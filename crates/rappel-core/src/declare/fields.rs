//! The types that a declaration may give an attribute or a parameter. A dialect can define more of its own.
//!
//! | declared as | field holds | stored as |
//! | --- | --- | --- |
//! | `i8`, `i32`, `u32`, `i64`, `u64`, `bool` | the same | an integer of that width |
//! | [`Unit`] | `bool` | a unit attribute, or nothing |
//! | `Name`, `Type`, `Attr` | the same | a string, a type, any attribute |
//! | [`SymbolName`] | `Name` | `@name` |
//! | `&'a [i64]`, `&'a [i32]` | the same | `array<i64: …>`, spelled `[…]` in a format |
//! | `&'a [Attr]` | the same | `[…]` |
//! | `AffineMap<'a>`, `IntegerSet<'a>` | the same | the same |
//! | an enum or flags | the same | as it was declared |
//! | [`Keyword<E>`] | `E` | as `E`, but spelled without angle brackets |
//! | [`Is<R>`] | `Attr` | a dialect's attribute `R` |
//! | [`TypedAttr`], [`SymbolRef`], and others from [`checked_attrs!`](crate::checked_attrs) | `Attr` | the same |
//! | `Option<T>` | `Option` of `T`'s | `T`, or nothing |

use std::marker::PhantomData;

use super::{Enumeration, Record};
use crate::diagnostic::Result;
use crate::ensure;
use crate::ir::{AffineMap, Attr, AttrKind, Context, IntegerSet, Name, Type};
use crate::text::{Parser, Printer};

/// A declared attribute of an op, or a parameter of a dialect's type or attribute.
pub struct AttrField {
    /// The name in MLIR.
    pub name: &'static str,
    /// The name in the struct and in formats.
    pub field: &'static str,
    /// How it is checked and spelled.
    pub codec: Codec,
    /// Gives the value that it has where it is absent.
    pub default: Option<fn(&Context) -> Option<Attr>>,
    /// Whether the generic form shows the default.
    pub shows_default: bool,
}

/// How a field is checked, and how a format spells it.
#[derive(Clone, Copy)]
pub struct Codec {
    /// For messages, such as "a string".
    pub what: &'static str,
    /// Whether an attribute is of this kind.
    pub accepts: fn(&Context, Attr) -> bool,
    /// Reads one where a format names the field.
    pub parse: fn(&mut Parser) -> Result<Attr>,
    /// Writes what `parse` reads.
    pub print: fn(&mut Printer, Attr),
    /// Whether the field may be absent.
    pub is_optional: bool,
    /// Whether all that it says is that it is there.
    pub is_unit: bool,
    /// For what MLIR calls a native property: only `<{…}>` names it, and this gives the form in which it is kept.
    pub native: Option<fn(&Context, Attr) -> Attr>,
}

/// A type that a declaration may give an attribute or a parameter. [`field_types!`](crate::field_types) makes one.
pub trait FieldType {
    /// What the struct holds.
    type Value: Copy;
    /// How it is checked and spelled.
    const CODEC: Codec;

    /// The value where the attribute is absent, or a builder does not say.
    fn blank() -> Self::Value;
}

/// Goes between a [`FieldType`]'s value and its attribute.
pub trait Field<'a>: FieldType {
    /// `attr` is one that the codec accepts.
    fn decode(ctx: &'a Context, attr: Attr) -> Self::Value;
    /// `None` leaves the attribute out.
    fn encode(value: Self::Value, ctx: &Context) -> Option<Attr>;
}

impl Codec {
    /// Spelled as any attribute is.
    pub const fn new(what: &'static str, accepts: fn(&Context, Attr) -> bool) -> Self {
        Self {
            what,
            accepts,
            parse: |p| p.attr(),
            print: |p, attr| _ = p.attr(attr),
            is_optional: false,
            is_unit: false,
            native: None,
        }
    }

    /// With this syntax in a format.
    pub const fn spelled(self, parse: fn(&mut Parser) -> Result<Attr>, print: fn(&mut Printer, Attr)) -> Self {
        Self { parse, print, ..self }
    }
}

impl AttrField {
    /// A field of this type, with the same name in MLIR.
    pub const fn of<T: FieldType>(name: &'static str) -> Self {
        Self { name, field: name, codec: T::CODEC, default: None, shows_default: false }
    }

    /// Gives it another name in MLIR.
    pub const fn spelled(self, name: &'static str) -> Self {
        Self { name, ..self }
    }

    /// Gives it a default.
    pub const fn with_default(self, default: fn(&Context) -> Option<Attr>, shows_default: bool) -> Self {
        Self { default: Some(default), shows_default, ..self }
    }

    /// Whether it is optional, or has a default.
    #[inline]
    pub const fn may_be_absent(&self) -> bool {
        self.codec.is_optional || self.default.is_some()
    }

    /// Its default, if it has one.
    pub fn default_value(&self, ctx: &Context) -> Option<Attr> {
        self.default?(ctx)
    }

    /// The slot's value, unless it is absent or the default.
    #[inline]
    pub fn unless_default(&self, ctx: &Context, slot: Option<Attr>) -> Option<Attr> {
        slot.filter(|_| slot != self.default_value(ctx))
    }

    /// Says what is wrong with a value for it, if anything is.
    #[inline]
    pub fn check(&self, ctx: &Context, value: Attr) -> Result<()> {
        ensure!(
            (self.codec.accepts)(ctx, value),
            "`{}` must be {}, not `{}`",
            self.name,
            self.codec.what,
            ctx.show(value)
        );
        Ok(())
    }
}

/// Declares field types: `Type => Value, codec, |ctx, attr| decode, |value, ctx| encode;`
#[macro_export]
macro_rules! field_types {
    ($($type:ty => $value:ty, $codec:expr, $decode:expr, $encode:expr;)*) => {$(
        #[allow(clippy::extra_unused_lifetimes)]
        impl<'a> $crate::declare::fields::FieldType for $type {
            type Value = $value;
            const CODEC: $crate::declare::Codec = $codec;

            #[inline]
            fn blank() -> $value {
                Default::default()
            }
        }

        impl<'a> $crate::declare::fields::Field<'a> for $type {
            #[inline]
            fn decode(ctx: &'a $crate::ir::Context, attr: $crate::ir::Attr) -> $value {
                let decode: fn(&'a $crate::ir::Context, $crate::ir::Attr) -> Option<$value> = $decode;
                decode(ctx, attr).unwrap_or_default()
            }

            #[inline]
            fn encode(value: $value, ctx: &$crate::ir::Context) -> Option<$crate::ir::Attr> {
                let encode: fn($value, &$crate::ir::Context) -> Option<$crate::ir::Attr> = $encode;
                encode(value, ctx)
            }
        }
    )*};
}

/// Declares field types that hold the `Attr` itself: `/// doc` `Name = codec;`
#[macro_export]
macro_rules! checked_attrs {
    ($($(#[$doc:meta])* $name:ident = $codec:expr;)*) => {$(
        $(#[$doc])*
        pub struct $name;

        $crate::field_types!($name => $crate::ir::Attr, $codec, |_, attr| Some(attr), |attr, _| Some(attr););
    )*};
}

macro_rules! integers {
    ($($type:ty, $mlir:ident, $what:literal;)*) => {$(
        field_types! {
            $type => $type,
            Codec::new($what, |ctx, attr| matches!(attr.kind(ctx), AttrKind::Int { ty: Type::$mlir, .. }))
                .spelled(|p| p.attr_of_type(Type::$mlir), |p, attr| _ = p.attr_without_type(attr)),
            |ctx, attr| attr.as_int(ctx).map(|value| value as $type),
            |value, ctx| Some(ctx.int(Type::$mlir, value as i64));
        }
    )*};
}

integers! {
    i8, I8, "an `i8`";
    i32, I32, "an `i32`";
    u32, I32, "an `i32`";
    i64, I64, "an `i64`";
    u64, I64, "an `i64`";
}

/// An attribute that is either there or not.
pub struct Unit;

/// `@name`, with no nested part.
pub struct SymbolName;

field_types! {
    bool => bool, Codec::new("`true` or `false`", |_, attr| attr.as_bool().is_some()),
        |_, attr| attr.as_bool(), |value, _| Some(value.into());
    Unit => bool, Codec { is_optional: true, is_unit: true, ..Codec::new("without a value", |_, attr| attr == Attr::UNIT) },
        |_, _| Some(true), |value, _| value.then_some(Attr::UNIT);
    Attr => Attr, Codec::new("an attribute", |_, _| true), |_, attr| Some(attr), |attr, _| Some(attr);
    Name => Name, Codec::new("a string", |_, attr| attr.as_string().is_some())
        .spelled(|p| p.attr_of_type(Type::NONE), |p, attr| _ = p.attr(attr)),
        |_, attr| attr.as_string(), |text, _| Some(text.into());
    Type => Type, Codec::new("a type", |_, attr| attr.as_type().is_some()), |_, attr| attr.as_type(), |ty, _| Some(ty.into());
    SymbolName => Name, Codec::new("a symbol such as `@name`", |ctx, attr| attr.as_flat_symbol(ctx).is_some()),
        |ctx, attr| attr.as_flat_symbol(ctx), |name, ctx| Some(ctx.symbol_ref(name));
    &'a [i64] => &'a [i64], Codec::new("an `array<i64>`", |ctx, attr| attr.as_i64_array(ctx).is_some())
        .spelled(|p| p.bracketed_array(Type::I64), |p, attr| _ = p.bracketed_array(attr)),
        |ctx, attr| attr.as_i64_array(ctx), |items, ctx| Some(ctx.i64_array(items));
    &'a [i32] => &'a [i32], Codec::new("an `array<i32>`", |ctx, attr| attr.as_i32_array(ctx).is_some())
        .spelled(|p| p.bracketed_array(Type::I32), |p, attr| _ = p.bracketed_array(attr)),
        |ctx, attr| attr.as_i32_array(ctx), |items, ctx| Some(ctx.i32_array(items));
    &'a [Attr] => &'a [Attr], Codec::new("an array", |ctx, attr| attr.as_array(ctx).is_some()),
        |ctx, attr| attr.as_array(ctx), |items, ctx| Some(ctx.array(items));
    AffineMap<'a> => AffineMap<'a>, Codec::new("an affine map", |ctx, attr| attr.as_affine_map(ctx).is_some()),
        |ctx, attr| attr.as_affine_map(ctx), |map, ctx| Some(map.intern(ctx));
    IntegerSet<'a> => IntegerSet<'a>, Codec::new("an integer set", |ctx, attr| attr.as_integer_set(ctx).is_some()),
        |ctx, attr| attr.as_integer_set(ctx), |set, ctx| Some(set.intern(ctx));
}

checked_attrs! {
    /// An attribute that has a type.
    TypedAttr = Codec::new("an attribute with a type", |ctx, attr| attr.ty(ctx).is_some());
    /// `@name` or `@outer::@inner`.
    SymbolRef = Codec::new("a symbol reference", |ctx, attr| matches!(attr.kind(ctx), AttrKind::SymbolRef { .. }));
    /// The attributes of a function's or a call's arguments or results.
    Dictionaries = Codec::new("an array of dictionaries", |ctx, attr| all_items(ctx, attr, |item| item.as_dictionary(ctx).is_some()));
}

/// Whether `attr` is an array whose items all pass the test.
pub fn all_items(ctx: &Context, attr: Attr, test: impl Fn(Attr) -> bool) -> bool {
    attr.as_array(ctx).is_some_and(|items| items.iter().copied().all(test))
}

impl<T: FieldType> FieldType for Option<T> {
    type Value = Option<T::Value>;
    const CODEC: Codec = Codec { is_optional: true, ..T::CODEC };

    #[inline]
    fn blank() -> Self::Value {
        None
    }
}

impl<'a, T: Field<'a>> Field<'a> for Option<T> {
    #[inline]
    fn decode(ctx: &'a Context, attr: Attr) -> Self::Value {
        Some(T::decode(ctx, attr))
    }

    #[inline]
    fn encode(value: Self::Value, ctx: &Context) -> Option<Attr> {
        T::encode(value?, ctx)
    }
}

/// An attribute that a dialect declares as `R`. A format spells it without its `#dialect.name`.
pub struct Is<R>(PhantomData<R>);

impl<'a, R: Record<'a, Handle = Attr>> FieldType for Is<R> {
    type Value = Attr;
    const CODEC: Codec = Codec::new(R::WHAT, |ctx, attr| attr.is::<R>(ctx))
        .spelled(|p| p.stripped_attr(R::def()), |p, attr| _ = p.stripped_attr(attr));

    fn blank() -> Attr {
        Attr::UNIT
    }
}

impl<'a, R: Record<'a, Handle = Attr>> Field<'a> for Is<R> {
    fn decode(_: &'a Context, attr: Attr) -> Attr {
        attr
    }

    fn encode(value: Attr, _: &Context) -> Option<Attr> {
        Some(value)
    }
}

/// An enum that a format spells as its bare keyword, however it is stored.
pub struct Keyword<E>(PhantomData<E>);

impl<E: Enumeration> FieldType for Keyword<E> {
    type Value = E;
    const CODEC: Codec = E::CODEC.spelled(
        |p| p.enumeration::<E>().map(|value| value.intern(p.ctx)),
        |p, attr| _ = p.enumeration(E::decode_attr(p.ctx, attr)),
    );

    fn blank() -> E {
        E::blank()
    }
}

impl<'a, E: Enumeration> Field<'a> for Keyword<E> {
    fn decode(ctx: &'a Context, attr: Attr) -> E {
        E::decode_attr(ctx, attr)
    }

    fn encode(value: E, ctx: &Context) -> Option<Attr> {
        Some(value.intern(ctx))
    }
}
