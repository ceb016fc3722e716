//! Making vectors from their parts, and taking them apart.

use rappel_dialects::llvm::{self, ICmpPredicate, intrinsics};
use rappel_dialects::{index_list, vector};

use super::rows::*;
use crate::driver::TALL;
use crate::prelude::*;

pub fn register(table: &mut Patterns) {
    table.add(lower_broadcast);
    table.add(lower_extract);
    table.add(lower_insert);
    table.add(lower_to_elements);
    table.add(lower_from_elements);
    table.add(lower_step);
    table.add(lower_vscale);
}

fn lower_broadcast(cx: &mut Lowering, op: vector::Broadcast) -> Result<Outcome> {
    let to = Shape::of_result(cx)?;
    if cx.ty(op.source).as_vector(cx.ctx).is_none() {
        let row = splat(cx, op.source, to.row)?;
        let result = to.build(cx, |_, _| Ok(row))?;
        return cx.replace(&[result]);
    }
    let mut source = Rows::of(cx, op.source)?;
    let from = source.shape;
    let mut strides: Numbers = smallvec![0; to.outer.len() - from.outer.len()];
    strides.extend(from.outer.iter().zip(from.strides()).map(|(&size, stride)| if size == 1 { 0 } else { stride }));
    strides.push((from.length > 1 || from.is_scalable).into());
    let result = source.remap(cx, &to, 0, &strides)?;
    cx.replace(&[result])
}

/// Where the rows that a position names may lie.
struct Place {
    /// The first row of each candidate, and whether it is the one. There is no condition if all indices are known.
    candidates: SmallVec<[(usize, Option<Value>); 1]>,
    row_count: usize,
    /// The lane, if the position names one element.
    lane: Option<Value>,
}

/// `None` if the position is known to give poison.
fn place(cx: &mut Lowering, shape: &Shape, numbers: &[i64], values: &[Value]) -> Result<Option<Place>> {
    let mut place = Place { candidates: smallvec![(0, None)], row_count: shape.row_count(), lane: None };
    for (dimension, entry) in index_list::entries(numbers, values).enumerate() {
        let index = entry.value(cx);
        let known = cx.known_int(index);
        let Some(&size) = shape.outer.get(dimension) else {
            place.lane = Some(index);
            return Ok(Some(place).filter(|_| known != Some(vector::POISON_INDEX)));
        };
        place.row_count /= size as usize;
        if known.is_some_and(|known| !(0..size).contains(&known)) {
            return Ok(None);
        }
        let mut candidates = SmallVec::new();
        for number in known.map_or(0..size, |known| known..known + 1) {
            let constant = cx.index(number);
            let is_it = known.is_none().then(|| cx.compare(ICmpPredicate::Eq, index, constant)).transpose()?;
            for &(first, condition) in &place.candidates {
                let first = first + number as usize * place.row_count;
                candidates.push((first, super::masks::both(cx, condition, is_it)?));
            }
        }
        place.candidates = candidates;
    }
    if numbers.is_empty() && shape.ty.shape(cx.ctx) == Some(&[]) {
        place.lane = Some(cx.index(0));
    }
    Ok(Some(place))
}

impl Place {
    /// Selects among the candidates, which takes no more instructions than storing them would, and no stack.
    fn row(&self, cx: &mut Lowering, source: &mut Rows, index: usize) -> Result<Value> {
        let mut row = source.row(cx, self.candidates[0].0 + index)?;
        for &(first, condition) in &self.candidates[1..] {
            let other = source.row(cx, first + index)?;
            row = condition.map_or(Ok(other), |condition| cx.select(condition, other, row))?;
        }
        Ok(row)
    }
}

/// A position's indices, if it chooses among so many rows that a select for each is too much code.
fn wide_choice(cx: &mut Lowering, shape: &Shape, numbers: &[i64], values: &[Value]) -> Option<Values> {
    if shape.row_count() <= TALL || shape.is_scalable {
        return None;
    }
    let indices = index_list::values(cx, numbers, values);
    let unknown = indices.iter().zip(shape.outer).filter(|&(&index, _)| cx.known_int(index).is_none());
    (unknown.map(|(_, size)| size).product::<i64>() as usize > TALL).then_some(indices)
}

/// Where a position lies in a copy of its vector.
struct Spot {
    whole: Value,
    /// Of the rows that it names, or of the row that holds its lane.
    address: Value,
    ty: Type,
    lane: Option<Value>,
}

/// Copies a vector to the stack for as long as `work` takes.
fn through_stack<'a>(
    cx: &mut Lowering<'a>,
    shape: &Shape,
    vector: Value,
    indices: &[Value],
    work: impl FnOnce(&mut Lowering<'a>, Spot) -> Result<Value>,
) -> Result<Value> {
    let (ctx, count, element) = (cx.ctx, cx.index(1), cx.convert(shape.ty)?);
    let pointer = cx.emit_as(intrinsics::StackSave {}, cx.pointer)?;
    let whole = cx.emit_as(llvm::Alloca { count, element, alignment: None, inalloca: false }, cx.pointer)?;
    cx.store(vector, whole)?;
    let mut spot = Spot { whole, address: whole, ty: shape.ty, lane: indices.get(shape.outer.len()).copied() };
    for (&lhs, size) in indices.iter().zip(shape.outer) {
        // An index that is out of range spoils only the result.
        let rhs = cx.index(size - 1);
        let index = cx.emit_as(intrinsics::UMin { lhs, rhs }, Type::INDEX)?;
        spot.ty = vector::vector_of(ctx, spot.ty).without_leading(ctx, 1);
        spot.address = cx.offset_address(spot.address, index, spot.ty, llvm::NoWrap::NONE)?;
    }
    let result = work(cx, spot)?;
    cx.effect(intrinsics::StackRestore { pointer }).map(|()| result)
}

