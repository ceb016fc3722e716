//! Loads and stores of whole vectors, or of the lanes that a mask sets.

use rappel_dialects::{llvm, vector};

use super::access::Window;
use super::masks::both;
use super::rows::*;
use crate::memref::natural_alignment;
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_load);
    table.add(lower_store);
    table.add_for(&[vector::MaskedLoad::DEF, vector::ExpandLoad::DEF], lower_masked_load);
    table.add_for(&[vector::MaskedStore::DEF, vector::CompressStore::DEF], lower_masked_store);
    table.add(lower_scatter);
    table.add(lower_type_cast);
}

/// The address and the alignment, if the vector is one element of the memref.
fn as_element(
    cx: &mut Lowering,
    base: Value,
    indices: &[Value],
    alignment: Option<i64>,
) -> Result<Option<(Value, u64)>> {
    let Some(vector) = cx.ty(base).element_or_self(cx.ctx).as_vector(cx.ctx) else { return Ok(None) };
    let alignment = alignment.map_or(natural_alignment(cx, vector.element)?.into(), |alignment| alignment.min(1 << 30));
    Ok(Some((cx.element_address(base, indices, false)?, alignment as u64)))
}

fn lower_load(cx: &mut Lowering, op: vector::Load) -> Result<Outcome> {
    let vector::Load { base, indices, nontemporal, alignment } = op;
    if let Some((address, alignment)) = as_element(cx, base, indices, alignment)? {
        return cx.replace_with(llvm::Load { address, alignment: Some(alignment), nontemporal, ..default() });
    }
    let mut window = Window::trailing(cx, base, indices, cx.result_type(), alignment)?;
    window.first.nontemporal = nontemporal;
    let result = window.first.shape.build(cx, |cx, index| window.row(cx, index)?.read(cx, None, None))?;
    cx.replace(&[result])
}

fn lower_store(cx: &mut Lowering, op: vector::Store) -> Result<Outcome> {
    let vector::Store { value, base, indices, nontemporal, alignment } = op;
    if let Some((address, alignment)) = as_element(cx, base, indices, alignment)? {
        return cx.replace_with(llvm::Store { value, address, alignment: Some(alignment), nontemporal, ..default() });
    }
    let (mut window, mut rows) = (Window::trailing(cx, base, indices, cx.ty(value), alignment)?, Rows::of(cx, value)?);
    window.first.nontemporal = nontemporal;
    for index in 0..rows.shape.row_count() {
        let row = rows.row(cx, index)?;
        window.row(cx, index)?.write(cx, None, row)?;
    }
    Ok(Outcome::Replaced)
}

fn lower_masked_load(cx: &mut Lowering, op: vector::MaskedLoad) -> Result<Outcome> {
    let (expands, mut passthru) = (cx.op().is::<vector::ExpandLoad>(), Rows::of(cx, op.passthru)?);
    let shape = passthru.shape;
    let (mut mask, window) =
        (Rows::like(cx, op.mask, &shape)?, Window::trailing(cx, op.base, op.indices, shape.ty, op.alignment)?);
    let result = shape.build(cx, |cx, index| {
        let (access, mask, passthru) = (window.row(cx, index)?, mask.row(cx, index)?, passthru.row(cx, index)?);
        if expands { access.expand(cx, mask, passthru) } else { access.read(cx, Some(mask), Some(passthru)) }
    })?;
    cx.replace(&[result])
}

fn lower_masked_store(cx: &mut Lowering, op: vector::MaskedStore) -> Result<Outcome> {
    let (compresses, mut value) = (cx.op().is::<vector::CompressStore>(), Rows::of(cx, op.value)?);
    let shape = value.shape;
    let (mut mask, window) =
        (Rows::like(cx, op.mask, &shape)?, Window::trailing(cx, op.base, op.indices, shape.ty, op.alignment)?);
    for index in 0..shape.row_count() {
        let (access, mask, row) = (window.row(cx, index)?, mask.row(cx, index)?, value.row(cx, index)?);
        if compresses { access.compress(cx, mask, row)? } else { access.write(cx, Some(mask), row)? }
    }
    Ok(Outcome::Replaced)
}

