//! Transfers. The block is moved with its dimensions in the order that they have in memory, which is also the mask's
//! order, so that rows are contiguous if they can be. Permuting and broadcasting is done in registers.

use rappel_dialects::llvm::{self, ICmpPredicate, NoWrap};
use rappel_dialects::vector::{self, dimensions, integers, vector_of, vector_with};

use super::access::{Window, distance};
use super::masks::{blend, both, is_within, lanes_below, only_if, or_all_set};
use super::rows::*;
use crate::affine::intervals::interval_of;
use crate::memref::element_alignment;
use crate::prelude::*;

/// What a read and a write have in common.
struct Transfer<'o> {
    base: Value,
    indices: &'o [Value],
    map: AffineMap<'o>,
    in_bounds: Attr,
    masks: [Option<Value>; 2],
}

/// The block of the memref that a transfer moves.
struct Block<'a> {
    /// The vector's dimension for each of the block's.
    order: SmallVec<[usize; 4]>,
    shape: Shape<'a>,
    strides: Values,
    /// For each dimension that may run out of bounds: how many elements the memref has left.
    bounds: SmallVec<[Option<Value>; 4]>,
    /// For each such dimension whose index may be negative: how many places lie before the memref's start.
    leads: SmallVec<[Option<Value>; 4]>,
    masks: SmallVec<[Rows<'a>; 1]>,
    /// The memref's element type, if that is a vector with dimensions.
    vector_element: Option<Type>,
}

impl<'a> Block<'a> {
    fn of(cx: &mut Lowering<'a>, op: &Transfer, vector: &Shape<'a>) -> Result<Self> {
        let (ctx, element) = (cx.ctx, cx.ty(op.base).element_or_self(cx.ctx));
        cx.convert(cx.ty(op.base))?;
        let (all, inner) = (dimensions(vector_of(ctx, vector.ty)), vector_of(ctx, element));
        let is_suffix = inner.element == vector.ty.lane(ctx) && all[op.map.results.len()..] == dimensions(inner)[..];
        ensure!(
            is_suffix,
            "this op has no meaning, as `{}` is not made of `{}`",
            ctx.show(vector.ty),
            ctx.show(element)
        );
        let masks = op.masks.iter().flatten().map(|&mask| Rows::of(cx, mask)).collect::<Result<SmallVec<_>>>()?;
        let mut order = vector::mask_dimensions(ctx, op.map);
        // Only a last dimension can be scalable.
        order.sort_by_key(|&dimension| all[dimension].1);
        let shape = match order.iter().copied().eq(0..all.len()) {
            true => *vector,
            false => Shape::of(cx, vector_with(ctx, order.iter().map(|&dimension| all[dimension]), inner.element))?,
        };
        let (descriptor, in_bounds) = (cx.descriptor(op.base)?, integers(ctx, op.in_bounds));
        let (mut strides, mut bounds, mut leads) = (Values::new(), SmallVec::new(), SmallVec::new());
        for &dimension in &order {
            let along = op.map.results[dimension].as_dim(ctx).unwrap_or(0) as usize;
            strides.push(descriptor.strides[along]);
            let (index, zero, is_checked) = (op.indices[along], cx.index(0), in_bounds[dimension] == 0);
            bounds.push(is_checked.then(|| cx.sub(descriptor.sizes[along], index)).transpose()?);
            let least = cx.known_int(index).or_else(|| Some(interval_of(cx, index)?.least));
            leads.push((is_checked && least < Some(0)).then(|| cx.sub(zero, index)).transpose()?);
        }
        Ok(Self {
            order,
            shape,
            strides,
            bounds,
            leads,
            masks,
            vector_element: Some(element).filter(|_| inner.rank() > 0),
        })
    }

    /// For each of the vector's dimensions, the stride within the block. It is 0 for one that is broadcast.
    fn strides_along(&self, vector: &Shape) -> Numbers {
        let mut strides: Numbers = smallvec![0; vector.outer.len() + 1];
        self.order.iter().zip(self.shape.strides()).for_each(|(&dimension, stride)| strides[dimension] = stride);
        strides
    }

    fn lanes_in_bounds(&self, cx: &mut Lowering) -> Result<Option<Value>> {
        let before_end = lanes_below(cx, &self.shape, self.bounds.last().copied().flatten())?;
        let Some(lead) = self.leads.last().copied().flatten() else { return Ok(before_end) };
        let before_start = lanes_below(cx, &self.shape, Some(lead))?;
        let (lhs, rhs) = (or_all_set(cx, before_start, self.shape.row), or_all_set(cx, None, self.shape.row));
        let after_start = cx.shared(llvm::Xor { lhs, rhs }, cx.ty(lhs))?;
        both(cx, before_end, Some(after_start))
    }

    /// Whether a position in the block's first dimensions lies within the memref.
    fn holds(&self, cx: &mut Lowering, position: &[i64]) -> Result<Option<Value>> {
        let mut condition = is_within(cx, position, &self.bounds)?;
        for (&place, &lead) in position.iter().zip(&self.leads) {
            let Some(rhs) = lead else { continue };
            let lhs = cx.index(place);
            let has_started = cx.shared(llvm::ICmp { predicate: ICmpPredicate::Sge, lhs, rhs }, Type::I1)?;
            condition = both(cx, condition, Some(has_started))?;
        }
        Ok(condition)
    }

    /// Whether a row is moved at all, and which of its lanes are. At most one of the two is given.
    fn row_guard(&mut self, cx: &mut Lowering, index: usize, mut lanes: Option<Value>) -> Result<[Option<Value>; 2]> {
        let condition = self.holds(cx, &position(index, self.shape.outer))?;
        for mask in &mut self.masks {
            let row = mask.row(cx, index)?;
            lanes = both(cx, lanes, Some(row))?;
        }
        Ok(match lanes {
            Some(lanes) => [None, Some(only_if(cx, condition, lanes)?)],
            None => [condition, None],
        })
    }

