//! Printing single ops and attributes to go into an existing text, with the names that it uses.

use super::attributes::Typing;
use super::names::ValueName;
use super::{Hole, PrintOptions, Printer};
use crate::ir::{Attr, Block, Body, Context, HashMap, Loc, Location, Op, OpRef, Value};

/// A printer that is told the names of a body's values and blocks.
pub struct Excerpts<'a> {
    p: Printer<'a>,
    distinct_numbers: HashMap<Attr, u64>,
    next_distinct_number: u64,
}

/// Text from which the ops within are left out.
#[derive(Default)]
pub struct Excerpt {
    /// Its lines are indented as if it started in the first column.
    pub text: Vec<u8>,
    /// Each op that is left out, with its offset in the text.
    pub inner_ops: Vec<(usize, Op)>,
}

#[derive(Default)]
pub(super) struct Given {
    aliases: HashMap<Attr, Vec<u8>>,
    labels: HashMap<Block, Vec<u8>>,
    spare_label: String,
}

impl<'a> Excerpts<'a> {
    /// `spare_label` is for the first block of a region, if that has no name and needs one.
    pub fn new(ctx: &'a Context, body: &Body, spare_label: String) -> Self {
        let mut p = Printer::new(ctx, PrintOptions { local_scope: true, ..PrintOptions::default() });
        p.names.values = vec![ValueName::Number(0); body.value_count()];
        p.given = Some(Box::new(Given { spare_label, ..Given::default() }));
        Self { p, distinct_numbers: HashMap::new(), next_distinct_number: 0 }
    }

    /// Gives one name, without its `%`, to `count` values from `first` on.
    pub fn name_values(&mut self, first: Value, count: usize, name: String) {
        let names = &mut self.p.names;
        names.values[first.index()] = ValueName::Text(names.texts.len() as u32);
        names.texts.push(name);
        (1..count).for_each(|place| names.values[first.index() + place] = ValueName::Member(place as u32));
    }

    /// Gives a block its name, without its `^`.
    pub fn name_block(&mut self, block: Block, name: Vec<u8>) {
        self.p.given.get_or_insert_default().labels.insert(block, name);
    }

    /// Gives a distinct attribute its number. The others get higher ones.
    pub fn number_distinct(&mut self, attr: Attr, number: u64) {
        self.distinct_numbers.insert(attr, number);
        self.next_distinct_number = self.next_distinct_number.max(number.saturating_add(1));
    }

    /// Says which aliases the next excerpts use, by value. Each name has its sigil.
    pub fn use_aliases(&mut self, aliases: HashMap<Attr, Vec<u8>>) {
        self.p.given.get_or_insert_default().aliases = aliases;
    }

    /// An op without its location.
    pub fn op(&mut self, op: OpRef<'a>, is_generic: bool, names_results: bool) -> Excerpt {
        self.p.options.generic = is_generic;
        self.p.default_dialect = op.parent().map_or("builtin", |parent| parent.def().default_dialect);
        if names_results {
            self.p.result_names(op);
        }
        self.p.name_and_syntax(op);
        self.finish()
    }

    /// An attribute, or the type that it holds.
    pub fn attr(&mut self, attr: Attr) -> Excerpt {
        self.p.spell(attr, Typing::Always);
        self.finish()
    }

    fn finish(&mut self) -> Excerpt {
        let (ctx, fragment, mut inner_ops) = (self.p.ctx, std::mem::take(&mut self.p.out), Vec::new());
        for (text, hole) in fragment.pieces() {
            self.p.bytes(text);
            let Some(hole) = hole else { break };
            match hole {
                Hole::Function(op) => inner_ops.push((self.p.out.text.len(), op)),
                Hole::DistinctNumber(attr) => {
                    let number = self.distinct_numbers.get(&attr).copied().unwrap_or(self.next_distinct_number);
                    self.number_distinct(attr, number);
                    self.p.int(number);
                }
                Hole::ResourceKey(resource) => _ = self.p.word_or_string(resource.key(ctx).bytes(ctx)),
                Hole::Alias(_) => unreachable!("the scope is local"),
            }
        }
        Excerpt { text: std::mem::take(&mut self.p.out.text), inner_ops }
    }
}

impl Printer<'_> {
    /// Prints the attribute's alias, if it has one.
    #[cold]
    pub(super) fn given_alias(&mut self, attr: Attr) -> bool {
        let name = self.given.as_ref().and_then(|given| given.aliases.get(&attr));
        name.inspect(|name| self.out.text.extend_from_slice(name)).is_some()
    }

    #[cold]
    pub(super) fn given_label(&mut self, block: Block) -> &mut Self {
        if let Some(given) = &self.given {
            self.out.text.push(b'^');
            self.out.text.extend(given.labels.get(&block).map_or(given.spare_label.as_bytes(), Vec::as_slice));
        }
        self
    }

    /// ` loc(…)` for an argument, if the text spelled one.
    #[cold]
    pub(super) fn given_location(&mut self, loc: Loc) -> &mut Self {
        let Some(attr) = loc.spelled else { return self };
        if !self.text(" loc(").given_alias(attr) {
            self.location(attr.as_location(self.ctx).unwrap_or(Location::Unknown));
        }
        self.text(")")
    }
}
