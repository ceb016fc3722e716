//! Memref ops in terms of simpler ones. The width of `index` and the allocator are left to the pass that lowers those.

use rappel_core::limits::NESTING;
use rappel_dialects::arith::{self, CmpIPredicate};
use rappel_dialects::index_list::{self, Mixed};
use rappel_dialects::memref::{self, groups};
use rappel_dialects::scf;

use crate::prelude::*;

const ZERO: Mixed = Mixed::Static(0);
const ONE: Mixed = Mixed::Static(1);

pub fn register_views(table: &mut Patterns) {
    table.add(expand_subview);
    table.add(expand_expansion);
    table.add(expand_collapse);
    table.add(resolve_dim);
}

/// Where a memref's elements lie in the buffer of `base`.
struct Layout {
    base: Value,
    offset: Mixed,
    sizes: Vec<Mixed>,
    strides: Vec<Mixed>,
}

impl Layout {
    /// `None` unless both `source` and the result of the op in hand are strided.
    fn of(cx: &mut Lowering, source: Value) -> Result<Option<Self>> {
        let (Some((ty, known)), Some(_)) = (strided(cx, cx.ty(source)), strided(cx, cx.result_type())) else {
            return Ok(None);
        };
        let mut types = vec![Type::INDEX; 2 + 2 * ty.rank()];
        types[0] = cx.ctx.ty(TypeKind::MemRef(MemRefType { shape: &[], layout: None, ..ty }));
        let parts = cx.build(memref::ExtractStridedMetadata { source }, &types)?;
        let (sizes, strides) = parts[2..].split_at(ty.rank());
        let dynamic = |values: &[Value]| values.iter().copied().map(Mixed::Dynamic).collect();
        let layout =
            Self { base: parts[0], offset: Mixed::Dynamic(parts[1]), sizes: dynamic(sizes), strides: dynamic(strides) };
        Ok(Some(layout.knowing(ty, &known)))
    }

    /// With the numbers that a type fixes in the place of values.
    fn knowing(mut self, ty: MemRefType, known: &Strides) -> Self {
        let entries = [&mut self.offset].into_iter().chain(&mut self.sizes).chain(&mut self.strides);
        let numbers = [&known.offset].into_iter().chain(ty.shape).chain(&known.strides);
        entries
            .zip(numbers)
            .filter(|(_, number)| **number != DYNAMIC)
            .for_each(|(entry, &number)| *entry = Mixed::Static(number));
        self
    }

    /// Replaces the op in hand by a view with this layout.
    fn replace(self, cx: &mut Lowering) -> Result<Outcome> {
        let Some((ty, known)) = strided(cx, cx.result_type()) else { bail!("the result must be a strided memref") };
        let view = self.knowing(ty, &known).build(cx, cx.result_type())?;
        cx.replace(&[view])
    }

    fn build(self, cx: &mut Lowering, ty: Type) -> Result<Value> {
        let Some((memref, known)) = strided(cx, ty) else { bail!("the result must be a strided memref") };
        // MLIR wants a value wherever the type has a `?`.
        let mut split = |entries: &[Mixed], numbers: &[i64]| {
            let entry = |(&entry, &number): (&Mixed, _)| {
                if number == DYNAMIC { Mixed::Dynamic(entry.value(cx)) } else { entry }
            };
            index_list::split(entries.iter().zip(numbers).map(entry))
        };
        let (static_offsets, offsets) = &split(&[self.offset], &[known.offset]);
        let (static_sizes, sizes) = &split(&self.sizes, memref.shape);
        let (static_strides, strides) = &split(&self.strides, &known.strides);
        let source = self.base;
        cx.emit_as(
            memref::ReinterpretCast { source, offsets, sizes, strides, static_offsets, static_sizes, static_strides },
            ty,
        )
    }
}

fn strided<'a>(cx: &Lowering<'a>, ty: Type) -> Option<(MemRefType<'a>, Strides)> {
    let memref = ty.as_memref(cx.ctx)?;
    Some((memref, memref.strides(cx.ctx)?))
}

