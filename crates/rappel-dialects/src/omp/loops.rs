//! Loop nests, and the constructs that wrap one to say how it runs.

use rappel_core::prelude::*;

use super::clauses::{
    ALIGNED, ALLOCATE, Bools, IntLike, LINEAR, ORDER, PointerLike, SCHEDULE, SymbolRefs, check_pairing,
};
use super::data::{BOUND_REGION, check_bindings, check_recipes};
use super::regions::check_clauses;
use super::{Order, OrderModifier, ReductionModifier, Schedule, ScheduleModifier};
use crate::structured::{BODY, only_block, parse_counters};

ops! {
    /// Deals out the rounds of the loop within it to the threads of the team.
    Wsloop<'a> = "omp.wsloop" {
        operands {
            allocated[*]: Any,
            allocators[*]: Any,
            linear[*]: Any,
            linear_steps[*]: I32,
            private[*]: Any,
            reduction[*]: PointerLike,
            chunk[?]: IntLike,
        }
        attrs {
            linear_var_types: Option<&'a [Attr]>,
            nowait: Unit,
            order: Option<Order>,
            order_mod: Option<OrderModifier>,
            ordered: Option<i64>,
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
            reduction_syms: Option<SymbolRefs>,
            reduction_byref: Option<Bools>,
            reduction_mod: Option<Is<ReductionModifier>>,
            schedule as "schedule_kind": Option<Schedule>,
            schedule_modifier as "schedule_mod": Option<ScheduleModifier>,
            schedule_simd: Unit,
        }
        regions { body }
        traits [NoTerminator, SingleBlock]
        format "oilist(`allocate` `(` custom<Allocate>($allocated, type($allocated), $allocators, type($allocators)) `)`
                  | `linear` `(` custom<Linear>($linear, type($linear), $linear_steps) `)` | `nowait` $nowait
                  | `order` `(` custom<Order>($order, $order_mod) `)` | `ordered` `(` $ordered `)`
                  | `schedule` `(` custom<Schedule>($chunk, type($chunk), $schedule, $schedule_modifier, $schedule_simd) `)`)
                custom<BoundRegion>($body, $private, type($private), $private_syms, $private_needs_barrier,
                  $reduction, type($reduction), $reduction_syms, $reduction_byref, $reduction_mod) attr-dict"
        directives [ALLOCATE, LINEAR, ORDER, SCHEDULE, BOUND_REGION]
        verify check_wsloop
        verify_symbols check_recipes
    }

    /// Allows several rounds of the loop within it to run at once, in the lanes of vectors.
    Simd<'a> = "omp.simd" {
        operands {
            aligned[*]: PointerLike,
            condition[?]: I1,
            linear[*]: Any,
            linear_steps[*]: I32,
            nontemporal[*]: PointerLike,
            private[*]: Any,
            reduction[*]: PointerLike,
        }
        attrs {
            alignments: Option<&'a [Attr]>,
            linear_var_types: Option<&'a [Attr]>,
            order: Option<Order>,
            order_mod: Option<OrderModifier>,
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
            reduction_syms: Option<SymbolRefs>,
            reduction_byref: Option<Bools>,
            reduction_mod: Option<Is<ReductionModifier>>,
            safelen: Option<i64>,
            simdlen: Option<i64>,
        }
        regions { body }
        traits [NoTerminator, SingleBlock]
        format "oilist(`aligned` `(` custom<Aligned>($aligned, type($aligned), $alignments) `)` | `if` `(` $condition `)`
                  | `linear` `(` custom<Linear>($linear, type($linear), $linear_steps) `)`
                  | `nontemporal` `(` $nontemporal `:` type($nontemporal) `)`
                  | `order` `(` custom<Order>($order, $order_mod) `)` | `safelen` `(` $safelen `)`
                  | `simdlen` `(` $simdlen `)`)
                custom<BoundRegion>($body, $private, type($private), $private_syms, $private_needs_barrier,
                  $reduction, type($reduction), $reduction_syms, $reduction_byref, $reduction_mod) attr-dict"
        directives [ALIGNED, LINEAR, ORDER, BOUND_REGION]
        verify check_simd
        verify_symbols check_recipes
    }

    /// Loops within one another. The first `collapse` of them count as one for the construct around.
    LoopNest<'a> = "omp.loop_nest" {
        operands { lower[*]: IntLike, upper[*]: SameAs(lower), steps[*]: SameAs(lower) }
        attrs {
            collapse as "collapse_num_loops": i64 where absent(1),
            is_inclusive as "loop_inclusive": Unit,
            tile_sizes: Option<&'a [i64]>,
        }
        regions { body }
        traits [SameVariadicSize]
        parents ["omp.wsloop", "omp.simd"]
        syntax (parse_nest, print_nest)
        verify check_nest
    }
}

