//! Making a tensor of elements that lie in order in a buffer, for an op that the plan leaves as it is.

use rappel_core::prelude::*;
use rappel_dialects::index_list::split;
use rappel_dialects::linalg::{element_of, shape_of};
use rappel_dialects::shapes::times;
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use super::Plan;
use crate::kernels::form::Form;
use crate::kernels::nest::Place;

impl Plan<'_, '_> {
    /// A tensor of the type `ty` and these sizes, whose elements lie in order from `place` on.
    pub(super) fn hand(&mut self, rw: &mut Rewriter, ty: Type, place: &Place, shape: &[Form]) -> Result<Value> {
        let (whole, count) = (self.tensor(rw, place.buffer), Form::product(shape));
        let buffer = &self.buffers[place.buffer];
        let (is_whole, row_type) = (
            place.index.is(0) && count == buffer.count(),
            rw.ctx.tensor_type(&[count.known().unwrap_or(DYNAMIC)], buffer.element),
        );
        if is_whole && buffer.shape == shape {
            return cast(rw, whole, ty);
        }
        let mut row = flattened(rw, whole)?;
        if !is_whole {
            row = self.part_of(rw, row, [place.index.clone(), count], row_type)?;
        }
        let shaped = cast(rw, row, row_type).and_then(|row| self.shaped(rw, row, shape))?;
        cast(rw, shaped, ty)
    }

    /// A slice of a tensor of one dimension.
    fn part_of(&mut self, rw: &mut Rewriter, source: Value, [start, count]: [Form; 2], ty: Type) -> Result<Value> {
        let (static_offsets, offsets) = &split(self.symbols.entries(rw, &[start])?);
        let (static_sizes, sizes) = &split(self.symbols.entries(rw, &[count])?);
        let (strides, static_strides) = (&[], &[1]);
        let slice =
            tensor::ExtractSlice { source, offsets, sizes, strides, static_offsets, static_sizes, static_strides };
        rw.emit_as(slice, ty)
    }

    /// The reverse of [`flattened`].
    fn shaped(&mut self, rw: &mut Rewriter, source: Value, shape: &[Form]) -> Result<Value> {
        let (ctx, (static_output_shape, output_shape)) = (rw.ctx, &split(self.symbols.entries(rw, shape)?));
        let ty = ctx.tensor_type(static_output_shape, element_of(ctx, rw.ty(source)));
        let reassociation = one_group(ctx, shape.len());
        match shape.len() {
            0 => rw.emit_as(tensor::CollapseShape { source, reassociation }, ty),
            1 => Ok(source),
            _ => rw.emit_as(tensor::ExpandShape { source, output_shape, reassociation, static_output_shape }, ty),
        }
    }
}

/// The same elements in one dimension.
fn flattened(rw: &mut Rewriter, source: Value) -> Result<Value> {
    let (ctx, shape) = (rw.ctx, shape_of(rw.ctx, rw.ty(source)));
    let (static_output_shape, reassociation) = (&[shape.iter().copied().fold(1, times)], one_group(ctx, shape.len()));
    let ty = ctx.tensor_type(static_output_shape, element_of(ctx, rw.ty(source)));
    match shape.len() {
        0 => rw.emit_as(tensor::ExpandShape { source, output_shape: &[], reassociation, static_output_shape }, ty),
        1 => Ok(source),
        _ => rw.emit_as(tensor::CollapseShape { source, reassociation }, ty),
    }
}

/// The reassociation between a tensor of this rank and one of a single dimension.
fn one_group(ctx: &Context, rank: usize) -> Attr {
    let group: Vec<Attr> = (0..rank as i64).map(|dimension| ctx.int(Type::I64, dimension)).collect();
    if rank == 0 { ctx.array(&[]) } else { ctx.array(&[ctx.array(&group)]) }
}

fn cast(rw: &mut Rewriter, source: Value, ty: Type) -> Result<Value> {
    if rw.ty(source) == ty { Ok(source) } else { rw.emit_as(tensor::Cast { source }, ty) }
}
