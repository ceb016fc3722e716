//! A whole module: its fragments, and the filling of their holes.

use rayon::prelude::*;

use super::aliases::Aliases;
use super::attributes::Typing;
use super::names::{Counters, Namer};
use super::{Fragment, Hole, PrintOptions, Printer, Visit};
use crate::ir::{Attr, Body, Context, HashMap, HashSet, Module, Op, Resource};

/// The text of a verified module whose functions are all [parsed](Module::parse_functions).
pub fn print_module(ctx: &Context, module: &Module, options: PrintOptions) -> Vec<u8> {
    let no_sizes = HashMap::new();
    let name = |body: &Body, function_sizes, start| {
        Namer { ctx, body, is_generic: options.generic, function_sizes }.run(start)
    };
    let printer = |names| Printer { names, source: Some(&*module.source), ..Printer::new(ctx, options) };
    let stubs: Vec<Op> = module.items().into_iter().filter(|&item| module.is_stub(item)).collect();

    let size = |&stub: &Op| (stub, name(module.whole(ctx, stub).body, &no_sizes, Counters::default()).counters);
    let sizes: Vec<_> = if options.generic { stubs.par_iter().map(size).collect() } else { Vec::new() };
    let sizes = sizes.into_iter().collect();
    let mut top = Printer { module: Some(module), ..printer(name(&module.top, &sizes, Counters::default())) };
    top.operation(module.root(ctx));
    let starts = std::mem::take(&mut top.names.function_starts);
    let print_function = |&stub: &Op| {
        let function = module.whole(ctx, stub);
        let names = name(function.body, &no_sizes, starts.get(&stub).copied().unwrap_or_default());
        let mut p = Printer { indent: 2, default_dialect: module.root(ctx).def().default_dialect, ..printer(names) };
        p.operation(function);
        (stub, p.out)
    };
    let functions: HashMap<Op, Fragment> =
        stubs.par_iter().map(print_function).collect::<Vec<_>>().into_iter().collect();

    let mut aliases = Aliases::default();
    for visit in top.out.visits.iter().filter(|_| !options.local_scope) {
        let visits =
            if let Visit::Function(stub) = visit { &functions[stub].visits } else { std::slice::from_ref(visit) };
        for visit in visits {
            if let Visit::Alias { attr, deferrable, .. } = *visit {
                aliases.visit(ctx, options, attr, deferrable);
            }
        }
    }
    aliases.finish(ctx);

    let mut filler = Filler::new(ctx, &aliases, &functions);
    filler.p.out.text.reserve(
        top.out.text.len()
            + functions.values().map(|function| function.text.len() + 8 * function.holes.len()).sum::<usize>(),
    );
    filler.definitions(false);
    filler.fill(&top.out);
    if !options.local_scope {
        filler.p.text("\n");
        filler.definitions(true);
        filler.resources(module);
    }
    filler.p.out.text
}

/// The text of a fragment that has no aliases.
pub(super) fn fill_alone(ctx: &Context, fragment: &Fragment) -> Vec<u8> {
    let (aliases, functions) = (Aliases::default(), HashMap::new());
    let mut filler = Filler::new(ctx, &aliases, &functions);
    filler.fill(fragment);
    filler.p.out.text
}

/// What a type or an attribute that is [spelled apart](Context::spell_apart) shares with the rest of its file.
pub trait Shared {
    /// The `N` of `distinct[N]`.
    fn distinct_number(&mut self, distinct: Attr) -> usize;
    /// Is told of each resource that the text names.
    fn mention(&mut self, resource: Resource);
}

