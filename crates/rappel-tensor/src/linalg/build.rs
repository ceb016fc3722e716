//! Building structured ops, and the small things that they are built from.

use rappel_core::prelude::*;
use rappel_dialects::linalg::{self, Maps, Structured, element_of, shape_of};
use rappel_dialects::{affine, memref, tensor};
use rappel_passes::Rewriter;

use crate::build::{number_of, size_of};

/// Builds a `linalg.generic`, whose reductions are the loops that the last map lacks. `body` is given an element of
/// each operand, and gives one for each output.
pub fn structured(
    rw: &mut Rewriter,
    inputs: &[Value],
    outputs: &[Value],
    maps: Maps,
    body: impl FnOnce(&mut Rewriter, &[Value]) -> Result<Values>,
) -> Result<Op> {
    let (ctx, operands) = (rw.ctx, inputs.iter().chain(outputs).copied().collect::<Values>());
    let iterators = linalg::iterators_for(ctx, &maps);
    let body = body_of(rw, &operands, body)?;
    let op = Structured { operands, input_count: inputs.len(), maps, iterators, body };
    Ok(insert(rw, op.generic(ctx), outputs))
}

/// Builds a `linalg.generic` that fills `output` with what `element` builds from each element's indices.
pub fn tabulate(
    rw: &mut Rewriter,
    output: Value,
    element: impl FnOnce(&mut Rewriter, &[Value]) -> Result<Value>,
) -> Result<Op> {
    let rank = shape_of(rw.ctx, rw.ty(output)).len() as u32;
    let maps = smallvec![rw.ctx.identity_map(rank)];
    structured(rw, &[], &[output], maps, |rw, _| {
        let indices = (0..rank.into()).map(|dim| rw.emit(linalg::Index { dim })).collect::<Result<Values>>()?;
        Ok(smallvec![element(rw, &indices)?])
    })
}

/// Builds a `linalg.fill` of a tensor or a memref.
pub fn fill(rw: &mut Rewriter, value: Value, output: Value) -> Result<Op> {
    let body = body_of(rw, &[value, output], |_, elements| Ok(smallvec![elements[0]]))?;
    Ok(insert(rw, linalg::Fill { inputs: &[value], outputs: &[output], body }, &[output]))
}

fn body_of(
    rw: &mut Rewriter,
    operands: &[Value],
    body: impl FnOnce(&mut Rewriter, &[Value]) -> Result<Values>,
) -> Result<Region> {
    let types: Types = operands.iter().map(|&operand| element_of(rw.ctx, rw.ty(operand))).collect();
    rw.region(&types, |rw, elements| body(rw, elements).and_then(|values| rw.effect(linalg::Yield { values: &values })))
}

fn insert<'o>(rw: &mut Rewriter, op: impl Declared<'o>, outputs: &[Value]) -> Op {
    let mut state = OpState::of(rw.ctx, op, rw.location());
    state.results.extend(outputs.iter().map(|&output| rw.ty(output)).filter(|ty| ty.is_tensor(rw.ctx)));
    rw.insert(&state)
}

/// Replaces the op in hand by a `linalg.generic`, which keeps its discardable attributes.
pub fn replace_with_generic(rw: &mut Rewriter, op: &Structured) {
    let (ctx, attrs) = (rw.ctx, rw.op().discardable_attrs());
    let mut kept: Vec<_> = attrs.iter().copied().filter(|attr| !attr.name.is(ctx, linalg::MEMOIZED_MAPS)).collect();
    let mut state = OpState::of(ctx, op.generic(ctx), rw.op().loc());
    state.attrs = (!kept.is_empty()).then(|| ctx.dictionary(&mut kept));
    state.results = rw.op().result_types().into();
    rw.replace_with_state(&state);
}

/// A new tensor or memref. For a dynamic dimension, `like` gives a value and its dimension of the same size.
pub fn empty(rw: &mut Rewriter, ty: Type, like: impl Fn(usize) -> (Value, usize)) -> Result<Value> {
    let dynamic = shape_of(rw.ctx, ty).iter().enumerate().filter(|(_, size)| **size == DYNAMIC);
    let sizes = dynamic.map(|(at, _)| like(at)).map(|(source, dimension)| size_of(rw, source, dimension));
    let sizes = &sizes.collect::<Result<Values>>()?;
    match ty.is_tensor(rw.ctx) {
        true => rw.emit_as(tensor::Empty { sizes }, ty),
        false => rw.emit_as(memref::Alloc { sizes, ..default() }, ty),
    }
}

/// The value of an index of a map, for these counters.
pub fn index_at(rw: &mut Rewriter, index: Expr, counters: &[Value]) -> Result<Value> {
    let (ctx, mut inputs) = (rw.ctx, Values::new());
    match index.kind(ctx) {
        ExprKind::Dim(counter) => return Ok(counters[counter as usize]),
        ExprKind::Constant(number) => return Ok(rw.int(Type::INDEX, number)),
        _ => {}
    }
    let renumbered = index.substitute(ctx, &mut |kind| {
        let ExprKind::Dim(counter) = kind else { return ctx.expr(kind) };
        let place = inputs.iter().take_while(|&&input| input != counters[counter as usize]).count();
        inputs.extend((place == inputs.len()).then_some(counters[counter as usize]));
        ctx.expr(ExprKind::Dim(place as u32))
    });
    rw.emit(affine::Apply {
        inputs: &inputs,
        map: AffineMap { dims: inputs.len() as u32, symbols: 0, results: &[renumbered] },
    })
}

/// What every element of a tensor is.
#[derive(Clone, Copy)]
pub(super) enum Filling {
    Value(Value),
    Number(Attr),
}

impl Filling {
    pub fn value(self, rw: &mut Rewriter) -> Value {
        match self {
            Self::Value(value) => value,
            Self::Number(number) => rw.constant(number),
        }
    }
}

pub(super) fn filling_of(rw: &Rewriter, tensor: Value) -> Option<Filling> {
    let op = rw.op().definition_of(tensor)?;
    if op.is::<linalg::Fill>() {
        return only_copies(op).then(|| Filling::Value(op.operands()[0]));
    }
    number_of(rw, tensor).map(Filling::Number)
}

/// Whether the op's body, if it has one, just yields its first input. The generic form can give a named op any body.
pub fn only_copies(op: OpRef) -> bool {
    op.regions().iter().all(|&body| {
        let yielded = op.children().next().and_then(OpRef::get::<linalg::Yield>);
        yielded.is_some_and(|yielded| op.body.region_arguments(body).get(..1) == Some(yielded.values))
    })
}
