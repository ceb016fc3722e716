//! `omp.wsloop` and `omp.simdloop` from when they were themselves the loops, and `omp.reduction`, which added a value to a
//! partial result.

use rappel_core::prelude::*;
use rappel_dialects::llvm;
use rappel_dialects::omp::{self, Clause, Schedule, ScheduleModifier};

use super::{Draft, Read, Syntax};
use crate::era::Version;
use crate::types::Pointing;

pub fn syntax_of(name: &str) -> Option<Syntax> {
    Some(match name {
        "omp.wsloop" => wsloop,
        "omp.simd" => simdloop,
        "omp.reduction" => reduction,
        _ => return None,
    })
}

type Typed<'a> = Vec<(Use<'a>, Pointing)>;

/// The operands of the old clauses.
#[derive(Default)]
struct Clauses<'a> {
    linear: Typed<'a>,
    linear_steps: Typed<'a>,
    reduction: Typed<'a>,
    chunk: Typed<'a>,
    /// What stands for the variables of `reduction`, in the last releases of this syntax.
    partials: Vec<Argument<'a>>,
}

fn wsloop(d: &mut Draft) -> Read {
    let mut clauses = Clauses::default();
    while !d.p.eat_keyword("for") {
        if !clause(d, &mut clauses)? {
            return Ok(None);
        }
    }
    let groups = [clauses.linear, clauses.linear_steps, clauses.reduction, clauses.chunk];
    loop_after_clauses(d, &groups, clauses.partials)
}

fn simdloop(d: &mut Draft) -> Read {
    let (ctx, reader, [mut aligned, mut condition, mut nontemporal]) = (d.ctx, d.reader, <[Typed; 3]>::default());
    // The first release that had the op had no `for`.
    while !d.p.eat_keyword("for") && !d.p.at("(") {
        let words = ["aligned", "if", "nontemporal", "order", "simdlen", "safelen"];
        match words.into_iter().find(|word| d.p.eat_keyword(word)) {
            None => return Ok(None),
            Some("aligned") => {
                let alignments: Vec<_> = d.p.list("(", ")", |p| {
                    aligned.push((p.operand()?, p.expect(":").and_then(|()| reader.pointing(p))?));
                    p.expect("->").and_then(|()| p.attr())
                })?;
                d.set("alignments", ctx.array(&alignments));
            }
            Some("if") => condition = vec![(d.p.enclosed("(", ")", Parser::operand)?, Type::I1.into())],
            Some("nontemporal") => d.p.enclosed("(", ")", |p| {
                for (index, variable) in p.operands()?.into_iter().enumerate() {
                    p.expect(if index == 0 { ":" } else { "," })?;
                    nontemporal.push((variable, reader.pointing(p)?));
                }
                Ok(())
            })?,
            Some("order") => order(d)?,
            Some(length) => number(d, length)?,
        }
    }
    loop_after_clauses(d, &[aligned, condition, nontemporal], Vec::new())
}

fn order(d: &mut Draft) -> Result<()> {
    d.p.enclosed("(", ")", Parser::enumeration::<omp::Order>).map(|order| d.set("order", order.intern(d.ctx)))
}

fn number(d: &mut Draft, clause: &str) -> Result<()> {
    d.p.enclosed("(", ")", Parser::integer).map(|number| d.set(clause, d.ctx.int(Type::I64, number)))
}

/// `(%i) : type = (%lower) to (%upper) inclusive step (%step) {…}`. `groups` are the operands of the clauses.
fn loop_after_clauses<'a>(d: &mut Draft<'_, 'a>, groups: &[Typed<'a>], partials: Vec<Argument<'a>>) -> Read {
    let mut arguments: Vec<_> = d.p.list("(", ")", |p| p.untyped_argument(Type::NONE))?;
    let (ty, count) = (d.p.colon_type()?, arguments.len());
    arguments.iter_mut().for_each(|counter| counter.ty = ty);
    for word in ["=", "to", "step"] {
        if word == "step" && d.p.eat_keyword("inclusive") {
            d.set("inclusive", Attr::UNIT);
        }
        if word == "=" {
            d.p.expect(word)?
        } else {
            d.p.expect_keyword(word)?
        }
        let (loc, bounds) = (d.p.loc(), d.p.enclosed("(", ")", Parser::operands)?);
        ensure!(bounds.len() == count, at loc, "expected a value for each of the {count} counters");
        bounds.into_iter().for_each(|bound| d.add(bound, ty));
    }
    d.set_segments(&[count; 3].into_iter().chain(groups.iter().map(Vec::len)).collect::<Vec<_>>());
    d.uses.extend(groups.concat());
    arguments.extend(partials);
    d.regions.push(d.p.bare_region(omp::LoopNest::DEF, &arguments)?);
    d.dictionary().map(|()| Some(Version::V19))
}

