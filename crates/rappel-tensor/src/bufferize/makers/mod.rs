//! The ops that make a tensor, each as an empty one and its updates.

mod pad;

use rappel_core::builtin::UnrealizedCast;
use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, split};
use rappel_dialects::linalg::shape_of;
use rappel_dialects::shapes::shapes_agree;
use rappel_dialects::{arith, tensor};
use rappel_passes::Rewriter;

use crate::build::{index_in, size_of};
use crate::linalg;

/// Replaces a `tensor.splat`, `generate`, `pad`, `concat`, `gather`, `scatter` or ranked `bitcast` by `tensor.empty`,
/// linalg and insertions. Gives whether the op was one of these.
pub fn expand_op(rw: &mut Rewriter, op: Op) -> Result<bool> {
    type Expansion = fn(&mut Rewriter, Parts, Type) -> Result<Value>;
    const EXPANSIONS: [(&OpDef, Expansion); 7] = [
        (tensor::Splat::DEF, splat),
        (tensor::Generate::DEF, generate),
        (tensor::Pad::DEF, pad::expand),
        (tensor::Concat::DEF, concat),
        (tensor::Gather::DEF, gather),
        (tensor::Scatter::DEF, scatter),
        (tensor::Bitcast::DEF, bitcast),
    ];
    let Some((_, expansion)) = EXPANSIONS.iter().find(|row| row.0 == rw.body().def(op)) else { return Ok(false) };
    let (ctx, state) = (rw.ctx, rw.body().state(op));
    let value = expansion(rw.take(op), state.parts(ctx), state.results[0])?;
    Ok(rw.take(op).replace(&[value]).is_some())
}

fn size(rw: &mut Rewriter, source: Value, dim: usize) -> Result<Mixed> {
    match shape_of(rw.ctx, rw.ty(source))[dim] {
        DYNAMIC => size_of(rw, source, dim).map(Mixed::Dynamic),
        size => Ok(Mixed::Static(size)),
    }
}

fn sizes(rw: &mut Rewriter, source: Value) -> Result<Vec<Mixed>> {
    (0..shape_of(rw.ctx, rw.ty(source)).len()).map(|dim| size(rw, source, dim)).collect()
}

pub fn dynamic_sizes(rw: &mut Rewriter, source: Value) -> Result<Values> {
    sizes(rw, source).map(|sizes| split(sizes).1)
}

/// The sum of two sizes. If either is negative or too large, it is one that no buffer can have.
fn sum(rw: &mut Rewriter, a: Mixed, b: Mixed) -> Result<Mixed> {
    if let (Mixed::Static(a), Mixed::Static(b)) = (a, b) {
        let Some(total) = a.checked_add(b) else { bail!("the size {a} + {b} overflows") };
        return Ok(Mixed::Static(total));
    } else if a == Mixed::Static(0) || b == Mixed::Static(0) {
        return Ok(if a == Mixed::Static(0) { b } else { a });
    }
    let (a, b) = (a.value(rw), b.value(rw));
    let (total, greater) = (rw.add(a, b)?, rw.integer(IntOp::MaxU, a, b)?);
    rw.integer(IntOp::MaxU, total, greater).map(Mixed::Dynamic)
}

fn empty(rw: &mut Rewriter, ty: Type, sizes: &[Mixed]) -> Result<Value> {
    let dynamic = shape_of(rw.ctx, ty).iter().zip(sizes).filter(|(size, _)| **size == DYNAMIC);
    let sizes: Values = dynamic.map(|(_, &size)| size.value(rw)).collect();
    rw.emit_as(tensor::Empty { sizes: &sizes }, ty)
}

fn insert(rw: &mut Rewriter, source: Value, dest: Value, offsets: &[Mixed], sizes: &[Mixed]) -> Result<Value> {
    let mut is_empty = sizes.contains(&Mixed::Static(0));
    let extents = shape_of(rw.ctx, rw.ty(dest)).iter().enumerate().filter(|(_, extent)| **extent != DYNAMIC);
    for (dim, &extent) in extents {
        let least = |entry| if let Mixed::Static(number) = entry { number } else { 0 };
        let room = extent - least(offsets[dim]);
        ensure!(least(sizes[dim]) <= room, "dimension {dim} of the result, whose size is {extent}, is too small");
        is_empty |= room == 0;
    }
    if is_empty {
        return Ok(dest);
    }
    let ((static_offsets, offsets), (static_sizes, sizes)) =
        (&split(offsets.iter().copied()), &split(sizes.iter().copied()));
    let static_strides = &vec![1; static_sizes.len()];
    rw.emit(tensor::InsertSlice {
        source,
        dest,
        offsets,
        sizes,
        strides: &[],
        static_offsets,
        static_sizes,
        static_strides,
    })
}

