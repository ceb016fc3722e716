//! Sequential loops.

use rappel_core::prelude::*;

use super::Yield;
use super::conditionals::yields_the_results;
use crate::structured::{
    Arguments, BODY, check_loop, only_block, parse_assignments, parse_carried, print_assignments, print_body,
    print_carried,
};

ops! {
    /// Counts from `lower` up to but not including `upper`, and carries values from one round to the next.
    For<'a> = "scf.for" {
        operands { lower: SignlessOrIndex, upper: SameAs(lower), step: SameAs(lower), inits[*]: Any }
        attrs { is_unsigned as "unsignedCmp": Unit }
        results { results[*]: Any }
        regions { body }
        traits [RecursiveEffects, AllocationScope]
        speculatable if counts_by_one
        flow Repeatedly [inits | body -> body | results]
        terminator Yield
        syntax (parse_for, print_for)
        verify check_for
        verify_regions yields_the_results
    }

    /// Runs `before` and, for as long as its condition holds, `after` and `before` again.
    While<'a> = "scf.while" {
        operands { inits[*]: Any }
        results { results[*]: Any }
        regions { before, after }
        traits [RecursiveEffects, SingleBlock]
        flow Repeatedly [inits | after -> before, before -> after | results]
        syntax (parse_while, print_while)
        verify check_while
        verify_regions check_while_edges
    }

    /// Hands values to the second region of an `scf.while` if the condition holds, and else to its results.
    Condition<'a> = "scf.condition" {
        operands { condition: I1, values[*]: Any }
        traits [Terminator, Pure]
        parents ["scf.while"]
        format "`(` $condition `)` attr-dict ($values^ `:` type($values))?"
    }
}

/// With a longer step, the counter might wrap past its bound.
fn counts_by_one(op: OpRef, For { step, .. }: For) -> bool {
    crate::build::stated_int(op.ctx, op.body, step) == Some(1)
}

fn parse_for(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let is_unsigned = p.eat_keyword("unsigned");
    let mut arguments: Arguments = smallvec![p.untyped_argument(Type::INDEX)?];
    let lower = p.expect("=").and_then(|()| p.operand())?;
    let upper = p.expect_keyword("to").and_then(|()| p.operand())?;
    let step = p.expect_keyword("step").and_then(|()| p.operand())?;
    let inits = parse_carried(p, "iter_args", state, &mut arguments)?;
    let ty = if p.eat(":") { p.ty()? } else { Type::INDEX };
    arguments[0].ty = ty;
    let (lower, upper, step) = (p.resolve(lower, ty)?, p.resolve(upper, ty)?, p.resolve(step, ty)?);
    let body = p.region(state, &arguments)?;
    p.attr_dict(state)?;
    state.fill(p.ctx, For { lower, upper, step, inits: &inits, is_unsigned, body });
    Ok(())
}

fn print_for(p: &mut Printer, op: For) {
    let (counter, ty) = (p.op().body.region_arguments(op.body)[0], p.type_of(op.lower));
    p.text(if op.is_unsigned { " unsigned " } else { " " }).value(counter);
    p.text(" = ").value(op.lower).text(" to ").value(op.upper).text(" step ").value(op.step);
    print_carried(p, "iter_args", op.body, op.inits);
    if ty != Type::INDEX {
        p.text("  : ").ty(ty);
    }
    print_body(p, op.body);
    p.attr_dict(&["unsignedCmp"]);
}

fn check_for(cx: &Verifier, op: For) -> Result<()> {
    check_loop(cx, op.body, 1, cx.ty(op.lower), op.inits)
}

fn parse_while(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (mut arguments, inits) = if p.at("(") { parse_assignments(p)? } else { default() };
    p.expect(":")?;
    let (loc, (inputs, results)) = (p.loc(), p.function_type()?);
    ensure!(inputs.len() == inits.len(), at loc, "there are {} initial values, but {} types", inits.len(), inputs.len());
    arguments.iter_mut().zip(&inputs).for_each(|(argument, &ty)| argument.ty = ty);
    state.results.extend(results);
    let (inits, before) = (p.resolve_each(&inits, &inputs)?, p.region(state, &arguments)?);
    p.expect_keyword("do")?;
    let after = p.region(state, &[])?;
    p.attr_dict_with_keyword(state)?;
    state.fill(p.ctx, While { inits: &inits, before, after });
    Ok(())
}

fn print_while(p: &mut Printer, op: While) {
    let whole = p.op();
    if !op.inits.is_empty() {
        print_assignments(p.text(" "), whole.body.region_arguments(op.before), op.inits);
    }
    p.text(" : ").function_type(&whole.operand_types().collect::<Types>(), whole.result_types());
    p.text(" ").region(op.before, BODY).text(" do ").region(op.after, RegionStyle::FULL).attr_dict_with_keyword(&[]);
}

fn check_while(cx: &Verifier, op: While) -> Result<()> {
    for (region, which, wanted) in [(op.before, "first", Condition::DEF), (op.after, "second", Yield::DEF)] {
        let last = cx.body.last_op(only_block(cx, region)?).map(|last| cx.body.def(last));
        ensure!(last == Some(wanted), "the {which} region must end with `{}`", wanted.name);
    }
    Ok(())
}

fn check_while_edges(cx: &Verifier, op: While) -> Result<()> {
    let (inputs, results) = (cx.op.operand_types().collect::<Types>(), cx.op.result_types());
    let operands_of = |region| cx.op.terminator_of(region).map_or(&[][..], OpRef::operands);
    cx.check_types("the first region's arguments", cx.body.region_arguments(op.before), &inputs)?;
    cx.check_types("the values that `scf.condition` passes", &operands_of(op.before)[1..], results)?;
    cx.check_types("the second region's arguments", cx.body.region_arguments(op.after), results)?;
    cx.check_types("the values yielded", operands_of(op.after), &inputs)
}
