//! The reference of ops, types and attributes, in Markdown, made from their declarations.

use std::fmt::Write;

use rappel_core::declare::constraints::Source;
use rappel_core::declare::{Arity, AttrField, EffectOn, Group, Passage, Port, Speculation, Syntax, TypeGroup};
use rappel_core::diagnostic::did_you_mean;
use rappel_core::prelude::*;

const INTRODUCTION: &str = "# Ops

Every op, type and attribute that Rappel knows. `rappel ops NAME` prints one op or one dialect, and
`rappel ops > docs/ops.md` makes this page from the declarations.

A syntax is given in MLIR's `assemblyFormat` language. After a name, `?` means optional and `*` any number.
An op that lists no effects may have any. One that is *speculatable* may run where it did not before.
";

const TRAITS: [(Trait, &str); 9] = [
    (Trait::Terminator, "ends its block"),
    (Trait::Commutative, "commutative"),
    (Trait::ConstantLike, "a constant"),
    (Trait::Elementwise, "elementwise"),
    (Trait::Isolated, "uses no value from outside"),
    (Trait::SingleBlock, "one block in a region"),
    (Trait::Symbol, "a symbol"),
    (Trait::SymbolTable, "holds symbols"),
    (Trait::BoundToFunction, "keeps its function from being inlined"),
];

/// The whole reference.
pub fn of_all(ctx: &Context) -> String {
    let mut dialects = ctx.dialects().to_vec();
    dialects.sort_by_key(|dialect| dialect.name);
    let links: Vec<_> = dialects.iter().map(|dialect| format!("[{0}](#{0})", dialect.name)).collect();
    let sections: Vec<_> = dialects.iter().map(|dialect| of_dialect(ctx, dialect)).collect();
    format!("{INTRODUCTION}\n{}\n\n{}", links.join(" · "), sections.join("\n"))
}

/// The part on one op or one dialect.
pub fn of(ctx: &Context, name: &str) -> Result<String> {
    let dialect = || ctx.dialects().iter().find(|dialect| dialect.name == name).map(|dialect| of_dialect(ctx, dialect));
    ctx.op_def(name.as_bytes()).map(|def| of_op(ctx, def)).or_else(dialect).ok_or_else(|| {
        let names = |dialect: &&'static Dialect| dialect.op_defs().map(|def| def.name).chain([dialect.name]);
        let known: Vec<_> = ctx.dialects().iter().flat_map(names).collect();
        let hint = match known.iter().find(|full| full.split_once('.').is_some_and(|(_, short)| short == name)) {
            Some(full) => format!("; did you mean `{full}`?"),
            None => did_you_mean(name, known),
        };
        Error::new(format_args!("there is no op or dialect `{name}`{hint}"))
    })
}

fn of_dialect(ctx: &Context, dialect: &Dialect) -> String {
    let mut text = format!("## {}\n", dialect.name);
    for (heading, sigil, groups) in [("type", '!', dialect.types), ("attribute", '#', dialect.attributes)] {
        let row = |def: &&RecordDef| format!("| `{sigil}{}` | {} |\n", def.name, def.doc.trim().replace('|', "\\|"));
        let mut rows: Vec<_> = groups.iter().copied().flatten().map(row).collect();
        rows.sort();
        if !rows.is_empty() {
            let _ = write!(text, "\n| {heading} | meaning |\n| --- | --- |\n{}", rows.concat());
        }
    }
    let mut defs: Vec<_> = dialect.op_defs().collect();
    defs.sort_by_key(|def| def.name);
    defs.into_iter().fold(text, |text, def| text + "\n" + &of_op(ctx, def))
}

