//! The parallel loop.

use rappel_core::declare::Codec;
use rappel_core::prelude::fields::all_items;
use rappel_core::prelude::*;

use super::Yield;
use super::inputs::{check_count, check_roles};
use crate::arith::AtomicRmwKind;
use crate::structured::{only_block, parse_counters, print_body, print_results};

ops! {
    /// Runs its body for each point of a box, in any order, and reduces what the rounds yield.
    Parallel<'a> = "affine.parallel" {
        operands { inputs[*]: Index }
        attrs {
            reductions: Reductions,
            lower_map as "lowerBoundsMap": AffineMap<'a>,
            lower_groups as "lowerBoundsGroups": Groups,
            upper_map as "upperBoundsMap": AffineMap<'a>,
            upper_groups as "upperBoundsGroups": Groups,
            steps: Steps,
        }
        results { results[*]: Any }
        regions { body }
        traits [RecursiveEffects, AllocationScope]
        flow Concurrently []
        terminator Yield
        syntax (parse_parallel, print_parallel)
        verify check_parallel
    }
}

rappel_core::checked_attrs! {
    /// The kind of each reduction.
    Reductions = Codec::new("an array of reduction kinds", |ctx, attr| {
        all_items(ctx, attr, |item| AtomicRmwKind::from_attr(ctx, item).is_some())
    });
    /// For each counter, how many of a map's results bound it.
    Groups = Codec::new("dense `i32` elements", |ctx, attr| {
        attr.as_dense(ctx).is_some_and(|dense| dense.element_type(ctx) == Type::I32)
    });
    /// The step of each counter.
    Steps = Codec::new("an array of `i64`", |ctx, attr| {
        all_items(ctx, attr, |item| matches!(item.kind(ctx), AttrKind::Int { ty: Type::I64, .. }))
    });
}

impl<'a> Parallel<'a> {
    /// The lower bounds and the upper bounds: a map for each counter, and the inputs that those maps share.
    pub fn bounds(self, ctx: &Context) -> [(impl Iterator<Item = AffineMap<'a>>, &'a [Value]); 2] {
        let (lower, upper) = self.inputs.split_at(self.lower_map.input_count());
        [(self.lower_map, self.lower_groups, lower), (self.upper_map, self.upper_groups, upper)].map(
            |(mut rest, groups, inputs)| {
                let next = move |size| AffineMap {
                    results: rest.results.split_off(..size as usize).unwrap_or_default(),
                    ..rest
                };
                (group_sizes(ctx, groups).map(next), inputs)
            },
        )
    }

    /// The step of each loop.
    pub fn steps(self, ctx: &Context) -> impl Iterator<Item = i64> {
        self.steps.as_array(ctx).unwrap_or_default().iter().filter_map(|step| step.as_int(ctx))
    }

    /// How each result is combined.
    pub fn reductions(self, ctx: &Context) -> impl Iterator<Item = AtomicRmwKind> {
        self.reductions.as_array(ctx).unwrap_or_default().iter().map(|&kind| AtomicRmwKind::decode_attr(ctx, kind))
    }
}

fn group_sizes(ctx: &Context, groups: Attr) -> impl Iterator<Item = i64> {
    groups.as_dense(ctx).into_iter().flat_map(|dense| dense.elements(ctx)).filter_map(|size| size.as_int(ctx))
}

/// The dimensions or the symbols of several expressions, each value once.
#[derive(Default)]
struct Merged {
    values: Vec<Value>,
    positions: HashMap<Value, u32>,
}

impl Merged {
    fn add(&mut self, values: Values) -> SmallVec<[u32; 8]> {
        let position = |value| {
            *self.positions.entry(value).or_insert_with(|| {
                self.values.push(value);
                self.values.len() as u32 - 1
            })
        };
        values.into_iter().map(position).collect()
    }
}

/// `(bound, keyword(bound, bound), …)`. Gives one map of all the bounds and their groups, and adds to `inputs`.
fn parse_bounds<'a>(p: &mut Parser<'a>, keyword: &str, inputs: &mut Values) -> Result<(AffineMap<'a>, Attr)> {
    let (ctx, mut results, mut dims, mut symbols) = (p.ctx, Vec::new(), Merged::default(), Merged::default());
    let sizes: Vec<Attr> = p.list("(", ")", |p| {
        let (exprs, own_dims, own_symbols) = if p.eat_keyword(keyword) {
            let (map, uses) = p.affine_map_of_values("(", ")")?;
            let map = map.as_affine_map(ctx).unwrap_or_default();
            let (dims, symbols) = uses.split_at(map.dims as usize);
            (map.results.to_vec(), dims.to_vec(), symbols.to_vec())
        } else {
            p.affine_expr_of_values().map(|(expr, dims, symbols)| (vec![expr], dims, symbols))?
        };
        let own_dims = dims.add(p.resolve_all(&own_dims, Type::INDEX)?);
        let own_symbols = symbols.add(p.resolve_all(&own_symbols, Type::INDEX)?);
        let mut renumber = |kind| match kind {
            ExprKind::Dim(position) => ctx.expr(ExprKind::Dim(own_dims[position as usize])),
            ExprKind::Symbol(position) => ctx.expr(ExprKind::Symbol(own_symbols[position as usize])),
            other => ctx.expr(other),
        };
        results.extend(exprs.iter().map(|expr| expr.substitute(ctx, &mut renumber)));
        Ok(ctx.int(Type::I32, exprs.len() as i64))
    })?;
    let map = AffineMap { dims: dims.values.len() as u32, symbols: symbols.values.len() as u32, results: &results };
    inputs.extend(dims.values.into_iter().chain(symbols.values));
    let groups = ctx.dense_of(ctx.tensor_type(&[sizes.len() as i64], Type::I32), sizes);
    Ok((map.intern(ctx).as_affine_map(ctx).unwrap_or_default(), groups))
}

