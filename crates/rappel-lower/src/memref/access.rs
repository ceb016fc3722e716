//! Loads, stores, questions about a memref, and hints.

use rappel_dialects::llvm::{self, ICmpPredicate, NoWrap, intrinsics};
use rappel_dialects::memref;

use super::ranked;
use super::unranked::{self, Stored};
use crate::prelude::*;

/// Each pair of distinct memrefs takes an instruction, so only this many are told apart.
const MOST_DISTINCT: usize = 16;

pub fn register(table: &mut Patterns) {
    table.add(lower_load);
    table.add(lower_store);
    table.add(lower_dim);
    table.add(lower_rank);
    table.add(lower_pointer);
    table.add(lower_metadata);
    table.add(lower_prefetch);
    table.add(lower_assume_alignment);
    table.add(lower_distinct_objects);
}

fn lower_load(cx: &mut Lowering, op: memref::Load) -> Result<Outcome> {
    let (address, alignment) = (cx.element_address(op.memref, op.indices, true)?, op.alignment.map(i64::unsigned_abs));
    cx.replace_with(llvm::Load { address, alignment, nontemporal: op.nontemporal, ..default() })
}

fn lower_store(cx: &mut Lowering, op: memref::Store) -> Result<Outcome> {
    let (address, alignment) = (cx.element_address(op.memref, op.indices, true)?, op.alignment.map(i64::unsigned_abs));
    cx.replace_with(llvm::Store { value: op.value, address, alignment, nontemporal: op.nontemporal, ..default() })
}

fn lower_dim(cx: &mut Lowering, op: memref::Dim) -> Result<Outcome> {
    if cx.ty(op.source).as_memref(cx.ctx).is_none() {
        let stored = Stored::of(cx, op.source)?;
        let size = unranked::read(cx, |cx| stored.size(cx, op.index))?;
        return cx.replace(&[size]);
    }
    let sizes = cx.descriptor(op.source)?.sizes;
    if let Some(dim) = cx.known_int(op.index) {
        return match sizes.get(dim as usize) {
            Some(&size) => cx.replace(&[size]),
            None => cx.replace_with(llvm::Poison {}),
        };
    }
    let mut chosen = sizes[0];
    for (dim, &size) in (1..).zip(&sizes[1..]) {
        let dim = cx.index(dim);
        let is_asked = cx.compare(ICmpPredicate::Eq, op.index, dim)?;
        chosen = cx.select(is_asked, size, chosen)?;
    }
    cx.replace(&[chosen])
}

fn lower_rank(cx: &mut Lowering, op: memref::Rank) -> Result<Outcome> {
    let rank = match cx.ty(op.memref).as_memref(cx.ctx) {
        Some(memref) => cx.index(memref.rank() as i64),
        None => cx.part(op.memref, 0)?,
    };
    cx.replace(&[rank])
}

fn lower_pointer(cx: &mut Lowering, op: memref::ExtractAlignedPointerAsIndex) -> Result<Outcome> {
    let value = unranked::pointer(cx, op.source, 1)?;
    cx.replace_with(llvm::PtrToInt { value })
}

fn lower_metadata(cx: &mut Lowering, op: memref::ExtractStridedMetadata) -> Result<Outcome> {
    let mut parts = cx.parts(op.source)?;
    parts[1] = cx.join(cx.result_type(), &parts[..3])?;
    cx.replace(&parts[1..])
}

fn lower_prefetch(cx: &mut Lowering, op: memref::Prefetch) -> Result<Outcome> {
    let address = cx.element_address(op.memref, op.indices, false)?;
    cx.replace_with(intrinsics::Prefetch {
        address,
        rw: op.is_write.into(),
        hint: op.locality as u32,
        cache: op.is_data.into(),
    })
}

fn assume(cx: &mut Lowering, tag: &str, operands: [Value; 2]) -> Result<()> {
    let (condition, bundle_tags) = (cx.int(Type::I1, 1), [cx.ctx.string(tag)]);
    cx.effect(intrinsics::Assume {
        condition,
        bundle_operands: &operands,
        bundle_sizes: &[2],
        bundle_tags: Some(&bundle_tags),
    })
}

fn first_element(cx: &mut Lowering, memref: Value) -> Result<Value> {
    let (Descriptor { aligned, offset, .. }, element) = (cx.descriptor(memref)?, ranked(cx, cx.ty(memref)).element);
    cx.offset_address(aligned, offset, element, NoWrap::NONE)
}

fn lower_assume_alignment(cx: &mut Lowering, op: memref::AssumeAlignment) -> Result<Outcome> {
    let operands = [first_element(cx, op.memref)?, cx.index(op.alignment.into())];
    assume(cx, "align", operands)?;
    cx.replace(&[op.memref])
}

fn lower_distinct_objects(cx: &mut Lowering, op: memref::DistinctObjects) -> Result<Outcome> {
    let starts =
        op.memrefs.iter().take(MOST_DISTINCT).map(|&memref| first_element(cx, memref)).collect::<Result<Values>>()?;
    for (index, &first) in starts.iter().enumerate() {
        starts[index + 1..].iter().try_for_each(|&second| assume(cx, "separate_storage", [first, second]))?;
    }
    cx.replace(op.memrefs)
}
