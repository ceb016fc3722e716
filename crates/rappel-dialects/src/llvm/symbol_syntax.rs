//! How functions, globals and aliases are spelled.

use rappel_core::prelude::*;
use rappel_core::text::function::PrintedSignature;

use super::attributes::VScaleRange;
use super::call_syntax::print_unless_default;
use super::enums::{CConv, Linkage, UnnamedAddr, Visibility};
use super::functions::Func;
use super::globals::{Alias, Global};
use super::types::{Function, array, function_takes_values, void};

/// A linkage's keyword, which may be left out if it is `external`.
pub static LINKAGE: Directive = Directive {
    name: "Linkage",
    parse: |p, parsed, slots| {
        parsed.set_attr(slots[0], Some(keyword::<Linkage>(p).intern(p.ctx)));
        Ok(())
    },
    print: |p, slots| _ = p.enumeration(Linkage::decode_attr(p.ctx, p.slot_attr(slots[0]).unwrap_or_default())),
};

/// The enum's keyword if it is next, and else its first case.
fn keyword<E: Enumeration>(p: &mut Parser) -> E {
    p.optional_enumeration().unwrap_or_else(E::blank)
}

/// The custom syntax always sets `unnamed_addr`, which the generic form then shows.
fn parse_unnamed_addr(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.set_attr(p.ctx, "unnamed_addr", keyword::<UnnamedAddr>(p).intern(p.ctx))
}

fn parse_comdat(p: &mut Parser, state: &mut OpState) -> Result<()> {
    if p.eat_keyword("comdat") { state.set_attr(p.ctx, "comdat", p.enclosed("(", ")", Parser::attr)?) } else { Ok(()) }
}

fn print_comdat(p: &mut Printer, comdat: Option<Attr>) {
    if let Some(comdat) = comdat {
        p.text(" comdat(").attr(comdat).text(")");
    }
}

/// Reads an attribute dictionary, which must not hold what the op has been given already.
fn parse_other_attrs(p: &mut Parser, state: &mut OpState, implied: &[&str]) -> Result<()> {
    if !p.at("{") {
        return Ok(());
    }
    let entries = p.entries()?;
    for entry in &entries {
        let is_given = implied.iter().any(|name| entry.name.is(p.ctx, name))
            || state.def.attr_index(entry.name.bytes(p.ctx)).is_some_and(|index| state.props[index].is_some());
        ensure!(!is_given, at state.loc, "`{}` follows from the syntax, and cannot be given again", entry.name.text(p.ctx));
    }
    state.add_attrs(p.ctx, &entries).map_err(|error| error.at(state.loc))
}

pub fn parse_func(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, linkage, visibility) = (p.ctx, keyword(p), keyword(p));
    parse_unnamed_addr(p, state)?;
    let (cconv, sym_name, loc, signature) = (keyword::<CConv>(p), p.symbol_name()?, p.loc(), p.signature(true)?);
    let inputs = &signature.inputs();
    ensure!(signature.results.len() <= 1, at loc, "a function has at most one result");
    let result = signature.results.first().copied().unwrap_or_else(|| void(ctx));
    let function = Function { result, inputs, is_variadic: signature.is_variadic };
    function_takes_values(ctx, function).map_err(|error| error.at(loc))?;
    if p.eat_keyword("vscale_range") {
        let bounds: Vec<i64> = p.list("(", ")", Parser::integer::<i64>)?;
        let [min, max] = bounds[..] else { bail!("`vscale_range` takes a least and a greatest value") };
        let range = VScaleRange { min: ctx.int(Type::I32, min), max: ctx.int(Type::I32, max) };
        state.set_attr(ctx, "vscale_range", range.intern(ctx))?;
    }
    parse_comdat(p, state)?;
    if p.eat_keyword("attributes") {
        ensure!(p.at("{"), at p.loc(), "expected `{{` after `attributes`");
        parse_other_attrs(p, state, &["sym_name", "function_type", "linkage", "visibility_", "CConv"])?;
    }
    let func = Func {
        sym_name,
        function_type: function.intern(ctx),
        arg_attrs: signature.arg_attrs,
        res_attrs: signature.res_attrs,
        linkage,
        visibility,
        cconv,
        body: parse_body(p, state, &signature.arguments)?,
        ..default()
    };
    state.fill(ctx, func);
    Ok(())
}

/// Empty braces declare the function, unless its arguments have names.
fn parse_body<'a>(p: &mut Parser<'a>, state: &OpState, arguments: &[Argument<'a>]) -> Result<Region> {
    let start = p.loc();
    if arguments.iter().all(|argument| argument.name.name.is_empty()) && p.eat("{") && p.eat("}") {
        return Ok(p.body_mut().new_region());
    }
    p.rewind(start);
    p.function_body(state, arguments)
}