fn parse_steps(p: &mut Parser) -> Result<Vec<Attr>> {
    let (ctx, (map, _)) = (p.ctx, p.affine_map_of_values("(", ")")?);
    let step = |expr: &Expr| expr.as_constant(ctx).map(|step| ctx.int(Type::I64, step));
    let steps = map.as_affine_map(ctx).unwrap_or_default().results.iter().map(step);
    steps.collect::<Option<_>>().ok_or_else(|| Error::new("the steps must be constants"))
}

fn parse_reduction(p: &mut Parser) -> Result<Attr> {
    if p.at("\"") { p.enum_attr(AtomicRmwKind::def()) } else { Err(p.expected("a string")) }
}

fn parse_parallel(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let (ctx, counters, mut inputs) = (p.ctx, parse_counters(p)?, Values::new());
    let (lower_map, lower_groups) = p.expect("=").and_then(|()| parse_bounds(p, "max", &mut inputs))?;
    let (upper_map, upper_groups) = p.expect_keyword("to").and_then(|()| parse_bounds(p, "min", &mut inputs))?;
    let steps = if p.eat_keyword("step") { parse_steps(p)? } else { vec![ctx.int(Type::I64, 1); counters.len()] };
    let reductions: Vec<_> = if p.eat_keyword("reduce") { p.list("(", ")", parse_reduction)? } else { Vec::new() };
    state.results.extend(p.optional_arrow_types()?);
    let (reductions, steps, body) = (ctx.array(&reductions), ctx.array(&steps), p.region(state, &counters)?);
    let op = Parallel { inputs: &inputs, reductions, lower_map, lower_groups, upper_map, upper_groups, steps, body };
    state.fill(ctx, op);
    p.attr_dict(state)
}

fn print_parallel(p: &mut Printer, op: Parallel) {
    let (ctx, whole) = (p.ctx, p.op());
    p.text(" (").values(whole.body.region_arguments(op.body)).text(")");
    for ((maps, inputs), (lead, keyword)) in op.bounds(ctx).into_iter().zip([(" = (", "max("), (" to (", "min(")]) {
        p.text(lead).separated(maps, |p, map| match map.results.len() {
            1 => _ = p.affine_map_of_values(map, inputs),
            _ => _ = p.text(keyword).affine_map_of_values(map, inputs).text(")"),
        });
        p.text(")");
    }
    if op.steps(ctx).any(|step| step != 1) {
        p.text(" step (").separated(op.steps(ctx), |p, step| _ = p.int(step)).text(")");
    }
    if !whole.result_types().is_empty() {
        p.text(" reduce (").separated(op.reductions(ctx), |p, kind| _ = p.string(kind.keyword().as_bytes())).text(")");
    }
    print_results(p);
    print_body(p, op.body);
    p.attr_dict(&["reductions", "lowerBoundsMap", "lowerBoundsGroups", "upperBoundsMap", "upperBoundsGroups", "steps"]);
}

fn check_parallel(cx: &Verifier, op: Parallel) -> Result<()> {
    let (ctx, rank, results) = (cx.ctx, op.steps(cx.ctx).count(), cx.op.result_types());
    let counters: Types = smallvec![Type::INDEX; rank];
    cx.check_types("the body's arguments", cx.body.arguments(only_block(cx, op.body)?), &counters)?;
    check_count(op.lower_map.input_count() + op.upper_map.input_count(), op.inputs)?;
    let (lower, upper) = op.inputs.split_at(op.lower_map.input_count());
    for (which, map, groups, inputs) in
        [("lower", op.lower_map, op.lower_groups, lower), ("upper", op.upper_map, op.upper_groups, upper)]
    {
        let count = groups.as_dense(ctx).map_or(0, |dense| dense.count(ctx));
        ensure!(count == rank as u64, "there are {rank} counters, but {count} {which} bounds");
        ensure!(group_sizes(ctx, groups).all(|size| size > 0), "each counter must have at least one {which} bound");
        let (total, found) = (group_sizes(ctx, groups).sum::<i64>(), map.results.len());
        ensure!(total == found as i64, "the map of the {which} bounds must have {total} results, but it has {found}");
        check_roles(cx, map.dims as usize, inputs)?;
    }
    let count = op.reductions(ctx).count();
    ensure!(count == results.len(), "there are {} results, but {count} reductions", results.len());
    match op.reductions(ctx).zip(results).find(|&(kind, &ty)| !can_reduce(ctx, kind, ty)) {
        Some((kind, &ty)) => bail!("`{}` cannot reduce values of type `{}`", kind.keyword(), cx.show(ty)),
        None => Ok(()),
    }
}

fn can_reduce(ctx: &Context, kind: AtomicRmwKind, ty: Type) -> bool {
    use AtomicRmwKind::*;
    match kind {
        Assign => true,
        AddF | MulF | MaximumF | MinimumF => ty.is_float(),
        AddI | MulI | OrI | AndI => ty.is_integer(ctx),
        MaxS | MinS => matches!(ty.kind(ctx), TypeKind::Integer { sign: Signedness::Signed, .. }),
        MaxU | MinU => ty.is_unsigned(ctx),
        MaxNumF | MinNumF | XOrI => false,
    }
}
