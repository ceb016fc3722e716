//! Loops whose rounds may run in any order.

use rappel_core::prelude::*;

use crate::build::stated_int;
use crate::index_list;
use crate::structured::{BODY, Uses, check_loop, only_block, parse_carried, parse_counters, print_body, print_carried};
use crate::tensor::ParallelInsertSlice;

ops! {
    /// Runs its body for each point of a box, in any order, and combines what the rounds give.
    Parallel<'a> = "scf.parallel" {
        operands { lower[*]: Index, upper[*]: Index, steps[*]: Index, inits[*]: Any }
        results { results[*]: Any }
        regions { body }
        traits [RecursiveEffects, AllocationScope]
        flow Concurrently []
        terminator Reduce
        syntax (parse_parallel, print_parallel)
        verify check_parallel
    }

    /// Ends a round of `scf.parallel`. Each region says how to combine two values of one result.
    Reduce<'a> = "scf.reduce" {
        operands { values[*]: Any }
        regions { reductions[*] }
        traits [Terminator, RecursiveEffects]
        parents ["scf.parallel"]
        format "(`(` $values^ `:` type($values) `)`)? $reductions attr-dict"
        verify check_reduce
    }

    /// Gives the combination of the two arguments of a reduction.
    ReduceReturn = "scf.reduce.return" {
        operands { value: Any }
        traits [Terminator, Pure]
        parents ["scf.reduce"]
        format "$value attr-dict `:` type($value)"
        verify returns_the_reduced_type
    }

    /// Runs its body for each point of a box, in any order. The rounds may fill in parts of shared tensors.
    Forall<'a> = "scf.forall" {
        operands { lower[*]: Index, upper[*]: Index, steps[*]: Index, outputs[*]: RankedTensor }
        attrs {
            static_lower as "staticLowerBound": &'a [i64],
            static_upper as "staticUpperBound": &'a [i64],
            static_steps as "staticStep": &'a [i64],
            mapping: Option<&'a [Attr]>,
        }
        results { results[*]: Any }
        regions { body }
        traits [RecursiveEffects, AllocationScope]
        aliases { results: Updates(outputs) }
        flow Concurrently []
        terminator InParallel
        syntax (parse_forall, print_forall)
        verify check_forall
    }

    /// Ends a round of `scf.forall`, and holds its writes to the shared tensors.
    InParallel = "scf.forall.in_parallel" {
        regions { body }
        traits [Terminator, Pure, NoTerminator, Graph]
        parents ["scf.forall"]
        syntax (parse_in_parallel, print_in_parallel)
        verify holds_only_insertions
    }
}

impl<'a> Forall<'a> {
    /// The lower bounds, the upper bounds and the steps, each as an [`index_list`].
    pub fn bounds(self) -> [(&'a [i64], &'a [Value]); 3] {
        [(self.static_lower, self.lower), (self.static_upper, self.upper), (self.static_steps, self.steps)]
    }
}

fn parse_parallel(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let counters = parse_counters(p)?;
    let bounds = |p: &mut Parser| {
        let (loc, values): (_, Values) = (p.loc(), p.list("(", ")", |p| p.value(Type::INDEX))?);
        ensure!(values.len() == counters.len(), at loc, "expected a value for each of the {} counters", counters.len());
        Ok(values)
    };
    let lower = p.expect("=").and_then(|()| bounds(p))?;
    let upper = p.expect_keyword("to").and_then(|()| bounds(p))?;
    let steps = p.expect_keyword("step").and_then(|()| bounds(p))?;
    let inits: Uses = if p.eat_keyword("init") { p.list("(", ")", Parser::operand)? } else { default() };
    state.results.extend(p.optional_arrow_types()?);
    let (inits, body) = (p.resolve_each(&inits, &state.results)?, p.region(state, &counters)?);
    p.attr_dict(state)?;
    state.fill(p.ctx, Parallel { lower: &lower, upper: &upper, steps: &steps, inits: &inits, body });
    Ok(())
}

fn print_parallel(p: &mut Printer, op: Parallel) {
    let whole = p.op();
    p.text(" (").values(whole.body.region_arguments(op.body)).text(") = (").values(op.lower);
    p.text(") to (").values(op.upper).text(") step (").values(op.steps).text(")");
    if !op.inits.is_empty() {
        p.text(" init (").values(op.inits).text(")").arrow_types(whole.result_types());
    }
    p.text(" ").region(op.body, BODY).attr_dict(&[]);
}

fn check_parallel(cx: &Verifier, op: Parallel) -> Result<()> {
    let (rank, results) = (op.steps.len(), cx.op.result_types());
    ensure!(rank > 0, "there must be at least one counter");
    ensure!(
        op.steps.iter().all(|&step| stated_int(cx.ctx, cx.body, step).is_none_or(|step| step > 0)),
        "the step must be positive"
    );
    let counters: Types = smallvec![Type::INDEX; rank];
    cx.check_types("the body's arguments", cx.body.arguments(only_block(cx, op.body)?), &counters)?;
    cx.check_types("the initial values", op.inits, results)?;
    let Some(last) = cx.op.terminator_of(op.body) else { return Ok(()) };
    let count = last.regions().len();
    ensure!(count == results.len(), "there are {} results, but {count} reductions", results.len());
    cx.check_types("the values reduced", last.operands(), results).map_err(|error| last.blame(error))
}

