//! Casts, slices and reshapes.

use rappel_dialects::index_list;
use rappel_dialects::llvm::{ICmpPredicate, NoWrap};
use rappel_dialects::memref::{self, groups};

use super::unranked::{self, Stored};
use super::{nested_strides, pointers, product, ranked, replace_with_buffer, replace_with_view};
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_cast);
    table.add(lower_space_cast);
    table.add(lower_subview);
    table.add(lower_reinterpretation);
    table.add(lower_transpose);
    table.add(lower_view);
    table.add(lower_expansion);
    table.add(lower_collapse);
    table.add(lower_reshape);
}

fn lower_cast(cx: &mut Lowering, op: memref::Cast) -> Result<Outcome> {
    let Some(result) = cx.result_type().as_memref(cx.ctx) else { return unranked::erase_rank(cx, op.value) };
    unranked::descriptor(cx, op.value, result.rank()).and_then(|view| replace_with_view(cx, &view))
}

fn lower_space_cast(cx: &mut Lowering, op: memref::MemorySpaceCast) -> Result<Outcome> {
    let [allocated, aligned] = pointers(cx, op.value)?;
    if cx.result_type().as_memref(cx.ctx).is_some() {
        let source = cx.descriptor(op.value)?;
        return replace_with_view(cx, &Descriptor { allocated, aligned, ..source });
    }
    let (old, one, number_size) = (Stored::of(cx, op.value)?, cx.index(1), cx.size_of(Type::INDEX)?);
    let new = Stored::new(cx, old.rank, [allocated, aligned])?;
    let count = cx.add(old.rank, old.rank).and_then(|both| cx.add(both, one))?;
    let (dest, source, length) = (new.offset(cx)?, old.offset(cx)?, cx.mul(count, number_size)?);
    cx.copy_bytes(dest, source, length)?;
    new.finish(cx)
}

fn lower_subview(cx: &mut Lowering, op: memref::Subview) -> Result<Outcome> {
    let source = cx.descriptor(op.source)?;
    let offsets = index_list::values(cx, op.static_offsets, op.offsets);
    let (sizes, steps) =
        (index_list::values(cx, op.static_sizes, op.sizes), index_list::values(cx, op.static_strides, op.strides));
    let mut view = Descriptor { sizes: Values::new(), strides: Values::new(), ..source };
    for (dim, is_kept) in op.kept_dims(cx.ctx, cx.ty(op.source), cx.result_type()).into_iter().enumerate() {
        view.offset = cx.mul(offsets[dim], source.strides[dim]).and_then(|shift| cx.add(view.offset, shift))?;
        if is_kept {
            view.sizes.push(sizes[dim]);
            view.strides.push(cx.mul(source.strides[dim], steps[dim])?);
        }
    }
    replace_with_view(cx, &view)
}

fn lower_reinterpretation(cx: &mut Lowering, op: memref::ReinterpretCast) -> Result<Outcome> {
    let ([allocated, aligned], offset) =
        (pointers(cx, op.source)?, index_list::values(cx, op.static_offsets, op.offsets)[0]);
    let (sizes, strides) =
        (index_list::values(cx, op.static_sizes, op.sizes), index_list::values(cx, op.static_strides, op.strides));
    replace_with_view(cx, &Descriptor { allocated, aligned, offset, sizes, strides })
}

fn lower_transpose(cx: &mut Lowering, op: memref::Transpose) -> Result<Outcome> {
    let source = cx.descriptor(op.source)?;
    let [sizes, strides] = [&source.sizes, &source.strides].map(|list| op.permute(cx.ctx, list)[..].into());
    replace_with_view(cx, &Descriptor { sizes, strides, ..source })
}

