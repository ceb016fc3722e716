//! Branches, returns and exceptions.

use rappel_core::prelude::*;

use super::attributes::BlockTagAttr;
use super::calls::split_by_sizes;
use super::casts::Bitcast;
use super::constants::{AddressOf, Zero};
use super::constraints::*;
use super::functions::Func;
use super::metadata::loops::LoopAnnotation;
use super::types::Array;

ops! {
    /// Goes to a block.
    Br<'a> = "llvm.br" {
        operands { values[*]: Compatible }
        attrs { loop_annotation: Option<Is<LoopAnnotation<'a>>> }
        successors { dest(values) }
        traits [Terminator, Pure]
        format "$dest (`(` $values^ `:` type($values) `)`)? attr-dict"
    }

    /// Goes to one of two blocks.
    CondBr<'a> = "llvm.cond_br" {
        operands { condition: I1, true_values[*]: Compatible, false_values[*]: Compatible }
        attrs { branch_weights: Option<&'a [i32]>, loop_annotation: Option<Is<LoopAnnotation<'a>>> }
        successors { true_dest(true_values), false_dest(false_values) }
        traits [Terminator, Pure]
        format "$condition (`weights` `(` $branch_weights^ `)`)? `,`
                $true_dest (`(` $true_values^ `:` type($true_values) `)`)? `,`
                $false_dest (`(` $false_values^ `:` type($false_values) `)`)? attr-dict"
        verify has_two_weights
    }

    /// Goes to the block of the case that equals the flag, or else to the default one.
    Switch<'a> = "llvm.switch" {
        operands { flag: SignlessInteger, default_values[*]: Any, case_operands[*]: Any }
        attrs { case_values: Option<Attr>, case_operand_segments: &'a [i32], branch_weights: Option<&'a [i32]> }
        successors { default_dest(default_values), case_dests[*](case_operands by case_operand_segments) }
        traits [Terminator, Pure]
        syntax (parse_switch, print_switch)
        verify cases_match
    }

    /// Goes to the block at an address, which is one of `dests`.
    IndirectBr<'a> = "llvm.indirectbr" {
        operands { address: AnyPointer, values[*]: Any }
        attrs { segments as "indbr_operand_segments": &'a [i32] }
        successors { dests[*](values by segments) }
        traits [Terminator, Pure]
        syntax (parse_indirect, print_indirect)
    }

    /// Marks its block, so that `llvm.blockaddress` can name it.
    BlockTag = "llvm.blocktag" {
        attrs { tag: Is<BlockTagAttr> }
        traits [BoundToFunction]
        format "$tag attr-dict"
    }

    /// Leaves a function, or gives an initializer's value.
    Return = "llvm.return" {
        operands { value[?]: Compatible }
        traits [Terminator, Pure]
        format "attr-dict ($value^ `:` type($value))?"
        verify returns_the_result
    }

    /// Marks a place that the program never reaches.
    Unreachable = "llvm.unreachable" {
        traits [Terminator, DeadEnd]
        format "attr-dict"
    }

    /// Receives an exception. A clause of array type is a filter, and any other is a type to catch.
    LandingPad<'a> = "llvm.landingpad" {
        operands { clauses[*]: Compatible }
        attrs { cleanup: Unit }
        results { result: Compatible }
        traits [BoundToFunction]
        syntax (parse_landing_pad, print_landing_pad)
        verify clauses_are_constants
    }

    /// Throws on the exception that a landing pad received.
    Resume = "llvm.resume" {
        operands { value: Compatible }
        traits [Terminator, DeadEnd, BoundToFunction]
        format "$value attr-dict `:` type($value)"
    }
}

impl<'a> Switch<'a> {
    /// Each case's value, block and operands.
    pub fn cases(self, ctx: &'a Context) -> impl Iterator<Item = (Attr, Block, &'a [Value])> {
        let values =
            self.case_values.and_then(|values| values.as_dense(ctx)).into_iter().flat_map(|dense| dense.elements(ctx));
        let operands = split_by_sizes(self.case_operands, self.case_operand_segments);
        values.zip(self.case_dests).zip(operands).map(|((value, &dest), operands)| (value, dest, operands))
    }
}

