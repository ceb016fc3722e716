//! The sequential loop and the conditional.

use rappel_core::declare::Codec;
use rappel_core::prelude::*;

use super::inputs::{check_count, check_roles, parse_inputs_of, print_inputs};
use crate::structured::{
    Arguments, check_branches, check_loop, parse_branches, parse_carried, print_body, print_branches, print_carried,
};

ops! {
    /// Counts from the greatest of its lower bounds up to but not including the least of its upper ones.
    For<'a> = "affine.for" {
        operands { lower_inputs[*]: Index, upper_inputs[*]: Index, inits[*]: Any }
        attrs { lower_map as "lowerBoundMap": AffineMap<'a>, upper_map as "upperBoundMap": AffineMap<'a>, step: Step }
        results { results[*]: Any }
        regions { body }
        traits [RecursiveEffects, AllocationScope]
        speculatable if counts_by_one
        flow Repeatedly [inits | body -> body | results]
        terminator Yield
        syntax (parse_for, print_for)
        verify_regions check_for
    }

    /// Runs the first region if the inputs lie in the set, and else the second, which may be empty.
    If<'a> = "affine.if" {
        operands { inputs[*]: Any }
        attrs { condition: IntegerSet<'a> }
        results { results[*]: Any }
        regions { then, otherwise }
        traits [RecursiveEffects, NoRegionArguments]
        speculatable
        flow Maybe [then | otherwise -> results]
        terminator Yield
        syntax (parse_if, print_if)
        verify check_if
    }

    /// Ends a region and hands values to the op that holds it.
    Yield<'a> = "affine.yield" {
        operands { values[*]: Any }
        traits [Terminator, Pure]
        parents ["affine.for", "affine.if", "affine.parallel"]
        format "attr-dict ($values^ `:` type($values))?"
        verify yields_the_results
    }
}

/// With a longer step, the counter might wrap past its bound.
fn counts_by_one(_: OpRef, op: For) -> bool {
    op.step == 1
}

/// An integer of type `index`.
pub struct Step;

rappel_core::field_types! {
    Step => i64, Codec::new("an `index`", |ctx, attr| matches!(attr.kind(ctx), AttrKind::Int { ty: Type::INDEX, .. })),
        |ctx, attr| attr.as_int(ctx), |step, ctx| Some(ctx.int(Type::INDEX, step));
}

/// A number, a symbol, or a map with its inputs. `keyword` must come before a map with several results.
fn parse_bound<'a>(p: &mut Parser<'a>, keyword: &str) -> Result<(AffineMap<'a>, Values)> {
    let (ctx, has_keyword) = (p.ctx, p.eat_keyword(keyword));
    let map_of = |symbols, kind| {
        let map = AffineMap { dims: 0, symbols, results: &[ctx.expr(kind)] }.intern(ctx);
        map.as_affine_map(ctx).unwrap_or_default()
    };
    if p.at("%") {
        return Ok((map_of(1, ExprKind::Symbol(0)), smallvec![p.value(Type::INDEX)?]));
    }
    let (loc, attr) = (p.loc(), p.attr_of_type(Type::INDEX)?);
    if let Some(number) = attr.as_int(ctx) {
        return Ok((map_of(0, ExprKind::Constant(number)), Values::new()));
    }
    let Some(map) = attr.as_affine_map(ctx) else {
        bail!(at loc, "a bound must be a number, a value or an affine map")
    };
    ensure!(has_keyword || map.results.len() <= 1, at loc, "a bound with several results needs `{keyword}` before it");
    Ok((map, parse_inputs_of(p, map.dims, map.symbols)?))
}

fn print_bound(p: &mut Printer, keyword: &str, map: AffineMap, inputs: &[Value]) {
    let only = if let [only] = map.results { Some(only.kind(p.ctx)) } else { None };
    match (only, inputs) {
        (Some(ExprKind::Constant(number)), []) => _ = p.int(number),
        (Some(ExprKind::Symbol(_)), &[symbol]) => _ = p.value(symbol),
        _ => {
            let attr = map.intern(p.ctx);
            print_inputs(p.text(if only.is_some() { "" } else { keyword }).attr(attr), map.dims, inputs);
        }
    }
}

fn parse_for(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let mut arguments: Arguments = smallvec![p.untyped_argument(Type::INDEX)?];
    let (lower_map, lower) = p.expect("=").and_then(|()| parse_bound(p, "max"))?;
    let (upper_map, upper) = p.expect_keyword("to").and_then(|()| parse_bound(p, "min"))?;
    let step = if p.eat_keyword("step") { p.integer()? } else { 1 };
    check_step(step)?;
    let (inits, body) = (parse_carried(p, "iter_args", state, &mut arguments)?, p.region(state, &arguments)?);
    let op = For { lower_inputs: &lower, upper_inputs: &upper, inits: &inits, lower_map, upper_map, step, body };
    state.fill(p.ctx, op);
    p.attr_dict(state)
}

fn print_for(p: &mut Printer, op: For) {
    let body = p.op().body;
    let Some(block) = body.entry(op.body) else { return };
    p.text(" ").value(body.arguments(block)[0]).argument_location(body.argument_locs(block)[0]);
    print_bound(p.text(" = "), "max ", op.lower_map, op.lower_inputs);
    print_bound(p.text(" to "), "min ", op.upper_map, op.upper_inputs);
    if op.step != 1 {
        p.text(" step ").int(op.step);
    }
    print_carried(p, "iter_args", op.body, op.inits);
    print_body(p, op.body);
    p.attr_dict(&["lowerBoundMap", "upperBoundMap", "step"]);
}

/// MLIR lets zero pass.
fn check_step(step: i64) -> Result<()> {
    ensure!(step >= 0, "the step must be positive");
    Ok(())
}

fn check_for(cx: &Verifier, op: For) -> Result<()> {
    check_step(op.step)?;
    for (which, map, inputs) in [("lower", op.lower_map, op.lower_inputs), ("upper", op.upper_map, op.upper_inputs)] {
        ensure!(!map.results.is_empty(), "the {which} bound's map must have a result");
        check_count(map.input_count(), inputs)?;
        check_roles(cx, map.dims as usize, inputs)?;
    }
    check_loop(cx, op.body, 1, Type::INDEX, op.inits)
}

fn parse_if(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let loc = p.loc();
    let Some(condition) = p.attr()?.as_integer_set(p.ctx) else { bail!(at loc, "expected an integer set") };
    let inputs = parse_inputs_of(p, condition.dims, condition.symbols)?;
    let [then, otherwise] = parse_branches(p, state)?;
    state.fill(p.ctx, If { inputs: &inputs, condition, then, otherwise });
    Ok(())
}

fn print_if(p: &mut Printer, op: If) {
    let condition = op.condition.intern(p.ctx);
    print_inputs(p.text(" ").attr(condition), op.condition.dims, op.inputs);
    let results = p.op().result_types();
    if !results.is_empty() {
        p.arrow_types(results);
    }
    print_branches(p, op.then, op.otherwise);
    p.attr_dict(&["condition"]);
}

fn check_if(cx: &Verifier, op: If) -> Result<()> {
    check_count(op.condition.input_count(), op.inputs)?;
    check_roles(cx, op.condition.dims as usize, op.inputs)?;
    check_branches(cx, op.then, op.otherwise)
}

fn yields_the_results(cx: &Verifier, op: Yield) -> Result<()> {
    cx.check_types("the values yielded", op.values, cx.parent().map_or(&[], OpRef::result_types))
}