    /// For a memref of vectors: whether each element of the block is moved, and its address.
    fn elements(&mut self, cx: &mut Lowering, op: &Transfer, element: Type) -> Result<Vec<(Option<Value>, Value)>> {
        let (sizes, start) = (self.shape.sizes(), cx.element_address(op.base, op.indices, false)?);
        let locate = |index| {
            let position = position(index, &sizes);
            let mut condition = self.holds(cx, &position)?;
            for mask in &mut self.masks {
                let is_set = mask.element(cx, index as i64)?;
                condition = both(cx, condition, Some(is_set))?;
            }
            let count = distance(cx, &position, &self.strides)?;
            Ok((condition, cx.offset_address(start, count, element, NoWrap::NONE)?))
        };
        (0..sizes.iter().product::<i64>() as usize).map(locate).collect()
    }
}

/// Runs `access` if the condition holds, and gives what it gives, or else `otherwise`.
fn guarded(
    cx: &mut Lowering,
    condition: Option<Value>,
    otherwise: Option<Value>,
    access: impl Fn(&mut Lowering) -> Result<Option<Value>>,
) -> Result<Option<Value>> {
    let Some(condition) = condition else { return access(cx) };
    let ty = otherwise.map(|value| cx.ty(value));
    let results = cx.if_else(condition, ty.as_slice(), &mut |cx, holds| {
        Ok(if holds { access(cx)? } else { otherwise }.into_iter().collect())
    })?;
    Ok(results.first().copied())
}

pub fn read(
    cx: &mut Lowering,
    op: vector::TransferRead,
    outer_mask: Option<Value>,
    passthru: Option<Value>,
) -> Result<Value> {
    let vector::TransferRead { base, indices, padding, mask, permutation_map: map, in_bounds } = op;
    let (op, to) = (Transfer { base, indices, map, in_bounds, masks: [mask, outer_mask] }, Shape::of_result(cx)?);
    let mut block = Block::of(cx, &op, &to)?;
    let (shape, strides) = (block.shape, block.strides_along(&to));
    let result = if let Some(element) = block.vector_element {
        let (mut elements, alignment) = (Vec::new(), element_alignment(cx, element, None)?);
        for (condition, address) in block.elements(cx, &op, element)? {
            let load = llvm::Load { address, alignment, ..default() };
            let value = guarded(cx, condition, Some(padding), |cx| cx.emit_as(load, element).map(Some))?;
            elements.push(cx.parts(value.unwrap_or(padding))?);
        }
        to.build(cx, |_, index| {
            let rows = &elements[offset(&position(index, to.outer), &strides) as usize];
            Ok(rows[index % rows.len()])
        })?
    } else {
        let padding = Rows::of(cx, padding)?.element(cx, 0)?;
        let (padding, lanes) = (splat(cx, padding, shape.row)?, block.lanes_in_bounds(cx)?);
        let window = Window::new(cx, base, indices, shape, block.strides.clone())?;
        let value = shape.build(cx, |cx, index| {
            let ([condition, mask], access) = (block.row_guard(cx, index, lanes)?, window.row(cx, index)?);
            let row =
                guarded(cx, condition, Some(padding), |cx| access.read(cx, mask, mask.and(Some(padding))).map(Some))?;
            Ok(row.unwrap_or(padding))
        })?;
        Rows::of(cx, value)?.remap(cx, &to, 0, &strides)?
    };
    let (Some(mask), Some(passthru)) = (outer_mask, passthru) else { return Ok(result) };
    let lanes = Shape::of(cx, to.ty.with_element(cx.ctx, Type::I1))?;
    let mask = Rows::of(cx, mask)?.remap(cx, &lanes, 0, &strides)?;
    blend(cx, mask, result, passthru)
}

pub fn write(cx: &mut Lowering, op: vector::TransferWrite, outer_mask: Option<Value>) -> Result<()> {
    let vector::TransferWrite { value, base, indices, mask, permutation_map: map, in_bounds } = op;
    let (op, mut rows) = (Transfer { base, indices, map, in_bounds, masks: [mask, outer_mask] }, Rows::of(cx, value)?);
    let mut block = Block::of(cx, &op, &rows.shape)?;
    let (shape, from) = (block.shape, rows.shape.strides());
    let strides: Numbers = block.order.iter().map(|&dimension| from[dimension]).collect();
    if let Some(element) = block.vector_element {
        let (inner, alignment) = (Shape::of(cx, element)?, element_alignment(cx, element, None)?);
        for (index, (condition, address)) in block.elements(cx, &op, element)?.into_iter().enumerate() {
            let value = rows.remap(cx, &inner, offset(&position(index, &shape.sizes()), &strides), &inner.strides())?;
            let store = llvm::Store { value, address, alignment, ..default() };
            guarded(cx, condition, None, |cx| cx.effect(store).map(|()| None))?;
        }
        return Ok(());
    }
    let value = rows.remap(cx, &shape, 0, &strides)?;
    let (mut rows, lanes) = (Rows::of(cx, value)?, block.lanes_in_bounds(cx)?);
    let window = Window::new(cx, base, indices, shape, block.strides.clone())?;
    for index in 0..shape.row_count() {
        let ([condition, mask], access) = (block.row_guard(cx, index, lanes)?, window.row(cx, index)?);
        let row = rows.row(cx, index)?;
        guarded(cx, condition, None, |cx| access.write(cx, mask, row).map(|()| None))?;
    }
    Ok(())
}
