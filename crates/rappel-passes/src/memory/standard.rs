//! How the built-in dialects use memory.

use rappel_core::prelude::AffineOperator::{Add, FloorDiv, Mod, Mul};
use rappel_core::prelude::*;
use rappel_dialects::index_list::{Mixed, entries};
use rappel_dialects::llvm::intrinsics::{DbgDeclare, DbgValue, LifetimeEnd, LifetimeStart};
use rappel_dialects::{affine, arith, llvm, memref, ub, vector};

use super::{Address, MemoryOps, Path, SlotKind};
use crate::{Folded, Rewriter, Subscripts};

impl MemoryOps {
    /// The ops of the built-in dialects.
    pub fn standard() -> Self {
        let mut table = Self::default();
        add_memref(&mut table);
        add_affine(&mut table);
        add_vector(&mut table);
        add_llvm(&mut table);
        table
    }
}

fn add_memref(table: &mut MemoryOps) {
    let element = |def| Address::new(def, "memref").indexed_by("indices");
    table.load(element(memref::Load::DEF));
    table.store("value", element(memref::Store::DEF));
    for def in [memref::AtomicRmw::DEF, memref::GenericAtomicRmw::DEF, memref::Prefetch::DEF] {
        table.access(element(def));
    }
    table.slot(memref::Alloca::DEF, MEMREF_SLOT);
    table.view(memref::Subview::DEF, through_subview);
    table.merge(memref::Subview::DEF, merge_subviews);
    table.view(memref::ExpandShape::DEF, through_expansion);
    table.view(memref::CollapseShape::DEF, through_collapse);
}

fn add_affine(table: &mut MemoryOps) {
    let element = |def| Address::new(def, "memref").indexed_by("inputs").mapped_by("map");
    table.load(element(affine::Load::DEF));
    table.store("value", element(affine::Store::DEF));
    table.load(element(affine::VectorLoad::DEF).reaching(vector_rank));
    table.store("value", element(affine::VectorStore::DEF).reaching(vector_rank));
}

fn add_vector(table: &mut MemoryOps) {
    let slice = |def| Address::new(def, "base").indexed_by("indices").reaching(vector_rank);
    table.load(slice(vector::Load::DEF));
    table.store("value", slice(vector::Store::DEF));
    for def in [vector::MaskedLoad::DEF, vector::MaskedStore::DEF, vector::ExpandLoad::DEF, vector::CompressStore::DEF]
    {
        table.access(slice(def));
    }
    for def in [vector::TransferRead::DEF, vector::TransferWrite::DEF] {
        table.access(slice(def).permuted_by("permutation_map").reaching(transferred_rank));
    }
}

fn add_llvm(table: &mut MemoryOps) {
    table.load(Address::new(llvm::Load::DEF, "address"));
    table.store("value", Address::new(llvm::Store::DEF, "address"));
    table.slot(llvm::Alloca::DEF, LLVM_SLOT);
    table.part(llvm::GetElementPtr::DEF, constant_path);
    table.marker(LifetimeStart::DEF);
    table.marker(LifetimeEnd::DEF);
    table.watch(DbgValue::DEF);
    table.variable(DbgDeclare::DEF, |rw, declaration, value| {
        let DbgDeclare { variable, expression, .. } = rw.at(declaration).view();
        rw.effect(DbgValue { value, variable, expression })
    });
}

/// A vector of rank 0 is not an element either.
fn vector_rank(op: OpRef) -> Option<usize> {
    let mut types = op.result_types().iter().copied().chain(op.operand_types());
    types.find_map(|ty| ty.as_vector(op.ctx)).map(|vector| vector.rank().max(1))
}

fn transferred_rank(op: OpRef) -> Option<usize> {
    let (ctx, map) = (op.ctx, op.attr("permutation_map")?.as_affine_map(op.ctx)?);
    let is_in_bounds = op.attr("in_bounds")?.as_array(ctx)?.iter().all(|flag| flag.as_bool() == Some(true));
    let first = map.results.iter().filter_map(|result| result.as_dim(ctx)).min().unwrap_or(map.dims);
    is_in_bounds.then_some((map.dims - first).max(1) as usize)
}

