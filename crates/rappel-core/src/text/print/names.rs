//! The names and numbers of values and blocks.
//!
//! In the custom form, sibling regions reuse numbers. In the generic form every number is unique, and of
//! sibling regions the last is numbered first.

use std::borrow::Cow;

use crate::ir::{Block, Body, Context, HashMap, HashSet, Op, Region, Value};

#[derive(Clone, Copy)]
pub(super) enum ValueName {
    Number(u32),
    Argument(u32),
    /// An index into [`Names::texts`].
    Text(u32),
    /// A later result of a group, and its place there.
    Member(u32),
}

#[derive(Clone, Copy, Default)]
pub(super) struct Counters {
    values: u32,
    arguments: u32,
    conflicts: u32,
}

#[derive(Default)]
pub(super) struct Names {
    pub values: Vec<ValueName>,
    pub texts: Vec<String>,
    pub blocks: Vec<u32>,
    /// Where the numbers of each detached function start, in the generic form.
    pub function_starts: HashMap<Op, Counters>,
    pub counters: Counters,
    /// Whether a text reads as an argument's name, so that arguments must avoid it.
    has_false_argument: bool,
}

impl Names {
    /// `stem`, with a number after it if it is taken.
    fn unique(&mut self, taken: &mut HashSet<String>, stem: &str) -> ValueName {
        let stem = legible(stem);
        let argument = stem.strip_prefix("arg").and_then(|digits| digits.parse::<u32>().ok());
        let argument = argument.filter(|number| stem == format!("arg{number}"));
        self.has_false_argument |= argument.is_some();
        let (mut text, mut is_taken) = (stem.to_string(), argument.is_some_and(|it| it < self.counters.arguments));
        while is_taken || taken.contains(&text) {
            (text, is_taken) = (format!("{stem}_{}", next(&mut self.counters.conflicts)), false);
        }
        taken.insert(text.clone());
        self.texts.push(text);
        ValueName::Text(self.texts.len() as u32 - 1)
    }

    fn argument(&mut self, taken: &mut HashSet<String>) -> ValueName {
        let number = next(&mut self.counters.arguments);
        match self.has_false_argument.then(|| format!("arg{number}")).filter(|text| taken.contains(text)) {
            Some(text) => self.unique(taken, &text),
            None => ValueName::Argument(number),
        }
    }
}

/// A suggested name, which may be a user's symbol, as one that reads back and is no number.
fn legible(stem: &str) -> Cow<'_, str> {
    let is_allowed = |byte: u8| byte.is_ascii_alphanumeric() || b"$._-".contains(&byte);
    let spell = |byte| match byte {
        b' ' => "_".into(),
        _ if is_allowed(byte) => char::from(byte).to_string(),
        _ => format!("{byte:X}"),
    };
    let stem: Cow<str> = if stem.bytes().all(is_allowed) { stem.into() } else { stem.bytes().map(spell).collect() };
    if stem.bytes().next().is_none_or(|first| first.is_ascii_digit()) { format!("_{stem}").into() } else { stem }
}

pub(super) struct Namer<'a> {
    pub ctx: &'a Context,
    pub body: &'a Body,
    pub is_generic: bool,
    /// How many numbers each detached function takes.
    pub function_sizes: &'a HashMap<Op, Counters>,
}

impl Namer<'_> {
    pub(super) fn run(&self, start: Counters) -> Names {
        let (values, blocks) = (vec![ValueName::Number(0); self.body.value_count()], vec![0; self.body.block_count()]);
        let mut names = Names { values, blocks, counters: start, ..Names::default() };
        self.blocks(&mut names, &mut HashSet::new(), &[Body::ROOT]);
        names
    }

    fn blocks(&self, names: &mut Names, taken: &mut HashSet<String>, blocks: &[Block]) {
        let (body, outer, first_text) = (self.body, names.counters, names.texts.len());
        let mut nested: Vec<(Op, Region)> = Vec::new();
        for (number, &block) in blocks.iter().enumerate() {
            names.blocks[block.index()] = number as u32;
            let owner = body.region_of(block).and_then(|region| body.owner_of(region)).filter(|_| !self.is_generic);
            let suggest = owner.and_then(|op| Some((body.def(op).argument_name?, body.op(self.ctx, op))));
            for (index, argument) in body.arguments(block).iter().enumerate() {
                names.values[argument.index()] = match (number, suggest) {
                    (0, Some((suggest, owner))) => names.unique(taken, suggest(owner, index)),
                    (0, None) => names.argument(taken),
                    _ => ValueName::Number(next(&mut names.counters.values)),
                };
            }
            for op in body.ops(block) {
                body.results(op)
                    .enumerate()
                    .fold(0, |group, (index, value)| self.result(names, taken, op, value, index, group));
                nested.extend(body.regions(op).iter().map(|&region| (op, region)));
            }
        }
        let last_text = names.texts.len();
        for (op, region) in nested.into_iter().rev() {
            if let Some(size) = self.function_sizes.get(&op) {
                names.function_starts.insert(op, names.counters);
                names.counters.values += size.values;
                names.counters.arguments += size.arguments;
            }
            self.blocks(names, taken, &body.blocks(region).collect::<Vec<_>>());
        }
        names.texts[first_text..last_text].iter().for_each(|text| _ = taken.remove(text));
        if !self.is_generic {
            names.counters = outer;
        }
    }

    /// Names one result, and gives the index at which its group starts.
    fn result(
        &self,
        names: &mut Names,
        taken: &mut HashSet<String>,
        op: Op,
        value: Value,
        index: usize,
        group: usize,
    ) -> usize {
        let suggest = self.body.def(op).result_name.filter(|_| !self.is_generic);
        let name = match suggest
            .and_then(|suggest| suggest(self.body.op(self.ctx, op), index))
            .filter(|stem| !stem.is_empty())
        {
            Some(stem) => names.unique(taken, &stem),
            None if index == 0 => ValueName::Number(next(&mut names.counters.values)),
            None => ValueName::Member((index - group) as u32),
        };
        names.values[value.index()] = name;
        if let ValueName::Member(_) = name { group } else { index }
    }
}

fn next(counter: &mut u32) -> u32 {
    std::mem::replace(counter, *counter + 1)
}
