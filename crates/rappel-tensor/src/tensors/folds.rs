//! The folds of `tensor` and `bufferization`.

use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, entries};
use rappel_dialects::linalg::shape_of;
use rappel_dialects::shapes::{Slice, groups, shapes_agree};
use rappel_dialects::{bufferization, memref, tensor};
use rappel_passes::{Folded, Folds, Rewriter};

/// The most elements of a constant that is made from other ops.
const MOST_ELEMENTS: u64 = 1024;

/// Adds the folds of `tensor` and `bufferization`.
pub fn register_folds(table: &mut Folds) {
    table.add::<tensor::Dim>(fold_dim);
    table.add::<tensor::Rank>(|rw, op| replace_with_index(rw, rw.ty(op.source).shape(rw.ctx)?.len() as i64));
    table.add::<tensor::Extract>(fold_extract);
    table.add::<tensor::FromElements>(fold_from_elements);
    table.add::<tensor::ExtractSlice>(|rw, _| fold_extract_slice(rw));
    table.add::<tensor::InsertSlice>(|rw, _| fold_insert_slice(rw));
    table.add::<tensor::Pad>(|rw, op| {
        let adds_nothing = op.static_low.iter().chain(op.static_high).all(|&pad| pad == 0);
        (adds_nothing && !op.nofold).then(|| forward(rw, op.source))?
    });
    table.add::<tensor::Concat>(|rw, op| (op.inputs.len() == 1).then(|| forward(rw, op.inputs[0]))?);
    for def in [tensor::Cast::DEF, tensor::Bitcast::DEF, tensor::ExpandShape::DEF, tensor::CollapseShape::DEF] {
        table.add_for(def, |rw, op| forward(rw, op.operands[0]));
    }
    table.add::<tensor::Cast>(join_casts);
    table.add::<tensor::ExpandShape>(undo_collapse);
    table.add::<tensor::CollapseShape>(fold_collapse);
    for def in [tensor::ExpandShape::DEF, tensor::CollapseShape::DEF] {
        table.add_for(def, |rw, op| reshape_constant(rw, op.operands[0]));
    }
    for def in [tensor::Dim::DEF, tensor::Rank::DEF, tensor::Extract::DEF] {
        table.add_for(def, look_through_cast);
    }
    table.add::<bufferization::ToTensor>(undo_to_buffer);
    table.add::<bufferization::Dealloc>(crate::buffers::fold_dealloc);
}

/// Replaces the op in hand by `value`, if that has the result's type.
fn forward(rw: &mut Rewriter, value: Value) -> Folded {
    (rw.ty(value) == rw.result_type()).then(|| rw.replace(&[value]))?
}

fn replace_with_index(rw: &mut Rewriter, number: i64) -> Folded {
    rw.replace_with_constant(rw.ctx.int(Type::INDEX, number))
}

fn set_source(rw: &mut Rewriter, position: usize, value: Value) -> Folded {
    rw.set_operand(rw.op().id, position, value);
    Some(())
}

fn fold_dim(rw: &mut Rewriter, op: tensor::Dim) -> Folded {
    let (ctx, ty) = (rw.ctx, rw.ty(op.source));
    let (shape, dim) = (ty.shape(ctx)?, usize::try_from(rw.known_int(op.index)?).ok()?);
    if *shape.get(dim)? != DYNAMIC {
        return replace_with_index(rw, shape[dim]);
    }
    let maker = rw.op().definition_of(op.source)?;
    let updated = maker.aliases().find(|&(result, how, _)| result == op.source && how == Aliasing::Updates);
    let copied = maker.get::<bufferization::AllocTensor>().and_then(|alloc| alloc.copy);
    if let Some(like) = updated.map(|(.., at)| maker.operands()[at]).or(copied).filter(|&like| rw.ty(like) == ty) {
        return set_source(rw, 0, like);
    }
    if let Some(bufferization::ToTensor { buffer: source, .. }) = maker.get() {
        return rw.replace_with(memref::Dim { source, index: op.index });
    }
    let size = if let Some(expand) = maker.get::<tensor::ExpandShape>() {
        entries(expand.static_output_shape, expand.output_shape).nth(dim)?
    } else {
        // These ops have a value for each dynamic size of their result.
        let sizes = None
            .or(maker.get::<tensor::Empty>().map(|empty| empty.sizes))
            .or(maker.get::<tensor::Splat>().map(|splat| splat.sizes))
            .or(maker.get::<tensor::Generate>().map(|generate| generate.sizes))
            .or(maker.get::<tensor::ExtractSlice>().map(|slice| slice.sizes))
            .or(maker.get::<bufferization::AllocTensor>().map(|alloc| alloc.sizes))?;
        entries(shape, sizes).nth(dim)?
    };
    match size {
        Mixed::Dynamic(size) => rw.replace(&[size]),
        Mixed::Static(size) => (size != DYNAMIC).then(|| replace_with_index(rw, size))?,
    }
}

