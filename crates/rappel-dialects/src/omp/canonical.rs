//! Loops that count from zero, and the ops that reshape them.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::LoopHandle;
use super::clauses::IntLike;
use crate::structured::BODY;

const Handle: TypeRule = TypeRule::Is("`!omp.cli`", |ctx, ty| ty.is::<LoopHandle>(ctx));

ops! {
    /// Gives a name to a loop, by which a transformation refers to it.
    NewCli = "omp.new_cli" {
        results { result: Handle }
        syntax (parse_new, print_new)
    }

    /// Runs its region for each number from zero to below `rounds`, which is unsigned.
    CanonicalLoop = "omp.canonical_loop" {
        operands { rounds: IntLike, handle[?]: Handle }
        regions { body }
        syntax (parse_loop, print_loop)
        verify check_loop
    }

    /// Leaves it to the compiler whether and how far to unroll a loop.
    UnrollHeuristic = "omp.unroll_heuristic" {
        operands { handle: Handle }
        syntax (parse_unroll, print_unroll)
        verify is_given_new_handles
    }

    /// Turns a nest into loops over tiles, and within those loops over a tile's points.
    Tile<'a> = "omp.tile" {
        operands { generated[*]: Handle, applied[*]: Handle, sizes[*]: IntLike }
        syntax (parse_tile, print_tile)
        verify check_tile
    }
}

fn parse_handles(p: &mut Parser) -> Result<Values> {
    let ty = LoopHandle {}.intern(p.ctx);
    p.list("(", ")", |p| p.value(ty))
}

fn parse_handle(p: &mut Parser) -> Result<Value> {
    let ty = LoopHandle {}.intern(p.ctx);
    p.enclosed("(", ")", |p| p.value(ty))
}

fn parse_new(p: &mut Parser, state: &mut OpState) -> Result<()> {
    state.results.push(LoopHandle {}.intern(p.ctx));
    p.attr_dict(state)
}

fn print_new(p: &mut Printer, _: ()) {
    p.attr_dict(&[]);
}

/// `(%handle) %counter : type in range(%rounds) {…}`
fn parse_loop(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let handle = p.at("(").then(|| parse_handle(p)).transpose()?;
    let mut counter = p.untyped_argument(Type::NONE)?;
    counter.ty = p.colon_type()?;
    p.expect_keyword("in").and_then(|()| p.expect_keyword("range"))?;
    let rounds = p.enclosed("(", ")", |p| p.value(counter.ty))?;
    let body = p.region(state, &[counter])?;
    state.fill(p.ctx, CanonicalLoop { rounds, handle, body });
    p.attr_dict(state)
}

fn print_loop(p: &mut Printer, op: CanonicalLoop) {
    let counter = p.op().body.region_arguments(op.body);
    op.handle.map(|handle| p.text("(").value(handle).text(")"));
    p.text(" ").values(counter).text(" : ").types_of(counter).text(" in range(").value(op.rounds).text(") ");
    p.region(op.body, BODY).attr_dict(&[]);
}

fn parse_unroll(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let handle = parse_handle(p)?;
    state.fill(p.ctx, UnrollHeuristic { handle });
    p.attr_dict(state)
}

fn print_unroll(p: &mut Printer, op: UnrollHeuristic) {
    p.text("(").value(op.handle).text(")").attr_dict(&[]);
}

/// `(%generated, …) <- (%applied, …) sizes(%size, … : types)`
fn parse_tile(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let generated = if p.at("(") { parse_handles(p)? } else { default() };
    let applied = p.expect("<").and_then(|()| p.expect("-")).and_then(|()| parse_handles(p))?;
    let sizes = if p.eat_keyword("sizes") { p.enclosed("(", ")", Parser::typed_values)? } else { default() };
    state.fill(p.ctx, Tile { generated: &generated, applied: &applied, sizes: &sizes });
    p.attr_dict(state)
}

fn print_tile(p: &mut Printer, op: Tile) {
    p.text(" ");
    if !op.generated.is_empty() {
        p.text("(").values(op.generated).text(")");
    }
    p.text(" <- (").values(op.applied).text(") sizes(").values(op.sizes).text(" : ").types_of(op.sizes).text(")");
    p.attr_dict(&["operandSegmentSizes"]);
}

fn is_given_new_handles(cx: &Verifier, _: ()) -> Result<()> {
    let mut handles = cx.op.operands().iter().filter(|&&operand| cx.ty(operand).is::<LoopHandle>(cx.ctx));
    let is_new = |&handle: &Value| cx.op.definition_of(handle).is_some_and(OpRef::is::<NewCli>);
    ensure!(handles.all(is_new), "the handle of a loop must come from an `omp.new_cli`");
    Ok(())
}

fn check_loop(cx: &Verifier, op: CanonicalLoop) -> Result<()> {
    cx.check_types("the region's arguments", cx.body.region_arguments(op.body), &[cx.ty(op.rounds)])?;
    is_given_new_handles(cx, ())
}

fn check_tile(cx: &Verifier, op: Tile) -> Result<()> {
    let count = op.applied.len();
    ensure!(count > 0, "there must be at least one loop to tile");
    ensure!(op.sizes.len() == count, "there are {count} loops, but {} sizes", op.sizes.len());
    ensure!([0, 2 * count].contains(&op.generated.len()), "tiling {count} loops gives {}", 2 * count);
    is_given_new_handles(cx, ())
}