fn add(cx: &mut Lowering, lhs: Mixed, rhs: Mixed) -> Result<Mixed> {
    match (lhs, rhs) {
        (ZERO, other) | (other, ZERO) => Ok(other),
        (Mixed::Static(a), Mixed::Static(b)) => Ok(Mixed::Static(a.wrapping_add(b))),
        _ => {
            let (lhs, rhs) = (lhs.value(cx), rhs.value(cx));
            cx.emit(arith::AddI { lhs, rhs, ..default() }).map(Mixed::Dynamic)
        }
    }
}

fn mul(cx: &mut Lowering, lhs: Mixed, rhs: Mixed) -> Result<Mixed> {
    match (lhs, rhs) {
        (ONE, other) | (other, ONE) => Ok(other),
        (ZERO, _) | (_, ZERO) => Ok(ZERO),
        (Mixed::Static(a), Mixed::Static(b)) => Ok(Mixed::Static(a.wrapping_mul(b))),
        _ => {
            let (lhs, rhs) = (lhs.value(cx), rhs.value(cx));
            cx.emit(arith::MulI { lhs, rhs, ..default() }).map(Mixed::Dynamic)
        }
    }
}

/// The strides of contiguous dimensions, of which the last has the stride `innermost`.
fn nested_strides(cx: &mut Lowering, sizes: &[Mixed], innermost: Mixed) -> Result<Vec<Mixed>> {
    let mut strides = vec![innermost; sizes.len()];
    for dim in (1..sizes.len()).rev() {
        strides[dim - 1] = mul(cx, strides[dim], sizes[dim])?;
    }
    Ok(strides)
}

fn expand_subview(cx: &mut Lowering, op: memref::Subview) -> Result<Outcome> {
    let Some(source) = Layout::of(cx, op.source)? else { return Ok(Outcome::Declined) };
    let [offsets, sizes, steps] =
        [(op.static_offsets, op.offsets), (op.static_sizes, op.sizes), (op.static_strides, op.strides)]
            .map(|(numbers, values)| index_list::entries(numbers, values).collect::<Vec<_>>());
    let mut view = Layout { sizes: Vec::new(), strides: Vec::new(), ..source };
    for (dim, is_kept) in op.kept_dims(cx.ctx, cx.ty(op.source), cx.result_type()).into_iter().enumerate() {
        view.offset = mul(cx, offsets[dim], source.strides[dim]).and_then(|shift| add(cx, view.offset, shift))?;
        if is_kept {
            view.sizes.push(sizes[dim]);
            view.strides.push(mul(cx, source.strides[dim], steps[dim])?);
        }
    }
    view.replace(cx)
}

/// The size of a subview may be an affine symbol, which that of its replacement could not be.
fn resolve_dim(cx: &mut Lowering, op: memref::Dim) -> Result<Outcome> {
    let size = || {
        let makers = std::iter::successors(cx.op().definition_of(op.source), |maker| {
            maker.definition_of(maker.get::<memref::Cast>()?.value)
        });
        let maker = makers.take(NESTING as usize).last()?;
        let (view, dim) = (maker.get::<memref::Subview>()?, usize::try_from(cx.known_int(op.index)?).ok()?);
        index_list::entries(maker.result_types()[0].shape(cx.ctx)?, view.sizes).nth(dim)
    };
    let Some(size) = size() else { return Ok(Outcome::Declined) };
    let size = size.value(cx);
    cx.replace(&[size])
}

fn expand_expansion(cx: &mut Lowering, op: memref::ExpandShape) -> Result<Outcome> {
    let Some(source) = Layout::of(cx, op.source)? else { return Ok(Outcome::Declined) };
    let sizes: Vec<_> = index_list::entries(op.static_output_shape, op.output_shape).collect();
    let mut strides = Vec::new();
    for (group, &stride) in groups(cx.ctx, op.reassociation).zip(&source.strides) {
        strides.extend(nested_strides(cx, &sizes[group], stride)?);
    }
    // A source of rank 0 has no groups.
    strides.resize(sizes.len(), ONE);
    Layout { sizes, strides, ..source }.replace(cx)
}