/// Reads one clause, if one is next.
fn clause<'a>(d: &mut Draft<'_, 'a>, all: &mut Clauses<'a>) -> Result<bool> {
    let (ctx, reader) = (d.ctx, d.reader);
    let typed = |p: &mut Parser| p.expect(":").and_then(|()| reader.pointing(p));
    let words = ["nowait", "collapse", "ordered", "order", "schedule", "linear", "reduction"];
    match words.into_iter().find(|word| d.p.eat_keyword(word)) {
        None => return Ok(false),
        Some("nowait") => d.set("nowait", Attr::UNIT),
        // All the loops were collapsed, whatever this said.
        Some("collapse") => _ = d.p.enclosed("(", ")", Parser::integer::<i64>)?,
        Some("ordered") => number(d, "ordered")?,
        Some("order") => order(d)?,
        Some("schedule") => {
            let kind: Schedule = d.p.expect("(").and_then(|()| d.p.enumeration())?;
            d.set("schedule_kind", kind.intern(ctx));
            if d.p.eat("=") {
                all.chunk = vec![(d.p.operand()?, typed(d.p)?)];
            }
            while d.p.eat(",") {
                let modifier = d.p.enumeration()?;
                if modifier == ScheduleModifier::Simd {
                    d.set("schedule_simd", Attr::UNIT);
                }
                let kept = if modifier == ScheduleModifier::Simd { ScheduleModifier::None } else { modifier };
                d.set("schedule_mod", d.get("schedule_mod").unwrap_or_else(|| kept.intern(ctx)));
            }
            d.p.expect(")")?;
        }
        Some("linear") => d.p.delimited("(", ")", |p| {
            let (variable, step) = (p.operand()?, p.expect("=").and_then(|()| p.operand())?);
            all.linear_steps.push((step, Type::I32.into()));
            typed(p).map(|ty| all.linear.push((variable, ty)))
        })?,
        Some(_) => {
            let mut recipes = Vec::new();
            d.p.delimited("(", ")", |p| {
                recipes.push(ctx.symbol_ref(p.symbol_name()?));
                let is_bound = !p.eat("->");
                let variable = p.operand()?;
                let partial = is_bound.then(|| p.expect("->").and_then(|()| p.operand())).transpose()?;
                let ty = typed(p)?;
                all.partials.extend(partial.map(|name| Argument::new(name, ty.ty)));
                all.reduction.push((variable, ty));
                Ok(())
            })?;
            d.set("reduction_syms", ctx.array(&recipes));
        }
    }
    Ok(true)
}

/// `%value, %variable : type, pointer`. While pointers had types, only that of the pointer was there.
fn reduction(d: &mut Draft) -> Read {
    let (value, variable, first) = (d.operand_then(",")?, d.p.operand()?, d.tail()?);
    let (ty, pointer) = match first.pointee {
        _ if d.p.eat(",") => (first.ty, d.reader.pointing(d.p)?),
        Some(pointee) => (pointee, first),
        None => bail!("expected the types of the value and of the variable"),
    };
    d.add(value, ty);
    d.add(variable, pointer);
    d.dictionary().map(|()| Some(Version::V19))
}

pub fn upgrade_wsloop(d: &mut Draft) -> Result<()> {
    let Some(&[count, linear, linear_steps, reduced, chunk]) = old_groups(d)?.as_deref() else { return Ok(()) };
    let pointees = d.uses[3 * count..][..linear].iter().map(|(_, ty)| ty.pointee.map(Attr::from));
    if let Some(types) = pointees.collect::<Option<Vec<_>>>().filter(|types| !types.is_empty()) {
        d.set("linear_var_types", d.ctx.array(&types));
    }
    let variables = &d.operands[3 * count + linear + linear_steps..][..reduced];
    let partial_types: Vec<_> = variables.iter().map(|&variable| d.ty(variable)).collect();
    wrap_loop(d, count, &partial_types);
    d.set_segments(&[0, 0, linear, linear_steps, 0, reduced, chunk]);
    Ok(())
}

pub fn upgrade_simdloop(d: &mut Draft) -> Result<()> {
    let (count, [aligned, condition, nontemporal]) = match old_groups(d)?.as_deref() {
        Some(&[count]) => (count, [0; 3]),
        Some(&[count, condition]) => (count, [0, condition, 0]),
        Some(&[count, aligned, condition]) => (count, [aligned, condition, 0]),
        Some(&[count, aligned, condition, nontemporal]) => (count, [aligned, condition, nontemporal]),
        _ => return Ok(()),
    };
    wrap_loop(d, count, &[]);
    d.set_segments(&[aligned, condition, 0, 0, nontemporal, 0, 0]);
    Ok(())
}

