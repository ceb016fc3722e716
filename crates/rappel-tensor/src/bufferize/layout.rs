//! The types of buffers and of their views.

use rappel_core::prelude::*;
use rappel_dialects::shapes::{Slice, groups, kept_by_sizes, plus, times};
use rappel_dialects::tensor;

/// The memref with the identity layout that has the shape and the elements of a tensor or a memref.
pub fn dense(ctx: &Context, shaped: Type, space: Option<Attr>) -> Type {
    let element = shaped.element_or_self(ctx);
    match shaped.shape(ctx) {
        Some(shape) => MemRefType { shape, element, layout: None, space }.intern(ctx),
        None => ctx.ty(TypeKind::UnrankedMemRef { element, space }),
    }
}

/// The type of a plain copy of a memref.
pub fn of_copy(ctx: &Context, memref: Type) -> Type {
    dense(ctx, memref, memref.memory_space(ctx))
}

/// A type that suits both a memref and a plain copy of it, since an update may be made in either.
pub fn of_update(ctx: &Context, memref: Type) -> Type {
    let Some(ranked) = memref.as_memref(ctx).filter(|ranked| ranked.layout.is_some()) else { return memref };
    let Some(own) = ranked.strides(ctx) else { return of_copy(ctx, memref) };
    let common = |own: i64, copied: i64| if own == copied { own } else { DYNAMIC };
    let pairs = own.strides.into_iter().zip(Strides::row_major(ranked.shape).strides);
    let strides = pairs.map(|(own, copied)| common(own, copied)).collect();
    MemRefType { layout: Some(Strides { offset: common(own.offset, 0), strides }.intern(ctx)), ..ranked }.intern(ctx)
}

/// The type of a new buffer that can be cast to a ranked memref: it settles the offset and the strides that are open.
pub fn allocated_for(ctx: &Context, memref: Type) -> Result<Type> {
    let plain = of_copy(ctx, memref);
    if fits(ctx, plain, memref) {
        return Ok(plain);
    }
    let Some((ranked, wanted)) = memref.as_memref(ctx).and_then(|ranked| Some((ranked, ranked.strides(ctx)?))) else {
        return Ok(memref);
    };
    let reach = |size: i64, stride: i64| if size == DYNAMIC { DYNAMIC } else { times((size - 1).max(0), stride.abs()) };
    let fixed = ranked.shape.iter().zip(&wanted.strides).filter(|(_, stride)| **stride != DYNAMIC);
    // Each open stride steps over all that the fixed ones, and the open ones after it, reach.
    let mut span = fixed.clone().map(|(&size, &stride)| reach(size, stride)).fold(1, plus);
    let backwards = fixed.filter(|(_, stride)| **stride < 0).map(|(&size, &stride)| reach(size, stride)).fold(0, plus);
    let Strides { offset, mut strides } = wanted;
    for (stride, &size) in strides.iter_mut().zip(ranked.shape).rev().filter(|(stride, _)| **stride == DYNAMIC) {
        (*stride, span) = (span, times(span, if size == 0 { 1 } else { size }));
    }
    let layout = Strides { offset: if offset == DYNAMIC { backwards } else { offset }, strides };
    let is_settled = layout.offset != DYNAMIC && !layout.strides.contains(&DYNAMIC);
    ensure!(is_settled, "a copy cannot be given the layout of `{}`", ctx.show(memref));
    Ok(MemRefType { layout: Some(layout.intern(ctx)), ..ranked }.intern(ctx))
}

/// The same memref with any offset and any strides.
pub fn strided(ctx: &Context, memref: Type) -> Type {
    let Some(ranked) = memref.as_memref(ctx) else { return memref };
    let layout = Strides { offset: DYNAMIC, strides: smallvec![DYNAMIC; ranked.rank()] };
    MemRefType { layout: Some(layout.intern(ctx)), ..ranked }.intern(ctx)
}

/// Whether every memref of the type `from` has the layout of `to`. Their shapes are taken to agree.
pub fn fits(ctx: &Context, from: Type, to: Type) -> bool {
    if from.memory_space(ctx) != to.memory_space(ctx) {
        return false;
    }
    let (from, wanted) = match (from.as_memref(ctx), to.as_memref(ctx)) {
        (Some(from), Some(wanted)) => (from, wanted),
        (None, Some(_)) => return to == strided(ctx, to),
        (_, None) => return true,
    };
    if from.layout == wanted.layout {
        return true;
    }
    let Some((own, other)) = from.strides(ctx).zip(wanted.strides(ctx)) else { return false };
    // An identity layout fixes even the strides that its type cannot name.
    let allows = |own: i64, other: i64| if other == DYNAMIC { wanted.layout.is_some() } else { own == other };
    allows(own.offset, other.offset) && own.strides.iter().zip(&other.strides).all(|(&own, &other)| allows(own, other))
}

pub fn is_dense(ctx: &Context, memref: Type) -> bool {
    memref.as_memref(ctx).is_some() && fits(ctx, memref, of_copy(ctx, memref))
}

/// Whether the op gives the elements of its first operand, all of them and in their order.
pub fn keeps_order(def: &OpDef) -> bool {
    [tensor::Cast::DEF, tensor::Reshape::DEF, tensor::ExpandShape::DEF, tensor::CollapseShape::DEF].contains(&def)
}