fn expand_collapse(cx: &mut Lowering, op: memref::CollapseShape) -> Result<Outcome> {
    let Some(source) = Layout::of(cx, op.source)? else { return Ok(Outcome::Declined) };
    let (mut sizes, mut strides) = (Vec::new(), Vec::new());
    for group in groups(cx.ctx, op.reassociation) {
        sizes.push(source.sizes[group.clone()].iter().try_fold(ONE, |product, &size| mul(cx, product, size))?);
        // The stride of a dimension of size 1 means nothing, so the innermost of the others counts.
        let mut stride = None;
        for dim in group {
            stride = Some(match (stride, source.sizes[dim]) {
                (Some(outer), ONE) => outer,
                (Some(outer), Mixed::Dynamic(lhs)) => {
                    let [rhs, true_value, false_value] = [ONE, outer, source.strides[dim]].map(|entry| entry.value(cx));
                    let condition = cx.emit(arith::CmpI { predicate: CmpIPredicate::Eq, lhs, rhs })?;
                    Mixed::Dynamic(cx.emit(arith::Select { condition, true_value, false_value })?)
                }
                _ => source.strides[dim],
            });
        }
        strides.push(stride.unwrap_or(ONE));
    }
    Layout { sizes, strides, ..source }.replace(cx)
}

/// A reshape to an unknown rank has no simpler form, and stays.
pub fn expand_reshape(cx: &mut Lowering, op: memref::Reshape) -> Result<Outcome> {
    let Some((result, _)) = strided(cx, cx.result_type()) else { return Ok(Outcome::Declined) };
    let size = |(dim, &size)| {
        if size != DYNAMIC {
            return Ok(Mixed::Static(size));
        }
        let indices = &[cx.index(dim)];
        let value = cx.emit(memref::Load { memref: op.shape, indices, ..default() })?;
        let is_index = cx.ty(value) == Type::INDEX;
        if is_index { Ok(value) } else { cx.emit_as(arith::IndexCastUI { value }, Type::INDEX) }.map(Mixed::Dynamic)
    };
    let sizes = (0..).zip(result.shape).map(size).collect::<Result<Vec<_>>>()?;
    let strides = nested_strides(cx, &sizes, ONE)?;
    Layout { base: op.source, offset: ZERO, sizes, strides }.replace(cx)
}

/// A buffer that does not grow stays where it is, unless it may lack the alignment that is asked for.
pub fn expand_realloc<const FREES: bool>(cx: &mut Lowering, op: memref::Realloc) -> Result<Outcome> {
    let ty = cx.result_type();
    let Some((result, _)) = strided(cx, ty) else { return Ok(Outcome::Declined) };
    let Some(old) = Layout::of(cx, op.source)? else { return Ok(Outcome::Declined) };
    let size = op.size.map_or(Mixed::Static(result.shape[0]), Mixed::Dynamic);
    let (lhs, rhs) = (size.value(cx), old.sizes[0].value(cx));
    let grows = cx.emit(arith::CmpI { predicate: CmpIPredicate::Ugt, lhs, rhs })?;
    let start_of = |base, size| Layout { base, offset: ZERO, sizes: vec![size], strides: vec![ONE] };
    let moved = |cx: &mut Lowering| {
        let new = cx.emit_as(memref::Alloc { sizes: op.size.as_slice(), symbols: &[], alignment: op.alignment }, ty)?;
        let kept = Mixed::Dynamic(cx.emit(arith::MinUI { lhs, rhs })?);
        let flat = cx.ctx.ty(TypeKind::MemRef(MemRefType { shape: &[DYNAMIC], ..result }));
        let (source, target) = (start_of(op.source, kept).build(cx, flat)?, start_of(new, kept).build(cx, flat)?);
        cx.effect(memref::Copy { source, target })?;
        FREES.then(|| cx.effect(memref::Dealloc { memref: op.source })).transpose().map(|_| new)
    };
    if op.alignment.is_some() {
        return moved(cx).and_then(|new| cx.replace(&[new]));
    }
    let mut arm = |value: &dyn Fn(&mut Lowering) -> Result<Value>| {
        cx.new_region(scf::If::DEF, &[], |cx, _| value(cx).and_then(|value| cx.effect(scf::Yield { values: &[value] })))
    };
    let (then, otherwise) = (arm(&moved)?, arm(&|cx| start_of(op.source, size).build(cx, ty))?);
    let results = cx.build_around(scf::If { condition: grows, then, otherwise }, &[ty])?;
    cx.replace(&results)
}
