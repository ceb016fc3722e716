//! Loads, stores, questions about a memref, and hints.

use rappel_dialects::llvm::{self, ICmpPredicate, intrinsics};
use rappel_dialects::memref;

use super::unranked::{self, Stored};
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_load);
    table.add(lower_store);
    table.add(lower_dim);
    table.add(lower_rank);
    table.add(lower_pointer);
    table.add(lower_metadata);
    table.add(lower_prefetch);
    table.add_untyped(memref::AssumeAlignment::DEF, lower_hint);
    table.add_untyped(memref::DistinctObjects::DEF, lower_hint);
}

/// What an access to an element or a lane of this type may take for granted. LLVM's default for a vector
/// or a wide number is more than `memref.view`, `vector.type_cast` or a caller in C gives.
pub fn natural_alignment(cx: &mut Lowering, element: Type) -> Result<u32> {
    let width = cx.convert(element.lane(cx.ctx))?.bit_width(cx.ctx).unwrap_or(cx.options.index_width);
    Ok(width.div_ceil(8).next_power_of_two().min(cx.options.target.layout.integer(64).abi.min(8) as u32))
}

/// The alignment for an access to one element. `None` leaves it to LLVM.
#[inline]
pub fn element_alignment(cx: &mut Lowering, element: Type, stated: Option<i64>) -> Result<Option<u64>> {
    let is_small = |ty: Type| ty.bit_width(cx.ctx).is_none_or(|width| width <= 64);
    Ok(match element {
        _ if stated.is_some() => stated.map(i64::unsigned_abs),
        Type::F32 | Type::F64 | Type::I32 | Type::I64 | Type::INDEX => None,
        _ => match element.complex_part(cx.ctx).unwrap_or(element) {
            part if part.as_vector(cx.ctx).is_none() && is_small(part) => None,
            part => Some(natural_alignment(cx, part)?.into()),
        },
    })
}

fn lower_load(cx: &mut Lowering, op: memref::Load) -> Result<Outcome> {
    let address = cx.element_address(op.memref, op.indices, true)?;
    let alignment = element_alignment(cx, cx.result_type(), op.alignment)?;
    cx.replace_with(llvm::Load { address, alignment, nontemporal: op.nontemporal, ..default() })
}

fn lower_store(cx: &mut Lowering, op: memref::Store) -> Result<Outcome> {
    let address = cx.element_address(op.memref, op.indices, true)?;
    let alignment = element_alignment(cx, cx.ty(op.value), op.alignment)?;
    let value = super::descriptors::lasting(cx, op.value)?;
    cx.replace_with(llvm::Store { value, address, alignment, nontemporal: op.nontemporal, ..default() })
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
    // The results are the base, which takes the place of the two pointers, and then the numbers.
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

/// These say less than LLVM's assumptions do, so LLVM is told nothing. A false `memref.assume_alignment` gives only
/// poison, and may speak of the buffer or of the view. Distinct memrefs may be parts of one allocation.
fn lower_hint(cx: &mut Lowering, op: Parts) -> Result<Outcome> {
    cx.replace(op.operands)
}
