//! How the built-in dialects use memory.

use rappel_core::prelude::*;
use rappel_dialects::build::stated_int;
use rappel_dialects::llvm::intrinsics::{DbgDeclare, DbgValue, LifetimeEnd, LifetimeStart};
use rappel_dialects::{affine, arith, llvm, memref, ub, vector};

use super::views::{merge_subviews, through_collapse, through_expansion, through_subview};
use super::{Address, MemoryOps, Path, SlotKind};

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
        (stated_int(op.ctx, op.body, alloca.count) == Some(1)).then_some(alloca.element)
    },
    part: llvm::member_type,
    allocate: |rw, whole, element| {
        let (count, pointer) = (rw.at(whole).operands()[0], rw.at(whole).result_types()[0]);
        rw.emit_as(llvm::Alloca { count, element, ..default() }, pointer)
    },
    undefined: |rw, ty| rw.emit_as(llvm::Undef {}, ty),
    reinterpret: |rw, value, ty| rw.emit_as(llvm::Bitcast { value }, ty),
};

fn constant_path(op: OpRef) -> Option<(Type, Path)> {
    let address = op.view::<llvm::GetElementPtr>();
    let mut indices = address.all_indices().map(|index| match index {
        llvm::GepIndex::Constant(index) => Some(i64::from(index)),
        // The attribute may be wider than the value, and an `i1` that is set stands for -1.
        llvm::GepIndex::Dynamic(index) => {
            let bits = op.body.ty(index).integer_width(op.ctx)?;
            stated_int(op.ctx, op.body, index).filter(|number| 64 - number.leading_zeros() < bits)
        }
    });
    (indices.next().is_none_or(|first| first == Some(0))).then_some(())?;
    Some((address.element, indices.collect::<Option<_>>()?))
}
