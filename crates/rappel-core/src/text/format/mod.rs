//! Assembly formats: an op's syntax as data, compiled on first use and run by one engine.
//!
//! The language is that of MLIR's `assemblyFormat`, with the struct's field names as variables:
//!
//! | element | stands for |
//! | --- | --- |
//! | `` `word` ``, `` `,` `` | itself. `` ` ` `` adds a space, ` `` ` drops one, and `` `\n` `` starts a line |
//! | `$field` | an operand group, attribute, region or successor |
//! | `type($field)`, `type(operands)`, `type(results)`, `operands` | types, or all operands |
//! | `functional-type(a, b)` | `(types) -> types` |
//! | `qualified($attr)` | the attribute with its `#dialect.name` |
//! | `attr-dict`, `attr-dict-with-keyword` | the attributes that nothing else spells |
//! | `(… $anchor^ …)?`, `(…):(…)?` | a group that is there if its anchor is, and else the second one |
//! | ``oilist(`a` … \| `b` …)`` | optional clauses in any order |
//! | `custom<Name>($a, type($b), ref($c))` | a [`Directive`] that the op lists. `Symbol` is built in: `@name` for a string |
//! | `struct(params)`, `struct($a, $b)`, `params` | in a type or attribute: `a = 1, b = 2` in any order, or `1, 2` |

mod compile;
mod parse;
mod print;

pub use parse::Parsed;

use super::{Parser, Printer};
use crate::diagnostic::Result;

/// A format, compiled. The declaration of an op, a type or an attribute holds one.
pub struct Format {
    elements: Vec<Element>,
    /// The same without spacing, and with the simplest slots worked out.
    for_parsing: Vec<Element>,
    /// The types that the syntax leaves out, in an order in which each can be worked out.
    inferences: Vec<Inference>,
    /// A bit for each attribute that has its own place in the syntax.
    spelled_attrs: u64,
}

/// A part of an op, by its index in the declaration.
#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[non_exhaustive]
#[allow(missing_docs)]
pub enum Slot {
    Operands(usize),
    OperandTypes(usize),
    ResultTypes(usize),
    Attr(usize),
    Regions(usize),
    Successors(usize),
}

/// Hand-written syntax within a format. Both functions get the slots that the format names, in order.
#[allow(missing_docs)]
pub struct Directive {
    pub name: &'static str,
    pub parse: for<'a> fn(&mut Parser<'a>, &mut Parsed<'a, '_>, &[Slot]) -> Result<()>,
    pub print: fn(&mut Printer, &[Slot]),
}

#[derive(Clone)]
enum Element {
    Punctuation(&'static str),
    Keyword(&'static str),
    Space,
    Newline,
    Slot(Slot),
    /// For parsing: a slot that holds just one, by its [span](Slot::span_index).
    OneOperand(usize),
    OneType(usize),
    QualifiedAttr(usize),
    /// Sets a unit attribute, and has no text.
    Flag(usize),
    FunctionalType(Slot, Slot),
    AttrDict {
        has_keyword: bool,
    },
    Custom(&'static Directive, Vec<Slot>),
    Optional {
        anchors: Vec<Slot>,
        then: Vec<Element>,
        otherwise: Vec<Element>,
    },
    /// Each clause starts with its keyword.
    Clauses(Vec<(Vec<Slot>, Vec<Element>)>),
    Struct(Vec<usize>),
}

struct Inference {
    target: Slot,
    rule: crate::declare::constraints::TypeRule,
    /// The spans of the source and of the target, where each is just one type.
    shortcut: Option<(usize, usize)>,
}

static SYMBOL: Directive = Directive {
    name: "Symbol",
    parse: |p, parsed, slots| match p.at("@") || !parsed.may_be_absent(slots[0]) {
        true => p.symbol_name().map(|name| parsed.set_attr(slots[0], Some(name.into()))),
        false => Ok(()),
    },
    print: |p, slots| _ = p.slot_attr(slots[0]).and_then(|attr| attr.as_string()).map(|name| p.symbol_name(name)),
};
