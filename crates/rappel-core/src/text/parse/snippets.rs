//! Types and attributes that are spelled one at a time, as bytecode holds those that have no encoding.

use super::{Definitions, Parser};
use crate::diagnostic::Result;
use crate::ensure;
use crate::ir::{Attr, Body, Context, Name, Resource};

/// Reads texts that share their resources and the numbers of their distinct attributes.
pub struct Snippets(Definitions);

impl Snippets {
    /// For a new file.
    pub fn new(ctx: &Context) -> Self {
        Self(Definitions::of_file(ctx.fresh_id()))
    }

    /// The attribute that all of `text` spells, which may be a type. An error's offset is within `text`.
    pub fn parse(&self, ctx: &Context, text: &[u8]) -> Result<Attr> {
        let mut p = Parser::new(ctx, text, 0, &self.0, Body::default());
        p.may_recall = false;
        let attr = p.attr()?;
        ensure!(p.position == text.len(), at p.loc(), "expected the end of the text, but found {}", p.describe_next());
        Ok(attr)
    }

    /// What `distinct[number]<referenced>` stands for.
    pub fn distinct(&self, ctx: &Context, number: u64, referenced: Attr) -> Attr {
        self.0.distinct(ctx, number, referenced).0
    }

    /// What `dense_resource<key>` names.
    pub fn resource(&self, ctx: &Context, key: Name) -> Resource {
        ctx.resource(self.0.file, key)
    }
}
