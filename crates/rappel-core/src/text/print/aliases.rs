//! Which types and attributes get aliases, under what names, and in what order they are defined.

use super::attributes::Typing;
use super::{Fragment, PrintOptions, Printer, Visit};
use crate::ir::{Attr, AttrKind, Context, HashMap, TypeKind};

/// The start of the alias of an attribute, or of the type that it holds, if it gets one.
#[inline]
pub(super) fn stem(ctx: &Context, attr: Attr) -> Option<&'static str> {
    match attr.kind(ctx) {
        AttrKind::AffineMap(_) => Some("map"),
        AttrKind::IntegerSet(_) => Some("set"),
        AttrKind::Location(_) => Some("loc"),
        AttrKind::Distinct { referenced, .. } if referenced != Attr::UNIT => Some("distinct"),
        AttrKind::Record { def, .. } => def.alias,
        AttrKind::Type(ty) => match ty.kind(ctx) {
            TypeKind::Tuple(types) if types.len() > 16 => Some("tuple"),
            TypeKind::Record { def, .. } => def.alias,
            _ => None,
        },
        _ => None,
    }
}

pub(super) struct Alias {
    attr: Attr,
    pub name: String,
    pub definition: Fragment,
    /// More than that of every alias within, so that those are defined first.
    height: u32,
    pub is_deferred: bool,
}

#[derive(Default)]
pub(super) struct Aliases {
    pub list: Vec<Alias>,
    positions: HashMap<Attr, usize>,
}

impl Aliases {
    /// Notes a use of `root`, and of all within it. Chains are thousands long, so this does not recurse.
    pub(super) fn visit(&mut self, ctx: &Context, options: PrintOptions, root: Attr, deferrable: bool) {
        let is_done = |aliases: &Self, attr| {
            aliases.positions.get(&attr).is_some_and(|&at| deferrable || !aliases.list[at].is_deferred)
        };
        if is_done(self, root) {
            return;
        }
        let mut stack = vec![(self.enter(ctx, options, root, deferrable), 0)];
        while let Some(&mut (position, ref mut next)) = stack.last_mut() {
            match self.list[position].definition.visits.get(*next) {
                Some(&Visit::Alias { attr, .. }) if !is_done(self, attr) => {
                    stack.push((self.enter(ctx, options, attr, deferrable), 0))
                }
                Some(&Visit::Alias { attr, depth, .. }) => {
                    *next += 1;
                    self.list[position].height =
                        self.list[position].height.max(self.list[self.positions[&attr]].height + depth);
                }
                _ => _ = stack.pop(),
            }
        }
    }

    fn enter(&mut self, ctx: &Context, options: PrintOptions, attr: Attr, deferrable: bool) -> usize {
        let position = *self.positions.entry(attr).or_insert_with(|| {
            let mut p = Printer { depth: 1, ..Printer::new(ctx, options) };
            p.spell(attr, Typing::Always);
            self.list.push(Alias { attr, name: String::new(), definition: p.out, height: 1, is_deferred: true });
            self.list.len() - 1
        });
        self.list[position].is_deferred &= deferrable;
        position
    }

    /// Sorts and names the aliases, once all are known.
    pub(super) fn finish(&mut self, ctx: &Context) {
        self.list.sort_by_cached_key(|alias| (alias.height, alias.attr.as_type().is_none(), stem(ctx, alias.attr)));
        let mut counts = HashMap::new();
        for (position, alias) in self.list.iter_mut().enumerate() {
            let (sigil, stem) =
                (if alias.attr.as_type().is_some() { '!' } else { '#' }, stem(ctx, alias.attr).unwrap_or_default());
            let count: &mut usize = counts.entry(stem).or_default();
            alias.name = if *count == 0 { format!("{sigil}{stem}") } else { format!("{sigil}{stem}{count}") };
            *count += 1;
            self.positions.insert(alias.attr, position);
        }
    }

    pub(super) fn name(&self, attr: Attr) -> Option<&str> {
        Some(&self.list[*self.positions.get(&attr)?].name)
    }
}
