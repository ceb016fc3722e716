//! Writing the statements: each as it was, with its old spellings replaced, or else printed anew.
//!
//! New tokens are matched with the old ones, so that they keep the layout and the comments around those.

use std::ops::Range;

use rappel_core::prelude::*;
use rappel_core::text::{Excerpt, Excerpts};

use super::outline::{FILE, Outline, Part, Statement};
use super::page::Page;
use super::tokens::Tokens;
use super::{Edit, Transcript};

/// How many parts of both texts together may be passed over to find a match.
const REACH: usize = 24;

pub struct Writer<'w, 'a> {
    ctx: &'a Context,
    outline: &'w Outline<'a>,
    transcript: &'w Transcript,
    printer: &'w mut Excerpts<'a>,
    page: Page,
    /// Where each statement has gone, inner ones first.
    places: Vec<(Range<usize>, usize)>,
}

/// A part of the new text, with what the printer has put before it.
struct New<'t> {
    gap: &'t [u8],
    item: Item<'t>,
}

#[derive(Clone, Copy, PartialEq)]
enum Item<'t> {
    Token(&'t [u8]),
    Statement(usize),
    /// A terminator that the old text left out.
    Implied(Op),
}

impl<'w, 'a> Writer<'w, 'a> {
    /// The whole text, and where each statement is in it, inner ones first.
    pub fn write(
        ctx: &'a Context,
        outline: &'w Outline<'a>,
        transcript: &'w Transcript,
        printer: &'w mut Excerpts<'a>,
    ) -> (Vec<u8>, Vec<(Range<usize>, usize)>) {
        let tokens = &outline.tokens;
        let mut writer = Self { ctx, outline, transcript, printer, page: Page::like(tokens.text), places: Vec::new() };
        writer.copy(FILE, &outline.parts(FILE));
        writer.page.add_gap(tokens.gap_before(tokens.count()));
        writer.page.put(b"");
        (writer.page.text, writer.places)
    }

    /// The gap before it is waiting.
    fn statement(&mut self, index: usize) {
        let (outline, start) = (self.outline, self.page.text.len());
        let (statement, parts) = (&outline.statements[index], outline.parts(index));
        if statement.ops.is_empty() && statement.alias.is_none() {
            return self.remove(&parts, false);
        }
        if statement.is_reprinted || statement.ops.len() > 1 {
            self.reprint(index, &parts);
        } else {
            self.copy(index, &parts);
        }
        self.places.push((start..self.page.text.len(), index));
    }

