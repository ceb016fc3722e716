//! Locations.

use smallvec::SmallVec;

use super::Parser;
use crate::diagnostic::Result;
use crate::ir::{Attr, Location, Name};
use crate::{bail, ensure};

impl Parser<'_> {
    /// What stands within `loc(…)`.
    pub fn location(&mut self) -> Result<Attr> {
        let (ctx, loc) = (self.ctx, self.loc());
        self.nested(|p| {
            if p.at("#") {
                let attr = p.attr()?;
                ensure!(attr.as_location(ctx).is_some(), at loc, "`{}` is not a location", ctx.show(attr));
                Ok(attr)
            } else if p.at("\"") {
                let name = p.string()?;
                if p.eat(":") {
                    return p.file_location(name);
                }
                let child = if p.at("(") { Some(p.enclosed("(", ")", Self::location)?) } else { None };
                let child = child.filter(|child| child.as_location(ctx) != Some(Location::Unknown));
                Ok(ctx.location(Location::Named { name, child }))
            } else if p.eat_keyword("callsite") {
                p.enclosed("(", ")", |p| {
                    let callee = p.location()?;
                    p.expect_keyword("at")?;
                    Ok(ctx.location(Location::CallSite { callee, caller: p.location()? }))
                })
            } else if p.eat_keyword("fused") {
                let metadata = if p.at("<") { Some(p.enclosed("<", ">", Self::attr)?) } else { None };
                Ok(ctx.fused_location(&p.list::<_, SmallVec<[Attr; 4]>>("[", "]", Self::location)?, metadata))
            } else if p.eat_keyword("unknown") {
                Ok(ctx.location(Location::Unknown))
            } else {
                Err(p.expected("a location"))
            }
        })
    }

    /// `line`, `line:column`, `line:column to :column` or `line:column to line:column`.
    fn file_location(&mut self, file: Name) -> Result<Attr> {
        let line = self.integer()?;
        if !self.eat(":") {
            return Ok(self.ctx.file_location(file, line, 0));
        }
        let column = self.integer()?;
        let (mut end_line, mut end_column) = (line, column);
        if self.eat_keyword("to") {
            end_line = if self.at(":") { line } else { self.integer()? };
            self.expect(":")?;
            end_column = self.integer()?;
        }
        Ok(self.ctx.location(Location::File { file, line, column, end_line, end_column }))
    }

    /// `loc(…)` after an op or an argument, if it is there.
    ///
    /// Here an alias may be defined later. Until the end of the file, its name as a string stands in for it.
    #[inline]
    pub fn trailing_location(&mut self) -> Result<Option<Attr>> {
        if self.eat_keyword("loc") {
            self.enclosed("(", ")", Self::location_or_later_alias).map(Some)
        } else {
            Ok(None)
        }
    }

    fn location_or_later_alias(&mut self) -> Result<Attr> {
        let (loc, start) = (self.loc(), self.position);
        if !self.at("#") {
            return self.location();
        }
        let name = &self.text[start..start + 1 + self.peek_suffix()?.len()];
        let attr = match self.definitions.location(name) {
            Some(attr) => attr,
            None if name.contains(&b'.') => return self.location(),
            None if self.skipped.is_some() || self.is_in_order => self.ctx.string(name),
            None => bail!(at loc, "`{}` is not the alias of a location", name.escape_ascii()),
        };
        self.consume(name);
        Ok(attr)
    }
}
