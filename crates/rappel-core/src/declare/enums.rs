//! Enums and sets of flags as attributes.

use super::RecordDef;
use super::fields::FieldType;
use crate::ir::{Attr, AttrKind, Context, Type};

/// What [`enums!`](crate::enums) or [`flags!`](crate::flags) makes of a declaration.
pub struct EnumDef {
    /// Keywords and values. Of flags, a case that covers several comes after those.
    pub cases: &'static [(&'static str, u64)],
    /// For flags: what stands between two.
    pub separator: Option<&'static str>,
    /// The integer type that holds the value.
    pub ty: Type,
    /// The dialect attribute that wraps that integer, if any.
    pub record: Option<&'static RecordDef>,
}

/// A type declared with [`enums!`](crate::enums) or [`flags!`](crate::flags).
pub trait Enumeration: FieldType<Value = Self> + Copy + 'static {
    /// Its declaration.
    fn def() -> &'static EnumDef;
    /// The value with this number, if there is one.
    fn from_bits(bits: u64) -> Option<Self>;
    /// The value's number.
    fn bits(self) -> u64;

    /// The value as an attribute.
    fn intern(self, ctx: &Context) -> Attr {
        Self::def().intern(ctx, self.bits())
    }

    /// The value that an attribute holds.
    #[inline]
    fn from_attr(ctx: &Context, attr: Attr) -> Option<Self> {
        Self::from_bits(Self::def().bits_of(ctx, attr)?)
    }

    /// The value that a valid attribute holds.
    #[inline]
    fn decode_attr(ctx: &Context, attr: Attr) -> Self {
        Self::from_attr(ctx, attr).unwrap_or_else(Self::blank)
    }

    /// The value that is spelled so.
    fn from_keyword(keyword: &[u8]) -> Option<Self> {
        Self::from_bits(Self::def().case(keyword)?)
    }

    /// Empty for a combination of flags that has no keyword of its own.
    fn keyword(self) -> &'static str {
        Self::def().cases.iter().find(|case| case.1 == self.bits()).map_or("", |case| case.0)
    }
}

impl EnumDef {
    /// The attribute for a value.
    pub fn intern(&self, ctx: &Context, bits: u64) -> Attr {
        let number = ctx.int(self.ty, bits as i64);
        self.record.map_or(number, |def| ctx.attr(AttrKind::Record { def, params: &[Some(number)] }))
    }

    /// The value that an attribute holds, if it is one of these.
    #[inline]
    pub fn bits_of(&self, ctx: &Context, attr: Attr) -> Option<u64> {
        match attr.kind(ctx) {
            AttrKind::Record { def, params: &[Some(number)] } if Some(def) == self.record => {
                Some(number.as_int(ctx)? as u64)
            }
            AttrKind::Int { ty: Type::I32, value } if self.ty == Type::I32 => Some(u64::from(value as u32)),
            AttrKind::Int { ty, value } if ty == self.ty && self.record.is_none() => Some(value as u64),
            _ => None,
        }
    }

    /// The value of a keyword.
    pub fn case(&self, keyword: &[u8]) -> Option<u64> {
        self.cases.iter().find(|case| crate::word::same(case.0.as_bytes(), keyword)).map(|case| case.1)
    }
}

