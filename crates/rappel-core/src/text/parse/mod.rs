//! A recursive-descent parser that reads bytes directly: there is no token stream.
//!
//! The position always rests on the first byte of the next token, so looking ahead is reading one byte.

mod affine;
mod alias_table;
mod aliases;
mod attributes;
mod dialect;
mod elements;
mod file;
mod hooks;
mod locations;
mod ops;
mod recovery;
mod regions;
mod shortcuts;
mod snippets;
mod tokens;
mod types;
mod values;

use std::cell::Cell;

pub use attributes::Entries;
pub(crate) use file::Definitions;
pub use file::{Order, parse_module, parse_module_with};
pub use hooks::{Hooks, Seen};
pub use regions::Argument;
pub(crate) use shortcuts::Skipped;
pub use snippets::Snippets;
pub(crate) use tokens::{continues_word, starts_word};
pub use values::Use;

use crate::diagnostic::{Error, Result};
use crate::ir::{Body, Context, Loc, Op, Type};
use crate::limits;

/// What hand-written syntax reads with.
///
/// A syntax must make the same op of the same text, whatever the values and blocks are called, unless it asks for the
/// [body](Parser::body): it is not run for a line that repeats an earlier one.
pub struct Parser<'a> {
    /// Where types and attributes are made.
    pub ctx: &'a Context,
    /// The types that are identified by name and being read now, for those that refer to themselves.
    pub open_types: Vec<Type>,
    body: Body,
    has_lent_body: Cell<bool>,
    /// Only within a body that was skipped, so any error that they lead to is checked by reading the file in order.
    templates: Option<Box<shortcuts::Templates>>,
    text: &'a [u8],
    position: usize,
    previous_end: usize,
    depth: u32,
    /// The depth and the number of types and attributes met so far, with aliases expanded.
    extent: aliases::Extent,
    definitions: &'a Definitions,
    /// Whether this is the parser that goes through the file in order, and not one that reads a part on a guess.
    is_in_order: bool,
    /// Whether a body's end, and where items and definitions start, may be guessed.
    may_guess: bool,
    /// `None` if the first error ends the reading.
    recovery: Option<recovery::Recovery>,
    scopes: values::Scopes<'a>,
    blocks: regions::BlockNames<'a>,
    default_dialect: &'static str,
    /// The name of each op whose regions are being read.
    enclosing: Vec<&'static str>,
    /// `None` if function bodies are read in place.
    skipped: Option<Vec<(Op, Skipped)>>,
    just_skipped: Option<Skipped>,
    may_recall: bool,
    /// The last hex string whose end was looked for.
    hex_string: std::ops::Range<usize>,
    hooks: Option<&'a dyn Hooks>,
}

impl<'a> Parser<'a> {
    fn new(ctx: &'a Context, text: &'a [u8], start: usize, definitions: &'a Definitions, body: Body) -> Self {
        let mut parser = Self {
            ctx,
            body,
            has_lent_body: Cell::new(false),
            templates: None,
            open_types: Vec::new(),
            text,
            position: start,
            previous_end: start,
            depth: 0,
            extent: aliases::Extent::default(),
            definitions,
            is_in_order: false,
            may_guess: false,
            recovery: None,
            scopes: values::Scopes::new(),
            blocks: regions::BlockNames::default(),
            default_dialect: "builtin",
            enclosing: Vec::new(),
            skipped: None,
            just_skipped: None,
            may_recall: true,
            hex_string: 0..0,
            hooks: None,
        };
        parser.advance_to(start);
        parser
    }

    /// Where the ops being read go.
    pub fn body(&self) -> &Body {
        self.has_lent_body.set(true);
        &self.body
    }

    /// The same, to change.
    pub fn body_mut(&mut self) -> &mut Body {
        self.has_lent_body.set(true);
        &mut self.body
    }

    /// The place of the next token.
    #[inline]
    pub fn loc(&self) -> Loc {
        Loc::at(self.position)
    }

    /// Goes back to a place that [`Parser::loc`] gave.
    pub fn rewind(&mut self, to: Loc) {
        self.advance_to(to.offset().unwrap_or(self.position));
    }

    /// An error at the next token.
    #[cold]
    pub fn error(&self, message: impl std::fmt::Display) -> Error {
        Error::new(message).at(self.loc())
    }

    /// An error for something that is missing. If the next token is on a later line, it points just past the
    /// previous one, which is where the user left off.
    #[cold]
    pub fn expected(&self, what: impl std::fmt::Display) -> Error {
        let is_later = self.position == self.text.len() || self.text[self.previous_end..self.position].contains(&b'\n');
        let loc = Loc::at(if is_later { self.previous_end } else { self.position });
        Error::new(format_args!("expected {what}, but found {}", self.describe_next())).at(loc)
    }

    /// Reads something that may hold more of its kind, within the limit on nesting.
    #[inline]
    pub fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Result<T>) -> Result<T> {
        self.reach(1, 1)?;
        self.depth += 1;
        let result = read(self);
        self.depth -= 1;
        result
    }

    #[inline]
    fn reach(&mut self, depth: u32, size: u64) -> Result<()> {
        self.extent.size += size;
        self.extent.depth = self.extent.depth.max(self.depth + depth);
        if self.depth + depth > limits::NESTING { Err(limits::too_deep().at(self.loc())) } else { Ok(()) }
    }
}
