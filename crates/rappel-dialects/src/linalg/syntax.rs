//! The syntax that structured ops share.

use rappel_core::prelude::*;

use super::bodies::Computation;
use super::{MEMOIZED_MAPS, named_body};

/// `<{properties}> {attributes} ins(…) outs(…)`, each of which may be left out. Gives the number of inputs, and the
/// place of the outputs.
pub(super) fn parse_operands(p: &mut Parser, state: &mut OpState) -> Result<(usize, Loc)> {
    if p.at("<") {
        for entry in p.enclosed("<", ">", Parser::entries)? {
            state.set_prop(p.ctx, entry)?;
        }
    }
    p.attr_dict(state)?;
    let inputs = parse_group(p, "ins")?;
    let place = if p.at_keyword("outs") { p.loc() } else { state.loc };
    let outputs = parse_group(p, "outs")?;
    state.push_group(0, &inputs);
    state.push_group(1, &outputs);
    Ok((inputs.len(), place))
}

fn parse_group(p: &mut Parser, keyword: &str) -> Result<Values> {
    if !p.eat_keyword(keyword) {
        return Ok(Values::new());
    }
    p.expect("(")?;
    let (loc, uses) = (p.loc(), p.operands()?);
    p.expect(":")?;
    let types = p.types()?;
    p.expect(")")?;
    ensure!(uses.len() == types.len(), at loc, "`{keyword}` has {} values, but {} types", uses.len(), types.len());
    p.resolve_each(&uses, &types)
}

pub(super) fn print_operands(p: &mut Printer) {
    let parts = p.op().parts();
    for (group, open) in [" ins(", " outs("].into_iter().enumerate() {
        if let values @ [_, ..] = parts.operand_group(group) {
            p.text(open).values(values).text(" : ").types_of(values).text(")");
        }
    }
}

pub(super) fn print_results(p: &mut Printer) {
    if let results @ [_, ..] = p.op().result_types() {
        p.arrow_types(results);
    }
}

/// A place for what the text does not spell. Errors still point at `loc`.
pub(super) fn unspelled(ctx: &Context, mut loc: Loc) -> Loc {
    loc.spelled = Some(ctx.location(Location::Unknown));
    loc
}

/// `ins(…) outs(…) -> results`, with the body that the op's name implies.
pub(super) fn parse_named(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, start) = (p.ctx, p.loc());
    let (_, outputs) = parse_operands(p, state)?;
    p.attr_dict(state)?;
    state.results.extend(p.optional_arrow_types()?);
    let is_counted = Computation::of(ctx, state).is_some_and(|body| body.operand_count() == state.operands.len());
    let body = named_body(ctx, p.body_mut(), state, unspelled(ctx, state.loc))
        .map_err(|error| error.about(state.def.name).at(if is_counted { start } else { outputs }))?;
    state.regions.push(body);
    Ok(())
}

pub(super) fn print_named(p: &mut Printer, (): ()) {
    print_named_without(p, &[MEMOIZED_MAPS]);
}

pub(super) fn print_named_without(p: &mut Printer, elided: &[&str]) {
    print_operands(p.attr_dict(elided));
    print_results(p);
}

/// `indexing_maps = […]`, if it is there.
pub(super) fn parse_maps(p: &mut Parser, state: &mut OpState) -> Result<bool> {
    if !p.eat_keyword("indexing_maps") {
        return Ok(false);
    }
    p.expect("=")?;
    let (loc, maps) = (p.loc(), p.attr()?);
    state.set_attr(p.ctx, "indexing_maps", maps).map_err(|error| error.at(loc)).map(|()| true)
}

/// The maps, unless they are the `usual` ones.
pub(super) fn print_maps(p: &mut Printer, maps: Option<Attr>, usual: Option<&[Attr]>) {
    if let Some(maps) = maps.filter(|maps| maps.as_array(p.ctx) != usual) {
        p.text(" indexing_maps = ").attr(maps);
    }
}
