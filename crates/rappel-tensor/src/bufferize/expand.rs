//! Before the plan: ops that make a tensor become an empty one and its updates, and control flow takes a plainer form.

use rappel_core::builtin::UnrealizedCast;
use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, entries, split};
use rappel_dialects::linalg::{Index, shape_of};
use rappel_dialects::shapes::plus;
use rappel_dialects::{arith, bufferization, cf, memref, omp, scf, tensor, ub, vector};
use rappel_passes::Rewriter;

use super::buffers::number_of;
use super::signatures::refuse_sparse;
use super::slices::extracts_for;
use super::{Scope, globals, thrift};
use crate::linalg;

/// A constant of more elements, all equal, is filled in when the program runs.
const MOST_REPEATED: u64 = 1 << 14;

pub fn run(scope: &Scope, rw: &mut Rewriter, root: Op) -> Result<()> {
    if scope.options.owns_buffers {
        globals::make_plain_function(rw, root)?;
    }
    for region in SmallVec::<[Region; 1]>::from_slice(rw.body().regions(root)) {
        split_edges(rw.take(root), region)?;
    }
    let (ctx, mut ops) = (rw.ctx, Vec::new());
    let blocks = rw.body().regions(root).iter().flat_map(|&region| rw.body().blocks(region));
    blocks.for_each(|block| rw.body().walk(block, &mut |op| ops.push(op)));
    let (mut state, has_loans) = (globals::State::of(rw, &ops), thrift::has_loans(scope, rw, root, &ops));
    if scope.options.owns_buffers {
        ops.iter().for_each(|&op| state_shape(rw, op));
        thrift::drop_unused(rw, &ops, has_loans);
    }
    for op in ops {
        if !rw.is_alive(op) {
            continue;
        }
        let mut expand = || {
            rw.take(op).op().result_types().iter().try_for_each(|&ty| refuse_sparse(ctx, ty))?;
            for index in 0..rw.body().regions(op).len() {
                let region = rw.body().regions(op)[index];
                split_edges(rw.take(op), region)?;
            }
            if scope.options.owns_buffers && !has_loans {
                thrift::reuse_input(rw, op);
            }
            if scope.covers(rw.body().def(op)) { expand(scope, rw.take(op), &mut state) } else { Ok(()) }
        };
        expand().map_err(|error| rw.at(op).blame(error))?;
    }
    state.finish(rw);
    Ok(())
}

/// A reshape to a static shape needs no tensor to be worked out for that.
fn state_shape(rw: &mut Rewriter, op: Op) {
    let (ctx, reshape) = (rw.ctx, rw.at(op));
    let Some(&ty) = reshape.result_types().first().filter(|_| reshape.is::<tensor::Reshape>()) else { return };
    if let Some(shape) = ty.shape(ctx).filter(|shape| !shape.is_empty() && !shape.contains(&DYNAMIC)) {
        let sizes = shape.iter().map(|&size| ctx.int(Type::INDEX, size));
        let value = ctx.dense_of(ctx.tensor_type(&[shape.len() as i64], Type::INDEX), sizes);
        let shape = rw.take(op).constant(value);
        rw.set_operand(op, 1, shape);
    }
}

fn expand(scope: &Scope, rw: &mut Rewriter, state: &mut globals::State) -> Result<()> {
    let (ctx, op, owns_buffers) = (rw.ctx, rw.op(), scope.options.owns_buffers);
    let (id, def) = (op.id, op.def());
    if def.dialect() == "ml_program" {
        return globals::expand(scope, rw, state);
    }
    if def == bufferization::DeallocTensor::DEF && owns_buffers {
        rw.erase(id);
        return Ok(());
    }
    if def == omp::Task::DEF && owns_buffers {
        return give_to_task(scope, rw, id);
    }
    let Some(&ty) = op.result_types().first().filter(|ty| ty.is_tensor(ctx)) else { return Ok(()) };
    if linalg::is_decomposed(op) {
        linalg::decompose(rw, id)
    } else if def == scf::Forall::DEF {
        keep_rounds_apart(rw, id);
        Ok(())
    } else if def == tensor::Reshape::DEF
        && [ty, rw.ty(op.operands()[0])].iter().all(|ty| matches!(ty.shape(ctx), Some([_])))
    {
        // A row stays as it is, whatever its stride.
        rw.replace_with(tensor::Cast { source: op.operands()[0] });
        Ok(())
    } else if def == vector::Mask::DEF {
        unmask(rw, id)
    } else if def == ub::Poison::DEF && ty.shape(ctx).is_some() {
        let sizes: Values =
            shape_of(ctx, ty).iter().filter(|&&size| size == DYNAMIC).map(|_| rw.int(Type::INDEX, 0)).collect();
        rw.replace_with(tensor::Empty { sizes: &sizes });
        Ok(())
    } else if let Some(number) =
        number_of(rw, op.result(0)).filter(|_| owns_buffers && ty.element_count(ctx) > Some(MOST_REPEATED))
    {
        let (value, empty) = (rw.constant(number), rw.emit_as(tensor::Empty { sizes: &[] }, ty)?);
        linalg::fill(rw, value, empty).map(|fill| rw.merge(id, fill))
    } else if ty.shape(ctx).is_none() && (def == tensor::Bitcast::DEF || is_on_every_element(op)) {
        flatten(rw, id)
    } else {
        expand_op(rw, id).map(drop)
    }
}

