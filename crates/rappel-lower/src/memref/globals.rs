//! Global buffers. One with the identity layout is nested arrays, and any other is one flat array.

use rappel_dialects::llvm::{self, Linkage, NoWrap};
use rappel_dialects::{index_list, memref};

use super::allocation::{Extent, UNKNOWN_LAYOUT, at_least_natural};
use super::{ranked, replace_with_buffer};
use crate::arith::constants::{size_in_bytes, to_dense};
use crate::prelude::*;

/// From this many elements on, the exporter is told that it may write a constant as bytes.
const RAW_DATA_COUNT: i64 = 1 << 10;
/// The most bytes that a sparse or strided initial value is spread over.
const MOST_SPREAD: u64 = 1 << 28;

pub fn register(table: &mut Patterns) {
    table.add(lower_global);
    table.add(lower_get_global);
}

/// How many elements a global holds, and how many of them lie below its aligned pointer.
fn measure(cx: &mut Lowering, memref: MemRefType, alignment: Option<i64>) -> Result<Option<(i64, i64)>> {
    let sizes = index_list::values(cx, memref.shape, &[]);
    let Some(extent) = Extent::of(cx, memref, &sizes)? else { return Ok(None) };
    let padding = extent.padding(cx, alignment)?;
    let count = cx.add(padding, extent.above)?;
    let Some(both) = cx.known_int(count).filter(|&count| count >= 0).zip(cx.known_int(padding)) else {
        bail!("this global has more elements than an `index` can count");
    };
    Ok(Some(both))
}

fn lower_get_global(cx: &mut Lowering, op: memref::GetGlobal) -> Result<Outcome> {
    let (memref, pointer) = (ranked(cx, cx.result_type()), cx.data_pointer_type(cx.result_type())?);
    let global = cx.symbols.get(op.name).and_then(OpRef::get::<memref::Global>);
    let alignment = global.and_then(|global| global.alignment);
    let Some((_, padding)) = measure(cx, memref, alignment)? else { return cx.refuse(UNKNOWN_LAYOUT) };
    let (start, padding) = (cx.shared(llvm::AddressOf { symbol: op.name }, pointer)?, cx.index(padding));
    let (aligned, sizes) =
        (cx.offset_address(start, padding, memref.element, NoWrap::NONE)?, index_list::values(cx, memref.shape, &[]));
    let allocated = match cx.options.host {
        None => start,
        Some(_) if global.is_some_and(|global| global.constant) => {
            let value = cx.int(Type::I64, crate::CONSTANT_MARK as i64);
            cx.emit_as(llvm::IntToPtr { value, ..default() }, pointer)?
        }
        Some(_) => cx.zero(pointer)?,
    };
    replace_with_buffer(cx, [allocated, aligned], sizes)
}

fn lower_global(cx: &mut Lowering, op: memref::Global) -> Result<Outcome> {
    let (ctx, memref) = (cx.ctx, ranked(cx, op.ty));
    if let Err(error) = cx.convert(op.ty) {
        return if cx.options.is_complete { Err(error) } else { Ok(Outcome::Declined) };
    }
    let Some((count, padding)) = measure(cx, memref, op.alignment)? else { return cx.refuse(UNKNOWN_LAYOUT) };
    let shape = if memref.layout.is_none() { memref.shape } else { &[count] };
    let ty = shape.iter().rev().fold(cx.convert(memref.element)?, |inner, &size| llvm::array(ctx, size as u64, inner));
    let elements = op.initial_value.filter(|&value| value != Attr::UNIT && count > 0);
    let value = elements.map(|elements| initial_value(cx, elements, memref, shape, padding)).transpose()?;
    let initializer = match op.initial_value.is_some() && value.is_none() {
        true => cx.new_region(llvm::Global::DEF, &[], |cx, _| {
            cx.emit_as(llvm::Undef {}, ty).and_then(|value| cx.effect(llvm::Return { value: Some(value) }))
        })?,
        false => cx.body.new_region(),
    };
    // A declaration names a buffer that is defined elsewhere, whatever its visibility.
    let is_external =
        op.initial_value.is_none() || op.sym_visibility.is_none_or(|visibility| visibility.is(ctx, "public"));
    let global = llvm::Global {
        sym_name: op.sym_name,
        ty,
        value,
        is_constant: op.constant,
        linkage: if is_external { Linkage::External } else { Linkage::Private },
        alignment: at_least_natural(cx, op.alignment, memref.element)?,
        addr_space: llvm::address_space(ctx, cx.data_pointer_type(op.ty)?).unwrap_or(0),
        initializer,
        ..default()
    };
    let mut state = OpState::of(ctx, global, cx.loc);
    if cx.options.optimises && value.is_some() && count >= RAW_DATA_COUNT {
        state.set_attr(ctx, llvm::RAW_DATA, Attr::UNIT)?;
    }
    cx.build_state(&mut state)?;
    cx.replace(&[])
}

