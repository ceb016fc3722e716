//! Going on after a syntax error, and finding the `loc(…)` of the op that has it.
//!
//! An item has at most one error. The layout of the lines says where the next one starts.

use super::Parser;
use super::values::Scopes;
use crate::declare::Trait;
use crate::diagnostic::{Error, Result};
use crate::ir::{Attr, Block, Body};
use crate::limits;

#[derive(Default)]
pub(super) struct Recovery {
    errors: Vec<Error>,
    /// Whether the module lacks an item. Then it is not verified, since each use of that one would be an error.
    has_lost_an_item: bool,
}

impl Parser<'_> {
    /// Reads an op that is directly in a symbol table. If that fails, it goes on at the next one where it can.
    pub(super) fn item(&mut self, block: Block) -> Result<()> {
        let (start, nesting, isolation) = (self.position, self.enclosing.len(), self.scopes.isolation());
        let outer = (self.default_dialect, self.may_recall);
        let Err(error) = self.operation(block) else { return Ok(()) };
        let Some(recovery) = self.recovery.as_mut().filter(|recovery| recovery.errors.len() <= limits::ERRORS) else {
            return Err(error);
        };
        recovery.has_lost_an_item = true;
        let failure = self.previous_end.max(error.loc().offset().unwrap_or(start)).max(start + 1);
        self.enclosing.truncate(nesting);
        let Some(next) = self.next_item(self.indent_at(start), failure) else {
            // The tables around this one need not search again.
            self.advance_to(self.text.len());
            return Err(error);
        };
        self.advance_to(next);
        ((self.default_dialect, self.may_recall), self.just_skipped) = (outer, None);
        self.scopes = Scopes::isolated(isolation);
        self.blocks.clear();
        self.open_types.clear();
        self.put_aside(error)
    }

    /// Keeps an error for the end of the file, or gives it back if there are enough.
    pub(super) fn put_aside(&mut self, error: Error) -> Result<()> {
        match &mut self.recovery {
            Some(recovery) if recovery.errors.len() <= limits::ERRORS => {
                recovery.errors.push(error);
                Ok(())
            }
            _ => Err(error),
        }
    }

    pub(super) fn has_lost_an_item(&self) -> bool {
        self.recovery.as_ref().is_some_and(|recovery| recovery.has_lost_an_item)
    }

    /// Fails with every error of the file, unless all are within bodies, which give them again when they are loaded.
    pub(super) fn conclude<T>(&mut self, outcome: Result<T>) -> Result<T> {
        let Some(Recovery { errors, has_lost_an_item }) = self.recovery.take() else { return outcome };
        let outcome = match outcome {
            Ok(read) if has_lost_an_item => Error::all(errors).map(|()| read),
            outcome => outcome.map_err(|error| error.and(errors)),
        };
        outcome.map_err(|error| self.with_origins(error))
    }

    /// How many blanks start the line that holds `position`.
    fn indent_at(&self, position: usize) -> usize {
        let line = memchr::memrchr(b'\n', &self.text[..position]).map_or(0, |end| end + 1);
        self.end_of(line, |byte| matches!(byte, b' ' | b'\t')) - line
    }

    /// The first line from `from` on that starts an item with this indentation, or that ends the table.
    fn next_item(&self, indent: usize, from: usize) -> Option<usize> {
        let line = memchr::memrchr(b'\n', &self.text[..from.min(self.text.len())]).unwrap_or(0);
        memchr::memchr_iter(b'\n', &self.text[line..]).find_map(|end| {
            let start = self.end_of(line + end + 1, |byte| matches!(byte, b' ' | b'\t'));
            let own_indent = start - (line + end + 1);
            let is_next = match self.byte_at(start) {
                b'}' => own_indent < indent && !self.enclosing.is_empty(),
                b'#' | b'!' => self.enclosing.is_empty() && self.is_definition_at(start),
                first => own_indent == indent && self.is_symbol_at(start + usize::from(first == b'"')),
            };
            (is_next && start >= from).then_some(start)
        })
    }

    fn is_definition_at(&self, start: usize) -> bool {
        self.byte_at(self.end_of(self.end_of_suffix(start + 1), |byte| byte == b' ')) == b'='
    }

    fn is_symbol_at(&self, start: usize) -> bool {
        let name = &self.text[start..self.end_of(start, super::continues_word)];
        let def = self.ctx.op_def(name).or_else(|| self.ctx.op_def(&[b"builtin.", name].concat()));
        def.is_some_and(|def| def.traits.has(Trait::Symbol) || def.traits.has(Trait::SymbolTable))
    }

    /// Gives each error the location of its op, which the parser has not come to.
    #[cold]
    pub(super) fn with_origins(&self, error: Error) -> Error {
        error.map_each(|error| {
            let location = error.loc().offset().and_then(|offset| self.location_after(offset));
            error.coming_from(location)
        })
    }

    /// The `loc(…)` that ends the op at `position`. An op goes on within braces, and on lines that are indented further.
    fn location_after(&self, mut position: usize) -> Option<Attr> {
        let (indent, mut depth) = (self.indent_at(position.min(self.text.len())), 0usize);
        loop {
            position = match *self.text.get(position)? {
                b'"' => self.scan_string(position).ok()?.0,
                b'/' if self.byte_at(position + 1) == b'/' => self.end_of_line(position),
                b'\n' if depth == 0 && self.indent_at(position + 1) <= indent => return None,
                b'l' if depth == 0
                    && let Some(location) = self.final_location(position) =>
                {
                    return Some(location);
                }
                byte => {
                    depth = (depth + usize::from(byte == b'{')).saturating_sub(usize::from(byte == b'}'));
                    self.end_of(position, super::continues_word).max(position + 1)
                }
            };
        }
    }

    /// The location at `position`, unless it is an argument's.
    fn final_location(&self, position: usize) -> Option<Attr> {
        if !self.text[position..].starts_with(b"loc(") {
            return None;
        }
        let mut p = Parser::new(self.ctx, self.text, position, self.definitions, Body::default());
        p.trailing_location().ok()?.filter(|_| !matches!(p.peek(), b',' | b')' | b'='))
    }
}
