//! What every structured op must hold to, and constraints that the dialect's ops share.

use rappel_core::checked_attrs;
use rappel_core::declare::Codec;
use rappel_core::prelude::*;

use super::bodies::Computation;
use super::view::{Form, form_of};
use super::{Elementwise, Fill, Structured, element_of, shape_of};
use crate::shapes::{Dims, shapes_agree};
use crate::structured::only_block;
use crate::{arith, complex};

checked_attrs! {
    /// A map for each operand.
    AffineMaps = Codec::new("an array of affine maps", |ctx, attr| {
        fields::all_items(ctx, attr, |item| item.as_affine_map(ctx).is_some())
    });
}

/// Whether the verifier has seen all that could make the op touch what is not there.
pub(super) fn has_static_tensors(op: OpRef, (): ()) -> bool {
    op.operand_types().all(|ty| !ty.is_memref(op.ctx) && !shape_of(op.ctx, ty).contains(&DYNAMIC))
}

/// Checks that a list names different dimensions below `rank`, and gives for each whether it is named.
pub(super) fn check_dimensions(name: &str, list: &[i64], rank: usize) -> Result<Dims> {
    let mut is_named: Dims = smallvec![false; rank];
    for &dimension in list {
        let Some(is_named) = usize::try_from(dimension).ok().and_then(|dimension| is_named.get_mut(dimension)) else {
            bail!("`{name}` has dimension {dimension}, but the rank is {rank}");
        };
        ensure!(!std::mem::replace(is_named, true), "`{name}` has dimension {dimension} twice");
    }
    Ok(is_named)
}

/// Checks that a shape is the `wanted` one, where both say.
pub(super) fn check_compatible(cx: &Verifier, what: &str, ty: Type, wanted: &[i64]) -> Result<()> {
    let Some(shape) = ty.shape(cx.ctx) else { return Ok(()) };
    ensure!(
        shapes_agree(shape, wanted),
        "{what} must have the shape of `{}`, but it is `{}`",
        cx.show(cx.ctx.tensor_type(wanted, element_of(cx.ctx, ty))),
        cx.show(ty)
    );
    Ok(())
}

/// Checks that the op gives a result for each output that is a tensor.
pub(super) fn check_results(cx: &Verifier, outputs: &[Value]) -> Result<()> {
    let tensors = outputs.iter().map(|&output| cx.ty(output)).filter(|ty| ty.is_tensor(cx.ctx));
    let (wanted, results) = (tensors.clone().count(), cx.op.result_types());
    ensure!(results.len() == wanted, "{wanted} of the outputs are tensors, but there are {} results", results.len());
    for (index, (output, &result)) in tensors.zip(results).enumerate() {
        let (wanted, found) = (cx.show(output), cx.show(result));
        ensure!(output == result, "result #{index} must be `{wanted}`, as its output is, but it is `{found}`");
    }
    Ok(())
}

pub(super) fn check_fill(cx: &Verifier, op: Fill) -> Result<()> {
    let (&[value], &[output]) = (op.inputs, op.outputs) else { bail!("there must be one input and one output") };
    let (ty, element) = (cx.ty(value), cx.ty(output).element_or_self(cx.ctx));
    ensure!(ty == element, "the value is `{}`, but the output holds `{}`", cx.show(ty), cx.show(element));
    Ok(())
}

pub(super) fn check_windows(cx: &Verifier, (): ()) -> Result<()> {
    let Some(Form::Named(_, Some(formula))) = form_of(cx.op.def()) else { return Ok(()) };
    let (ctx, rank) = (cx.ctx, formula.window_rank() as i64);
    for (field, steps) in cx.op.def().attrs.iter().zip(cx.op.props()) {
        let Some(steps) = steps.and_then(|steps| steps.as_dense(ctx)) else { continue };
        ensure!(steps.ty.shape(ctx) == Some(&[rank]), "`{}` must be a list of {rank} numbers", field.name);
        ensure!(steps.elements(ctx).all(|step| step.as_int(ctx) != Some(0)), "`{}` cannot hold 0", field.name);
    }
    Ok(())
}

pub(super) fn check_structured(cx: &Verifier, (): ()) -> Result<()> {
    let Some(op) = Structured::of(cx.op) else { return Ok(()) };
    let (ctx, types, loops) = (cx.ctx, cx.op.operand_types(), op.iterators.len());
    check_results(cx, op.outputs())?;
    let (has_tensor, has_memref) =
        (types.clone().any(|ty| ty.is_tensor(ctx)), types.clone().any(|ty| ty.is_memref(ctx)));
    ensure!(has_tensor != has_memref || types.len() == 0, "the operands must have tensors or memrefs, and not both");
    let (maps, count) = (op.maps.len(), types.len());
    ensure!(maps == count, "there are {count} operands, but {maps} indexing maps");
    for (position, ty) in types.clone().enumerate() {
        let (map, rank) = (op.map(ctx, position), shape_of(ctx, ty).len());
        ensure!(map.symbols == 0, "the map of operand #{position} cannot have symbols");
        ensure!(
            map.dims as usize == loops,
            "there are {loops} loops, but the map of operand #{position} takes {}",
            map.dims
        );
        let indices = map.results.len();
        ensure!(indices == rank, "operand #{position} needs rank {indices}, but it is `{}`", cx.show(ty));
    }
    // Each loop has the size of the first dimension that it runs along.
    let mut sizes: SmallVec<[Option<i64>; 8]> = smallvec![None; loops];
    for (counter, position, dimension) in op.plain_dimensions(ctx) {
        sizes[counter].get_or_insert_with(|| shape_of(ctx, cx.ty(op.operands[position]))[dimension]);
    }
    if let Some(counter) = sizes.iter().position(Option::is_none) {
        bail!("loop #{counter} has no size, since no map has `d{counter}` alone as an index");
    }
    if !sizes.contains(&Some(DYNAMIC)) {
        op.check_sizes(ctx, cx.body, &sizes.into_iter().flatten().collect::<SmallVec<[i64; 8]>>())?;
    }
    let elements: Types = types.map(|ty| element_of(ctx, ty)).collect();
    cx.check_types("the body's arguments", cx.body.arguments(only_block(cx, op.body)?), &elements)?;
    check_named_body(cx, &op)
}