fn lower_view(cx: &mut Lowering, op: memref::View) -> Result<Outcome> {
    let ([allocated, bytes], shape) = (pointers(cx, op.source)?, ranked(cx, cx.result_type()).shape);
    let (aligned, sizes) =
        (cx.offset_address(bytes, op.byte_shift, Type::I8, NoWrap::NONE)?, index_list::values(cx, shape, op.sizes));
    replace_with_buffer(cx, [allocated, aligned], sizes)
}

fn lower_expansion(cx: &mut Lowering, op: memref::ExpandShape) -> Result<Outcome> {
    let (source, sizes) = (cx.descriptor(op.source)?, index_list::values(cx, op.static_output_shape, op.output_shape));
    let mut strides = Values::new();
    for (group, &stride) in groups(cx.ctx, op.reassociation).zip(&source.strides) {
        strides.extend(nested_strides(cx, &sizes[group], stride)?);
    }
    // A source of rank 0 has no groups.
    strides.resize(sizes.len(), cx.index(1));
    replace_with_view(cx, &Descriptor { sizes, strides, ..source })
}

fn lower_collapse(cx: &mut Lowering, op: memref::CollapseShape) -> Result<Outcome> {
    let (source, is_contiguous) = (cx.descriptor(op.source)?, ranked(cx, cx.ty(op.source)).layout.is_none());
    let sizes =
        groups(cx.ctx, op.reassociation).map(|group| product(cx, &source.sizes[group])).collect::<Result<Values>>()?;
    if is_contiguous {
        return replace_with_buffer(cx, [source.allocated, source.aligned], sizes);
    }
    let (one, mut strides) = (cx.index(1), Values::new());
    for group in groups(cx.ctx, op.reassociation) {
        // The stride of a dimension of size 1 means nothing, so the innermost of the others counts.
        let mut stride = None;
        for dim in group {
            let (size, own) = (source.sizes[dim], source.strides[dim]);
            stride = match (stride, cx.known_int(size)) {
                (Some(outer), Some(1)) => Some(outer),
                (Some(outer), None) => {
                    Some(cx.compare(ICmpPredicate::Eq, size, one).and_then(|is_unit| cx.select(is_unit, outer, own))?)
                }
                _ => Some(own),
            };
        }
        strides.push(stride.unwrap_or(one));
    }
    replace_with_view(cx, &Descriptor { sizes, strides, ..source })
}

fn load_size(cx: &mut Lowering, shape: Value, dim: Value) -> Result<Value> {
    let (address, element) = (cx.element_address(shape, &[dim], true)?, ranked(cx, cx.ty(shape)).element);
    cx.load(address, element).and_then(|size| cx.resize(size, Type::INDEX, false))
}

fn lower_reshape(cx: &mut Lowering, op: memref::Reshape) -> Result<Outcome> {
    let pointers = pointers(cx, op.source)?;
    if let Some(result) = cx.result_type().as_memref(cx.ctx) {
        let size = |(dim, &size)| match (cx.index(dim), size) {
            (dim, DYNAMIC) => load_size(cx, op.shape, dim),
            _ => Ok(cx.index(size)),
        };
        let sizes = (0..).zip(result.shape).map(size).collect::<Result<_>>()?;
        return replace_with_buffer(cx, pointers, sizes);
    }
    let (offset, rank) = (unranked::descriptor(cx, op.source, 0)?.offset, cx.descriptor(op.shape)?.sizes[0]);
    let (stored, zero, one) = (Stored::new(cx, rank, pointers)?, cx.index(0), cx.index(1));
    stored.offset(cx).and_then(|address| cx.store(offset, address))?;
    let last = cx.sub(rank, one)?;
    cx.for_loop(zero, rank, &[one], &mut |cx, done, stride| {
        let dim = cx.sub(last, done)?;
        let size = load_size(cx, op.shape, dim)?;
        stored.size(cx, dim).and_then(|address| cx.store(size, address))?;
        stored.stride(cx, dim).and_then(|address| cx.store(stride[0], address))?;
        Ok(smallvec![cx.mul(stride[0], size)?])
    })?;
    stored.finish(cx)
}
