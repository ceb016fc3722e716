//! The `ops!` macro.

/// Declares ops. Each gets a struct of its operands, attributes, regions and successors, and an
/// [`OpDef`](crate::declare::OpDef). The call also defines `OPS`, the list for [`Dialect`](crate::declare::Dialect).
///
/// ```text
/// ops! {
///     /// Ops that differ only in name share a declaration. Write `<'a>` if a field is a list.
///     First<'a> = "my.first",
///     Second<'a> = "my.second" {
///         operands { one: Index, many[*]: Any, maybe[?]: SameAs(one) }
///         attrs { bits: u32, label as "theLabel": Option<Name>, mode: Mode = Mode::Up, hint: i64 where absent(0) }
///         results { result: SameAs(one) }
///         regions { body, cases[*] }
///         successors { next(many), targets[*](many by sizes) }
///         traits [Pure, SingleBlock]
///         effects [Read(one), Write] unless is_volatile
///         speculatable if cannot_trap                // or just: speculatable
///         aliases { result: ViewOf(one) }
///         flow Repeatedly [many | body -> body | result]
///         callee label(many)
///         parents ["my.loop"]
///         terminator Yield
///         default_dialect "my"
///         format "$one `to` $bits attr-dict"        // or: syntax (parse, print)
///         directives [MY_DIRECTIVE]
///         result_name suggest
///         argument_name suggest
///         implied_attr work_out
///         verify check
///         verify_regions check_last
///         verify_symbols check_callee
///     }
/// }
/// ```
///
/// Every clause is optional, and they come in this order. An attribute with `= value` has that default and shows
/// it in the generic form; one with `where absent(value)` does not. Constraints are in
/// [`constraints`](crate::declare::constraints), attribute types in [`fields`](crate::declare::fields), and the
/// format language in [`format`](crate::text::format).
///
/// Five clauses say what the op does, and every pass goes by them:
///
/// | clause | says | without it |
/// | --- | --- | --- |
/// | `effects` | each [`Effect`](crate::declare::Effect), on the memory of an operand or result, or on any | it may do anything |
/// | `speculatable` | it always ends and cannot trap, so it may run where it did not before | it stays under its conditions |
/// | `aliases` | [how](crate::declare::Aliasing) a result shares memory with an operand | a result may refer to anything |
/// | `flow` | [how often](crate::declare::Runs) its regions run, and which values are handed on | nothing moves into them or out |
/// | `callee` | the attribute or operand that gives the function that it calls, and the arguments | it is no call |
///
/// The [traits](crate::declare::Trait) `Pure`, `Droppable` and `RecursiveEffects` are short for common effects. The
/// function after `unless` or `if` is a `fn(OpRef, First) -> bool`.
///
/// In `flow`, `a | b -> c | d` says that each value of `c` and of `d` is the one in the same place of `a` or of `b`. On the
/// left a region stands for the last operands of its terminators, and on the right for its last arguments, so a loop's
/// counter comes first. Their types are checked, unless the op has a `verify_regions`, which must then do that. In the same
/// way a call is checked against its callee's `function_type`, unless it has a `verify_symbols`.
///
/// `parse` is a `fn(&mut Parser, &mut OpState) -> Result<()>`. `print` is a `fn(&mut Printer, First)` and a check is a
/// `fn(&Verifier, First) -> Result<()>`; both may take any struct of the declaration, or `()`.
#[macro_export]
macro_rules! ops {
    ($($($(#[doc = $doc:literal])* $op:ident $(<$lifetime:lifetime>)? = $name:literal),+ { $($clauses:tt)* })*) => {
        $($crate::ops!(@family { $($clauses)* } $([[$($doc)*] $op [$($lifetime)?] $name])+);)*

        /// The ops that this module declares.
        pub const OPS: &[&$crate::declare::OpDef] = &[$($($op::DEF),+),*];
    };

    (@family $clauses:tt $([$($head:tt)*])+) => { $($crate::ops!(@op $($head)* $clauses);)+ };

    (@op [$($doc:literal)*] $op:ident [$($lifetime:lifetime)?] $name:literal {
        $(operands { $($operand:ident $([$operand_arity:tt])? : $operand_rule:ident $(($operand_source:ident))?),* $(,)? })?
        $(attrs {
            $($attr:ident $(as $attr_name:literal)? : $attr_type:ty $(where absent($absent:expr))? $(= $default:expr)?),* $(,)?
        })?
        $(results { $($result:ident $([$result_arity:tt])? : $result_rule:ident $(($result_source:ident))?),* $(,)? })?
        $(regions { $($region:ident $([$region_arity:tt])?),* $(,)? })?
        $(successors { $($successor:ident $([$successor_arity:tt])? $(($passed:ident $(by $sizes:ident)?))?),* $(,)? })?
        $(traits [$($trait:ident),* $(,)?])?
        $(effects [$($effect:ident $(($affected:ident))?),* $(,)?] $(unless $unknown_if:ident)?)?
        $(speculatable $(if $is_safe:ident)?)?
        $(aliases { $($alias:ident : $aliasing:ident($aliased:ident)),* $(,)? })?
        $(flow $runs:ident [$($($from:ident)|+ -> $($to:ident)|+),* $(,)?])?
        $(callee $callee:ident($arguments:ident))?
        $(parents [$($parent:literal),* $(,)?])?
        $(terminator $terminator:ident)?
        $(default_dialect $default_dialect:literal)?
        $(format $format:literal)?
        $(syntax ($parse:path, $print:path))?
        $(directives [$($directive:path),* $(,)?])?
        $(result_name $result_name:ident)?
        $(argument_name $argument_name:ident)?
        $(implied_attr $implied_attr:ident)?
        $(verify $verify:ident)?
        $(verify_regions $verify_regions:ident)?
        $(verify_symbols $verify_symbols:ident)?
    }) => {
        $(#[doc = $doc])*
        #[derive(Clone, Copy)]
        #[allow(missing_docs)]
        pub struct $op $(<$lifetime>)? {
            $($(pub $operand: $crate::ops!(@type $crate::ir::Value $(, $operand_arity)?),)*)?
            $($(pub $attr: <$attr_type as $crate::declare::fields::FieldType>::Value,)*)?
            $($(pub $region: $crate::ops!(@type $crate::ir::Region $(, $region_arity)?),)*)?
            $($(pub $successor: $crate::ops!(@type $crate::ir::Block $(, $successor_arity)?),)*)?
        }

        #[allow(unused, clippy::extra_unused_lifetimes, clippy::derivable_impls)]
        const _: () = {
            use $crate::declare::constraints::Source;
            use $crate::declare::fields::{Field, FieldType};
            use $crate::declare::{Aliasing, Effect, Passage, Port, Runs, Speculation};
            use $crate::declare::{Arity, AttrField, Group, OpCache, OpDef, Syntax, Traits, TypeGroup, position_of};

            const NAMES: [&[&str]; 3] =
                [&[$($(stringify!($operand)),*)?], &[$($(stringify!($result)),*)?], &[$($(stringify!($attr)),*)?]];
            const PORTS: [&[&str]; 3] = [NAMES[0], &[$($(stringify!($region)),*)?], NAMES[1]];
            static CACHE: OpCache = OpCache::new();
            static DEF: OpDef = {
                let mut def = OpDef::named($name, &CACHE);
                def.doc = concat!($($doc, "\n"),*);
                $(def.operands = const { &[$(TypeGroup {
                    name: stringify!($operand),
                    arity: $crate::ops!(@arity $($operand_arity)?),
                    rule: $operand_rule $(.of(NAMES, stringify!($operand_source)))?,
                }),*] };)?
                $(def.results = const { &[$(TypeGroup {
                    name: stringify!($result),
                    arity: $crate::ops!(@arity $($result_arity)?),
                    rule: $result_rule $(.of(NAMES, stringify!($result_source)))?,
                }),*] };)?
                def.attrs = $op::ATTRS;
                $(def.regions = &[$(
                    Group { name: stringify!($region), arity: $crate::ops!(@arity $($region_arity)?), operands: None }
                ),*];)?
                $(def.successors = const { &[$(Group {
                    name: stringify!($successor),
                    arity: $crate::ops!(@arity $($successor_arity)?),
                    operands: $crate::ops!(@first $([Some((
                        position_of(NAMES[0], stringify!($passed)).expect("no such operand"),
                        $crate::ops!(@first $([position_of(NAMES[2], stringify!($sizes))])? [None]),
                    ))])? [None]),
                }),*] };)?
                $(def.traits = Traits::of(&[$($crate::declare::Trait::$trait),*]);)?
                $(def.meaning.effects = Some(const { &[$((
                    Effect::$effect,
                    $crate::ops!(@first $([Some(Source::named(NAMES, stringify!($affected)))])? [None]),
                )),*] });
                $(def.meaning.unknown_if = Some(|op| $unknown_if(op, op.view()));)?)?
                $(def.meaning.speculation =
                    $crate::ops!(@first $([Speculation::If(|op| $is_safe(op, op.view()))])? [Speculation::Always]);)?
                $(def.meaning.aliases = const { &[$((
                    position_of(NAMES[1], stringify!($alias)).expect("no such result"),
                    Aliasing::$aliasing,
                    position_of(NAMES[0], stringify!($aliased)).expect("no such operand"),
                )),*] };)?
                $(def.meaning.runs = Some(Runs::$runs);
                def.meaning.passages = const { &[$(Passage {
                    from: &[$(Port::named(PORTS, stringify!($from))),+],
                    to: &[$(Port::named(PORTS, stringify!($to))),+],
                }),*] };)?
                $(def.meaning.callee = Some((
                    Source::named(NAMES, stringify!($callee)),
                    position_of(NAMES[0], stringify!($arguments)).expect("no such operand"),
                ));)?
                $(def.parents = &[$($parent),*];)?
                $(def.terminator = Some(|| $terminator::DEF);)?
                $(def.default_dialect = $default_dialect;)?
                $(def.syntax = Syntax::Format($format);)?
                $(def.syntax = Syntax::Custom { parse: $parse, print: |p| $print(p, p.op().view()) };)?
                $(def.directives = const { &[$(&$directive),*] };)?
                $(def.result_name = Some($result_name);)?
                $(def.argument_name = Some($argument_name);)?
                $(def.implied_attr = Some($implied_attr);)?
                $(def.verify = Some(|cx| $verify(cx, cx.op.view()));)?
                $(def.verify_regions = Some(|cx| $verify_regions(cx, cx.op.view()));)?
                $(def.verify_symbols = Some(|cx| $verify_symbols(cx, cx.op.view()));)?
                def.finish()
            };

            impl<'a> $op $(<$lifetime>)? {
                /// The op's static description.
                pub const DEF: &'static OpDef = &DEF;
                const ATTRS: &'static [AttrField] =
                    &[$($($crate::attr_field!($attr [$($attr_name)?] $attr_type [$($absent)?] [$($default)?])),*)?];
            }

            impl<'a> Default for $op $(<$lifetime>)? {
                #[inline]
                fn default() -> Self {
                    Self {
                        $($($operand: Default::default(),)*)?
                        $($($attr: $crate::ops!(@first $([$absent])? $([$default])? [<$attr_type>::blank()]),)*)?
                        $($($region: Default::default(),)*)?
                        $($($successor: Default::default(),)*)?
                    }
                }
            }

            impl<'a> $crate::declare::View<'a> for $op $(<$lifetime>)? {
                type At<'b> = $crate::ops!(@at $op 'b $($lifetime)?);

                #[inline]
                fn read(parts: $crate::ir::Parts<'a>) -> Self {
                    // The description is the same, but this one is known while compiling.
                    let parts = $crate::ir::Parts { def: &DEF, ..parts };
                    let [mut operand, mut attr, mut region, mut successor] = [0; 4];
                    Self {
                        $($($operand: {
                            operand += 1;
                            $crate::ops!(@read parts.operand_group(operand - 1) $(, $operand_arity)?)
                        },)*)?
                        $($($attr: {
                            attr += 1;
                            $crate::attr_field!(@read parts.ctx, parts.props[attr - 1], $attr_type $(, $absent)? $(, $default)?)
                        },)*)?
                        $($($region: {
                            region += 1;
                            $crate::ops!(@read parts.region_group(region - 1) $(, $region_arity)?)
                        },)*)?
                        $($($successor: {
                            successor += 1;
                            $crate::ops!(@read parts.successor_group(successor - 1) $(, $successor_arity)?)
                        },)*)?
                    }
                }
            }

            impl<'a> $crate::declare::Declared<'a> for $op $(<$lifetime>)? {
                #[inline]
                fn def() -> &'static OpDef {
                    &DEF
                }

                #[inline]
                fn write(self, ctx: &$crate::ir::Context, state: &mut $crate::ir::OpState) {
                    let [mut operand, mut attr] = [0; 2];
                    $($(
                        let values: &[$crate::ir::Value] = $crate::ops!(@list self.$operand $(, $operand_arity)?);
                        values.iter().for_each(|&value| state.operands.push(value));
                        if DEF.has_segments() {
                            state.set_group_size(operand, values.len());
                        }
                        operand += 1;
                    )*)?
                    $($(
                        if let value @ Some(_) = $crate::attr_field!(@write ctx, self.$attr, $attr_type $(, $absent)? $(, $default)?) {
                            state.props[attr] = value;
                        }
                        attr += 1;
                    )*)?
                    $($($crate::ops!(@list self.$region $(, $region_arity)?).iter().for_each(|&one| state.regions.push(one));)*)?
                    $($($crate::ops!(@list self.$successor $(, $successor_arity)?).iter().for_each(|&one| state.successors.push(one));)*)?
                }
            }
        };
    };

    (@first [$($first:tt)*] $($rest:tt)*) => { $($first)* };
    (@at $op:ident $other:lifetime) => { $op };
    (@at $op:ident $other:lifetime $own:lifetime) => { $op<$other> };
    (@arity) => { $crate::declare::Arity::One };
    (@arity ?) => { $crate::declare::Arity::Optional };
    (@arity *) => { $crate::declare::Arity::Many };
    (@type $item:ty) => { $item };
    (@type $item:ty, ?) => { Option<$item> };
    (@type $item:ty, *) => { &'a [$item] };
    (@read $group:expr) => { $group[0] };
    (@read $group:expr, ?) => { $group.first().copied() };
    (@read $group:expr, *) => { $group };
    (@list $field:expr) => { std::slice::from_ref(&$field) };
    (@list $field:expr, ?) => { $field.as_slice() };
    (@list $field:expr, *) => { $field };
}

/// The description, the reader and the writer of one declared attribute or parameter.
#[macro_export]
macro_rules! attr_field {
    (@read $ctx:expr, $slot:expr, $type:ty $(, $default:expr)?) => {
        match $slot {
            Some(attr) => <$type>::decode($ctx, attr),
            None => $crate::ops!(@first $([$default])? [<$type>::blank()]),
        }
    };
    (@write $ctx:expr, $value:expr, $type:ty) => { <$type>::encode($value, $ctx) };
    (@write $ctx:expr, $value:expr, $type:ty, $default:expr) => {
        Some($value).filter(|value| PartialEq::ne(value, &$default)).and_then(|value| <$type>::encode(value, $ctx))
    };
    ($field:ident [$($name:literal)?] $type:ty [$($absent:expr)?] [$($default:expr)?]) => {
        $crate::declare::AttrField::of::<$type>(stringify!($field))
            $(.spelled($name))?
            $(.with_default(|ctx| <$type>::encode($absent, ctx), false))?
            $(.with_default(|ctx| <$type>::encode($default, ctx), true))?
    };
}
