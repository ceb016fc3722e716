//! What single ops become, once their operands have buffers.

use std::sync::Arc;

use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, entries, split};
use rappel_dialects::shapes::{Slice, groups, times};
use rappel_dialects::{bufferization, memref, scf, tensor};

use super::Buffers;
use super::layout::{self, view_type};

/// Builds what the op in hand does, given its parts with a memref for each tensor. A destination may be written.
///
/// It gives a value for each result that is no update of an operand. For a view that is a view, and for any other
/// tensor a [new buffer](Buffers::allocate).
pub type Rewrite = fn(&mut Buffers, Parts) -> Result<Values>;

/// The ops on tensors that turn into other ops. Any other that declares its effects and aliases stays itself, with
/// memrefs for tensors, and without the results that update an operand if its declaration lets it have none.
#[derive(Clone)]
pub struct Rewrites(Arc<OpTable<Rewrite>>);

impl Default for Rewrites {
    fn default() -> Self {
        let rows: [(&OpDef, Rewrite); _] = [
            (bufferization::AllocTensor::DEF, alloc_tensor),
            (bufferization::DeallocTensor::DEF, dealloc_tensor),
            (scf::Forall::DEF, forall),
            (tensor::Cast::DEF, cast),
            (tensor::CollapseShape::DEF, collapse_shape),
            (tensor::Dim::DEF, dim),
            (tensor::Empty::DEF, |b, op| one(b.allocate(b.result_type(), op.operands))),
            (tensor::ExpandShape::DEF, expand_shape),
            (tensor::Extract::DEF, extract),
            (tensor::ExtractSlice::DEF, |b, op| one(b.subview(op.operands[0], Slice::of(op), b.rw.result_type()))),
            (tensor::FromElements::DEF, from_elements),
            (tensor::Insert::DEF, insert),
            (tensor::Rank::DEF, |b, op| one(b.rw.emit(memref::Rank { memref: op.operands[0] }))),
            (tensor::Reshape::DEF, reshape),
        ];
        Self(Arc::new(rows.into_iter().collect()))
    }
}

impl Rewrites {
    /// Says what the op `O` becomes, in place of anything earlier.
    pub fn add<'o, O: Declared<'o>>(&mut self, rewrite: Rewrite) {
        Arc::make_mut(&mut self.0).insert(O::def(), rewrite);
    }

    pub(super) fn covers(&self, def: &OpDef) -> bool {
        self.0.contains(def)
    }

    pub(super) fn get(&self, def: &OpDef) -> Option<Rewrite> {
        self.0.get(def).copied()
    }
}

fn one(value: Result<Value>) -> Result<Values> {
    Ok(smallvec![value?])
}

fn none(done: Result<()>) -> Result<Values> {
    done.map(|()| Values::new())
}

fn alloc_tensor(b: &mut Buffers, op: Parts) -> Result<Values> {
    let bufferization::AllocTensor { sizes, copy, memory_space, .. } = op.view();
    let inherited = copy.map_or(b.result_type(), |copy| b.rw.ty(copy)).memory_space(op.ctx);
    let ty = layout::dense(op.ctx, b.result_type(), memory_space.or(inherited));
    one(match copy {
        Some(source) => b.duplicate(source, ty),
        None => b.allocate(ty, sizes),
    })
}

fn dealloc_tensor(b: &mut Buffers, op: Parts) -> Result<Values> {
    none(b.rw.effect(memref::Dealloc { memref: op.operands[0] }))
}

fn forall(b: &mut Buffers, op: Parts) -> Result<Values> {
    let forall = op.view::<scf::Forall>();
    let entry = b.rw.body().entry(forall.body).expect("a verified loop has a block");
    let is_counter: Vec<_> = (0..b.rw.body().arguments(entry).len()).map(|at| at < forall.static_lower.len()).collect();
    b.rw.retain_arguments(entry, &is_counter);
    let mut state = OpState::of(op.ctx, scf::Forall { outputs: &[], ..forall }, b.rw.location());
    state.attrs = b.rw.body().attrs(b.rw.op().id);
    b.rw.build_state(&mut state)
}

fn dim(b: &mut Buffers, op: Parts) -> Result<Values> {
    let (tensor::Dim { source, index }, ctx) = (op.view(), op.ctx);
    let rank = b.rw.ty(source).shape(ctx).map_or(0, |shape| shape.len() as i64);
    one(match b.rw.known_int(index).filter(|dim| (0..rank).contains(dim)) {
        Some(dim) => b.size(source, dim as usize),
        None => b.rw.emit(memref::Dim { source, index }),
    })
}

