//! The ops of `tensor` that only say where elements are.

use rappel_core::prelude::*;
use rappel_dialects::linalg::shape_of;
use rappel_dialects::shapes::{Slice, groups, kept_by_sizes, times};
use rappel_dialects::{arith, tensor};
use rappel_passes::Rewriter;

use super::Plan;
use super::views::MOST_STEPS;
use crate::build::is_argument;
use crate::kernels::form::Form;
use crate::kernels::reading::is_suitable_tensor;
use crate::kernels::view::View;

impl Plan<'_, '_> {
    /// Gives the op's result a view, if it is such an op.
    pub(super) fn take_move(&mut self, rw: &Rewriter, op: OpRef) -> Option<()> {
        let (ctx, &[ty]) = (op.ctx, op.result_types()) else { return None };
        is_suitable_tensor(ctx, ty).then_some(())?;
        if let Some(tensor::Empty { sizes }) = op.get() {
            let shape = self.symbols.list(rw, (shape_of(ctx, ty), sizes));
            return Form::are_sizes(&shape).then(|| self.symbols.set_shape(op.result(0), shape));
        }
        let source = *op.operands().first().filter(|&&source| is_suitable_tensor(ctx, rw.ty(source)))?;
        let view = if op.is::<tensor::ExtractSlice>() {
            self.slice(rw, op, source)?
        } else if let Some(pad) = op.get() {
            self.pad(rw, op, pad)?
        } else {
            self.reshape(rw, op, source)?
        };
        let is_kept = !op.is::<tensor::Pad>() && self.has_its_operands(op);
        self.define(rw, op.result(0), view, is_kept);
        Some(())
    }

    fn reshape(&mut self, rw: &Rewriter, op: OpRef, source: Value) -> Option<View> {
        let mut shape = self.new_shape(rw, op, source)?;
        for (size, &stated) in shape.iter_mut().zip(shape_of(op.ctx, op.result_types()[0])) {
            if stated != DYNAMIC {
                *size = stated.into();
            }
        }
        Form::are_sizes(&shape).then(|| self.stored(rw, source, |view| view.reshaped(&shape)))
    }

    /// The shape that an op gives, if it keeps its source's elements in their order.
    fn new_shape(&mut self, rw: &Rewriter, op: OpRef, source: Value) -> Option<Vec<Form>> {
        let (ctx, old) = (op.ctx, self.symbols.shape(rw, source));
        let stated = shape_of(ctx, op.result_types()[0]);
        if op.is::<tensor::Cast>() {
            Some(old)
        } else if let Some(collapse) = op.get::<tensor::CollapseShape>() {
            Some(groups(ctx, collapse.reassociation).map(|group| Form::product(&old[group])).collect())
        } else if let Some(expand) = op.get::<tensor::ExpandShape>() {
            let mut shape = self.symbols.list(rw, (expand.static_output_shape, expand.output_shape));
            // As for a buffer, a group's one dynamic size follows from the source.
            for (group, whole) in groups(ctx, expand.reassociation).zip(&old) {
                let (dynamic, fixed): (Vec<usize>, Vec<usize>) =
                    group.partition(|&dimension| stated[dimension] == DYNAMIC);
                let others = fixed.into_iter().map(|dimension| stated[dimension]).fold(1, times);
                if let (&[only], Some(size)) = (&dynamic[..], whole.divided_by(&others.into())) {
                    shape[only] = size;
                }
            }
            Some(shape)
        } else if !stated.contains(&DYNAMIC) {
            op.is::<tensor::Reshape>().then(|| stated.iter().map(|&size| size.into()).collect())
        } else {
            let sizes = rw.definition::<tensor::FromElements>(op.get::<tensor::Reshape>()?.shape)?.elements;
            sizes.iter().all(|&size| [Type::INDEX, Type::I64, Type::I32].contains(&rw.ty(size))).then_some(())?;
            Some(sizes.iter().map(|&size| self.symbols.form(rw, size)).collect())
        }
    }

    fn slice(&mut self, rw: &Rewriter, op: OpRef, source: Value) -> Option<View> {
        let slice = Slice::of(op.parts());
        let kept = kept_by_sizes(slice.sizes.0, shape_of(op.ctx, op.result_types()[0]))?;
        let lists = [slice.offsets, slice.sizes, slice.strides].map(|list| self.symbols.list(rw, list));
        let [offsets, sizes, _] = &lists;
        // A kernel would have all of such a source copied, each time that a loop takes a tile of it.
        let is_tile_of_gaps =
            !offsets.iter().all(Form::is_static) && !self.dissolved.contains(&source) && may_have_gaps(rw, source);
        (Form::are_sizes(sizes) && !is_tile_of_gaps).then_some(())?;
        let parts: Vec<_> = (0..sizes.len()).map(|at| lists.each_ref().map(|list| list[at].clone())).collect();
        let View { nest, dimensions } = self.stored(rw, source, |view| view.sliced(&parts));
        let dimensions = dimensions.into_iter().zip(kept).filter_map(|(loops, is_kept)| is_kept.then_some(loops));
        Some(View { nest, dimensions: dimensions.collect() })
    }

    fn pad(&mut self, rw: &Rewriter, op: OpRef, pad: tensor::Pad) -> Option<View> {
        let value = padding_of(op, pad)?;
        let [low, high] =
            [(pad.static_low, pad.low), (pad.static_high, pad.high)].map(|list| self.symbols.list(rw, list));
        low.iter().chain(&high).all(|amount| amount.known().is_none_or(|amount| amount >= 0)).then_some(())?;
        let (old, mut sides) = (self.view_of(rw, pad.source).shape(), Vec::new());
        for (at, &stated) in shape_of(op.ctx, op.result_types()[0]).iter().enumerate() {
            let size = match stated {
                DYNAMIC => self.symbols.shortened(&(&low[at] + &old[at]) + &high[at]),
                stated => stated.into(),
            };
            sides.push([low[at].clone(), size]);
        }
        Form::are_sizes(sides.iter().map(|[_, size]| size)).then_some(())?;
        let value = self.symbols.scalar(rw, value);
        Some(self.stored(rw, pad.source, |view| view.padded(&sides, value.clone())))
    }
}

/// What a pad puts around its source, if that is the same everywhere and takes no work.
fn padding_of(op: OpRef, pad: tensor::Pad) -> Option<Value> {
    let value = op.terminator_of(pad.body)?.operands()[0];
    let is_index = op.body.region_arguments(pad.body).contains(&value);
    let is_idle = op.children().all(|inner| inner.has(Trait::Terminator) || inner.is::<arith::Constant>());
    (is_idle && !is_index).then_some(value)
}

/// Whether a tensor's buffer may be a slice of another. Those that a function is given, or that an op makes, are dense.
fn may_have_gaps(rw: &Rewriter, tensor: Value) -> bool {
    let earlier = |&value: &Value| {
        let op = rw.maker(value).filter(|op| !op.is::<tensor::ExtractSlice>())?;
        let (.., position) = op.aliases().find(|&(result, how, _)| result == value && how != Aliasing::MayBe)?;
        Some(op.operands()[position])
    };
    let origin = std::iter::successors(Some(tensor), earlier).take(MOST_STEPS).last().unwrap_or(tensor);
    rw.maker(origin).map_or(!is_argument(rw, origin), |op| !op.regions().is_empty() || op.aliases().next().is_some())
}