/// Whether the op can view a buffer of the type `source`. It always can if the layout is the identity.
pub fn is_viewable(op: Parts, source: Type) -> bool {
    let (ctx, def) = (op.ctx, op.def);
    let ranked = source.as_memref(ctx);
    if def == tensor::Cast::DEF {
        ranked.is_none_or(|memref| memref.strides(ctx).is_some())
    } else if def == tensor::ExtractSlice::DEF || def == tensor::ExpandShape::DEF {
        ranked.is_some_and(|memref| memref.strides(ctx).is_some())
    } else if let Some(memref) = ranked.filter(|memref| def == tensor::CollapseShape::DEF && memref.layout.is_some()) {
        let mut groups = groups(ctx, op.view::<tensor::CollapseShape>().reassociation);
        let strides = memref.strides(ctx).map(|layout| layout.strides);
        strides.is_some_and(|all| groups.all(|group| is_contiguous(&memref.shape[group.clone()], &all[group])))
    } else {
        is_dense(ctx, source)
    }
}

fn is_contiguous(sizes: &[i64], strides: &[i64]) -> bool {
    let wide: SmallVec<[(i64, i64); 6]> =
        sizes.iter().zip(strides).map(|(&size, &stride)| (size, stride)).filter(|&(size, _)| size != 1).collect();
    wide.windows(2).all(|pair| pair[0].1 != DYNAMIC && pair[0].1 == times(pair[1].0, pair[1].1))
}

/// The type to cast a buffer to, before the op views it.
pub fn viewed_type(ctx: &Context, def: &OpDef, source: Type) -> Type {
    let takes_any = [tensor::Cast::DEF, tensor::ExtractSlice::DEF].contains(&def);
    let takes_strides = [tensor::ExpandShape::DEF, tensor::CollapseShape::DEF].contains(&def);
    if takes_any || takes_strides && !is_dense(ctx, source) { source } else { of_copy(ctx, source) }
}

/// The type of the view that the op makes of a buffer that [suits it](is_viewable). `result` is the op's own type.
pub fn view_type(op: Parts, source: Type, result: Type) -> Type {
    let (ctx, def) = (op.ctx, op.def);
    let (plain, shape) = (dense(ctx, result, source.memory_space(ctx)), result.shape(ctx).unwrap_or_default());
    if def == tensor::Cast::DEF {
        return reshaped(ctx, source, result);
    } else if def == tensor::ExtractSlice::DEF {
        return slice_type(ctx, Slice::of(op), source, shape);
    }
    let Some(memref) = source.as_memref(ctx).filter(|_| !is_dense(ctx, source)) else { return plain };
    let Some(Strides { offset, strides: outer }) = memref.strides(ctx) else { return plain };
    let mut strides = SmallVec::from_elem(1, shape.len());
    if def == tensor::ExpandShape::DEF {
        for (group, mut stride) in groups(ctx, op.view::<tensor::ExpandShape>().reassociation).zip(outer) {
            for dim in group.rev() {
                (strides[dim], stride) = (stride, times(stride, shape[dim]));
            }
        }
    } else if def == tensor::CollapseShape::DEF {
        for (group, stride) in groups(ctx, op.view::<tensor::CollapseShape>().reassociation).zip(&mut strides) {
            let innermost = group.clone().rfind(|&dim| memref.shape[dim] != 1).unwrap_or(group.start);
            *stride =
                if innermost == group.start || memref.shape[innermost] != DYNAMIC { outer[innermost] } else { DYNAMIC };
        }
    } else {
        return plain;
    }
    MemRefType { shape, layout: Some(Strides { offset, strides }.intern(ctx)), ..memref }.intern(ctx)
}

/// A memref that a `memref` can be cast to, which knows just what `shaped` does of the rank and the sizes.
pub fn reshaped(ctx: &Context, memref: Type, shaped: Type) -> Type {
    match memref.as_memref(ctx).zip(shaped.shape(ctx)) {
        Some((ranked, shape)) if ranked.shape == shape => memref,
        Some((ranked, shape)) => MemRefType { shape, ..ranked }.intern(ctx),
        None => strided(ctx, dense(ctx, shaped, memref.memory_space(ctx))),
    }
}

/// The type of a part of a strided memref, with this shape.
pub fn slice_type(ctx: &Context, slice: Slice, whole: Type, shape: &[i64]) -> Type {
    let Some((memref, outer)) = whole.as_memref(ctx).and_then(|memref| Some((memref, memref.strides(ctx)?))) else {
        return whole;
    };
    let shifts = slice.offsets.0.iter().zip(&outer.strides).map(|(&offset, &stride)| times(offset, stride));
    let steps = slice.strides.0.iter().zip(&outer.strides).map(|(&step, &stride)| times(step, stride));
    let kept = kept_by_sizes(slice.sizes.0, shape).unwrap_or_default();
    let strides = steps.zip(kept).filter_map(|(step, is_kept)| is_kept.then_some(step)).collect();
    let layout = Strides { offset: shifts.fold(outer.offset, plus), strides };
    MemRefType { shape, layout: Some(layout.intern(ctx)), ..memref }.intern(ctx)
}