fn check_reduce(cx: &Verifier, op: Reduce) -> Result<()> {
    for (&value, &region) in op.values.iter().zip(op.reductions) {
        let arguments = cx.body.arguments(only_block(cx, region)?);
        cx.check_types("a reduction's arguments", arguments, &[cx.ty(value); 2])?;
        let ends_well = cx.op.terminator_of(region).is_some_and(OpRef::is::<ReduceReturn>);
        ensure!(ends_well, "a reduction must end with `scf.reduce.return`");
    }
    Ok(())
}

fn returns_the_reduced_type(cx: &Verifier, op: ReduceReturn) -> Result<()> {
    let first = cx.body.block_of(cx.op.id).and_then(|block| cx.body.arguments(block).first());
    first.map_or(Ok(()), |&first| cx.check_types("the values returned", &[op.value], &[cx.ty(first)]))
}

fn parse_forall(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let mut arguments = parse_counters(p)?;
    let rank = arguments.len();
    let bounds = |p: &mut Parser| {
        let (uses, statics) = index_list::parse(p, "(", ")")?;
        p.resolve_all(&uses, Type::INDEX).map(|values| (values, statics))
    };
    let [lower, upper, steps] = if p.eat_keyword("in") {
        [(default(), smallvec![0; rank]), bounds(p)?, (default(), smallvec![1; rank])]
    } else {
        [
            p.expect("=").and_then(|()| bounds(p))?,
            p.expect_keyword("to").and_then(|()| bounds(p))?,
            p.expect_keyword("step").and_then(|()| bounds(p))?,
        ]
    };
    let outputs = parse_carried(p, "shared_outs", state, &mut arguments)?;
    let body = p.bare_region(state.def, &arguments)?;
    let ctx = p.ctx;
    end_forall(p.body_mut(), body, state.loc, ctx);
    p.attr_dict(state)?;
    let forall = Forall {
        lower: &lower.0,
        upper: &upper.0,
        steps: &steps.0,
        outputs: &outputs,
        static_lower: &lower.1,
        static_upper: &upper.1,
        static_steps: &steps.1,
        mapping: None,
        body,
    };
    state.fill(p.ctx, forall);
    Ok(())
}

/// Adds the terminator if it was left out. It is the one implicit terminator that has a region.
fn end_forall(body: &mut Body, region: Region, loc: Loc, ctx: &Context) {
    let block = last_or_new_block(body, region);
    if !body.last_op(block).is_some_and(|last| body.def(last).traits.has(Trait::Terminator)) {
        let last = InParallel { body: body.new_region_with_block(&[], loc).0 };
        let last = body.create(&OpState::of(ctx, last, loc));
        body.append(block, last);
    }
}

fn last_or_new_block(body: &mut Body, region: Region) -> Block {
    body.last_block(region).unwrap_or_else(|| {
        let block = body.new_block();
        body.append_block(region, block);
        block
    })
}

fn print_forall(p: &mut Printer, op: Forall) {
    let (whole, [lower, upper, steps]) = (p.op(), op.bounds());
    let is_all = |(numbers, values): (&[i64], &[Value]), wanted| {
        numbers.iter().all(|&item| item == wanted || item == DYNAMIC)
            && values.iter().all(|&value| stated_int(whole.ctx, whole.body, value) == Some(wanted))
    };
    p.text(" (").values(&whole.body.region_arguments(op.body)[..op.static_lower.len()]).text(")");
    let is_normalized = is_all(lower, 0) && is_all(steps, 1);
    let lists = [(" = ", lower), (" to ", upper), (" step ", steps), (" in ", upper)];
    for &(word, (numbers, values)) in if is_normalized { &lists[3..] } else { &lists[..3] } {
        index_list::print(p.text(word).text("("), numbers, values).text(")");
    }
    print_carried(p, "shared_outs", op.body, op.outputs);
    print_body(p, op.body);
    p.attr_dict(&["staticLowerBound", "staticUpperBound", "staticStep"]);
}

fn check_forall(cx: &Verifier, op: Forall) -> Result<()> {
    let rank = op.static_lower.len();
    check_loop(cx, op.body, rank, Type::INDEX, op.outputs)?;
    for ((numbers, values), what) in op.bounds().into_iter().zip(["lower bounds", "upper bounds", "steps"]) {
        ensure!(numbers.len() == rank, "there are {rank} counters, but {} {what}", numbers.len());
        index_list::check(what, numbers, values)?;
    }
    let mapping = op.mapping.unwrap_or_default();
    let is_of_a_dialect = |item: &Attr| matches!(item.kind(cx.ctx), AttrKind::Record { .. } | AttrKind::Opaque { .. });
    ensure!(mapping.iter().all(is_of_a_dialect), "`mapping` must list the dimensions of a device");
    ensure!(mapping.is_empty() || mapping.len() == rank, "`mapping` must have an item for each of the {rank} counters");
    Ok(())
}

fn parse_in_parallel(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let body = p.region(state, &[])?;
    last_or_new_block(p.body_mut(), body);
    state.fill(p.ctx, InParallel { body });
    p.attr_dict(state)
}

fn print_in_parallel(p: &mut Printer, op: InParallel) {
    p.text(" ").region(op.body, BODY).attr_dict(&[]);
}

fn holds_only_insertions(cx: &Verifier, op: InParallel) -> Result<()> {
    only_block(cx, op.body)?;
    let arguments = cx.body.block_of(cx.op.id).map_or(&[][..], |block| cx.body.arguments(block));
    let shared: HashSet<_> = arguments.iter().collect();
    match cx.op.children().find(|child| !child.get::<ParallelInsertSlice>().is_some_and(|op| shared.contains(&op.dest)))
    {
        Some(child) => bail!("only writes to the shared tensors may be within, and this `{}` is none", child.name()),
        None => Ok(()),
    }
}