/// Declares enums.
///
/// ```text
/// enums! {
///     /// Stored as an `i64` (or `I32`), and spelled `up` in a format.
///     Direction: I64 { Up = 0 "up", Down = 1 "down" }
///     /// Stored as `#my.kind<add>`, and spelled `<add>` in a format. List `Kind::ATTRIBUTE` in the dialect.
///     Kind: "my.kind" { Add = 0 "add" }
///     /// Stored as `#my<order first>`, and spelled `first` in a format.
///     Order: "my.order" bare { First = 0 "first" }
/// }
/// ```
#[macro_export]
macro_rules! enums {
    ($($(#[$doc:meta])* $name:ident : $storage:tt $($bare:ident)? {
        $($case:ident = $value:literal $keyword:literal),+ $(,)?
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
        #[repr(u64)]
        #[allow(missing_docs)]
        pub enum $name { $($case = $value),+ }

        $crate::enums!(@common $name $storage [$($bare)?] None, [$($name::$case),+][0], [$(($keyword, $value)),+] {
            #[inline]
            fn from_bits(bits: u64) -> Option<Self> {
                match bits { $($value => Some(Self::$case),)+ _ => None }
            }

            #[inline]
            fn bits(self) -> u64 {
                self as u64
            }
        });
    )*};

    (@common $name:ident $storage:tt $bare:tt $separator:expr, $blank:expr, $cases:tt { $($methods:tt)* }) => {
        const _: () = {
            use $crate::declare::{Codec, EnumDef, Enumeration};
            use $crate::ir::{Attr, Context};

            $crate::enums!(@storage $name $storage $bare $separator, $cases);

            impl Enumeration for $name {
                #[inline]
                fn def() -> &'static EnumDef {
                    &ENUM
                }

                $($methods)*
            }

            impl $crate::declare::fields::FieldType for $name {
                type Value = Self;
                const CODEC: Codec = Codec::new(WHAT, |ctx, attr| Self::from_attr(ctx, attr).is_some())
                    .spelled(|p| p.enum_attr(&ENUM), |p, attr| _ = p.enum_attr(&ENUM, attr));

                #[inline]
                fn blank() -> Self {
                    $blank
                }
            }

            impl<'a> $crate::declare::fields::Field<'a> for $name {
                #[inline]
                fn decode(ctx: &'a Context, attr: Attr) -> Self {
                    Self::decode_attr(ctx, attr)
                }

                #[inline]
                fn encode(value: Self, ctx: &Context) -> Option<Attr> {
                    Some(value.intern(ctx))
                }
            }
        };
    };

    (@storage $name:ident $type:ident [] $separator:expr, $cases:tt) => {
        const WHAT: &str = concat!("the number of a `", stringify!($name), "`");
        static ENUM: EnumDef = EnumDef { cases: &$cases, separator: $separator, ty: $crate::ir::Type::$type, record: None };
    };

    (@storage $name:ident $record:literal [$($bare:ident)?] $separator:expr, $cases:tt) => {
        const WHAT: &str = concat!("a `#", $record, "`");
        static ENUM: EnumDef =
            EnumDef { cases: &$cases, separator: $separator, ty: $crate::ir::Type::I64, record: Some(&RECORD) };
        static RECORD: $crate::declare::RecordDef = {
            let mut def = $crate::declare::RecordDef::named($record);
            def.params = const { &[$crate::declare::AttrField::of::<u64>("value")] };
            let is_bracketed = stringify!($($bare)?).is_empty();
            def.syntax = $crate::declare::RecordSyntax::Enum { def: &ENUM, is_bracketed };
            def
        };

        impl $name {
            /// The attribute that holds this enum, for the dialect's list.
            pub const ATTRIBUTE: &'static $crate::declare::RecordDef = &RECORD;
        }
    };
}

/// Declares sets of flags, stored and spelled as [`enums!`](crate::enums) are. The empty set comes first.
///
/// ```text
/// flags! {
///     Overflow: "my.overflow", separator ", " { NONE = 0 "none", NSW = 1 "nsw", NUW = 2 "nuw" }
/// }
/// ```
#[macro_export]
macro_rules! flags {
    ($($(#[$doc:meta])* $name:ident : $storage:tt $($bare:ident)?, separator $separator:literal {
        $($case:ident = $value:literal $keyword:literal),+ $(,)?
    })*) => {$(
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
        pub struct $name(u64);

        #[allow(missing_docs)]
        impl $name {
            $(pub const $case: Self = Self($value);)+

            /// Whether all of `other`'s flags are set.
            pub fn contains(self, other: Self) -> bool {
                self.0 & other.0 == other.0
            }
        }

        impl std::ops::BitOr for $name {
            type Output = Self;

            fn bitor(self, other: Self) -> Self {
                Self(self.0 | other.0)
            }
        }

        $crate::enums!(@common $name $storage [$($bare)?] Some($separator), Self(0), [$(($keyword, $value)),+] {
            #[inline]
            fn from_bits(bits: u64) -> Option<Self> {
                (bits & !($(Self::$case.0)|+) == 0).then_some(Self(bits))
            }

            #[inline]
            fn bits(self) -> u64 {
                self.0
            }
        });
    )*};
}