fn parse_nest(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (mut counters, ty) = (parse_counters(p)?, p.colon_type()?);
    counters.iter_mut().for_each(|counter| counter.ty = ty);
    let bounds = |p: &mut Parser| {
        let (loc, values): (_, Values) = (p.loc(), p.list("(", ")", |p| p.value(ty))?);
        ensure!(values.len() == counters.len(), at loc, "expected a value for each of the {} counters", counters.len());
        Ok(values)
    };
    let lower = p.expect("=").and_then(|()| bounds(p))?;
    let upper = p.expect_keyword("to").and_then(|()| bounds(p))?;
    let is_inclusive = p.eat_keyword("inclusive");
    let steps = p.expect_keyword("step").and_then(|()| bounds(p))?;
    let collapse = if p.eat_keyword("collapse") { p.enclosed("(", ")", Parser::integer)? } else { 1 };
    let tiles: Option<Vec<i64>> =
        p.eat_keyword("tiles").then(|| p.list("(", ")", Parser::integer::<i64>)).transpose()?;
    let (tile_sizes, body) = (tiles.as_deref(), p.region(state, &counters)?);
    state.fill(
        p.ctx,
        LoopNest { lower: &lower, upper: &upper, steps: &steps, collapse, is_inclusive, tile_sizes, body },
    );
    p.attr_dict(state)
}

fn print_nest(p: &mut Printer, op: LoopNest) {
    let counters = p.op().body.region_arguments(op.body);
    p.text(" (").values(counters).text(") : ").types_of(&counters[..1]).text(" = (").values(op.lower);
    p.text(") to (").values(op.upper).text(if op.is_inclusive { ") inclusive" } else { ")" });
    p.text(" step (").values(op.steps).text(") ");
    if op.collapse > 1 {
        p.text("collapse(").int(op.collapse).text(") ");
    }
    if let Some(sizes) = op.tile_sizes {
        p.text("tiles(").separated(sizes, |p, &size| _ = p.int(size)).text(") ");
    }
    p.region(op.body, BODY).attr_dict(&["collapse_num_loops", "loop_inclusive", "tile_sizes"]);
}

fn check_nest(cx: &Verifier, op: LoopNest) -> Result<()> {
    let types: Types = op.lower.iter().map(|&bound| cx.ty(bound)).collect();
    ensure!(!types.is_empty(), "there must be at least one loop");
    ensure!(
        (1..=types.len() as i64).contains(&op.collapse),
        "cannot collapse {} of {} loops",
        op.collapse,
        types.len()
    );
    ensure!(op.tile_sizes.is_none_or(|sizes| sizes.len() <= types.len()), "there are more tile sizes than loops");
    cx.check_types("the region's arguments", cx.body.region_arguments(op.body), &types)
}

fn check_wrapper(cx: &Verifier, body: Region) -> Result<()> {
    let block = only_block(cx, body)?;
    let only = cx.body.first_op(block).filter(|&first| cx.body.next_op(first).is_none()).map(|only| cx.op.at(only));
    let wraps_simd = cx.op.is::<Wsloop>() && only.is_some_and(OpRef::is::<Simd>);
    ensure!(wraps_simd || only.is_some_and(OpRef::is::<LoopNest>), "the region must hold just the loop");
    let is_composite = wraps_simd || (cx.op.is::<Simd>() && cx.parent().is_some_and(OpRef::is::<Wsloop>));
    let is_marked = cx.op.attr("omp.composite").is_some();
    ensure!(is_marked == is_composite, "`omp.composite` must be there just if two constructs wrap one loop");
    Ok(())
}

fn check_wsloop(cx: &Verifier, op: Wsloop) -> Result<()> {
    ensure!(op.ordered.is_none_or(|depth| depth >= 0), "`ordered` cannot be negative");
    check_pairing("linear", op.linear, "steps", op.linear_steps.len())?;
    check_wrapper(cx, op.body)?;
    check_clauses(cx, ())
}

fn check_simd(cx: &Verifier, op: Simd) -> Result<()> {
    let alignments = op.alignments.unwrap_or_default();
    ensure!(
        op.safelen.into_iter().chain(op.simdlen).all(|length| length > 0),
        "`safelen` and `simdlen` must be positive"
    );
    ensure!(op.simdlen.zip(op.safelen).is_none_or(|(simd, safe)| simd <= safe), "`simdlen` cannot be above `safelen`");
    ensure!(alignments.iter().all(|bytes| bytes.as_int(cx.ctx) > Some(0)), "an alignment must be a positive integer");
    check_pairing("aligned", op.aligned, "alignments", alignments.len())?;
    check_pairing("linear", op.linear, "steps", op.linear_steps.len())?;
    check_wrapper(cx, op.body)?;
    check_bindings(cx)
}