/// A list of successors with their operands, while it is read.
#[derive(Default)]
struct Targets {
    dests: Vec<Block>,
    values: Vec<Value>,
    segments: Vec<i32>,
}

impl Targets {
    fn parse_next(&mut self, p: &mut Parser) -> Result<()> {
        let (dest, values) = p.successor_with_operands()?;
        self.dests.push(dest);
        self.segments.push(values.len() as i32);
        self.values.extend(values);
        Ok(())
    }
}

/// `%value : type,`
fn parse_selector(p: &mut Parser) -> Result<(Value, Type)> {
    let (value, ty) = (p.operand()?, p.colon_type()?);
    p.expect(",")?;
    Ok((p.resolve(value, ty)?, ty))
}

fn parse_switch(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, (flag, ty)) = (p.ctx, parse_selector(p)?);
    ensure!(ty.is_signless_integer(ctx), "the flag must be a signless integer, but its type is `{}`", ctx.show(ty));
    let ((default_dest, ref default_values), mut cases) = (p.successor_with_operands()?, Targets::default());
    let values: Vec<Attr> = p.list("[", "]", |p| {
        let value = if ty.integer_width(ctx) > Some(64) { p.attr_of_type(ty)? } else { ctx.int(ty, p.integer()?) };
        ensure!(value.is_integer(ctx), at p.loc(), "a case must be an integer");
        p.expect(":")?;
        cases.parse_next(p).map(|()| value)
    })?;
    p.attr_dict(state)?;
    let switch = Switch {
        flag,
        default_values,
        case_operands: &cases.values,
        case_values: (!values.is_empty()).then(|| ctx.dense_of(ctx.vector_type(&[values.len() as i64], ty), values)),
        case_operand_segments: &cases.segments,
        branch_weights: None,
        default_dest,
        case_dests: &cases.dests,
    };
    state.fill(ctx, switch);
    Ok(())
}

fn print_switch<'a>(p: &mut Printer<'a>, op: Switch<'a>) {
    let ctx = p.ctx;
    p.text(" ").value(op.flag).text(" : ").types_of(&[op.flag]).text(", ");
    p.successor_with_operands(op.default_dest, op.default_values).text(" [").newline();
    for (index, (value, dest, operands)) in op.cases(ctx).enumerate() {
        // MLIR prints every case as signed, `true` too.
        let number = value.as_big_int(ctx).unwrap_or_default();
        p.text("  ").text(&if value == Attr::from(true) { -number } else { number }.to_string()).text(": ");
        p.successor_with_operands(dest, operands)
            .text(if index + 1 < op.case_dests.len() { "," } else { "" })
            .newline();
    }
    p.text("]").attr_dict(&["case_values", "case_operand_segments"]);
}

fn parse_indirect(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (address, mut targets) = (parse_selector(p)?.0, Targets::default());
    p.delimited("[", "]", |p| targets.parse_next(p))?;
    p.attr_dict(state)?;
    state.fill(
        p.ctx,
        IndirectBr { address, values: &targets.values, segments: &targets.segments, dests: &targets.dests },
    );
    Ok(())
}

fn print_indirect(p: &mut Printer, op: IndirectBr) {
    p.text(" ").value(op.address).text(" : ").types_of(&[op.address]).text(", [");
    for (index, (&dest, values)) in op.dests.iter().zip(split_by_sizes(op.values, op.segments)).enumerate() {
        p.text(if index > 0 { "," } else { "" }).newline().successor_with_operands(dest, values);
    }
    if !op.dests.is_empty() {
        p.newline();
    }
    p.text("]").attr_dict(&["indbr_operand_segments"]);
}

