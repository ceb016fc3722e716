//! Loop nests, and the constructs that wrap one to say how it runs.

use rappel_core::prelude::*;

use super::clauses::{
    ALIGNED, ALLOCATE, Bools, GRAINSIZE, IntLike, LINEAR, NUM_TASKS, ORDER, PointerLike, SCHEDULE, SymbolRefs,
    check_pairing,
};
use super::data::{BOUND_REGION, check_bindings, check_recipes};
use super::regions::check_clauses;
use super::{
    GrainsizeModifier, Loop, NumTasksModifier, Order, OrderModifier, Parallel, ReductionModifier, ReductionScope,
    Schedule, ScheduleModifier, WorkshareLoop,
};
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

    /// Deals out the rounds of the loop within it to the teams of the league.
    Distribute<'a> = "omp.distribute" {
        operands { allocated[*]: Any, allocators[*]: Any, chunk[?]: IntLike, private[*]: Any }
        attrs {
            is_static as "dist_schedule_static": Unit,
            order: Option<Order>,
            order_mod: Option<OrderModifier>,
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
        }
        regions { body }
        traits [NoTerminator, SingleBlock]
        format "oilist(`allocate` `(` custom<Allocate>($allocated, type($allocated), $allocators, type($allocators)) `)`
                  | `dist_schedule_static` $is_static | `dist_schedule_chunk_size` `(` $chunk `:` type($chunk) `)`
                  | `order` `(` custom<Order>($order, $order_mod) `)`)
                custom<BoundRegion>($body, $private, type($private), $private_syms, $private_needs_barrier) attr-dict"
        directives [ALLOCATE, ORDER, BOUND_REGION]
        verify check_distribute
        verify_symbols check_recipes
    }

    /// Makes tasks of the rounds of the loop within it, and waits for them unless it has `nogroup`.
    Taskloop<'a> = "omp.taskloop" {
        operands {
            allocated[*]: Any,
            allocators[*]: Any,
            is_final[?]: I1,
            grainsize[?]: IntLike,
            condition[?]: I1,
            in_reduction[*]: PointerLike,
            num_tasks[?]: IntLike,
            priority[?]: AnyInteger,
            private[*]: Any,
            reduction[*]: PointerLike,
        }
        attrs {
            grainsize_mod: Option<GrainsizeModifier>,
            in_reduction_syms: Option<SymbolRefs>,
            in_reduction_byref: Option<Bools>,
            mergeable: Unit,
            nogroup: Unit,
            num_tasks_mod: Option<NumTasksModifier>,
            private_syms: Option<SymbolRefs>,
            private_needs_barrier: Unit,
            reduction_syms: Option<SymbolRefs>,
            reduction_byref: Option<Bools>,
            reduction_mod: Option<Is<ReductionModifier>>,
            untied: Unit,
        }
        regions { body }
        traits [NoTerminator, SingleBlock, AllocationScope]
        format "oilist(`allocate` `(` custom<Allocate>($allocated, type($allocated), $allocators, type($allocators)) `)`
                  | `final` `(` $is_final `)`
                  | `grainsize` `(` custom<Grainsize>($grainsize, type($grainsize), $grainsize_mod) `)`
                  | `if` `(` $condition `)` | `mergeable` $mergeable | `nogroup` $nogroup
                  | `num_tasks` `(` custom<NumTasks>($num_tasks, type($num_tasks), $num_tasks_mod) `)`
                  | `priority` `(` $priority `:` type($priority) `)` | `untied` $untied)
                custom<BoundRegion>($body, $in_reduction, type($in_reduction), $in_reduction_syms, $in_reduction_byref,
                  $private, type($private), $private_syms, $private_needs_barrier,
                  $reduction, type($reduction), $reduction_syms, $reduction_byref, $reduction_mod) attr-dict"
        directives [ALLOCATE, GRAINSIZE, NUM_TASKS, BOUND_REGION]
        verify check_taskloop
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
        parents ["omp.wsloop", "omp.simd", "omp.distribute", "omp.taskloop", "omp.loop", "omp.workshare.loop_wrapper"]
        syntax (parse_nest, print_nest)
        verify check_nest
    }

    /// Parts a round of a loop into what adds to some reductions and what uses their values so far.
    Scan<'a> = "omp.scan" {
        operands { inclusive[*]: Any, exclusive[*]: Any }
        format "oilist(`exclusive` `(` $exclusive `:` type($exclusive) `)`
                  | `inclusive` `(` $inclusive `:` type($inclusive) `)`) attr-dict"
        verify check_scan
    }
}