fn extract(b: &mut Buffers, op: Parts) -> Result<Values> {
    let tensor::Extract { source, indices } = op.view();
    one(b.rw.emit(memref::Load { memref: source, indices, ..default() }))
}

fn insert(b: &mut Buffers, op: Parts) -> Result<Values> {
    let tensor::Insert { value, dest, indices } = op.view();
    none(b.rw.effect(memref::Store { value, memref: dest, indices, ..default() }))
}

fn from_elements(b: &mut Buffers, op: Parts) -> Result<Values> {
    let (ctx, ty) = (op.ctx, b.result_type());
    let (buffer, shape) = (b.allocate(ty, &[])?, ty.shape(ctx).unwrap_or_default());
    let count = [op.operands.len() as i64];
    let row = if shape.len() > 1 {
        let dims: Vec<_> = (0..shape.len() as i64).map(|dim| ctx.int(Type::I64, dim)).collect();
        let reassociation = ctx.array(&[ctx.array(&dims)]);
        let flat = layout::dense(ctx, ty.with_shape(ctx, &count), ty.memory_space(ctx));
        b.rw.emit_as(memref::CollapseShape { source: buffer, reassociation }, flat)?
    } else {
        buffer
    };
    for (&value, place) in op.operands.iter().zip(0..) {
        let index = (!shape.is_empty()).then(|| b.rw.int(Type::INDEX, place));
        b.rw.effect(memref::Store { value, memref: row, indices: index.as_slice(), ..default() })?;
    }
    Ok(smallvec![buffer])
}

fn type_of_view(b: &Buffers, op: Parts) -> Type {
    view_type(op, b.rw.ty(op.operands[0]), b.rw.result_type())
}

fn cast(b: &mut Buffers, op: Parts) -> Result<Values> {
    one(b.cast(op.operands[0], type_of_view(b, op)))
}

fn reshape(b: &mut Buffers, op: Parts) -> Result<Values> {
    let (tensor::Reshape { source, shape }, ctx) = (op.view(), op.ctx);
    let ty = layout::dense(ctx, b.rw.result_type(), b.rw.ty(source).memory_space(ctx));
    one(b.rw.emit_as(memref::Reshape { source, shape }, ty))
}

fn expand_shape(b: &mut Buffers, op: Parts) -> Result<Values> {
    let (tensor::ExpandShape { source, output_shape, reassociation, static_output_shape }, ty) =
        (op.view(), type_of_view(b, op));
    let (shape, is_scalar) = (ty.shape(op.ctx).unwrap_or_default(), b.rw.ty(source).shape(op.ctx) == Some(&[]));
    // Where `output_shape` and the type disagree the type counts, and a memref of rank 0 expands only to known sizes.
    let size = |(given, &known): (Mixed, &i64)| match known {
        _ if is_scalar => Mixed::Static(1),
        DYNAMIC => given,
        _ => Mixed::Static(known),
    };
    let mut sizes: SmallVec<[Mixed; 6]> = entries(static_output_shape, output_shape).zip(shape).map(size).collect();
    // A size that follows from the source's is taken from there, as MLIR's lowering does. The view then stays in bounds.
    for (dim, group) in groups(op.ctx, reassociation).enumerate() {
        let mut unknown = group.clone().filter(|&inner| shape[inner] == DYNAMIC);
        let others = shape[group].iter().copied().filter(|&size| size != DYNAMIC).fold(1, times);
        if let (Some(only), None, 1..) = (unknown.next(), unknown.next(), others) {
            let (whole, others) = (b.size(source, dim)?, b.rw.int(Type::INDEX, others));
            sizes[only] = Mixed::Dynamic(b.rw.integer(IntOp::DivU, whole, others)?);
        }
    }
    let (static_output_shape, output_shape) = &split(sizes);
    let own = if is_scalar { with_units(op.ctx, ty) } else { ty };
    let view = b.rw.emit_as(memref::ExpandShape { source, output_shape, reassociation, static_output_shape }, own)?;
    one(b.cast(view, ty))
}

/// The same memref with the size 1 in each dimension.
fn with_units(ctx: &Context, memref: Type) -> Type {
    let rank = memref.shape(ctx).unwrap_or_default().len();
    layout::reshaped(ctx, memref, memref.with_shape(ctx, &vec![1; rank]))
}

fn collapse_shape(b: &mut Buffers, op: Parts) -> Result<Values> {
    let (tensor::CollapseShape { mut source, reassociation }, ty) = (op.view(), type_of_view(b, op));
    if ty.shape(op.ctx) == Some(&[]) {
        source = b.cast(source, with_units(op.ctx, b.rw.ty(source)))?;
    }
    one(b.rw.emit_as(memref::CollapseShape { source, reassociation }, ty))
}