/// The elements as the llvm dialect takes them, for an array of this shape. Large ones are copied only if they change.
fn initial_value(cx: &mut Lowering, elements: Attr, memref: MemRefType, shape: &[i64], padding: i64) -> Result<Attr> {
    let (ctx, element) = (cx.ctx, memref.element);
    let is_plain = memref.layout.is_none() && !shape.is_empty() && cx.convert(element)? == element;
    let mut elements = match elements.kind(ctx) {
        AttrKind::DenseResource { .. } if is_plain => return Ok(elements),
        AttrKind::Sparse { ty, .. } if element.dense_size(ctx).is_some() => {
            spread_length(ctx, ty).and_then(|_| to_dense(ctx, elements))?
        }
        _ => to_dense(ctx, elements)?,
    };
    if let Some((dense, layout)) = elements.as_dense(ctx).zip(memref.layout.and(memref.strides(ctx))) {
        let ty = ctx.tensor_type(shape, element);
        let place = |index| position(index, memref.shape, &layout) + padding;
        elements = if dense.is_splat(ctx) {
            ctx.dense(ty, dense.bytes.into())
        } else {
            spread(ctx, ty, dense, (0..dense.count(ctx) as i64).map(place))?
        };
    }
    let converted = cx.convert_attr(elements)?;
    Ok(converted.as_dense(ctx).filter(|_| shape.is_empty()).map_or(converted, |dense| dense.element(ctx, 0)))
}

/// Where a layout puts the element that has this index in row-major order.
fn position(mut index: i64, shape: &[i64], layout: &Strides) -> i64 {
    let mut position = layout.offset;
    for (size, stride) in shape.iter().zip(&layout.strides).rev() {
        (position, index) = (position.wrapping_add((index % size).wrapping_mul(*stride)), index / size);
    }
    position
}

/// The bytes that a sparse or strided initial value takes.
fn spread_length(ctx: &Context, ty: Type) -> Result<usize> {
    match size_in_bytes(ctx, ty) {
        Some(length @ ..=MOST_SPREAD) => Ok(length as usize),
        _ => bail!("a sparse or strided initial value may take at most {MOST_SPREAD} bytes"),
    }
}

/// Dense elements of type `ty` that are zero but for `values`, which go to `places`. At one place, the first counts.
fn spread(ctx: &Context, ty: Type, values: Dense, places: impl Iterator<Item = i64>) -> Result<Attr> {
    let (size, mut bytes) = (values.element_size(ctx), vec![0; spread_length(ctx, ty)?]);
    for (index, place) in places.collect::<Vec<_>>().into_iter().enumerate().rev() {
        let Some(cell) = bytes.chunks_exact_mut(size).nth(place as usize) else {
            bail!("an element of the initial value lies outside the global")
        };
        cell.copy_from_slice(values.element_bytes(ctx, index));
    }
    Ok(ctx.dense(ty, bytes))
}