/// The constructs that hold nothing but a loop nest or another of their kind.
pub const WRAPPERS: [&OpDef; 6] =
    [Distribute::DEF, Taskloop::DEF, Wsloop::DEF, Simd::DEF, Loop::DEF, WorkshareLoop::DEF];

/// The constructs that wrap a loop nest, from the innermost on.
pub fn wrappers(nest: OpRef<'_>) -> impl Iterator<Item = OpRef<'_>> {
    std::iter::successors(nest.parent(), |wrapper| wrapper.parent()).take_while(|op| WRAPPERS.contains(&op.def()))
}

/// The loop nest that a verified construct wraps.
pub fn nest_within(wrapper: OpRef<'_>) -> OpRef<'_> {
    let mut within = std::iter::successors(Some(wrapper), |op| op.children().next());
    within.find(|op| op.is::<LoopNest>()).expect("a verified wrapper holds a nest")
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
    ensure!(op.tile_sizes.unwrap_or_default().iter().all(|&size| size > 0), "a tile size must be positive");
    cx.check_types("the region's arguments", cx.body.region_arguments(op.body), &types)
}

fn check_scan(cx: &Verifier, op: Scan) -> Result<()> {
    ensure!(op.inclusive.is_empty() != op.exclusive.is_empty(), "there must be either `inclusive` or `exclusive`");
    let scope_of = |def| cx.ancestors().find(|op| op.def() == def)?.attr("reduction_mod")?.get(cx.ctx);
    let is_in_scan = [Wsloop::DEF, Simd::DEF]
        .into_iter()
        .any(|def| matches!(scope_of(def), Some(ReductionModifier { scope: ReductionScope::Inscan })));
    ensure!(is_in_scan, "this op must be in an `omp.wsloop` or an `omp.simd` whose reduction has `mod: inscan`");
    Ok(())
}

/// `inner` are the constructs that may stand between this one and the loop.
pub(super) fn check_wrapper(cx: &Verifier, body: Region, inner: &[&OpDef]) -> Result<()> {
    let block = only_block(cx, body)?;
    let only = cx.body.first_op(block).filter(|&first| cx.body.next_op(first).is_none()).map(|only| cx.op.at(only));
    let wraps_another = only.is_some_and(|only| inner.contains(&only.def()));
    ensure!(wraps_another || only.is_some_and(OpRef::is::<LoopNest>), "the region must hold just the loop");
    let is_composite = wraps_another || wrappers(cx.op).next().is_some();
    let is_marked = cx.op.attr("omp.composite").is_some();
    ensure!(is_marked == is_composite, "`omp.composite` must be there just if two constructs wrap one loop");
    Ok(())
}

fn check_wsloop(cx: &Verifier, op: Wsloop) -> Result<()> {
    ensure!(op.ordered.is_none_or(|depth| depth >= 0), "`ordered` cannot be negative");
    check_linear(op.linear, op.linear_steps, op.linear_var_types)?;
    check_wrapper(cx, op.body, &[Simd::DEF])?;
    check_clauses(cx, ())
}

fn check_linear(variables: &[Value], steps: &[Value], types: Option<&[Attr]>) -> Result<()> {
    check_pairing("linear", variables, "steps", steps.len())?;
    let count = types.filter(|_| !variables.is_empty()).map_or(variables.len(), <[_]>::len);
    check_pairing("linear", variables, "`linear_var_types`", count)
}

fn check_distribute(cx: &Verifier, op: Distribute) -> Result<()> {
    ensure!(op.is_static || op.chunk.is_none(), "a chunk size needs `dist_schedule_static`");
    check_wrapper(cx, op.body, &[Wsloop::DEF, Simd::DEF])?;
    ensure!(
        !cx.op.children().any(OpRef::is::<Wsloop>) || cx.parent().is_some_and(OpRef::is::<Parallel>),
        "to wrap an `omp.wsloop`, this op must be directly in an `omp.parallel`"
    );
    check_clauses(cx, ())
}

fn check_taskloop(cx: &Verifier, op: Taskloop) -> Result<()> {
    ensure!(op.grainsize.and(op.num_tasks).is_none(), "there cannot be both `grainsize` and `num_tasks`");
    ensure!(!op.nogroup || op.reduction.is_empty(), "there cannot be both `nogroup` and a reduction");
    let reduced: HashSet<_> = op.reduction.iter().collect();
    ensure!(
        !op.in_reduction.iter().any(|variable| reduced.contains(variable)),
        "a variable cannot be in both `reduction` and `in_reduction`"
    );
    check_wrapper(cx, op.body, &[Simd::DEF])?;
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
    check_linear(op.linear, op.linear_steps, op.linear_var_types)?;
    check_wrapper(cx, op.body, &[])?;
    check_bindings(cx)
}