fn replace_with_poison(cx: &mut Lowering) -> Result<Outcome> {
    let poison = cx.poison(cx.result_type())?;
    cx.replace(&[poison])
}

fn lower_extract(cx: &mut Lowering, op: vector::Extract) -> Result<Outcome> {
    let (mut source, to) = (Rows::of(cx, op.source)?, Shape::of_result(cx)?);
    if let Some(indices) = wide_choice(cx, &source.shape, op.static_position, op.dynamic_position) {
        let result = through_stack(cx, &source.shape, op.source, &indices, |cx, spot| {
            let part = cx.load(spot.address, spot.ty)?;
            if spot.lane.is_none() && to.ty.as_vector(cx.ctx).is_some() {
                return Rows::of(cx, part)?.remap(cx, &to, 0, &to.strides());
            }
            let lane = spot.lane.unwrap_or_else(|| cx.index(0));
            extract_lane(cx, part, lane).and_then(|element| to.pack(cx, &[element]))
        })?;
        return cx.replace(&[result]);
    }
    let Some(place) = place(cx, &source.shape, op.static_position, op.dynamic_position)? else {
        return replace_with_poison(cx);
    };
    // One element may be asked for as a vector of one, and a vector of one as an element.
    let result = if place.lane.is_none() && to.ty.as_vector(cx.ctx).is_some() {
        to.build(cx, |cx, index| place.row(cx, &mut source, index))?
    } else {
        let (lane, length) = (place.lane.unwrap_or_else(|| cx.index(0)), source.shape.length);
        let element = match (&place.candidates[..], cx.known_int(lane).filter(|lane| (0..length).contains(lane))) {
            (&[(row, _)], Some(lane)) => source.element(cx, row as i64 * length + lane)?,
            _ => place.row(cx, &mut source, 0).and_then(|row| extract_lane(cx, row, lane))?,
        };
        to.pack(cx, &[element])?
    };
    cx.replace(&[result])
}

fn lower_insert(cx: &mut Lowering, op: vector::Insert) -> Result<Outcome> {
    let (ctx, mut value, mut dest) = (cx.ctx, Rows::of(cx, op.value)?, Rows::of(cx, op.dest)?);
    let shape = dest.shape;
    check_same_lanes(
        ctx,
        value.shape.ty,
        vector::vector_of(ctx, shape.ty).without_leading(ctx, op.static_position.len()),
    )?;
    if let Some(indices) = wide_choice(cx, &shape, op.static_position, op.dynamic_position) {
        let result = through_stack(cx, &shape, op.dest, &indices, |cx, spot| {
            let new = match spot.lane {
                Some(lane) => cx.load(spot.address, spot.ty).and_then(|old| insert_lane(cx, old, lane, op.value))?,
                None => op.value,
            };
            cx.store(new, spot.address).and_then(|()| cx.load(spot.whole, shape.ty))
        })?;
        return cx.replace(&[result]);
    }
    let Some(place) = place(cx, &shape, op.static_position, op.dynamic_position)? else {
        return replace_with_poison(cx);
    };
    let mut changes = Vec::new();
    for index in 0..place.row_count {
        let new = match place.lane {
            Some(lane) => place.row(cx, &mut dest, 0).and_then(|old| insert_lane(cx, old, lane, op.value))?,
            None => value.row(cx, index)?,
        };
        for &(first, condition) in &place.candidates {
            let row = match condition {
                Some(condition) => dest.row(cx, first + index).and_then(|old| cx.select(condition, new, old))?,
                None => new,
            };
            changes.push((first + index, row));
        }
    }
    let result = shape.with_rows(cx, op.dest, &changes)?;
    cx.replace(&[result])
}

fn lower_to_elements(cx: &mut Lowering, op: vector::ToElements) -> Result<Outcome> {
    let (mut source, count) = (Rows::of(cx, op.source)?, cx.op().result_types().len() as i64);
    ensure!(!source.shape.is_scalable, "{MIXED_SCALES}");
    let elements = (0..count).map(|offset| source.element(cx, offset)).collect::<Result<Values>>()?;
    cx.replace(&elements)
}

fn lower_from_elements(cx: &mut Lowering, op: vector::FromElements) -> Result<Outcome> {
    let result = Shape::of_result(cx)?.pack(cx, op.elements)?;
    cx.replace(&[result])
}

fn lower_step(cx: &mut Lowering, _: vector::Step) -> Result<Outcome> {
    let result = Shape::of_result(cx)?.steps(cx, Type::INDEX)?;
    cx.replace(&[result])
}

fn lower_vscale(cx: &mut Lowering, _: vector::Vscale) -> Result<Outcome> {
    cx.replace_with(intrinsics::VScale {})
}
