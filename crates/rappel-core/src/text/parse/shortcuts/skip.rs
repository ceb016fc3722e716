//! Skipping a function's body by matching braces, and reading it later on any thread.
//!
//! The skip is a guess: `#x.y<a//b>` holds no comment. Reading the body checks it.

use super::Templates;
use crate::diagnostic::Result;
use crate::ir::{Body, Context, Loc, Module, Op, OpState, Region, Type};
use crate::text::{Argument, Parser, Use};
use crate::{bail, ensure, scan};

pub(crate) struct Skipped {
    start: usize,
    end: usize,
    pub arguments: Vec<SkippedArgument>,
}

pub struct SkippedArgument {
    pub loc: Loc,
    name_length: u32,
    ty: Type,
}

impl<'a> Parser<'a> {
    /// The body of a function, if one is next, or else an empty region. Nothing but a location may follow.
    pub fn function_body(&mut self, state: &OpState, arguments: &[Argument<'a>]) -> Result<Region> {
        if !self.at("{") {
            return Ok(self.body.new_region());
        }
        let (loc, start) = (self.loc(), self.position);
        if !self.is_among_items() {
            return self.nonempty_region(state, arguments);
        }
        let end = if self.may_guess { self.end_of_braces() } else { Some(self.end_of_body(state, arguments)?) };
        let Some(end) = end else { bail!(at loc, "this `{{` is not closed") };
        self.advance_to(end);
        self.definitions.note_read(end - start);
        let keep = |argument: &Argument| {
            let loc = argument.name.loc.spelled_as(argument.location);
            SkippedArgument { loc, name_length: argument.name.name.len() as u32, ty: argument.ty }
        };
        self.just_skipped = Some(Skipped { start, end, arguments: arguments.iter().map(keep).collect() });
        Ok(self.body.new_region_with_block(&[], loc).0)
    }

    fn nonempty_region(&mut self, state: &OpState, arguments: &[Argument<'a>]) -> Result<Region> {
        let (loc, region) = (self.loc(), self.bare_region(state.def, arguments)?);
        ensure!(self.body.entry(region).is_some(), at loc, "a function's body cannot be empty");
        Ok(region)
    }

    /// Finds the end by reading the body. If it has an error, the braces may still show where the next item starts.
    #[cold]
    fn end_of_body(&mut self, state: &OpState, arguments: &[Argument<'a>]) -> Result<usize> {
        let mut p = Parser::new(self.ctx, self.text, self.position, self.definitions, Body::default());
        p.is_in_order = true;
        let Err(error) = p.whole_body(state, arguments) else { return Ok(p.previous_end) };
        match self.end_of_braces().filter(|&end| error.loc().offset() < Some(end)) {
            Some(end) => self.put_aside(error).map(|()| end),
            None => Err(error),
        }
    }

    fn whole_body(&mut self, state: &OpState, arguments: &[Argument<'a>]) -> Result<Region> {
        let region = self.nonempty_region(state, arguments)?;
        self.scopes.finish(&mut self.body).map(|()| region)
    }

    fn end_of_braces(&self) -> Option<usize> {
        let (mut position, mut depth) = (self.position, 0usize);
        loop {
            let found = scan::find(self.text, position, |bytes| bytes.any_of(b"{}\"/"));
            position = found + 1;
            match self.text.get(found)? {
                b'"' => position = self.end_of_string(found)?,
                b'/' => position = self.end_of_line(found),
                b'{' => depth += 1,
                _ if depth == 1 => return Some(position),
                _ => depth -= 1,
            }
        }
    }

    /// A guess may take a string that starts as hex data to have no escape or line break.
    fn end_of_string(&self, start: usize) -> Option<usize> {
        let is_hex = self.may_guess && self.text[start..].starts_with(b"\"0x");
        let end = is_hex.then(|| self.past_next_quote(start + 1)).flatten().filter(|&end| self.text[end - 2] != b'\\');
        end.or_else(|| Some(self.scan_string(start).ok()?.0))
    }

    /// Whether the ops being read are directly in the module, and their bodies are to be skipped.
    pub(in crate::text::parse) fn is_among_items(&self) -> bool {
        self.skipped.is_some() && matches!(self.enclosing[..], [] | ["builtin.module"])
    }
}

impl Skipped {
    /// Makes the whole function of `stub` in `body`.
    pub(crate) fn parse(&self, ctx: &Context, module: &Module, stub: Op, body: &mut Body) -> Result<Op> {
        let text = module.source.text();
        let restore = |argument: &SkippedArgument| {
            let start = argument.loc.offset().unwrap_or(0);
            let name =
                Use { name: &text[start + 1..][..argument.name_length as usize], number: 0, loc: Loc::at(start) };
            Argument { name, ty: argument.ty, attrs: None, location: argument.loc.spelled }
        };
        let arguments: smallvec::SmallVec<[_; 8]> = self.arguments.iter().map(restore).collect();
        let mut p = Parser::new(ctx, text, self.start, &module.definitions, std::mem::take(body));
        let (mut state, mut table) = (module.top.state(stub), module.definitions.templates.own());
        p.templates = table.as_mut().map(|table| table.take().unwrap_or_else(|| Templates::for_text(text.len())));
        let region = p.whole_body(&state, &arguments).map_err(|error| p.with_origins(error));
        *body = p.body;
        if let Some(mut table) = table {
            *table = p.templates;
        }
        module.source.note_read(self.end - self.start);
        state.regions[0] = region?;
        ensure!(p.previous_end == self.end, at Loc::at(self.start), "this body does not end where its braces suggest");
        Ok(body.create(&state))
    }
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::text::Definitions;

    #[test]
    fn braces_match_wherever_they_fall_in_a_block() {
        let (ctx, definitions) = (Context::default(), Definitions::default());
        for padding in 0..140 {
            let body = format!("{{{:padding$}{{ \"}}\\\"\" }} // }}\n{:padding$}}}", "", "");
            let text = format!("{body} }} {:padding$}", "");
            let p = Parser::new(&ctx, text.as_bytes(), 0, &definitions, Body::default());
            assert_eq!(p.end_of_braces(), Some(body.len()), "{text}");
        }
    }
}
