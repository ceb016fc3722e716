//! The types and attributes that dialects declare. Both are a name and a list of parameters.

use std::sync::OnceLock;

use super::{AttrField, EnumDef, Traits};
use crate::diagnostic::Result;
use crate::ir::{Attr, Context};
use crate::text::format::Format;
use crate::text::{Parser, Printer};

type Params = [Option<Attr>];

/// What [`types!`](crate::types) or [`attributes!`](crate::attributes) makes of a declaration.
pub struct RecordDef {
    /// Such as `llvm.ptr`.
    pub name: &'static str,
    /// The declaration's doc comment.
    pub doc: &'static str,
    /// A parameter that has its default value is `None`.
    pub params: &'static [AttrField],
    /// What its `traits` clause says.
    pub traits: Traits,
    /// What follows the name.
    pub syntax: RecordSyntax,
    /// The stem of the alias that it is printed under.
    pub alias: Option<&'static str>,
    /// Runs when it is parsed.
    pub verify: Option<fn(&Context, &Params) -> Result<()>>,
    format: OnceLock<Box<Format>>,
}

/// How what follows a type's or an attribute's name is read and written.
#[allow(missing_docs)]
pub enum RecordSyntax {
    Format(&'static str),
    Enum {
        def: &'static EnumDef,
        is_bracketed: bool,
    },
    /// A type goes as the attribute that holds it.
    Custom {
        parse: fn(&mut Parser) -> Result<Attr>,
        print: fn(&mut Printer, Attr),
    },
}

/// The struct of a declared type or attribute. It serves both to read one and to make one.
pub trait Record<'a>: Copy {
    /// `Type` or `Attr`.
    type Handle;
    /// Its description, for messages.
    const WHAT: &'static str;

    /// Its declaration.
    fn def() -> &'static RecordDef;
    /// Reads the parameters of one of this kind.
    fn from_params(ctx: &'a Context, params: &Params) -> Self;
    /// The type or attribute with these parameters.
    fn intern(self, ctx: &Context) -> Self::Handle;
}

impl RecordDef {
    /// One with no parameters.
    pub const fn named(name: &'static str) -> Self {
        let (syntax, traits) = (RecordSyntax::Format(""), Traits::of(&[]));
        Self { name, doc: "", params: &[], traits, syntax, alias: None, verify: None, format: OnceLock::new() }
    }

