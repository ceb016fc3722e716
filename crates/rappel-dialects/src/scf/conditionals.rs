//! Ops that run one of their regions, once.

use rappel_core::prelude::*;

use super::Yield;
use crate::structured::{BODY, check_branches, only_block, parse_branches, print_branches, print_results};

ops! {
    /// Runs the first region if the condition holds, and else the second, which may be empty.
    If = "scf.if" {
        operands { condition: I1 }
        results { results[*]: Any }
        regions { then, otherwise }
        traits [RecursiveEffects, NoRegionArguments]
        speculatable
        flow Maybe [then | otherwise -> results]
        terminator Yield
        syntax (parse_if, print_if)
        verify check_if
        verify_regions yields_the_results
    }

    /// Runs the region of the case that equals the selector, or else the default one.
    IndexSwitch<'a> = "scf.index_switch" {
        operands { selector: Index }
        attrs { cases: &'a [i64] }
        results { results[*]: Any }
        regions { default_region, case_regions[*] }
        traits [RecursiveEffects, NoRegionArguments]
        speculatable
        flow Maybe [default_region | case_regions -> results]
        terminator Yield
        syntax (parse_switch, print_switch)
        verify check_switch
        verify_regions yields_the_results
    }

    /// Runs its region, which may have several blocks.
    ExecuteRegion = "scf.execute_region" {
        attrs { no_inline: Unit }
        results { results[*]: Any }
        regions { body }
        traits [RecursiveEffects, NoRegionArguments]
        flow Once [body -> results]
        syntax (parse_execute, print_execute)
        verify has_a_block
        verify_regions yields_the_results
    }
}

fn parse_if(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let condition = p.value(Type::I1)?;
    let [then, otherwise] = parse_branches(p, state)?;
    state.fill(p.ctx, If { condition, then, otherwise });
    Ok(())
}

fn print_if(p: &mut Printer, op: If) {
    print_results(p.text(" ").value(op.condition));
    print_branches(p, op.then, op.otherwise);
    p.attr_dict(&[]);
}

fn check_if(cx: &Verifier, op: If) -> Result<()> {
    check_branches(cx, op.then, op.otherwise)
}

fn parse_switch(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let selector = p.value(Type::INDEX)?;
    p.attr_dict(state)?;
    if p.eat("->") {
        state.results.extend(p.types()?);
    }
    let (mut cases, mut regions) = (Vec::new(), Vec::new());
    while p.eat_keyword("case") {
        cases.push(p.integer()?);
        regions.push(p.bare_region(state.def, &[])?);
    }
    p.expect_keyword("default")?;
    let default_region = p.region(state, &[])?;
    state.fill(p.ctx, IndexSwitch { selector, cases: &cases, default_region, case_regions: &regions });
    Ok(())
}

fn print_switch(p: &mut Printer, op: IndexSwitch) {
    let results = p.op().result_types();
    p.text(" ").value(op.selector).attr_dict(&["cases"]).text(" ");
    if !results.is_empty() {
        p.text("-> ").types(results).text(" ");
    }
    for (&case, &region) in op.cases.iter().zip(op.case_regions) {
        p.newline().text("case ").int(case).text(" ").region(region, BODY);
    }
    let has_attrs = p.op().terminator_of(op.default_region).is_some_and(|last| !last.discardable_attrs().is_empty());
    let terminators = has_attrs || !results.is_empty();
    p.newline().text("default ").region(op.default_region, RegionStyle { terminators, ..BODY });
}

fn check_switch(cx: &Verifier, op: IndexSwitch) -> Result<()> {
    cx.op.regions().iter().try_for_each(|&region| only_block(cx, region).map(drop))?;
    let (cases, regions) = (op.cases.len(), op.case_regions.len());
    ensure!(cases == regions, "there are {cases} cases, but {regions} regions for them");
    let mut seen = HashSet::new();
    match op.cases.iter().find(|&case| !seen.insert(case)) {
        Some(case) => bail!("the case {case} is given twice"),
        None => Ok(()),
    }
}

fn parse_execute(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.results.extend(p.optional_arrow_types()?);
    let op = ExecuteRegion { no_inline: p.eat_keyword("no_inline"), body: p.region(state, &[])? };
    p.attr_dict(state)?;
    state.fill(p.ctx, op);
    Ok(())
}

fn print_execute(p: &mut Printer, op: ExecuteRegion) {
    let results = p.op().result_types();
    if !results.is_empty() {
        p.arrow_types(results);
    }
    p.text(if op.no_inline { " no_inline " } else { " " }).region(op.body, BODY).attr_dict(&["no_inline"]);
}

fn has_a_block(cx: &Verifier, op: ExecuteRegion) -> Result<()> {
    ensure!(cx.body.entry(op.body).is_some(), "the region must have a block");
    Ok(())
}

/// Every `scf.yield` directly within the op gives the op's results.
pub(super) fn yields_the_results(cx: &Verifier, _: ()) -> Result<()> {
    let blocks = cx.op.regions().iter().flat_map(|&region| cx.body.blocks(region));
    let mut yields = blocks.filter_map(|block| cx.op.at(cx.body.last_op(block)?).get::<Yield>());
    yields.try_for_each(|last| cx.check_types("the values yielded", last.values, cx.op.result_types()))
}