/// A row of offsets that LLVM, which takes them as signed, reads rightly.
fn offsets_row(cx: &mut Lowering, offsets: &mut Rows, index: usize) -> Result<Value> {
    let (ctx, row) = (cx.ctx, offsets.row(cx, index)?);
    if offsets.shape.ty.lane(ctx).is_unsigned(ctx) {
        return cx.resize(row, offsets.shape.row.with_element(ctx, Type::INDEX), false);
    }
    Ok(row)
}

pub fn gather(cx: &mut Lowering, op: vector::Gather, outer_mask: Option<Value>) -> Result<Value> {
    let access = Window::trailing(cx, op.base, op.indices, cx.result_type(), op.alignment)?.first;
    let (shape, mut passthru) = (access.shape, Rows::of(cx, op.passthru)?);
    let (mut offsets, mut mask) = (Rows::like(cx, op.offsets, &shape)?, Rows::like(cx, op.mask, &shape)?);
    let mut outer_mask = outer_mask.map(|mask| Rows::of(cx, mask)).transpose()?;
    shape.build(cx, |cx, index| {
        let (own, outer) = (mask.row(cx, index)?, outer_mask.as_mut().map(|mask| mask.row(cx, index)).transpose()?);
        let (mask, offsets) = (both(cx, Some(own), outer)?, offsets_row(cx, &mut offsets, index)?);
        let passthru = passthru.row(cx, index)?;
        access.gather(cx, offsets, mask, Some(passthru))
    })
}

fn lower_scatter(cx: &mut Lowering, op: vector::Scatter) -> Result<Outcome> {
    let access = Window::trailing(cx, op.base, op.indices, cx.ty(op.value), op.alignment)?.first;
    ensure!(cx.result_types().is_empty(), "this op has no meaning, as a scatter to a memref gives no tensor");
    let (shape, mut value) = (access.shape, Rows::of(cx, op.value)?);
    let (mut offsets, mut mask) = (Rows::like(cx, op.offsets, &shape)?, Rows::like(cx, op.mask, &shape)?);
    for index in 0..shape.row_count() {
        let (mask, offsets) = (mask.row(cx, index)?, offsets_row(cx, &mut offsets, index)?);
        let row = value.row(cx, index)?;
        access.scatter(cx, offsets, Some(mask), row)?;
    }
    Ok(Outcome::Replaced)
}

/// Why the rows of a memref of vectors do not lie as those of a memref of scalars do, if they do not.
fn padding_of(cx: &mut Lowering, memref: Type) -> Result<Option<&'static str>> {
    let (ctx, shape) = (cx.ctx, Shape::of(cx, memref.element_or_self(cx.ctx))?);
    let width = cx.convert(shape.element)?.bit_width(ctx).unwrap_or(64);
    let is_one_row = shape.row_count() == 1 && memref.element_count(ctx) == Some(1);
    let is_packed = width >= 8 && width.is_power_of_two();
    Ok(if !is_packed && (shape.length > 1 || (width > 128 && !is_one_row)) {
        Some("a vector packs such elements bit to bit, while a memref pads each")
    } else if shape.length.count_ones() != 1 && !is_one_row {
        Some("each row of a vector is padded to a power of two")
    } else {
        None
    })
}

fn lower_type_cast(cx: &mut Lowering, op: vector::TypeCast) -> Result<Outcome> {
    let types = [cx.ty(op.source), cx.result_type()];
    let elements = types.map(|memref| memref.element_or_self(cx.ctx));
    let [from, to] = [Shape::of(cx, elements[0])?, Shape::of(cx, elements[1])?];
    if from.is_scalable != to.is_scalable {
        return cx.refuse(MIXED_SCALES);
    }
    let has_same_rows = from.length == to.length && elements.iter().all(|ty| ty.as_vector(cx.ctx).is_some());
    for memref in types.into_iter().filter(|_| !has_same_rows) {
        if memref.element_or_self(cx.ctx).as_vector(cx.ctx).is_some()
            && let Some(reason) = padding_of(cx, memref)?
        {
            return cx.refuse(format_args!(
                "the elements of these memrefs do not line up, as {reason}: use `vector.load` and `vector.store`"
            ));
        }
    }
    let source = cx.descriptor(op.source)?;
    // The type tells the sizes and the strides, so any values will do for them.
    let known: Values = smallvec![source.offset; cx.result_type().shape(cx.ctx).map_or(0, <[i64]>::len)];
    let result = cx.memref_from(cx.result_type(), &Descriptor { sizes: known.clone(), strides: known, ..source })?;
    cx.replace(&[result])
}