fn tabulate(
    rw: &mut Rewriter,
    dest: Value,
    element: impl FnOnce(&mut Rewriter, &[Value]) -> Result<Value>,
) -> Result<Value> {
    linalg::tabulate(rw, dest, element).map(|generic| rw.body().result(generic, 0))
}

fn filled(rw: &mut Rewriter, value: Value, dest: Value) -> Result<Value> {
    linalg::fill(rw, value, dest).map(|fill| rw.body().result(fill, 0))
}

/// Fills `dest` with what the region of the op in hand yields.
fn fill_from(rw: &mut Rewriter, region: Region, dest: Value) -> Result<Value> {
    let (body, (block, last)) = (rw.body(), block_and_yield(rw, region));
    let value = body.operands(last)[0];
    let others: SmallVec<[Op; 2]> = body.ops(block).take_while(|&op| op != last).take(2).collect();
    let is_constant = others.len() < 2 && others.iter().all(|&op| rw.at(op).has(Trait::ConstantLike));
    if is_constant && !body.arguments(block).contains(&value) {
        others.into_iter().for_each(|constant| rw.move_here(constant));
        return filled(rw, value, dest);
    }
    tabulate(rw, dest, |rw, indices| Ok(inline_element(rw, region, indices)))
}

fn block_and_yield(rw: &Rewriter, region: Region) -> (Block, Op) {
    let found = rw.body().entry(region).and_then(|block| Some((block, rw.body().last_op(block)?)));
    found.expect("the verifier has seen the region's one block")
}

fn inline_element(rw: &mut Rewriter, region: Region, indices: &[Value]) -> Value {
    let (block, last) = block_and_yield(rw, region);
    rw.inline(block, indices);
    let value = rw.body().operands(last)[0];
    rw.erase(last);
    value
}

fn splat(rw: &mut Rewriter, op: Parts, ty: Type) -> Result<Value> {
    let tensor::Splat { value, sizes } = op.view();
    rw.emit_as(tensor::Empty { sizes }, ty).and_then(|dest| filled(rw, value, dest))
}

fn generate(rw: &mut Rewriter, op: Parts, ty: Type) -> Result<Value> {
    let tensor::Generate { sizes, body } = op.view();
    rw.emit_as(tensor::Empty { sizes }, ty).and_then(|dest| fill_from(rw, body, dest))
}

fn concat(rw: &mut Rewriter, op: Parts, ty: Type) -> Result<Value> {
    let tensor::Concat { inputs, dim } = op.view();
    let (dim, mut end, mut pieces) = (dim as usize, Mixed::Static(0), Vec::new());
    for &input in inputs {
        let sizes = sizes(rw, input)?;
        let next = sum(rw, end, sizes[dim])?;
        pieces.push((input, std::mem::replace(&mut end, next), sizes));
    }
    let mut whole = pieces[0].2.clone();
    let mut offsets = vec![Mixed::Static(0); whole.len()];
    whole[dim] = end;
    pieces.into_iter().try_fold(empty(rw, ty, &whole)?, |dest, (input, start, sizes)| {
        offsets[dim] = start;
        insert(rw, input, dest, &offsets, &sizes)
    })
}

/// What a gather and a scatter have in common: slices of `whole` at the coordinates of `indices`.
#[derive(Clone, Copy)]
struct Picking<'a> {
    whole: Value,
    indices: Value,
    dims: &'a [i64],
}