/// Replaces a `tensor.splat`, `generate`, `pad`, `concat`, `gather`, `scatter` or ranked `bitcast` by `tensor.empty`,
/// linalg and insertions. Gives whether the op was one of these.
pub fn expand_op(rw: &mut Rewriter, op: Op) -> Result<bool> {
    type Expansion = fn(&mut Rewriter, Parts, Type) -> Result<Value>;
    const EXPANSIONS: [(&OpDef, Expansion); 7] = [
        (tensor::Splat::DEF, splat),
        (tensor::Generate::DEF, generate),
        (tensor::Pad::DEF, pad),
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
        DYNAMIC => {
            let index = rw.int(Type::INDEX, dim as i64);
            rw.emit(tensor::Dim { source, index }).map(Mixed::Dynamic)
        }
        size => Ok(Mixed::Static(size)),
    }
}

fn sizes(rw: &mut Rewriter, source: Value) -> Result<Vec<Mixed>> {
    (0..shape_of(rw.ctx, rw.ty(source)).len()).map(|dim| size(rw, source, dim)).collect()
}

pub fn dynamic_sizes(rw: &mut Rewriter, source: Value) -> Result<Values> {
    sizes(rw, source).map(|sizes| split(sizes).1)
}

fn value_of(rw: &mut Rewriter, entry: Mixed) -> Value {
    match entry {
        Mixed::Static(number) => rw.int(Type::INDEX, number),
        Mixed::Dynamic(value) => value,
    }
}

/// The sum of two sizes. If either is negative or too large, it is one that no buffer can have.
fn sum(rw: &mut Rewriter, a: Mixed, b: Mixed) -> Result<Mixed> {
    if let (Mixed::Static(a), Mixed::Static(b)) = (a, b) {
        ensure!(a.checked_add(b).is_some(), "the size {a} + {b} overflows");
        return Ok(Mixed::Static(plus(a, b)));
    } else if a == Mixed::Static(0) || b == Mixed::Static(0) {
        return Ok(if a == Mixed::Static(0) { b } else { a });
    }
    let (a, b) = (value_of(rw, a), value_of(rw, b));
    let (total, greater) = (rw.add(a, b)?, rw.integer(IntOp::MaxU, a, b)?);
    rw.integer(IntOp::MaxU, total, greater).map(Mixed::Dynamic)
}

fn empty(rw: &mut Rewriter, ty: Type, sizes: &[Mixed]) -> Result<Value> {
    let dynamic = shape_of(rw.ctx, ty).iter().zip(sizes).filter(|(size, _)| **size == DYNAMIC);
    let sizes: Values = dynamic.map(|(_, &size)| value_of(rw, size)).collect();
    rw.emit_as(tensor::Empty { sizes: &sizes }, ty)
}