fn fold_extract(rw: &mut Rewriter, op: tensor::Extract) -> Folded {
    let (ctx, maker) = (rw.ctx, rw.op().definition_of(op.source)?);
    let inserted = maker.get::<tensor::Insert>().filter(|insert| insert.indices == op.indices);
    if let Some(value) = inserted.map(|insert| insert.value).or(maker.get::<tensor::Splat>().map(|splat| splat.value)) {
        return forward(rw, value);
    }
    rw.result_type().is_scalar(ctx).then_some(())?;
    if let Some(number) = rw.splat_of(op.source) {
        return rw.replace_with_constant(number);
    }
    let place = op.indices.iter().zip(shape_of(ctx, rw.ty(op.source))).try_fold(0i64, |place, (&index, &size)| {
        place.checked_mul(size)?.checked_add(rw.known_int(index).filter(|index| (0..size).contains(index))?)
    })? as usize;
    match maker.get::<tensor::FromElements>() {
        Some(list) => forward(rw, list.elements[place]),
        None => rw.replace_with_constant(rw.constant_of(op.source)?.as_dense(ctx)?.element(ctx, place)),
    }
}

fn fold_from_elements(rw: &mut Rewriter, op: tensor::FromElements) -> Folded {
    let (ctx, ty) = (rw.ctx, rw.result_type());
    ((1..=MOST_ELEMENTS).contains(&(op.elements.len() as u64)) && ty.element(ctx)?.is_scalar(ctx)).then_some(())?;
    let numbers: Vec<_> = op.elements.iter().map(|&element| rw.splat_of(element)).collect::<Option<_>>()?;
    ty.element(ctx).filter(|element| !element.is_integer(ctx) || element.is_signless_integer(ctx))?;
    rw.replace_with_constant(ctx.dense_of(ty, numbers))
}

/// Whether the slice of the op in hand is all of `whole`, in order.
fn is_whole(rw: &Rewriter, whole: Value) -> bool {
    let Slice { offsets, sizes, strides } = Slice::of(rw.op().parts());
    let are_all = |(numbers, values), wanted| {
        entries(numbers, values).all(|entry| match entry {
            Mixed::Static(number) => number == wanted,
            Mixed::Dynamic(value) => rw.known_int(value) == Some(wanted),
        })
    };
    let is_extent = |((size, &extent), dim): ((Mixed, &i64), i64)| match size {
        Mixed::Static(size) => size == extent,
        Mixed::Dynamic(size) => rw
            .definition::<tensor::Dim>(size)
            .is_some_and(|op| op.source == whole && rw.known_int(op.index) == Some(dim)),
    };
    let extents = shape_of(rw.ctx, rw.ty(whole));
    are_all(offsets, 0) && are_all(strides, 1) && entries(sizes.0, sizes.1).zip(extents).zip(0..).all(is_extent)
}

/// The op of this kind that gives `value`, if it has the slice of the op in hand.
fn with_same_slice<'r>(rw: &'r Rewriter, def: &OpDef, value: Value) -> Option<OpRef<'r>> {
    rw.op().definition_of(value).filter(|op| op.def() == def && Slice::of(op.parts()) == Slice::of(rw.op().parts()))
}

fn fold_extract_slice(rw: &mut Rewriter) -> Folded {
    let (source, strides) = (rw.op().operands()[0], Slice::of(rw.op().parts()).strides.0);
    // With a stride of 0, several elements are put in one place.
    let is_apart = strides.iter().all(|&stride| stride != 0 && stride != DYNAMIC);
    let inserted =
        with_same_slice(rw, tensor::InsertSlice::DEF, source).filter(|_| is_apart).map(|op| op.operands()[0]);
    match inserted.or(is_whole(rw, source).then_some(source)) {
        Some(same) => forward(rw, same),
        None => rw.replace_with_constant(rw.splat_of(source).filter(|_| rw.ty(source).lane(rw.ctx).is_scalar(rw.ctx))?),
    }
}