/// The generic form spells a named op's body, so it could be any.
fn check_named_body(cx: &Verifier, op: &Structured) -> Result<()> {
    let (is_contraction, wanted) = match form_of(cx.op.def()) {
        Some(Form::Named(body, Some(formula))) => {
            (body == Computation::Products && formula.window_rank() == 0, formula.operand_count())
        }
        Some(Form::Named(body, None)) => (false, body.operand_count()),
        Some(Form::Elementwise) => (false, cx.op.view::<Elementwise>().kind.arity() + 1),
        Some(Form::Contract) => (true, 3),
        _ => return Ok(()),
    };
    ensure!(
        op.input_count == wanted - 1 && op.outputs().len() == 1,
        "there must be {} inputs and one output",
        wanted - 1
    );
    ensure!(!is_contraction || adds_products(cx.op, op.body).is_some(), "the body must add a product to the output");
    Ok(())
}

fn adds_products(op: OpRef, body: Region) -> Option<()> {
    let is_conversion = |inner: &OpRef| inner.operands().len() == 1 && inner.parent().is_some_and(|p| p.id == op.id);
    let source = |value| {
        let earlier = |&value: &Value| op.definition_of(value).filter(is_conversion).map(|inner| inner.operands()[0]);
        // The bound is for a cycle, which is reported later.
        std::iter::successors(Some(value), earlier).take(16).last().unwrap_or(value)
    };
    let operands_of = |value, kinds: [&OpDef; 4]| {
        let inner = op.definition_of(value).filter(|inner| kinds.contains(&inner.def()))?;
        Some([0, 1].map(|position| source(inner.operands()[position])))
    };
    let &[lhs, rhs, output] = op.body.region_arguments(body) else { return None };
    let sum = source(*op.terminator_of(body)?.operands().first()?);
    let terms = operands_of(sum, [arith::AddF::DEF, arith::AddI::DEF, arith::OrI::DEF, complex::Add::DEF])?;
    let product = terms[1 - terms.iter().position(|&term| term == output)?];
    let factors = operands_of(product, [arith::MulF::DEF, arith::MulI::DEF, arith::AndI::DEF, complex::Mul::DEF])?;
    (factors == [lhs, rhs] || factors == [rhs, lhs]).then_some(())
}

impl Structured {
    /// Checks that loops of these sizes, of which any may be dynamic, stay within each operand, and fill the
    /// dimensions that they run along. As in MLIR, an empty dimension suits any loop.
    pub fn check_sizes(&self, ctx: &Context, body: &Body, sizes: &[i64]) -> Result<()> {
        for (position, &operand) in self.operands.iter().enumerate() {
            let ty = body.ty(operand);
            let indices = self.map(ctx, position).results.iter().zip(shape_of(ctx, ty)).enumerate();
            for (dimension, (&index, &size)) in indices.filter(|(_, (_, size))| **size > 0) {
                let last_of = |counter: u32| sizes[counter as usize].checked_sub(1);
                let (Some(first), Some(last)) = (evaluate(ctx, index, &|_| Some(0)), evaluate(ctx, index, &last_of))
                else {
                    continue;
                };
                let (needed, shown) = (first.max(last).saturating_add(1), ctx.show(ty));
                let place = format_args!("dimension {dimension} of operand #{position}, `{shown}`,");
                match index.as_dim(ctx) {
                    Some(counter) => {
                        ensure!(last + 1 == size, "{place} must be {}, the size of loop #{counter}", last + 1)
                    }
                    None => ensure!(first.min(last) >= 0, "{place} would have the index {}", first.min(last)),
                }
                ensure!(needed <= size, "{place} must be at least {needed}");
            }
        }
        Ok(())
    }
}

/// `None` if a counter is unknown, or the result is undefined.
fn evaluate(ctx: &Context, expr: Expr, counter: &dyn Fn(u32) -> Option<i64>) -> Option<i64> {
    match expr.kind(ctx) {
        ExprKind::Constant(value) => Some(value),
        ExprKind::Dim(position) => counter(position),
        ExprKind::Symbol(_) => None,
        ExprKind::Binary(operator, lhs, rhs) => {
            operator.apply(evaluate(ctx, lhs, counter)?, evaluate(ctx, rhs, counter)?)
        }
    }
}