fn insert(rw: &mut Rewriter, source: Value, dest: Value, offsets: &[Mixed], sizes: &[Mixed]) -> Result<Value> {
    if sizes.contains(&Mixed::Static(0)) {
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

/// Fills `dest` with what `element` builds from each element's indices.
fn tabulate(
    rw: &mut Rewriter,
    dest: Value,
    element: impl FnOnce(&mut Rewriter, &[Value]) -> Result<Value>,
) -> Result<Value> {
    let rank = shape_of(rw.ctx, rw.ty(dest)).len() as u32;
    let maps = smallvec![rw.ctx.identity_map(rank)];
    let op = linalg::structured(rw, &[], &[dest], maps, |rw, _| {
        let indices = (0..rank.into()).map(|dim| rw.emit(Index { dim })).collect::<Result<Values>>()?;
        Ok(smallvec![element(rw, &indices)?])
    })?;
    Ok(rw.body().result(op, 0))
}

fn filled(rw: &mut Rewriter, value: Value, dest: Value) -> Result<Value> {
    linalg::fill(rw, value, dest).map(|fill| rw.body().result(fill, 0))
}

/// Fills `dest` with what the region of the op in hand yields.
fn fill_from(rw: &mut Rewriter, region: Region, dest: Value) -> Result<Value> {
    let (body, block) = (rw.body(), rw.body().entry(region).unwrap_or_default());
    let last = body.last_op(block).unwrap_or_default();
    let value = body.operands(last)[0];
    let others: SmallVec<[Op; 2]> = body.ops(block).take_while(|&op| op != last).take(2).collect();
    let is_constant = others.len() < 2 && others.iter().all(|&op| rw.at(op).has(Trait::ConstantLike));
    if is_constant && !body.arguments(block).contains(&value) {
        others.into_iter().for_each(|constant| rw.move_here(constant));
        return filled(rw, value, dest);
    }
    tabulate(rw, dest, |rw, indices| Ok(inline_element(rw, block, indices)))
}

fn inline_element(rw: &mut Rewriter, block: Block, indices: &[Value]) -> Value {
    let last = rw.body().last_op(block).unwrap_or_default();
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

fn pad(rw: &mut Rewriter, op: Parts, ty: Type) -> Result<Value> {
    let tensor::Pad { source, low, high, static_low, static_high, body, .. } = op.view();
    let is_negative = |&amount: &i64| amount < 0 && amount != DYNAMIC;
    ensure!(!static_low.iter().chain(static_high).any(is_negative), "a tensor cannot be padded by a negative amount");
    let (inner, low) = (sizes(rw, source)?, entries(static_low, low).collect::<Vec<_>>());
    let mut outer = inner.clone();
    for (dim, high) in entries(static_high, high).enumerate().filter(|&(dim, _)| shape_of(op.ctx, ty)[dim] == DYNAMIC) {
        outer[dim] = sum(rw, low[dim], inner[dim]).and_then(|size| sum(rw, size, high))?;
    }
    let (dest, block) = (empty(rw, ty, &outer)?, rw.body().entry(body).unwrap_or_default());
    if rw.body().ops(block).all(|inner| rw.at(inner).is_speculatable() && rw.at(inner).effects().is_none()) {
        return fill_from(rw, body, dest).and_then(|dest| insert(rw, source, dest, &low, &inner));
    }
    // The region may go wrong, or show, where it runs for one of the source's elements.
    tabulate(rw, dest, |rw, at| {
        let (mut is_inside, mut indices) = (rw.int(Type::I1, 1), Values::new());
        for ((&index, &low), &size) in at.iter().zip(&low).zip(&inner) {
            let (low, rhs) = (value_of(rw, low), value_of(rw, size));
            let lhs = rw.sub(index, low)?;
            let is_within = rw.emit(arith::CmpI { predicate: arith::CmpIPredicate::Ult, lhs, rhs })?;
            is_inside = rw.integer(IntOp::And, is_inside, is_within)?;
            indices.push(lhs);
        }
        let element = rw.if_else(is_inside, &[ty.element_or_self(op.ctx)], &mut |rw, is_inside| match is_inside {
            true => Ok(smallvec![rw.emit(tensor::Extract { source, indices: &indices })?]),
            false => Ok(smallvec![inline_element(rw, block, at)]),
        })?;
        Ok(element[0])
    })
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
            let value = rw.emit(tensor::Extract { source: self.indices, indices })?;
            let is_index = rw.ty(value) == Type::INDEX;
            position[dim as usize] =
                if is_index { value } else { rw.emit_as(arith::IndexCast { value }, Type::INDEX)? };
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
    let sizes: Values = sizes(rw, source)?.into_iter().map(|size| value_of(rw, size)).collect();
    let updated = rw.loop_nest(&sizes, &[dest], &mut |rw, at, carried| {
        let (value, indices) = (rw.emit(tensor::Extract { source, indices: at })?, &picking.position(rw, picked, at)?);
        Ok(smallvec![rw.emit(tensor::Insert { value, dest: carried[0], indices })?])
    })?;
    let (ctx, own) = (op.ctx, rw.ty(dest));
    let agree = |(own, wanted): (&i64, &i64)| own == wanted || [*own, *wanted].contains(&DYNAMIC);
    let (shape, wanted) = (shape_of(ctx, own), shape_of(ctx, ty));
    let is_alike =
        own.element(ctx) == ty.element(ctx) && shape.len() == wanted.len() && shape.iter().zip(wanted).all(agree);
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

fn is_on_every_element(op: OpRef) -> bool {
    let picks_whole = !op.def().meaning.aliases.is_empty() && !op.operand_types().all(|ty| ty.is_tensor(op.ctx));
    op.has(Trait::Elementwise) && !picks_whole && op.operand_types().any(|ty| ty.is_tensor(op.ctx))
}

/// Makes an op on every element of unranked tensors work on them as one row.
fn flatten(rw: &mut Rewriter, op: Op) -> Result<()> {
    let (ctx, mut state) = (rw.ctx, rw.body().state(op));
    let model = state.operands.iter().copied().find(|&operand| rw.ty(operand).is_tensor(ctx)).unwrap_or_default();
    let (rank, [zero, one]) =
        (rw.emit(tensor::Rank { source: model })?, [0, 1].map(|number| rw.int(Type::INDEX, number)));
    let shape = rw.emit_as(tensor::Empty { sizes: &[rank] }, ctx.tensor_type(&[DYNAMIC], Type::INDEX))?;
    let measured = rw.for_loop(zero, rank, &[shape, one], &mut |rw, index, carried| {
        let value = rw.emit(tensor::Dim { source: model, index })?;
        Ok(smallvec![
            rw.emit(tensor::Insert { value, dest: carried[0], indices: &[index] })?,
            rw.mul(carried[1], value)?
        ])
    })?;
    let length = rw.emit_as(tensor::FromElements { elements: &measured[1..] }, ctx.tensor_type(&[1], Type::INDEX))?;
    for operand in &mut state.operands {
        let ty = rw.ty(*operand);
        if ty.is_tensor(ctx) {
            *operand =
                rw.emit_as(tensor::Reshape { source: *operand, shape: length }, ty.with_shape(ctx, &[DYNAMIC]))?;
        }
    }
    let types = state.results.clone();
    state.results.iter_mut().for_each(|ty| *ty = ty.with_shape(ctx, &[DYNAMIC]));
    let flat = rw.insert(&state);
    let rows = rw.body().results(flat).zip(types);
    let results = rows
        .map(|(source, ty)| rw.emit_as(tensor::Reshape { source, shape: measured[0] }, ty))
        .collect::<Result<Values>>()?;
    rw.replace(&results);
    if expand_op(rw, flat)? { Ok(()) } else { linalg::decompose(rw, flat) }
}

/// A masked write to a tensor takes the mask as its operand, so that a copy can go before it.
fn unmask(rw: &mut Rewriter, op: Op) -> Result<()> {
    let vector::Mask { mask, body, .. } = rw.at(op).view();
    let write = rw.at(op).children().find(|inner| inner.is::<vector::TransferWrite>()).map(|write| write.id);
    if let Some(write) = write {
        let last = vector::TransferWrite::DEF.operands.len() - 1;
        rw.change_groups(write, |group, values| values.extend((group == last).then_some(mask)));
    } else if rw.at(op).children().count() > 1 {
        return Ok(());
    }
    rw.replace_with_region(body, &[]);
    Ok(())
}

/// A round may see in a shared tensor only the part that it replaces. For any other it reads the initial tensor, which
/// no round writes.
fn keep_rounds_apart(rw: &mut Rewriter, op: Op) {
    let forall = rw.at(op).view::<scf::Forall>();
    let shared = rw.body().region_arguments(forall.body)[forall.static_lower.len()..].iter().copied();
    for (shared, initial) in shared.zip(forall.outputs.iter().copied()).collect::<Vec<_>>() {
        let is_insertion =
            |rw: &Rewriter, (user, position): User| position == 1 && rw.at(user).is::<tensor::ParallelInsertSlice>();
        let insertions: SmallVec<[Op; 2]> =
            rw.users(shared).filter(|&user| is_insertion(rw, user)).take(8).map(|user| user.0).collect();
        rw.replace_uses_if(shared, initial, |rw, user| {
            !is_insertion(rw, user) && !insertions.iter().any(|&insertion| extracts_for(rw.at(user.0), insertion))
        });
    }
}

/// A task may run after its maker has changed or freed a tensor, so it gets a buffer of its own for each, and frees it.
fn give_to_task(scope: &Scope, rw: &mut Rewriter, task: Op) -> Result<()> {
    let (ctx, body, region) = (rw.ctx, rw.body(), rw.body().regions(task)[0]);
    let Some(entry) = body.entry(region) else { return Ok(()) };
    let (mut inside, mut uses) = (body.blocks(region).collect::<HashSet<_>>(), Vec::new());
    for block in body.blocks(region) {
        body.walk(block, &mut |op| {
            inside.extend(body.regions(op).iter().flat_map(|&region| body.blocks(region)));
            let operands = body.operands(op).iter().copied().enumerate();
            uses.extend(
                operands.filter(|&(_, value)| body.ty(value).is_tensor(ctx)).map(|(at, value)| (op, at, value)),
            );
        });
    }
    let is_global = |value| rw.definition::<arith::Constant>(value).is_some() && number_of(rw, value).is_none();
    uses.retain(|&(.., value)| body.defining_block(value).is_some_and(|at| !inside.contains(&at)) && !is_global(value));
    let lasts = body.blocks(region).filter_map(|block| body.last_op(block));
    let ends: Vec<Op> = lasts.filter(|&last| body.successors(last).is_empty()).collect();
    let mut given = HashMap::<Value, Value>::new();
    for (user, position, tensor) in uses {
        if let Some(&own) = given.get(&tensor) {
            rw.set_operand(user, position, own);
        } else {
            let (ty, exposure) = (rw.ty(tensor), bufferization::ToBuffer { tensor, read_only: false });
            let buffer = rw.take(task).emit_as(exposure, scope.options.buffer_type(ctx, ty))?;
            let own =
                rw.at_start(entry).emit_as(bufferization::ToTensor { buffer, restrict: true, writable: true }, ty)?;
            ends.iter().try_for_each(|&end| rw.before(end).effect(memref::Dealloc { memref: buffer }))?;
            given.insert(tensor, own);
            rw.set_operand(user, position, own);
        }
    }
    Ok(())
}

/// Removes the blocks that nothing leads to. Where a branch has a choice, each edge then is the only one into its block
/// and passes no tensor, so that there is a place for what is copied or freed on the way.
fn split_edges(rw: &mut Rewriter, region: Region) -> Result<()> {
    if rw.body().blocks(region).nth(1).is_none() {
        return Ok(());
    }
    let (ctx, mut pending) = (rw.ctx, Vec::from_iter(rw.body().entry(region)));
    let mut reached = HashSet::new();
    while let Some(block) = pending.pop() {
        if reached.insert(block) {
            pending.extend(rw.body().block_successors(block));
        }
    }
    let (blocks, idle): (Vec<_>, Vec<_>) = rw.body().blocks(region).partition(|block| reached.contains(block));
    idle.into_iter().for_each(|block| rw.erase_block(block));
    let has_tensors = |block| rw.body().arguments(block).iter().any(|&argument| rw.ty(argument).is_tensor(ctx));
    let needs_own: HashSet<Block> =
        blocks.iter().copied().filter(|&block| rw.predecessor_count(block) > 1 || has_tensors(block)).collect();
    for block in blocks {
        let Some(branch) = rw.body().last_op(block).filter(|&last| !rw.at(last).is::<cf::Br>()) else { continue };
        let targets = SmallVec::<[Block; 2]>::from_slice(rw.body().successors(branch));
        // A landing pad must stay the target of its `llvm.invoke`.
        let is_split = |rw: &Rewriter, target: Block| {
            needs_own.contains(&target)
                && rw.body().first_op(target).is_none_or(|first| rw.body().def(first).name != "llvm.landingpad")
        };
        let chosen: SmallVec<[bool; 2]> = targets.iter().map(|&target| is_split(rw, target)).collect();
        if !chosen.contains(&true) {
            continue;
        }
        let (mut passed, mut edges) = (Vec::new(), chosen.iter());
        let changed = rw.change_edges(branch, |_, values| {
            passed.push((edges.next() == Some(&true)).then(|| std::mem::take(values)))
        });
        ensure!(changed.is_some(), at rw.body().loc(branch), "this branch does not say what it passes to its blocks");
        for (edge, (dest, values)) in targets.into_iter().zip(passed).enumerate().rev() {
            let Some(values) = &values else { continue };
            let between = rw.take(branch).block_after(block, &[]);
            rw.at_end(between).effect(cf::Br { values, dest })?;
            rw.set_successor(branch, edge, between);
        }
    }
    Ok(())
}