impl Picking<'_> {
    /// How many dimensions count the slices, and the dimensions of the whole that the slices have.
    fn shape(self, rw: &Rewriter, picked: Type) -> (usize, Vec<usize>) {
        let [batch, rank] = [self.indices, self.whole].map(|value| shape_of(rw.ctx, rw.ty(value)).len());
        let is_full = shape_of(rw.ctx, picked).len() == batch - 1 + rank;
        (batch - 1, (0..rank).filter(|&dim| is_full || self.dims.binary_search(&(dim as i64)).is_err()).collect())
    }

    /// Where in the whole an element of the slices lies.
    fn position(self, rw: &mut Rewriter, picked: Type, at: &[Value]) -> Result<Values> {
        let (batch, kept) = self.shape(rw, picked);
        let mut position: Values = smallvec![Value::default(); shape_of(rw.ctx, rw.ty(self.whole)).len()];
        kept.into_iter().zip(&at[batch..]).for_each(|(dim, &index)| position[dim] = index);
        for (&dim, coordinate) in self.dims.iter().zip(0..) {
            let indices = &[&at[..batch], &[rw.int(Type::INDEX, coordinate)]].concat();
            position[dim as usize] = index_in(rw, self.indices, indices)?;
        }
        Ok(position)
    }
}

fn gather(rw: &mut Rewriter, op: Parts, ty: Type) -> Result<Value> {
    let tensor::Gather { source, indices, dims, .. } = op.view();
    let picking = Picking { whole: source, indices, dims };
    let (batch, kept) = picking.shape(rw, ty);
    let dimensions = (0..batch).map(|dim| (indices, dim)).chain(kept.into_iter().map(|dim| (source, dim)));
    let sizes = dimensions.map(|(tensor, dim)| size(rw, tensor, dim)).collect::<Result<Vec<_>>>()?;
    let dest = empty(rw, ty, &sizes)?;
    tabulate(rw, dest, |rw, at| {
        picking.position(rw, ty, at).and_then(|at| rw.emit(tensor::Extract { source, indices: &at }))
    })
}

fn scatter(rw: &mut Rewriter, op: Parts, ty: Type) -> Result<Value> {
    let tensor::Scatter { source, dest, indices, dims, .. } = op.view();
    let (picking, picked) = (Picking { whole: dest, indices, dims }, rw.ty(source));
    let sizes: Values = sizes(rw, source)?.into_iter().map(|size| size.value(rw)).collect();
    let updated = rw.loop_nest(&sizes, &[dest], &mut |rw, at, carried| {
        let (value, indices) = (rw.emit(tensor::Extract { source, indices: at })?, &picking.position(rw, picked, at)?);
        Ok(smallvec![rw.emit(tensor::Insert { value, dest: carried[0], indices })?])
    })?;
    let (ctx, own) = (op.ctx, rw.ty(dest));
    let is_alike = own.element(ctx) == ty.element(ctx) && shapes_agree(shape_of(ctx, own), shape_of(ctx, ty));
    ensure!(is_alike, "the result must have the destination's type, `{}`", ctx.show(own));
    if own == ty { Ok(updated[0]) } else { rw.emit_as(tensor::Cast { source: updated[0] }, ty) }
}

fn bitcast(rw: &mut Rewriter, op: Parts, ty: Type) -> Result<Value> {
    let (ctx, mut source) = (op.ctx, op.operands[0]);
    let (from, to) = (rw.ty(source).element_or_self(ctx), ty.element_or_self(ctx));
    if rw.ty(source) != ty.with_element(ctx, from) {
        source = rw.emit_as(tensor::Cast { source }, ty.with_element(ctx, from))?;
    }
    let dest = sizes(rw, source).and_then(|sizes| empty(rw, ty, &sizes))?;
    let signless = |ty: Type| ty.integer_width(ctx).map_or(ty, |width| ctx.integer_type(width));
    let retype = |rw: &mut Rewriter, value, ty| match rw.ty(value) == ty {
        true => Ok(value),
        false => rw.emit_as(UnrealizedCast { inputs: &[value] }, ty),
    };
    let maps = smallvec![ctx.identity_map(shape_of(ctx, ty).len() as u32); 2];
    let generic = linalg::structured(rw, &[source], &[dest], maps, |rw, elements| {
        let value = retype(rw, elements[0], signless(from))?;
        let value = rw.emit_as(arith::Bitcast { value }, signless(to))?;
        Ok(smallvec![retype(rw, value, to)?])
    })?;
    Ok(rw.body().result(generic, 0))
}
