//! Reading a module's items many at a time.
//!
//! Other threads start at lines that look like items. What they read counts only once this parser arrives at the very
//! place where they started, and whatever fails there is left for its turn, which tells whether the error is real.

use std::collections::VecDeque;

use rayon::prelude::*;

use super::Skipped;
use crate::declare::Trait;
use crate::diagnostic::Result;
use crate::ir::{Block, Body, Op};
use crate::scan;
use crate::text::Parser;

/// How many bytes a thread takes at a time.
const STRETCH: usize = 64 << 10;
/// How many stretches are read at once.
const STRETCHES: usize = 64;

/// What was read before its turn.
#[derive(Default)]
pub struct ReadAhead {
    /// In order, each with the place where it starts.
    guesses: VecDeque<(usize, Stretch)>,
    /// Where the text that has been looked at ends.
    end: usize,
}

impl ReadAhead {
    /// What starts at the parser's position, if that was guessed.
    fn take(&mut self, p: &Parser) -> Option<Stretch> {
        if p.position >= self.end && rayon::current_num_threads() > 1 {
            *self = p.read_stretches();
        }
        while let Some((start, guess)) = self.guesses.pop_front_if(|(start, _)| *start <= p.position) {
            if start == p.position {
                return Some(guess);
            }
        }
        None
    }
}

/// Items that follow one another.
struct Stretch {
    body: Body,
    skipped: Vec<(Op, Skipped)>,
    end: usize,
}

impl Parser<'_> {
    /// Reads one or more of the ops that are directly in the module.
    pub(in crate::text::parse) fn items(&mut self, block: Block, ahead: &mut ReadAhead) -> Result<()> {
        let guess = self.at_plain_item().then(|| ahead.take(self)).flatten();
        let Some(Stretch { body, skipped, end }) = guess else { return self.operation(block) };
        let mut skipped = skipped.into_iter().peekable();
        for item in body.ops(Body::ROOT) {
            let copy = self.body.copy_from(&body, item);
            self.body.append(block, copy);
            if let (Some((_, text)), Some(all)) = (skipped.next_if(|(stub, _)| *stub == item), &mut self.skipped) {
                all.push((copy, text));
            }
        }
        self.advance_to(end);
        Ok(())
    }

    /// Whether a function, a global or their like is next.
    fn at_plain_item(&self) -> bool {
        let traits = self.ctx.op_def(self.peek_word()).map(|def| def.traits);
        traits.is_some_and(|traits| traits.has(Trait::Symbol) && !traits.has(Trait::SymbolTable))
    }

    fn read_stretches(&self) -> ReadAhead {
        let (text, start) = (self.text, self.position);
        let end = text.len().min(start + STRETCHES * STRETCH);
        let indent = text[..start].iter().rev().take_while(|&&byte| byte == b' ' || byte == b'\t').count();
        let (ctx, known, depth, enclosing) = (self.ctx, self.definitions, self.depth, &self.enclosing);
        let read = |from: usize| {
            let mut p = Parser::new(ctx, text, start, known, Body::default());
            (p.depth, p.enclosing, p.skipped, p.may_guess) = (depth, enclosing.clone(), Some(Vec::new()), true);
            let until = end.min(from + STRETCH);
            let first = if from == start { start } else { p.find_item(from, until, indent)? };
            p.stretch(until).map(|stretch| (first, stretch))
        };
        let stretches: Vec<_> = (start..end).into_par_iter().step_by(STRETCH).with_max_len(1).map(read).collect();
        ReadAhead { guesses: stretches.into_iter().flatten().collect(), end }
    }

    /// Goes to the first item between two places that starts a line, after `indent` blanks.
    fn find_item(&mut self, from: usize, until: usize, indent: usize) -> Option<usize> {
        let mut line = from.saturating_sub(indent + 1);
        loop {
            line = scan::find(&self.text[..until], line, |bytes| bytes.any_of(b"\n")) + 1;
            self.position = Some(line + indent).filter(|&position| position < until)?;
            if self.at_plain_item() && self.text[line..self.position].iter().all(u8::is_ascii_whitespace) {
                return Some(self.position);
            }
        }
    }

    fn stretch(mut self, until: usize) -> Option<Stretch> {
        while self.position < until && self.at_plain_item() {
            self.operation(Body::ROOT).ok()?;
        }
        self.scopes.finish(&mut self.body).and_then(|()| self.check_blocks_are_defined()).ok()?;
        Some(Stretch { body: self.body, skipped: self.skipped?, end: self.previous_end })
    }
}

#[cfg(test)]
mod tests {
    use std::sync::Arc;

    use crate::prelude::*;
    use crate::source::Source;
    use crate::text::{Order, parse_module};

    ops! {
        /// An item.
        Item = "test.item" {
            attrs { sym_name: Name }
            regions { body }
            traits [Symbol, NoTerminator]
            format "custom<Symbol>($sym_name) $body attr-dict"
        }
    }
    static DIALECT: Dialect = Dialect { name: "test", ops: &[OPS], ..Dialect::EMPTY };

    /// The name, the place and the number of children of each item, when `text` is read on two threads.
    fn outline(text: &str, order: Order) -> Option<Vec<(String, Option<usize>, usize)>> {
        let (mut ctx, source) = (Context::default(), Arc::new(Source::new("", text.to_owned())));
        ctx.register(&DIALECT);
        let pool = rayon::ThreadPoolBuilder::new().num_threads(2).build().unwrap();
        let module = pool.install(|| parse_module(&ctx, source, order)).ok()?;
        let describe = |op: OpRef| {
            assert!(op.loc().spelled.is_none_or(|location| location.as_location(&ctx).is_some()));
            (op.symbol_name().unwrap().text(&ctx).into(), op.loc().offset(), op.children().count())
        };
        Some(module.root(&ctx).children().map(describe).collect())
    }

    #[test]
    fn lines_that_only_look_like_items_change_nothing() {
        let padding = " ".repeat(500);
        let item = |n| format!("test.item @a{n} {{ //{padding}\ntest.item @inner {{}}\n}} loc(#later) //{padding}\n");
        let items: String = (0..600).map(item).collect();
        for text in [format!("{items}#later = loc(unknown)"), format!("module {{\n{items}}}\n#later = loc(unknown)")] {
            let read = outline(&text, Order::Skipping).unwrap();
            assert!(read.len() == 600 && Some(read) == outline(&text, Order::Sequential));
            assert_eq!(outline(&text.replace("@a500 {", "@a500 ("), Order::Skipping), None);
        }
    }
}