pub fn print_func(p: &mut Printer, op: Func) {
    let (ctx, Func { arg_attrs, res_attrs, .. }) = (p.ctx, op);
    let signature @ Function { inputs, is_variadic, .. } = op.signature(ctx);
    print_unless_default(p, op.linkage);
    print_unless_default(p, op.visibility);
    print_unless_default(p, op.unnamed_addr);
    print_unless_default(p, op.cconv);
    let result = signature.value_result(ctx);
    let (results, body) = (result.as_slice(), Some(op.body));
    p.text(" ").symbol_name(op.sym_name);
    p.signature(PrintedSignature { inputs, results, is_variadic, arg_attrs, res_attrs, body, ..default() });
    if let Some(VScaleRange { min, max }) = op.vscale_range.and_then(|range| range.get(ctx)) {
        p.text(" vscale_range(").attr_without_type(min).text(", ").attr_without_type(max).text(")");
    }
    print_comdat(p, op.comdat);
    p.attr_dict_with_keyword(&[
        "sym_name",
        "function_type",
        "arg_attrs",
        "res_attrs",
        "linkage",
        "visibility_",
        "unnamed_addr",
        "CConv",
        "vscale_range",
        "comdat",
    ]);
    p.function_body(op.body);
}

/// What a global or an alias starts with.
fn parse_head(p: &mut Parser, state: &mut OpState) -> Result<(Linkage, Visibility, bool)> {
    let head = (keyword(p), keyword(p), p.eat_keyword("thread_local"));
    parse_unnamed_addr(p, state).map(|()| head)
}

fn print_head(p: &mut Printer, linkage: Linkage, visibility: Visibility, thread_local: bool, unnamed: UnnamedAddr) {
    print_unless_default(p.text(" ").enumeration(linkage), visibility);
    print_unless_default(p.text(if thread_local { " thread_local" } else { "" }), unnamed);
}

fn parse_initializer(p: &mut Parser, state: &OpState) -> Result<Region> {
    if p.at("{") { p.bare_region(state.def, &[]) } else { Ok(p.body_mut().new_region()) }
}

/// The attributes of a global or an alias that have their own place in the syntax. The first five are always set.
const SPELLED: [&str; 10] = [
    "sym_name",
    "global_type",
    "alias_type",
    "linkage",
    "visibility_",
    "unnamed_addr",
    "thread_local_",
    "constant",
    "value",
    "comdat",
];

pub fn parse_global(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, (linkage, visibility, thread_local)) = (p.ctx, parse_head(p, state)?);
    let (is_constant, sym_name) = (p.eat_keyword("constant"), p.symbol_name()?);
    let value = p.enclosed("(", ")", |p| (!p.at(")")).then(|| p.attr()).transpose())?;
    parse_comdat(p, state)?;
    parse_other_attrs(p, state, &SPELLED[..5])?;
    let (ty, initializer) = match value.and_then(Attr::as_string) {
        _ if p.at(":") => (p.colon_type()?, parse_initializer(p, state)?),
        Some(text) => (array(ctx, text.bytes(ctx).len() as u64, Type::I8), p.body_mut().new_region()),
        None => bail!("only a string can do without a type"),
    };
    let global =
        Global { sym_name, ty, value, is_constant, linkage, visibility, thread_local, initializer, ..default() };
    state.fill(ctx, global);
    Ok(())
}

pub fn print_global(p: &mut Printer, op: Global) {
    print_head(p, op.linkage, op.visibility, op.thread_local, op.unnamed_addr);
    p.text(if op.is_constant { " constant " } else { " " }).symbol_name(op.sym_name).text("(");
    op.value.inspect(|&value| _ = p.attr(value));
    print_comdat(p.text(")"), op.comdat);
    p.attr_dict(&SPELLED);
    if op.value.and_then(Attr::as_string).is_none() {
        p.text(" : ").ty(op.ty).function_body(op.initializer);
    }
}

pub fn parse_alias(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let ((linkage, visibility, thread_local), sym_name) = (parse_head(p, state)?, p.symbol_name()?);
    parse_other_attrs(p, state, &SPELLED[..5])?;
    let (ty, initializer) = (p.colon_type()?, parse_initializer(p, state)?);
    state.fill(p.ctx, Alias { sym_name, ty, linkage, visibility, thread_local, initializer, ..default() });
    Ok(())
}

pub fn print_alias(p: &mut Printer, op: Alias) {
    print_head(p, op.linkage, op.visibility, op.thread_local, op.unnamed_addr);
    p.text(" ").symbol_name(op.sym_name).attr_dict(&SPELLED[..7]).text(" : ").ty(op.ty).function_body(op.initializer);
}
