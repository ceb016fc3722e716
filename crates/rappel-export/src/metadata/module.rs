//! The metadata of the module as a whole: flags, options for the linker, and what made it.

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, FlagBehavior, ModuleFlag};

use crate::ll::{Metadata, Node, NodeSpec};
use crate::{Export, Hooks, ll};

pub(crate) fn register(hooks: &mut Hooks) {
    hooks.add(linker_options);
    hooks.add(module_flags);
}

fn strings<'a>(ctx: &'a Context, items: &[Attr]) -> Option<Vec<Metadata<'a>>> {
    items.iter().map(|item| Some(Metadata::String(item.as_string()?.bytes(ctx)))).collect()
}

fn linker_options(cx: &mut Export, op: llvm::LinkerOptions) -> Result<()> {
    let options = cx.llvm.tuple(&strings(cx.ctx, op.options).unwrap_or_default());
    cx.fragment.add_named_metadata(cx.llvm.string("llvm.linker.options"), options);
    Ok(())
}

/// The llvm dialect's attributes on the module. Each is a list of strings, or one string.
pub(crate) fn amend(cx: &mut Export, NamedAttr { name, value }: NamedAttr) -> Result<()> {
    let (ctx, llvm) = (cx.ctx, cx.llvm);
    let list = match name.bytes(ctx) {
        b"llvm.ident" | b"llvm.commandline" => cx.string(name),
        b"llvm.dependent_libraries" => llvm.string("llvm.dependent-libraries"),
        b"llvm.module_asm" => return add_assembly(cx, value),
        _ => return Ok(()),
    };
    let items = value.get::<llvm::DependentLibraries>(ctx).map(|list| list.libraries).or(value.as_array(ctx));
    let Some(texts) = strings(ctx, items.unwrap_or(&[value])) else { bail!("`{}` must hold strings", name.text(ctx)) };
    texts.into_iter().for_each(|text| cx.fragment.add_named_metadata(list, llvm.tuple(&[text])));
    Ok(())
}

fn add_assembly(cx: &mut Export, lines: Attr) -> Result<()> {
    let lines = lines.as_array(cx.ctx).and_then(|lines| lines.iter().map(|line| line.as_string()).collect());
    let lines: Vec<_> = lines.ok_or_else(|| Error::new("`llvm.module_asm` must be an array of strings"))?;
    lines.into_iter().for_each(|line| cx.fragment.add_assembly(cx.llvm, line.bytes(cx.ctx)));
    Ok(())
}

fn module_flags(cx: &mut Export, op: llvm::ModuleFlags) -> Result<()> {
    let ctx = cx.ctx;
    for ModuleFlag { behavior, key, value } in op.flags.iter().filter_map(|flag| flag.get(ctx)) {
        let value: Metadata = match (value.kind(ctx), value.get(ctx)) {
            (AttrKind::String(text), _) => Metadata::String(text.bytes(ctx)),
            (AttrKind::Int { value, .. }, _) => ll::Value::i32(value as i32).into(),
            (AttrKind::Array(entries), _) => call_graph(cx, entries)?.into(),
            (_, Some(summary)) => profile_summary(cx, summary).into(),
            _ => bail!("a module flag cannot have the value `{}`", ctx.show(value)),
        };
        cx.fragment.add_module_flag(cx.llvm, behavior as i32, key.bytes(ctx), value);
    }
    Ok(())
}

/// How often each function calls each other.
fn call_graph(cx: &mut Export, entries: &[Attr]) -> Result<Node> {
    let (ctx, llvm, mut edges) = (cx.ctx, cx.llvm, Vec::new());
    for llvm::CgProfileEntry { from, to, count } in entries.iter().filter_map(|entry| entry.get(ctx)) {
        let mut address =
            |name: Option<Name>| match name.filter(|&name| cx.lookup(name).is_some_and(|op| op.has(Trait::Function))) {
                Some(name) => cx.symbol(name).map(|symbol| llvm.function_address(symbol).into()),
                None => Ok(Metadata::Null),
            };
        edges.push(llvm.tuple(&[address(from)?, address(to)?, ll::Value::i64(count as i64).into()]).into());
    }
    let node = llvm.reserve();
    llvm.define(node, true, NodeSpec::Tuple(&edges));
    Ok(node)
}

fn profile_summary(cx: &Export, summary: llvm::ProfileSummary) -> Node {
    let (ctx, llvm) = (cx.ctx, cx.llvm);
    let number = |value: u64| Metadata::Value(ll::Value::i64(value as i64));
    let detail = |entry: llvm::ProfileSummaryDetailed| {
        llvm.tuple(&[entry.cut_off.into(), entry.min_count, entry.num_counts.into()].map(number)).into()
    };
    let details: Vec<_> = summary.detailed_summary.iter().filter_map(|entry| entry.get(ctx)).map(detail).collect();
    let ratio = summary.partial_profile_ratio.and_then(|ratio| ratio.as_f64(ctx));
    let fields = [
        ("ProfileFormat", Some(summary.format.keyword().into())),
        ("TotalCount", Some(number(summary.total_count))),
        ("MaxCount", Some(number(summary.max_count))),
        ("MaxInternalCount", Some(number(summary.max_internal_count))),
        ("MaxFunctionCount", Some(number(summary.max_function_count))),
        ("NumCounts", Some(number(summary.num_counts))),
        ("NumFunctions", Some(number(summary.num_functions))),
        ("IsPartialProfile", summary.is_partial_profile.map(number)),
        ("PartialProfileRatio", ratio.map(|ratio| llvm.from_bits(ll::Type::DOUBLE, ratio.to_bits().into()).into())),
        ("DetailedSummary", Some(llvm.tuple(&details).into())),
    ];
    let pairs = fields.into_iter().filter_map(|(key, value)| Some(llvm.tuple(&[key.into(), value?]).into()));
    llvm.tuple(&pairs.collect::<Vec<_>>())
}

/// Adds the flags that debug information needs.
pub(crate) fn complete(cx: &mut Export) -> Result<()> {
    let triple = &cx.llvm.target.triple;
    let wants_code_view = triple.os == ll::Os::Windows && triple.has_part("msvc");
    // LLVM drops the debug information of a module that does not state its version.
    for (key, value, is_wanted) in [("Debug Info Version", 3, true), ("CodeView", 1, wants_code_view)] {
        if is_wanted && !cx.has_module_flag(key) {
            add_number_flag(cx, FlagBehavior::Warning, key, value);
        }
    }
    Ok(())
}

pub(crate) fn add_number_flag(cx: &mut Export, behavior: FlagBehavior, key: &str, number: u32) {
    cx.fragment.add_module_flag(cx.llvm, behavior as i32, key.as_bytes(), ll::Value::i32(number as i32).into());
}
