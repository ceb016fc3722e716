//! The `dlti` dialect: attributes that describe a target and how it lays out data.

mod layout;

use rappel_core::prelude::*;

pub use self::layout::index_width;
use crate::llvm::metadata::params::{Flag, U64};

/// The dialect's declarations.
pub static DIALECT: Dialect =
    Dialect { name: "dlti", attributes: &[ATTRIBUTES], verify_attribute: Some(check_attribute), ..Dialect::EMPTY };

attributes! {
    /// A key, which is a string or a type, and its value.
    Entry = "dlti.dl_entry" {
        params { key: Attr, value: Attr }
        format "`<` $key `,` $value `>`"
        verify has_key
    }

    /// The sizes and alignments of types, and the other facts of a data layout.
    Spec<'a> = "dlti.dl_spec" {
        params { entries: &'a [Attr] }
        syntax (parse_spec, print_spec)
    }

    /// Any facts about a target.
    Map<'a> = "dlti.map" {
        params { entries: &'a [Attr] }
        syntax (parse_map, print_map)
    }

    /// The devices of a system, by name.
    TargetSystemSpec<'a> = "dlti.target_system_spec" {
        params { entries: &'a [Attr] }
        syntax (parse_system, print_system)
    }

    /// Facts about one device.
    TargetDeviceSpec<'a> = "dlti.target_device_spec" {
        params { entries: &'a [Attr] }
        syntax (parse_device, print_device)
    }

    /// How function pointers are aligned.
    FunctionPointerAlignment = "dlti.function_pointer_alignment" {
        params { alignment: U64, function_dependent: Flag }
        format "`<` $alignment `,` `function_dependent` `=` $function_dependent `>`"
    }
}

impl<'a> Spec<'a> {
    /// The `dlti.dl_spec` of a module.
    pub fn of(module: OpRef<'a>) -> Option<Self> {
        module.attr("dlti.dl_spec")?.get(module.ctx)
    }

    /// Its entries, in order.
    pub fn entries(self, ctx: &'a Context) -> impl Iterator<Item = Entry> + 'a {
        read_entries(ctx, self.entries)
    }
}

fn read_entries<'a>(ctx: &'a Context, entries: &'a [Attr]) -> impl Iterator<Item = Entry> + 'a {
    entries.iter().filter_map(|entry| entry.get(ctx))
}

fn has_key(ctx: &Context, Entry { key, .. }: Entry) -> Result<()> {
    ensure!(
        key.as_string().is_some() || key.as_type().is_some(),
        "a key must be a string or a type, not `{}`",
        ctx.show(key)
    );
    Ok(())
}

/// `<key = value, #dlti.dl_entry<key, value>, …>`, with no key twice.
fn parse_entries(p: &mut Parser) -> Result<Vec<Attr>> {
    let (ctx, mut keys) = (p.ctx, HashSet::default());
    let mut repeated = None;
    let entries = p.list("<", ">", |p| {
        let (loc, first) = (p.loc(), p.attr()?);
        let entry = match first.get::<Entry>(ctx) {
            Some(entry) => entry,
            None => {
                has_key(ctx, Entry { key: first, value: first }).map_err(|error| error.at(loc))?;
                p.expect("=")?;
                Entry { key: first, value: p.attr()? }
            }
        };
        if !keys.insert(entry.key) {
            repeated = repeated.or(Some(entry.key));
        }
        Ok(entry.intern(ctx))
    })?;
    ensure!(!keys.contains(&Attr::from(Name::EMPTY)), "a key cannot be empty");
    repeated.map_or(Ok(entries), |key| bail!("the key `{}` is given twice", ctx.show(key)))
}

/// As [`parse_entries`], where there must be some and their keys are strings.
fn parse_named_entries(p: &mut Parser) -> Result<Vec<Attr>> {
    let (ctx, entries) = (p.ctx, parse_entries(p)?);
    ensure!(!entries.is_empty(), "there must be at least one entry");
    ensure!(read_entries(ctx, &entries).all(|entry| entry.key.as_string().is_some()), "the keys must be strings here");
    Ok(entries)
}

fn parse_spec(p: &mut Parser) -> Result<Attr> {
    Ok(Spec { entries: &parse_entries(p)? }.intern(p.ctx))
}

fn parse_map(p: &mut Parser) -> Result<Attr> {
    Ok(Map { entries: &parse_entries(p)? }.intern(p.ctx))
}

fn parse_device(p: &mut Parser) -> Result<Attr> {
    Ok(TargetDeviceSpec { entries: &parse_named_entries(p)? }.intern(p.ctx))
}

fn parse_system(p: &mut Parser) -> Result<Attr> {
    let (ctx, entries) = (p.ctx, parse_named_entries(p)?);
    for Entry { key, value } in read_entries(ctx, &entries) {
        ensure!(value.is::<TargetDeviceSpec>(ctx), "the value of {} must be {}", ctx.show(key), TargetDeviceSpec::WHAT);
    }
    Ok(TargetSystemSpec { entries: &entries }.intern(ctx))
}

fn print_entries(p: &mut Printer, entries: &[Attr]) {
    let entries = read_entries(p.ctx, entries);
    p.text("<").separated(entries, |p, entry| _ = p.attr(entry.key).text(" = ").attr(entry.value)).text(">");
}

fn print_spec(p: &mut Printer, spec: Spec) {
    print_entries(p, spec.entries);
}

fn print_map(p: &mut Printer, map: Map) {
    print_entries(p, map.entries);
}

fn print_device(p: &mut Printer, device: TargetDeviceSpec) {
    print_entries(p, device.entries);
}

fn print_system(p: &mut Printer, system: TargetSystemSpec) {
    print_entries(p, system.entries);
}

/// An op may have a specification or a map, under the name of its kind.
fn check_attribute(cx: &Verifier, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    let kinds = [Spec::DEF, TargetSystemSpec::DEF, Map::DEF];
    let Some(def) = kinds.into_iter().find(|def| name.is(cx.ctx, def.name)) else {
        bail!("the dlti dialect gives no meaning to the attribute `{}`", name.text(cx.ctx))
    };
    ensure!(value.record_def(cx.ctx) == Some(def), "`{0}` must be a `#{0}`", def.name);
    match value.get::<Spec>(cx.ctx) {
        Some(spec) if cx.op.is::<rappel_core::builtin::ModuleOp>() => layout::check(cx, spec),
        _ => Ok(()),
    }
}