    fn gap_before(&self, part: Part) -> &'a [u8] {
        self.outline.tokens.gap_before(match part {
            Part::Token(token) => token,
            Part::Child(child) => self.outline.statements[child].tokens.start,
        })
    }

    /// Keeps only the comments. A statement that lives on elsewhere takes its own along.
    fn remove(&mut self, parts: &[Part], with_first_gap: bool) {
        for (position, &part) in parts.iter().enumerate() {
            if position > 0 || with_first_gap {
                self.page.add_gap(self.gap_before(part));
            }
            match part {
                Part::Child(child) if self.outline.statements[child].ops.is_empty() => self.statement(child),
                _ => {}
            }
        }
    }

    fn copy(&mut self, index: usize, parts: &[Part]) {
        let (tokens, renames, mut position) = (&self.outline.tokens, &self.outline.statements[index].renames, 0);
        while let Some(&part) = parts.get(position) {
            if position > 0 || index == FILE {
                self.page.add_gap(self.gap_before(part));
            }
            let mut count = 1;
            match part {
                Part::Child(child) => self.statement(child),
                Part::Token(token) if let Some((end, edit)) = self.transcript.edits.get(&tokens.span(token).start) => {
                    count = (tokens.at(*end) - token).clamp(1, parts.len() - position);
                    self.edit(&parts[position..][..count], tokens.whole(token..token + count), edit);
                }
                Part::Token(token) => {
                    self.page.put(renames.get(tokens.get(token)).map_or(tokens.get(token), Vec::as_slice))
                }
            }
            position += count;
        }
    }

    fn edit(&mut self, parts: &[Part], text: &[u8], edit: &Edit) {
        match edit {
            Edit::Replace(current) => self.weave(parts, &Excerpt { text: current.clone().into(), ..default() }),
            Edit::Enclose(keyword) => self.page.put(&[keyword.as_bytes(), b"<", text, b">"].concat()),
        }
    }

    fn reprint(&mut self, index: usize, parts: &[Part]) {
        let (outline, indent) = (self.outline, self.page.indent());
        let Statement { tokens, head, location, alias, ops, .. } = &outline.statements[index];
        let used =
            outline.own_tokens(index).skip(1).filter_map(|name| Some((*outline.aliases.get(name)?, name.to_vec())));
        let (aliases, head_text): (HashMap<_, _>, _) = (used.collect(), outline.tokens.get(*head));
        if let Some(value) = *alias {
            self.printer.use_aliases(aliases);
            let text = [head_text, b" = ", &self.printer.attr(value).text].concat();
            return self.weave(parts, &Excerpt { text, ..default() });
        }
        for (position, &op) in ops.iter().enumerate() {
            let is_own = position + 1 == ops.len();
            let names_results = tokens.start < *head || outline.has_used_results(op);
            self.printer.use_aliases(aliases.clone());
            let is_generic = is_own && head_text.starts_with(b"\"");
            let mut excerpt = self.printer.op(outline.module.top.op(self.ctx, op), is_generic, names_results);
            excerpt.text.extend([b" ", outline.tokens.whole(location.clone())].concat());
            if position > 0 {
                self.page.break_line(&indent);
            }
            self.weave(if is_own { parts } else { &[] }, &excerpt);
        }
    }

    /// Writes `excerpt` in place of `old`. The gap before it is waiting.
    fn weave(&mut self, old: &[Part], excerpt: &Excerpt) {
        let (outline, indent) = (self.outline, self.page.indent());
        let old_item = |part| match part {
            Part::Token(token) => Item::Token(outline.tokens.get(token)),
            Part::Child(child) => Item::Statement(child),
        };
        let new = self.split(excerpt);
        let (mut old_done, mut new_done) = (0, 0);
        while new_done < new.len() {
            let matches = |&(gone, added): &(usize, usize)| {
                let pair = old.get(old_done + gone).zip(new.get(new_done + added));
                pair.is_some_and(|(&old, new)| old_item(old) == new.item)
            };
            let mut candidates = (0..=REACH).flat_map(|sum| (0..=sum).map(move |gone| (gone, sum - gone)));
            let found = candidates.find(matches);
            let (gone, added) = found.unwrap_or((usize::from(old_done < old.len()), 1));
            // What is new takes the place of the first part that is gone, and the others leave their comments after it.
            let replaced = gone.min(added).min(1);
            self.remove(&old[old_done..][..replaced], old_done > 0);
            (new_done..new_done + added).for_each(|position| self.insert(&new[position], position == 0, &indent));
            self.remove(&old[old_done + replaced..old_done + gone], old_done + replaced > 0);
            (old_done, new_done) = (old_done + gone, new_done + added);
            if found.is_none() {
                continue;
            }
            if old_done > 0 && (new_done > 0 || self.gap_before(old[old_done]).contains(&b'/')) {
                self.page.add_gap(self.gap_before(old[old_done]));
            }
            let is_in_step = gone + added == 0
                && new_done > 0
                && old_done > 0
                && old_item(old[old_done - 1]) == new[new_done - 1].item;
            if is_in_step
                || (old_done > 0 && !new[new_done].gap.is_empty() && self.gap_before(old[old_done]).contains(&b'\n'))
            {
                self.put(new[new_done].item);
            } else {
                self.insert(&new[new_done], new_done == 0, &indent);
            }
            (old_done, new_done) = (old_done + 1, new_done + 1);
        }
        self.remove(&old[old_done..], old_done > 0);
    }

    fn split<'t>(&self, excerpt: &'t Excerpt) -> Vec<New<'t>> {
        let (mut parts, mut done) = (Vec::<New>::new(), 0);
        let inner_ops = excerpt.inner_ops.iter().map(|&(position, op)| (position, Some(op)));
        for (position, op) in inner_ops.chain([(excerpt.text.len(), None)]) {
            let tokens = Tokens::of(&excerpt.text[std::mem::replace(&mut done, position)..position]);
            let token = |index| New { gap: tokens.gap_before(index), item: Item::Token(tokens.get(index)) };
            parts.extend((0..tokens.count()).map(token));
            let item = op.map(|op| self.outline.statement_of(op).map_or(Item::Implied(op), Item::Statement));
            let is_new = |item: &Item| parts.last().is_none_or(|last| last.item != *item);
            parts.extend(item.filter(is_new).map(|item| New { gap: tokens.gap_before(tokens.count()), item }));
        }
        parts
    }

    /// Writes a part with the printer's spacing, but for a line's end of the old text after a comma or before a colon.
    fn insert(&mut self, new: &New, is_first: bool, indent: &[u8]) {
        match (new.gap.iter().rposition(|&byte| byte == b'\n'), new.item) {
            _ if is_first => {}
            (Some(end), _) => self.page.break_line(&[indent, &new.gap[end + 1..]].concat()),
            (None, Item::Token(token)) if new.gap.is_empty() => return self.page.attach(token),
            (None, Item::Token(token)) if token != b":" && !self.page.text.ends_with(b",") => {
                return self.page.attach(&[b" ", token].concat());
            }
            _ if self.page.has_break_waiting() => {}
            _ => self.page.add_gap(b" "),
        }
        self.put(new.item);
    }

    fn put(&mut self, item: Item) {
        match item {
            Item::Token(token) => self.page.put(token),
            Item::Statement(index) => self.statement(index),
            Item::Implied(op) => {
                let excerpt = self.printer.op(self.outline.module.top.op(self.ctx, op), false, true);
                self.weave(&[], &excerpt);
            }
        }
    }
}