/// If the op is itself the loop: the number of its counters, and then the sizes of its clauses' groups of operands.
fn old_groups(d: &Draft) -> Result<Option<Vec<usize>>> {
    let (body, sizes) = (d.p.body(), d.segments());
    let (&[region], Some(all @ &[count @ (1..), uppers, steps, ..])) = (&d.regions[..], sizes.as_deref()) else {
        return Ok(None);
    };
    let Some(entry) = body.entry(region) else { return Ok(None) };
    let is_current =
        body.first_op(entry).is_some_and(|first| [omp::LoopNest::DEF, omp::Simd::DEF].contains(&body.def(first)));
    if is_current || all.iter().copied().try_fold(0, usize::checked_add) != Some(d.operands.len()) {
        return Ok(None);
    }
    let is_complete = uppers == count && steps == count && body.arguments(entry).len() >= count;
    ensure!(is_complete, "each loop needs a counter, two bounds and a step");
    Ok(Some(all[2..].to_vec()))
}

/// Moves the bounds and the body of `count` loops into an `omp.loop_nest`. The op gets the body's other arguments or, if it
/// has none, new ones of these types.
fn wrap_loop(d: &mut Draft, count: usize, partial_types: &[Type]) {
    let (ctx, loc, region, body) = (d.ctx, d.loc, d.regions[0], d.p.body());
    let entry = body.entry(region).expect("the counters have a block");
    let arguments: Vec<_> =
        body.arguments(entry).iter().copied().zip(body.argument_locs(entry).iter().copied()).collect();
    d.saw(Version::V19);
    let bounds: Vec<_> = d.operands.drain(..3 * count).collect();
    let [lower, upper, steps] = [0, 1, 2].map(|list| &bounds[list * count..][..count]);
    let is_inclusive = d.take("inclusive").is_some();
    let nest = omp::LoopNest { lower, upper, steps, collapse: count as i64, is_inclusive, body: region, ..default() };
    let body = d.p.body_mut();
    let (outer, block) = body.new_region_with_block(if arguments.len() == count { partial_types } else { &[] }, loc);
    body.clear_arguments(entry);
    for (index, (argument, loc)) in arguments.into_iter().enumerate() {
        body.adopt_argument(if index < count { entry } else { block }, argument, loc);
    }
    let nest = body.create(&OpState::of(ctx, nest, loc));
    body.append(block, nest);
    d.regions = vec![outer];
    for (old, new) in RENAMED {
        d.rename(old, new, Version::V19);
    }
    ["operand_segment_sizes", "collapse_val"].into_iter().for_each(|gone| _ = d.take(gone));
}

const RENAMED: [(&str, &str); 7] = [
    ("alignment_values", "alignments"),
    ("schedule_val", "schedule_kind"),
    ("schedule_modifier", "schedule_mod"),
    ("simd_modifier", "schedule_simd"),
    ("ordered_val", "ordered"),
    ("order_val", "order"),
    ("reductions", "reduction_syms"),
];

/// Replaces an `omp.reduction` by its combiner, between a load and a store of the partial result.
pub fn expand_reduction(ctx: &Context, body: &mut Body, id: Op, recipes: &HashMap<Name, Op>) -> Result<()> {
    let op = body.op(ctx, id);
    let (loc, &[value, variable]) = (op.loc(), op.operands()) else { return Err(op.error("expected 2 operands")) };
    let loops = std::iter::successors(op.parent(), |op| op.parent()).filter(|op| op.is::<omp::Wsloop>());
    let binding =
        loops.flat_map(|op| omp::bindings(op, Clause::Reduction)).find(|binding| binding.variable == variable);
    let Some(binding) = binding else { return Err(op.error("no loop around this op reduces this variable")) };
    let recipe = binding.recipe.as_flat_symbol(ctx).and_then(|name| recipes.get(&name));
    let combiner = recipe.map(|&recipe| op.at(recipe).view::<omp::DeclareReduction>().combiner);
    let is_usable = |&region: &Region| {
        let yields_one = op.terminator_of(region).is_some_and(|end| end.operands().len() == 1);
        body.blocks(region).count() == 1 && body.region_arguments(region).len() == 2 && yields_one
    };
    let (Some(combiner), Some(block)) = (combiner.filter(is_usable), body.block_of(id)) else {
        return Err(
            op.error(format_args!("`{}` must be a reduction whose combiner is one block", ctx.show(binding.recipe)))
        );
    };
    let mut load = OpState::of(ctx, llvm::Load { address: binding.argument, ..default() }, loc);
    load.results.push(body.ty(value));
    let mut made = vec![body.create(&load)];
    let mut values: ValueMap =
        body.region_arguments(combiner).iter().copied().zip([body.result(made[0], 0), value]).collect();
    let originals: Vec<_> = body.blocks(combiner).flat_map(|block| body.ops(block)).collect();
    made.extend(originals.into_iter().map(|original| body.copy_op_with(None, original, &mut values)));
    let combined = made.pop().map_or(value, |end| body.operands(end)[0]);
    made.push(body.create(&OpState::of(
        ctx,
        llvm::Store { value: combined, address: binding.argument, ..default() },
        loc,
    )));
    for op in made.into_iter().rev() {
        body.set_loc(op, loc);
        body.insert_after(block, Some(id), op);
    }
    body.unlink(id);
    Ok(())
}