fn parse_landing_pad(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (cleanup, mut clauses) = (p.eat_keyword("cleanup"), Values::new());
    while p.eat("(") {
        ensure!(p.eat_keyword("catch") || p.eat_keyword("filter"), at p.loc(), "expected `catch` or `filter`");
        let (clause, ty) = (p.operand()?, p.colon_type()?);
        clauses.push(p.resolve(clause, ty)?);
        p.expect(")")?;
    }
    p.attr_dict(state)?;
    state.results.push(p.colon_type()?);
    state.fill(p.ctx, LandingPad { clauses: &clauses, cleanup });
    Ok(())
}

fn print_landing_pad(p: &mut Printer, op: LandingPad) {
    p.text(if op.cleanup { " cleanup " } else { " " });
    for &clause in op.clauses {
        let ty = p.type_of(clause);
        let kind = if ty.is::<Array>(p.ctx) { "(filter " } else { "(catch " };
        p.text(kind).value(clause).text(" : ").ty(ty).text(") ");
    }
    let results = p.op().result_types();
    p.attr_dict(&["cleanup"]).text(": ").types(results);
}

#[inline]
pub(super) fn check_weights(cx: &Verifier, weights: Option<&[i32]>) -> Result<()> {
    let (found, wanted) = (weights.map_or(0, <[i32]>::len), cx.op.successors().len());
    ensure!(found == 0 || found == wanted, "there are {wanted} successors, but {found} branch weights");
    Ok(())
}

fn has_two_weights(cx: &Verifier, op: CondBr) -> Result<()> {
    check_weights(cx, op.branch_weights)
}

fn cases_match(cx: &Verifier, op: Switch) -> Result<()> {
    let (ctx, ty) = (cx.ctx, cx.ty(op.flag));
    let values = op.case_values.map(|values| values.as_dense(ctx).filter(|dense| dense.element_type(ctx) == ty));
    ensure!(values != Some(None), "`case_values` must be dense elements of the flag's type, `{}`", cx.show(ty));
    let (found, wanted) = (values.flatten().map_or(0, |dense| dense.count(ctx)), op.case_dests.len() as u64);
    ensure!(found == wanted, "there are {wanted} cases, but {found} values");
    check_weights(cx, op.branch_weights)
}

fn enclosing_func<'a>(cx: &Verifier<'a>) -> Option<Func<'a>> {
    cx.ancestors().find_map(OpRef::get)
}

fn returns_the_result(cx: &Verifier, op: Return) -> Result<()> {
    let Some(func) = enclosing_func(cx) else { return Ok(()) };
    match (func.signature(cx.ctx).value_result(cx.ctx), op.value.map(|value| cx.ty(value))) {
        (wanted, found) if wanted == found => Ok(()),
        (Some(wanted), Some(found)) => bail!("the function returns `{}`, not `{}`", cx.show(wanted), cx.show(found)),
        (Some(wanted), None) => bail!("the function returns `{}`, but no value is given", cx.show(wanted)),
        (None, _) => bail!("the function returns nothing, but a value is given"),
    }
}

fn clauses_are_constants(cx: &Verifier, op: LandingPad) -> Result<()> {
    let has_personality = enclosing_func(cx).is_none_or(|func| func.personality.is_some());
    ensure!(has_personality, "a function with a landing pad needs a `personality`");
    ensure!(op.cleanup || !op.clauses.is_empty(), "a landing pad needs a clause, or `cleanup`");
    for (index, &clause) in op.clauses.iter().enumerate().filter(|&(_, &clause)| !cx.ty(clause).is::<Array>(cx.ctx)) {
        let is_known = cx.op.definition_of(clause).is_some_and(|source| match source.get::<Bitcast>() {
            Some(cast) => source.definition_of(cast.value).is_some_and(OpRef::is::<AddressOf>),
            None => source.is::<Zero>() || source.is::<AddressOf>(),
        });
        ensure!(is_known, "clause #{index} must catch null or the address of a symbol");
    }
    Ok(())
}