const MEMREF_SLOT: SlotKind = SlotKind {
    // Under another layout, two elements may be one.
    contents: |op| {
        Some(op.result_types()[0]).filter(|ty| ty.as_memref(op.ctx).is_some_and(|memref| memref.layout.is_none()))
    },
    part: |ctx, ty, index| {
        let memref = ty.as_memref(ctx)?;
        let (_, shape) = memref.shape.split_first().filter(|(size, _)| (0..**size).contains(&index))?;
        Some(if shape.is_empty() { memref.element } else { ctx.memref_type(shape, memref.element) })
    },
    allocate: |rw, whole, _| {
        let ctx = rw.ctx;
        let Some(whole) = rw.at(whole).result_types()[0].as_memref(ctx) else { bail!("expected a ranked memref") };
        rw.emit_as(memref::Alloca { ..default() }, MemRefType { shape: &[], ..whole }.intern(ctx))
    },
    reinterpret: |rw, value, ty| rw.emit_as(arith::Bitcast { value }, ty),
    // Memory that was never written may hold anything, but it is not poison.
    undefined: |rw, ty| match ty.lane(rw.ctx) {
        lane if ty.is_tensor(rw.ctx) || !lane.is_scalar(rw.ctx) => rw.emit_as(ub::Poison { ..default() }, ty),
        lane if lane.is_float() => Ok(rw.float(ty, 0.0)),
        lane if lane == Type::INDEX || lane.is_signless_integer(rw.ctx) => Ok(rw.int(ty, 0)),
        _ => rw.emit_as(ub::Poison { ..default() }, ty),
    },
};

const LLVM_SLOT: SlotKind = SlotKind {
    contents: |op| {
        let alloca = op.view::<llvm::Alloca>();
        (constant_int(op, alloca.count) == Some(1)).then_some(alloca.element)
    },
    part: llvm::member_type,
    allocate: |rw, whole, element| {
        let (count, pointer) = (rw.at(whole).operands()[0], rw.at(whole).result_types()[0]);
        rw.emit_as(llvm::Alloca { count, element, ..default() }, pointer)
    },
    undefined: |rw, ty| rw.emit_as(llvm::Undef {}, ty),
    reinterpret: |rw, value, ty| rw.emit_as(llvm::Bitcast { value }, ty),
};

fn constant_int(op: OpRef, value: Value) -> Option<i64> {
    op.definition_of(value)?.constant_value()?.as_int(op.ctx)
}

fn constant_path(op: OpRef) -> Option<(Type, Path)> {
    let address = op.view::<llvm::GetElementPtr>();
    let mut indices = address.all_indices().map(|index| match index {
        llvm::GepIndex::Constant(index) => Some(i64::from(index)),
        // The attribute may be wider than the value, and an `i1` that is set stands for -1.
        llvm::GepIndex::Dynamic(index) => {
            let bits = op.body.ty(index).integer_width(op.ctx)?;
            constant_int(op, index).filter(|number| 64 - number.leading_zeros() < bits)
        }
    });
    (indices.next().is_none_or(|first| first == Some(0))).then_some(())?;
    Some((address.element, indices.collect::<Option<_>>()?))
}

fn through_subview(rw: &mut Rewriter, view: Op, at: &mut Subscripts, reach: usize) -> Option<()> {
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
fn merge_subviews(rw: &mut Rewriter) -> Folded {
    let (ctx, result, source) = (rw.ctx, rw.result_type(), rw.op().operands()[0]);
    let first = rw.op().definition_of(source).filter(|op| op.is::<memref::Subview>())?;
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
    // Where it never runs, a slice may overrun one of a dynamic size. The merged one would be invalid.
    let fits = |(dim, &limit): (usize, &i64)| {
        let span = if sizes[dim] == DYNAMIC || strides[dim] == DYNAMIC {
            0
        } else {
            (sizes[dim] - 1).saturating_mul(strides[dim])
        };
        limit == DYNAMIC
            || offsets[dim] == DYNAMIC
            || [0, span].iter().all(|by| (0..limit).contains(&offsets[dim].saturating_add(*by)))
    };
    (is_same && rw.ty(first.source).shape(ctx)?.iter().enumerate().all(fits)).then_some(())?;
    let dynamic = sums.into_iter().filter(|sum| sum.as_constant(ctx).is_none());
    let offsets = dynamic.map(|sum| at.compute(rw, sum).ok()).collect::<Option<Values>>()?;
    rw.refill(memref::Subview { offsets: &offsets, ..merged });
    Some(())
}

fn through_expansion(rw: &mut Rewriter, view: Op, at: &mut Subscripts, reach: usize) -> Option<()> {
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

fn through_collapse(rw: &mut Rewriter, view: Op, at: &mut Subscripts, reach: usize) -> Option<()> {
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