impl Context {
    /// A type or an attribute as [`Snippets`](crate::text::Snippets) reads it, unless that is longer than `limit`.
    pub fn spell_apart(&self, attr: Attr, limit: usize, shared: &mut dyn Shared) -> Option<Vec<u8>> {
        let options = PrintOptions { local_scope: true, ..PrintOptions::default() };
        let (mut p, mut whole) = (Printer { limit, ..Printer::new(self, options) }, Printer::new(self, options));
        if p.attr(attr).out.text.len() > limit {
            return None;
        }
        for (text, hole) in p.out.pieces() {
            whole.bytes(text);
            let Some(hole) = hole else { break };
            match hole {
                Hole::DistinctNumber(distinct) => _ = whole.int(shared.distinct_number(distinct)),
                Hole::ResourceKey(resource) => {
                    shared.mention(resource);
                    whole.word_or_string(resource.key(self).bytes(self));
                }
                Hole::Alias(_) | Hole::Function(_) => unreachable!("the scope is local, and there is no op"),
            }
        }
        Some(whole.out.text)
    }
}

struct Filler<'a> {
    p: Printer<'a>,
    aliases: &'a Aliases,
    functions: &'a HashMap<Op, Fragment>,
    distinct_numbers: HashMap<Attr, usize>,
    resources: Vec<Resource>,
    seen_resources: HashSet<Resource>,
}

impl<'a> Filler<'a> {
    fn new(ctx: &'a Context, aliases: &'a Aliases, functions: &'a HashMap<Op, Fragment>) -> Self {
        let p = Printer::new(ctx, PrintOptions::default());
        Self {
            p,
            aliases,
            functions,
            distinct_numbers: HashMap::new(),
            resources: Vec::new(),
            seen_resources: HashSet::new(),
        }
    }

    fn fill(&mut self, fragment: &Fragment) {
        let ctx = self.p.ctx;
        for (text, hole) in fragment.pieces() {
            self.p.bytes(text);
            let Some(hole) = hole else { break };
            match hole {
                Hole::Alias(attr) => match self.aliases.name(attr) {
                    Some(name) => _ = self.p.text(name),
                    None => {
                        let mut p = Printer::new(ctx, PrintOptions::default());
                        p.spell(attr, Typing::Always);
                        self.fill(&p.out);
                    }
                },
                Hole::Function(stub) => self.fill(&self.functions[&stub]),
                Hole::DistinctNumber(attr) => {
                    let next = self.distinct_numbers.len();
                    self.p.int(*self.distinct_numbers.entry(attr).or_insert(next));
                }
                Hole::ResourceKey(resource) => {
                    self.resources.extend(self.seen_resources.insert(resource).then_some(resource));
                    self.p.word_or_string(resource.key(ctx).bytes(ctx));
                }
            }
        }
    }

    fn definitions(&mut self, deferred: bool) {
        for alias in self.aliases.list.iter().filter(|alias| alias.is_deferred == deferred) {
            self.p.text(&alias.name).text(" = ");
            self.fill(&alias.definition);
            self.p.text("\n");
        }
    }

    fn resources(&mut self, module: &Module) {
        let (ctx, p) = (self.p.ctx, &mut self.p);
        let builtin = ctx.name("builtin");
        let blobs = self
            .resources
            .iter()
            .filter_map(|resource| Some((("dialect", builtin), resource.key(ctx), Ok(resource.blob(ctx)?))));
        let external =
            module.external_resources.iter().map(|entry| (("external", entry.group), entry.key, Err(entry.value)));
        let mut previous = None;
        for (place @ (section, group), key, value) in blobs.chain(external) {
            match previous.replace(place) {
                Some(same) if same == place => p.text(",\n"),
                Some((same, _)) if same == section => p.text("\n    },\n    ").bytes(group.bytes(ctx)).text(": {\n"),
                earlier => {
                    p.text(if earlier.is_some() { "\n    }\n  },\n  " } else { "\n{-#\n  " });
                    p.text(section).text("_resources: {\n    ").bytes(group.bytes(ctx)).text(": {\n")
                }
            };
            p.text("      ").word_or_string(key.bytes(ctx)).text(": ");
            match value {
                Ok((alignment, data)) => p.hex_string(&[&alignment.to_le_bytes(), data]),
                Err(attr) => p.attr(attr),
            };
        }
        if previous.is_some() {
            p.text("\n    }\n  }\n#-}\n");
        }
    }
}