fn of_op(ctx: &Context, def: &OpDef) -> String {
    let typed = |group: &TypeGroup| format!("{} ({})", name(group.name, group.arity), describe(ctx, def, group.rule));
    let plain = |group: &Group| name(group.name, group.arity);
    let attr = |field: &AttrField| {
        let arity = if field.may_be_absent() { Arity::Optional } else { Arity::One };
        format!("{} ({})", name(field.name, arity), field.codec.what)
    };
    let syntax = match def.syntax {
        Syntax::Generic => vec!["only the generic form".into()],
        Syntax::Format(format) => {
            vec![format!("``` {} ```", format.split_whitespace().collect::<Vec<_>>().join(" "))]
        }
        Syntax::Custom { .. } => Vec::new(),
    };
    let call = |(callee, arguments): (Source, usize)| {
        format!("`{}` with `{}`", field(def, callee), def.operands[arguments].name)
    };
    let facts: [(&str, Vec<String>); 12] = [
        ("syntax", syntax),
        ("operands", def.operands.iter().map(typed).collect()),
        ("attributes", def.attrs.iter().map(attr).collect()),
        ("results", def.results.iter().map(typed).collect()),
        ("regions", def.regions.iter().map(plain).collect()),
        ("successors", def.successors.iter().map(plain).collect()),
        ("only in", def.parents.iter().map(|parent| format!("`{parent}`")).collect()),
        ("traits", TRAITS.iter().filter(|&&(one, _)| def.traits.has(one)).map(|&(_, words)| words.into()).collect()),
        ("effects", effects(def)),
        ("aliases", def.meaning.aliases.iter().map(|&alias| describe_alias(def, alias)).collect()),
        ("flow", flow(def)),
        ("calls", def.meaning.callee.into_iter().map(call).collect()),
    ];
    let lines = facts.iter().filter(|(_, items)| !items.is_empty());
    let lines: String = lines.map(|(heading, items)| format!("- {heading}: {}\n", items.join("; "))).collect();
    format!("### {}\n\n{}\n\n{lines}", def.name, def.doc.trim())
}

fn field(def: &OpDef, source: Source) -> &'static str {
    match source {
        Source::Operand(index) => def.operands[index].name,
        Source::Result(index) => def.results[index].name,
        Source::Attr(index) => def.attrs[index].name,
    }
}

fn effects(def: &OpDef) -> Vec<String> {
    let Some(listed) = def.meaning.effects else { return Vec::new() };
    let one = |&(effect, on): &EffectOn| {
        let memory = on.map_or("memory".into(), |source| format!("`{}`", field(def, source)));
        match effect {
            Effect::Read => format!("reads {memory}"),
            Effect::Write => format!("writes {memory}"),
            Effect::Allocate => format!("allocates {memory}"),
            Effect::AllocateOnStack => format!("allocates {memory} on the stack"),
            Effect::Free => format!("frees {memory}"),
        }
    };
    let remarks = [
        (def.has_no_effects(), "none"),
        (def.traits.has(Trait::RecursiveEffects), "those of its regions"),
        (def.meaning.unknown_if.is_some(), "any, in some forms"),
        (matches!(def.meaning.speculation, Speculation::Always), "speculatable"),
        (matches!(def.meaning.speculation, Speculation::If(_)), "speculatable, in some forms"),
    ];
    listed.iter().map(one).chain(remarks.into_iter().filter(|remark| remark.0).map(|remark| remark.1.into())).collect()
}

fn describe_alias(def: &OpDef, (result, how, operand): (usize, Aliasing, usize)) -> String {
    let verb = match how {
        Aliasing::ViewOf => "is a view of",
        Aliasing::Updates => "is an update of",
        _ => "may be",
    };
    format!("`{}` {verb} `{}`", def.results[result].name, def.operands[operand].name)
}

fn flow(def: &OpDef) -> Vec<String> {
    let runs = def.meaning.runs.map(|runs| match runs {
        Runs::Once => "runs its regions once",
        Runs::Maybe => "runs at most one region",
        Runs::Repeatedly => "runs its regions repeatedly",
        _ => "runs its regions in any order",
    });
    let port = |port: &Port| match *port {
        Port::Operands(index) => def.operands[index].name,
        Port::Regions(index) => def.regions[index].name,
        Port::Results(index) => def.results[index].name,
    };
    let ports = |ports: &[Port], between| ports.iter().map(port).collect::<Vec<_>>().join(between);
    let passage =
        |passage: &Passage| format!("from `{}` to `{}`", ports(passage.from, "` or `"), ports(passage.to, "` and `"));
    runs.map(String::from).into_iter().chain(def.meaning.passages.iter().map(passage)).collect()
}

fn name(name: &str, arity: Arity) -> String {
    match arity {
        Arity::One => format!("`{name}`"),
        Arity::Optional => format!("`{name}?`"),
        Arity::Many => format!("`{name}*`"),
    }
}

fn describe(ctx: &Context, def: &OpDef, rule: TypeRule) -> String {
    match rule {
        TypeRule::Is(description, _) => description.into(),
        TypeRule::Exactly(make) => format!("`{}`", ctx.show(make(ctx))),
        TypeRule::Derived(derivation, source) => {
            let what = if let Derivation::By(what, _) = derivation { what } else { "the type" };
            format!("{what} of `{}`", field(def, source))
        }
    }
}
