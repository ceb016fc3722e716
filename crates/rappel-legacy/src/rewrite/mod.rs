//! An old text as MLIR 22, with its comments, its names and its layout.
//!
//! A name, a type or an attribute is replaced where it stands. An op whose syntax or meaning has changed is printed anew.
//! The result is then read as MLIR 22, and whatever differs from the old file's module is printed anew too.

mod compare;
mod outline;
mod page;
mod tokens;
mod writer;

use std::collections::BTreeMap;
use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_core::source::Source;
use rappel_core::text::{Order, Seen, parse_module};
use rappel_core::verify::verify_module;

use self::outline::{FILE, Outline};
use self::writer::Writer;

/// How often the text is written and checked before every statement is printed anew.
const ROUNDS: usize = 12;

/// How the old text spells things.
#[derive(Default)]
pub struct Transcript {
    /// By the offset where each starts: where it ends, and what it is.
    pub edits: BTreeMap<usize, (usize, Edit)>,
    /// By the offset of an op's or an alias's name: its end, the start of its location, and an alias's value.
    statements: BTreeMap<usize, (usize, usize, Option<Attr>)>,
    labels: Vec<(Vec<u8>, Block)>,
    distinct: Vec<(u64, Attr)>,
}

pub enum Edit {
    Replace(String),
    /// Puts the text within `keyword<…>`.
    Enclose(&'static str),
}

impl Transcript {
    pub fn add(&mut self, seen: Seen) {
        match seen {
            Seen::Op(span, location) => _ = self.statements.insert(span.start, (span.end, location, None)),
            Seen::Alias(span, value) => _ = self.statements.insert(span.start, (span.end, span.end, Some(value))),
            Seen::Label(name, block) => self.labels.push((name.into(), block)),
            Seen::Distinct(number, attr) => self.distinct.push((number, attr)),
        }
    }

    /// Adds `private` to the new name of the function at `loc`, if that is in custom form.
    pub fn make_private(&mut self, loc: Loc) {
        if let Some((_, Edit::Replace(name))) = loc.offset().and_then(|offset| self.edits.get_mut(&offset))
            && name == "func.func"
        {
            name.push_str(" private");
        }
    }
}

/// `module` is what the old text has been read as. `reshaped` has a place within each statement that is known to change.
pub fn rewrite(ctx: &Context, module: &Module, transcript: Transcript, reshaped: &[Loc]) -> Result<Vec<u8>> {
    let mut outline = Outline::new(ctx, module, &transcript);
    let mut printer = outline.printer(ctx, &transcript);
    let mut suspects: Vec<_> =
        reshaped.iter().filter_map(|loc| Some(outline.around(outline.tokens.at(loc.offset()?)))).collect();
    let mut round = 0;
    loop {
        round += 1;
        suspects.iter().for_each(|&index| outline.statements[index].is_reprinted = true);
        let (text, places) = Writer::write(ctx, &outline, &transcript, &mut printer);
        let source = Arc::new(Source::new(module.source.name(), text));
        let reread = parse_module(ctx, source.clone(), Order::Sequential);
        suspects = match &reread {
            Ok(reread) => compare::differences(ctx, module, reread)
                .into_iter()
                .filter_map(|op| outline.statement_of(op))
                .collect(),
            Err(errors) => {
                let statement_at =
                    |offset| places.iter().find(|(place, _)| (place.start + 1..=place.end).contains(&offset));
                errors
                    .clone()
                    .into_each()
                    .filter_map(|error| Some(statement_at(error.loc().offset()?.max(1))?.1))
                    .collect()
            }
        };
        let is_kept = |&index: &usize| index != FILE && !outline.statements[index].is_reprinted;
        suspects.retain(is_kept);
        if !suspects.is_empty() && round < ROUNDS {
            continue;
        }
        let verdict = reread.and_then(|reread| verify_module(ctx, &reread));
        if suspects.is_empty() && verdict.is_ok() {
            return Ok([module.source.byte_order_mark(), source.text()].concat());
        }
        suspects = (0..outline.statements.len()).filter(is_kept).collect();
        if let (Err(error), true) = (verdict, suspects.is_empty()) {
            bail!("this file cannot be written as MLIR 22: {error}");
        }
    }
}