fn fold_insert_slice(rw: &mut Rewriter) -> Folded {
    let (source, dest) = (rw.op().operands()[0], rw.op().operands()[1]);
    let is_put_back = with_same_slice(rw, tensor::ExtractSlice::DEF, source).is_some_and(|op| op.operands()[0] == dest);
    if is_put_back || rw.ty(source).element_count(rw.ctx) == Some(0) {
        return forward(rw, dest);
    }
    if is_whole(rw, dest) && rw.ty(source) == rw.ty(dest) {
        return forward(rw, source);
    }
    // An older tensor that stayed in use beside its update would cost a copy.
    let hidden = with_same_slice(rw, tensor::InsertSlice::DEF, dest).filter(|_| rw.use_count(dest) == 1)?;
    set_source(rw, 1, hidden.operands()[1])
}

fn join_casts(rw: &mut Rewriter, op: tensor::Cast) -> Folded {
    let (ctx, first) = (rw.ctx, rw.definition::<tensor::Cast>(op.source)?.source);
    let (from, middle, to) = (rw.ty(first), rw.ty(op.source), rw.result_type());
    let adds_nothing = [from, to].into_iter().any(|end| tensor::Cast::only_forgets(ctx, end, middle));
    (adds_nothing && from.shape(ctx).zip(to.shape(ctx)).is_none_or(|(from, to)| shapes_agree(from, to)))
        .then(|| set_source(rw, 0, first))?
}

fn look_through_cast(rw: &mut Rewriter, op: Parts) -> Folded {
    let (ctx, cast) = (rw.ctx, op.operands[0]);
    let source = rw.definition::<tensor::Cast>(cast)?.source;
    let has_dims = rw.ty(source).shape(ctx).is_some_and(|shape| op.def != tensor::Dim::DEF || !shape.is_empty());
    (has_dims && tensor::Cast::only_forgets(ctx, rw.ty(source), rw.ty(cast))).then(|| set_source(rw, 0, source))?
}

/// A group's one dynamic size follows from the others, unless those have no elements.
fn undo_collapse(rw: &mut Rewriter, op: tensor::ExpandShape) -> Folded {
    let (ctx, shape) = (rw.ctx, shape_of(rw.ctx, rw.result_type()));
    let first =
        rw.definition::<tensor::CollapseShape>(op.source).filter(|first| first.reassociation == op.reassociation)?;
    let is_settled = |sizes: &[i64]| sizes.iter().filter(|&&size| size == DYNAMIC || size == 0).count() <= 1;
    groups(ctx, op.reassociation).all(|group| is_settled(&shape[group])).then(|| forward(rw, first.source))?
}

fn fold_collapse(rw: &mut Rewriter, op: tensor::CollapseShape) -> Folded {
    let ctx = rw.ctx;
    if let Some(first) = rw.definition::<tensor::ExpandShape>(op.source) {
        let is_undone = first.reassociation == op.reassociation || rw.result_type().element_count(ctx).is_some();
        let source = first.source;
        return is_undone.then(|| forward(rw, source))?;
    }
    let first = rw.definition::<tensor::CollapseShape>(op.source)?;
    let inner: Vec<_> = groups(ctx, first.reassociation).collect();
    let joined = |group: std::ops::Range<usize>| {
        let dims = inner[group].iter().cloned().flatten().map(|dim| ctx.int(Type::I64, dim as i64));
        ctx.array(&dims.collect::<Vec<_>>())
    };
    let reassociation = ctx.array(&groups(ctx, op.reassociation).map(joined).collect::<Vec<_>>());
    rw.refill(tensor::CollapseShape { source: first.source, reassociation });
    Some(())
}

/// A large constant that has other users would be held twice.
fn reshape_constant(rw: &mut Rewriter, source: Value) -> Folded {
    let (ctx, ty) = (rw.ctx, rw.result_type());
    let dense = rw.constant_of(source)?.as_dense(ctx)?;
    let is_cheap = ty.element_count(ctx)? <= MOST_ELEMENTS || dense.is_splat(ctx) || rw.use_count(source) == 1;
    (is_cheap && ty.element_count(ctx) == Some(dense.count(ctx)))
        .then(|| rw.replace_with_constant(ctx.dense(ty, dense.bytes.to_vec())))?
}

/// The buffer still holds the tensor if nothing may write to it, or nothing has run since.
fn undo_to_buffer(rw: &mut Rewriter, op: bufferization::ToTensor) -> Folded {
    let first = rw.definition::<bufferization::ToBuffer>(op.buffer)?;
    let is_next = rw.body().previous_op(rw.op().id) == rw.body().defining_op(op.buffer);
    (first.read_only || is_next || rw.use_count(op.buffer) == 1).then(|| forward(rw, first.tensor))?
}