    /// Panics if the declaration's format is malformed.
    pub fn format(&self) -> Option<&Format> {
        let RecordSyntax::Format(text) = self.syntax else { return None };
        Some(self.format.get_or_init(|| Box::new(Format::of_record(self, text))))
    }
}

/// Declares attributes. Each gets a struct of its parameters, and the call defines the list `ATTRIBUTES`.
///
/// ```text
/// attributes! {
///     /// Write `<'a>` if a parameter is a list.
///     Range = "my.range" {
///         params { low: i64, high as "upTo": i64 = 0, label: Option<Name> }
///         traits []
///         alias "range"
///         format "`<` struct(params) `>`"       // or: syntax (parse, print)
///         verify is_ordered
///     }
/// }
/// ```
///
/// Every clause is optional, and they come in this order. `parse` is a `fn(&mut Parser) -> Result<Attr>`, `print` is a
/// `fn(&mut Printer, Range)`, and a check is a `fn(&Context, Range) -> Result<()>`.
#[macro_export]
macro_rules! attributes {
    ($($declarations:tt)*) => { $crate::records!(ATTRIBUTES Attr attr AttrKind "#" $($declarations)*); };
}

/// Declares types, as [`attributes!`] does attributes, and defines the list `TYPES`. `parse` gives a `Type`.
#[macro_export]
macro_rules! types {
    ($($declarations:tt)*) => { $crate::records!(TYPES Type ty TypeKind "!" $($declarations)*); };
}

/// What [`types!`](crate::types) and [`attributes!`](crate::attributes) have in common.
#[macro_export]
macro_rules! records {
    ($list:ident $handle:ident $intern:ident $kind:ident $sigil:literal $(
        $(#[doc = $doc:literal])* $record:ident $(<$lifetime:lifetime>)? = $name:literal {
            $(params { $($param:ident $(as $param_name:literal)? : $type:ty $(= $default:expr)?),* $(,)? })?
            $(traits [$($trait:ident),* $(,)?])?
            $(alias $alias:literal)?
            $(format $format:literal)?
            $(syntax ($parse:path, $print:path))?
            $(verify $verify:ident)?
        }
    )*) => {
        $(
            $(#[doc = $doc])*
            #[derive(Clone, Copy)]
            #[allow(missing_docs)]
            pub struct $record $(<$lifetime>)? {
                $($(pub $param: <$type as $crate::declare::fields::FieldType>::Value,)*)?
            }

            #[allow(unused, clippy::extra_unused_lifetimes, clippy::derivable_impls)]
            const _: () = {
                use $crate::declare::fields::{Field, FieldType};
                use $crate::declare::{AttrField, Record, RecordDef, RecordSyntax, Traits};
                use $crate::ir::{Attr, Context};

                static DEF: RecordDef = {
                    let mut def = RecordDef::named($name);
                    def.doc = concat!($($doc, "\n"),*);
                    def.params = $record::PARAMS;
                    $(def.traits = Traits::of(&[$($crate::declare::Trait::$trait),*]);)?
                    $(def.alias = Some($alias);)?
                    $(def.syntax = RecordSyntax::Format($format);)?
                    $(def.syntax = RecordSyntax::Custom {
                        parse: |p| $parse(p).map(Attr::from),
                        print: |p, attr| $print(p, $record::from_params(p.ctx, p.ctx.record_params(attr))),
                    };)?
                    $(def.verify = Some(|ctx, params| $verify(ctx, $record::from_params(ctx, params)));)?
                    def
                };

                impl<'a> $record $(<$lifetime>)? {
                    /// The static description.
                    pub const DEF: &'static RecordDef = &DEF;
                    const PARAMS: &'static [AttrField] =
                        &[$($($crate::attr_field!($param [$($param_name)?] $type [$($default)?] [])),*)?];
                }

                impl<'a> Default for $record $(<$lifetime>)? {
                    fn default() -> Self {
                        Self { $($($param: $crate::ops!(@first $([$default])? [<$type>::blank()]),)*)? }
                    }
                }

                impl<'a> Record<'a> for $record $(<$lifetime>)? {
                    type Handle = $crate::ir::$handle;
                    const WHAT: &'static str = concat!("a `", $sigil, $name, "`");

                    #[inline]
                    fn def() -> &'static RecordDef {
                        &DEF
                    }

                    #[inline]
                    fn from_params(ctx: &'a Context, params: &[Option<Attr>]) -> Self {
                        let mut index = 0;
                        Self {
                            $($($param: {
                                index += 1;
                                $crate::attr_field!(@read ctx, params[index - 1], $type $(, $default)?)
                            },)*)?
                        }
                    }

                    fn intern(self, ctx: &Context) -> $crate::ir::$handle {
                        let params = &[$($($crate::attr_field!(@write ctx, self.$param, $type $(, $default)?)),*)?];
                        ctx.$intern($crate::ir::$kind::Record { def: &DEF, params })
                    }
                }
            };
        )*

        /// What this module declares.
        pub const $list: &[&$crate::declare::RecordDef] = &[$($record::DEF),*];
    };
}

impl Context {
    /// The parameters of a declared attribute, or of the declared type that `attr` holds.
    pub fn record_params(&self, attr: Attr) -> &Params {
        use crate::ir::{AttrKind, TypeKind};
        match (attr.kind(self), attr.as_type().map(|ty| ty.kind(self))) {
            (AttrKind::Record { params, .. }, _) | (_, Some(TypeKind::Record { params, .. })) => params,
            _ => &[],
        }
    }
}
