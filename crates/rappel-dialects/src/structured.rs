//! Syntax and rules that the loops and conditionals of several dialects have in common.

use rappel_core::integer::Exact;
use rappel_core::prelude::*;

pub(crate) type Arguments<'a> = SmallVec<[Argument<'a>; 4]>;
pub(crate) type Uses<'a> = SmallVec<[Use<'a>; 8]>;

/// `(%i, %j)`, all of type `index`.
pub(crate) fn parse_counters<'a>(p: &mut Parser<'a>) -> Result<Arguments<'a>> {
    p.list("(", ")", |p| p.untyped_argument(Type::INDEX))
}

/// `(%argument = %value, …)`
pub(crate) fn parse_assignments<'a>(p: &mut Parser<'a>) -> Result<(Arguments<'a>, Uses<'a>)> {
    p.list("(", ")", |p| {
        let argument = p.untyped_argument(Type::INDEX)?;
        p.expect("=")?;
        Ok((argument, p.operand()?))
    })
}

/// `keyword(%argument = %value, …) -> types`, or nothing. Adds to the region's arguments and the op's results.
pub(crate) fn parse_carried<'a>(
    p: &mut Parser<'a>,
    keyword: &str,
    state: &mut OpState,
    arguments: &mut Arguments<'a>,
) -> Result<Values> {
    if !p.eat_keyword(keyword) {
        return Ok(Values::new());
    }
    let (names, inits) = parse_assignments(p)?;
    p.expect("->")?;
    state.results.extend(p.result_types()?);
    let (count, types) = (inits.len(), state.results.len());
    ensure!(count == types, "the loop carries {count} values, but has {types} results");
    arguments.extend(names.iter().zip(&state.results).map(|(&name, &ty)| Argument { ty, ..name }));
    p.resolve_each(&inits, &state.results)
}

pub(crate) fn print_assignments(p: &mut Printer, arguments: &[Value], values: &[Value]) {
    p.text("(")
        .separated(arguments.iter().zip(values), |p, (&name, &value)| _ = p.value(name).text(" = ").value(value));
    p.text(")");
}

/// The counterpart of [`parse_carried`]. The carried values are the last arguments of `body`.
pub(crate) fn print_carried(p: &mut Printer, keyword: &str, body: Region, inits: &[Value]) {
    if !inits.is_empty() {
        let arguments = p.op().body.region_arguments(body);
        print_assignments(p.text(" ").text(keyword), &arguments[arguments.len() - inits.len()..], inits);
        p.text(" -> (").types_of(inits).text(")");
    }
}

/// A region whose arguments are named before it. Its terminator shows only if the op has results.
pub(crate) fn print_body(p: &mut Printer, body: Region) {
    let terminators = !p.op().result_types().is_empty();
    p.text(" ").region(body, RegionStyle { terminators, ..BODY });
}

/// A region whose arguments are named before it.
pub(crate) const BODY: RegionStyle = RegionStyle { entry_arguments: false, ..RegionStyle::FULL };

/// ` -> (types)`, if the op has results.
pub(crate) fn print_results(p: &mut Printer) {
    let results = p.op().result_types();
    if !results.is_empty() {
        p.text(" -> (").types(results).text(")");
    }
}

/// `-> types {…} else {…} attr-dict`, of which only the first region must be there.
pub(crate) fn parse_branches(p: &mut Parser, state: &mut OpState) -> Result<[Region; 2]> {
    state.results.extend(p.optional_arrow_types()?);
    let then = p.region(state, &[])?;
    let otherwise = if p.eat_keyword("else") { p.region(state, &[])? } else { p.body_mut().new_region() };
    p.attr_dict(state).map(|()| [then, otherwise])
}

pub(crate) fn print_branches(p: &mut Printer, then: Region, otherwise: Region) {
    print_body(p, then);
    if p.op().body.entry(otherwise).is_some() {
        print_body(p.text(" else"), otherwise);
    }
}

pub(crate) fn check_branches(cx: &Verifier, then: Region, otherwise: Region) -> Result<()> {
    only_block(cx, then)?;
    let has_else = cx.body.entry(otherwise).is_some();
    ensure!(has_else || cx.op.result_types().is_empty(), "there are results, so there must be an `else` region");
    Ok(())
}

/// The block of a region that must have exactly one.
pub(crate) fn only_block(cx: &Verifier, region: Region) -> Result<Block> {
    match cx.body.entry(region) {
        Some(block) if cx.body.next_block(block).is_none() => Ok(block),
        _ => bail!("each region must have exactly one block"),
    }
}

/// Checks that a loop's arguments are its counters and then the values that it carries, which are also its results.
pub(crate) fn check_loop(cx: &Verifier, body: Region, counters: usize, ty: Type, carried: &[Value]) -> Result<()> {
    let results = cx.op.result_types();
    cx.check_types("the initial values", carried, results)?;
    let wanted: Types = std::iter::repeat_n(ty, counters).chain(results.iter().copied()).collect();
    cx.check_types("the body's arguments", cx.body.arguments(only_block(cx, body)?), &wanted)
}

/// Whether a division's right operand is a constant that suits any left one, signed or not, in 32 bits or more.
pub(crate) fn cannot_trap(op: OpRef, _: ()) -> bool {
    let lane = crate::build::splat_of(op.ctx, op.body, op.operands()[1]);
    let width = op.result_types()[0].lane(op.ctx).integer_width(op.ctx).unwrap_or(32).min(64);
    lane.and_then(|lane| lane.as_int(op.ctx)).is_some_and(|number| !matches!(i128::from(number).signed(width), 0 | -1))
}
