//! Where the elements of `memref`'s views lie in their sources.

use rappel_core::prelude::AffineOperator::{Add, FloorDiv, Mod, Mul};
use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, entries};
use rappel_dialects::memref;

use super::Path;
use crate::{Folded, Rewriter, Subscripts};

pub(super) fn through_subview(rw: &mut Rewriter, view: Op, at: &mut Subscripts, reach: usize) -> Option<()> {
    let (ctx, op) = (rw.ctx, rw.at(view).view::<memref::Subview>());
    let kept = op.kept_dims(ctx, rw.ty(op.source), rw.at(view).result_types()[0]);
    let outer = op.static_strides.len().checked_sub(reach).filter(|_| kept.len() == op.static_strides.len())?;
    (outer..kept.len()).all(|dim| kept[dim] && op.static_strides[dim] == 1).then_some(())?;
    let mut indices = std::mem::take(&mut at.results).into_iter();
    let steps = entries(op.static_offsets, op.offsets).zip(entries(op.static_strides, op.strides));
    for ((offset, stride), is_kept) in steps.zip(kept) {
        let mut index = at.symbol(offset);
        if is_kept {
            index = indices.next()?.combine(ctx, Mul, at.symbol(stride)).combine(ctx, Add, index);
        }
        at.results.push(index);
    }
    Some(())
}

/// Makes a slice of a slice with unit strides a slice of that one's source.
pub(super) fn merge_subviews(rw: &mut Rewriter) -> Folded {
    let (ctx, result, source) = (rw.ctx, rw.result_type(), rw.op().operands()[0]);
    let first = rw.maker(source).filter(|op| op.is::<memref::Subview>())?;
    let states = [first.id, rw.op().id].map(|op| rw.body().state(op));
    let [first, second]: [memref::Subview; 2] = states.each_ref().map(|state| state.parts(ctx).view());
    first.static_strides.iter().all(|&stride| stride == 1).then_some(())?;
    let mut inner = entries(second.static_offsets, second.offsets)
        .zip(second.static_sizes.iter().zip(second.static_strides))
        .zip(second.kept_dims(ctx, rw.ty(source), result));
    let (mut sums, mut sizes, mut strides, mut kept) = (Vec::new(), Path::new(), Path::new(), Vec::new());
    let mut at = Subscripts::new(ctx);
    let outer =
        entries(first.static_offsets, first.offsets).zip(first.kept_dims(ctx, rw.ty(first.source), rw.ty(source)));
    for (offset, is_there) in outer {
        let ((shift, (&size, &stride)), is_kept) =
            if is_there { inner.next()? } else { ((Mixed::Static(0), (&1, &1)), false) };
        sums.push(at.symbol(offset).combine(ctx, Add, at.symbol(shift)));
        sizes.push(size);
        strides.push(stride);
        kept.push(is_kept);
    }
    let offsets: Path = sums.iter().map(|sum| sum.as_constant(ctx).unwrap_or(DYNAMIC)).collect();
    let (static_offsets, static_sizes, static_strides) = (&offsets[..], &sizes[..], &strides[..]);
    let merged = memref::Subview { source: first.source, static_offsets, static_sizes, static_strides, ..second };
    // The result's type must follow from the new op as it did from the old.
    let [whole, own] = [rw.ty(first.source), result].map(|ty| ty.as_memref(ctx)?.strides(ctx));
    let is_same =
        merged.layout(&whole?).offset == own?.offset && merged.kept_dims(ctx, rw.ty(first.source), result)[..] == kept;
    (is_same && lies_within(merged, rw.ty(first.source).shape(ctx)?)).then_some(())?;
    let dynamic = sums.into_iter().filter(|sum| sum.as_constant(ctx).is_none());
    let offsets = dynamic.map(|sum| at.compute(rw, sum).ok()).collect::<Option<Values>>()?;
    rw.refill(memref::Subview { offsets: &offsets, ..merged });
    Some(())
}

/// Where it never runs, a slice may overrun one of a dynamic size. The merged one would be invalid.
fn lies_within(slice: memref::Subview, shape: &[i64]) -> bool {
    shape.iter().enumerate().all(|(dim, &limit)| {
        let (offset, size, stride) = (slice.static_offsets[dim], slice.static_sizes[dim], slice.static_strides[dim]);
        let span = if size == DYNAMIC || stride == DYNAMIC { 0 } else { (size - 1).saturating_mul(stride) };
        let ends = [offset, offset.saturating_add(span)];
        limit == DYNAMIC || offset == DYNAMIC || ends.iter().all(|end| (0..limit).contains(end))
    })
}

pub(super) fn through_expansion(rw: &mut Rewriter, view: Op, at: &mut Subscripts, reach: usize) -> Option<()> {
    let (ctx, op) = (rw.ctx, rw.at(view).view::<memref::ExpandShape>());
    let groups: SmallVec<[_; 4]> = memref::groups(ctx, op.reassociation).collect();
    groups[groups.len().checked_sub(reach)?..].iter().skip(1).all(|group| group.len() == 1).then_some(())?;
    let sizes: SmallVec<[Mixed; 4]> = entries(op.static_output_shape, op.output_shape).collect();
    let indices = std::mem::take(&mut at.results);
    for mut group in groups {
        let first = indices[group.next()?];
        let index =
            group.fold(first, |sum, dim| sum.combine(ctx, Mul, at.symbol(sizes[dim])).combine(ctx, Add, indices[dim]));
        at.results.push(index);
    }
    Some(())
}

pub(super) fn through_collapse(rw: &mut Rewriter, view: Op, at: &mut Subscripts, reach: usize) -> Option<()> {
    let (ctx, op) = (rw.ctx, rw.at(view).view::<memref::CollapseShape>());
    let (source, shape) = (op.source, rw.ty(op.source).shape(ctx)?);
    let groups: SmallVec<[_; 4]> = memref::groups(ctx, op.reassociation).collect();
    groups[groups.len().checked_sub(reach)?..].iter().all(|group| group.len() == 1).then_some(())?;
    // A masked access may name a memref with no elements, by whose size nothing can be divided.
    let is_divisor = |&size: &i64| size > 0 || size == DYNAMIC && reach == 0;
    groups.iter().all(|group| shape[group.clone()].iter().skip(1).all(is_divisor)).then_some(())?;
    let zeros = smallvec![ctx.expr(ExprKind::Constant(0)); shape.len()];
    for (group, mut rest) in groups.into_iter().zip(std::mem::replace(&mut at.results, zeros)) {
        for dim in group.clone().skip(1).rev() {
            let size = at.symbol(match shape[dim] {
                DYNAMIC => {
                    let index = rw.int(Type::INDEX, dim as i64);
                    Mixed::Dynamic(rw.emit_as(memref::Dim { source, index }, Type::INDEX).ok()?)
                }
                size => Mixed::Static(size),
            });
            (at.results[dim], rest) = (rest.combine(ctx, Mod, size), rest.combine(ctx, FloorDiv, size));
        }
        at.results[group.start] = rest;
    }
    Some(())
}
