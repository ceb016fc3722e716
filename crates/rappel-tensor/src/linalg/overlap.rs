//! Whether the memrefs of a structured op overlap, so that its turns must keep their order.

use rappel_core::limits;
use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::linalg::{Structured, is_structured};
use rappel_dialects::memref;
use rappel_passes::Rewriter;

use crate::build::{compare, is_argument, metadata, size_of};

/// An op that would need more memrefs compared is taken to overlap.
const MOST_PAIRS: usize = 1024;

/// Builds an `i1` for the op in hand, whose body writes nothing: whether turns that differ in an index of every output
/// leave each other's elements alone. `None` if they surely do not, or it cannot be told.
pub fn turns_are_apart(rw: &mut Rewriter, op: &Structured) -> Result<Option<Value>> {
    let Some(pairs) = doubtful_pairs(rw, op) else { return Ok(None) };
    are_apart(rw, op.outputs(), &pairs, false)
}

/// Builds an `i1`: whether no two elements of an output are one, and no pair of memrefs shares any memory. That can be
/// told of strided memrefs of plain numbers, but for some of `index` unless that `has_wide_index`, of 64 bits.
pub fn are_apart(
    rw: &mut Rewriter,
    outputs: &[Value],
    pairs: &[[Value; 2]],
    has_wide_index: bool,
) -> Result<Option<Value>> {
    let mut all = rw.int(Type::I1, 1);
    for &output in outputs {
        if rw.ty(output).as_memref(rw.ctx).is_some_and(|ty| ty.layout.is_some()) {
            let Some(layout) = Layout::of(rw, output)? else { return Ok(None) };
            let is_distinct = layout.has_distinct_elements(rw)?;
            all = rw.integer(IntOp::And, all, is_distinct)?;
        }
    }
    let mut extents = HashMap::<Value, Option<Extent>>::new();
    for &pair in pairs {
        for memref in pair {
            if !extents.contains_key(&memref) {
                extents.insert(memref, Extent::of(rw, memref, has_wide_index)?);
            }
        }
        let [Some(a), Some(b)] = pair.map(|memref| extents[&memref]) else { return Ok(None) };
        for is_outside in [a.starts_outside(rw, b)?, b.starts_outside(rw, a)?] {
            all = rw.integer(IntOp::And, all, is_outside)?;
        }
    }
    Ok(Some(all))
}

/// Each output with each other memref of the op that may share its buffer. `None` if that is no matter of addresses.
fn doubtful_pairs(rw: &Rewriter, op: &Structured) -> Option<Vec<[Value; 2]>> {
    let is_used = op.used_operands(rw.body());
    let operand = |position: usize| (op.operands[position], Some(op.maps[position]));
    let inputs = (0..op.input_count).filter(|&position| is_used[position]).map(operand);
    let loaded = loaded_by_body(rw)?.into_iter().map(|memref| (memref, None));
    let mut others: Vec<_> = inputs.chain(loaded).filter(|&(value, _)| rw.ty(value).is_memref(rw.ctx)).collect();
    if op.outputs().len() * (others.len() + op.outputs().len()) > MOST_PAIRS {
        return None;
    }
    let mut pairs = Vec::new();
    for (output, map) in (op.input_count..op.operands.len()).map(operand) {
        for &(other, other_map) in &others {
            if other == output && other_map != map {
                return None;
            }
            let is_apart = Origin::of(rw, output).is_apart_from(Origin::of(rw, other));
            if other != output && !is_apart && !pairs.contains(&[output, other]) {
                pairs.push([output, other]);
            }
        }
        others.push((output, map));
    }
    Some(pairs)
}

/// The memrefs that the body of the op in hand reads by itself. `None` if some are not known before the op runs.
fn loaded_by_body(rw: &Rewriter) -> Option<Values> {
    let (mut pending, mut loaded) = (Vec::from_iter(rw.op().children()), Values::new());
    while let Some(inner) = pending.pop() {
        if is_structured(inner.def()) {
            return None;
        }
        for access in inner.accesses().filter(|access| access.effect == Effect::Read) {
            loaded.push(access.on.filter(|&value| !rw.is_defined_within(value, rw.op().id))?);
        }
        pending.extend(inner.children());
    }
    Some(loaded)
}

/// What a memref is a view of.
#[derive(Clone, Copy)]
pub enum Origin {
    Allocation(Value),
    Global(Name),
    Argument,
    Unknown,
}

impl Origin {
    pub fn of(rw: &Rewriter, view: Value) -> Self {
        let root = rw.viewed_through(view, limits::NESTING as usize);
        match rw.maker(root) {
            Some(op) if op.is::<memref::Alloc>() || op.is::<memref::Alloca>() => Self::Allocation(root),
            Some(op) => op.get::<memref::GetGlobal>().map_or(Self::Unknown, |global| Self::Global(global.name)),
            None if is_argument(rw, root) => Self::Argument,
            None => Self::Unknown,
        }
    }

    /// Whether the two surely share no memory.
    pub fn is_apart_from(self, other: Self) -> bool {
        match (self, other) {
            (Self::Allocation(a), Self::Allocation(b)) => a != b,
            (Self::Global(a), Self::Global(b)) => a != b,
            (Self::Allocation(_), other) | (other, Self::Allocation(_)) => !matches!(other, Self::Unknown),
            _ => false,
        }
    }
}

/// Where a strided memref's elements are, counted in elements.
struct Layout {
    offset: Value,
    /// The stride and the last index of each dimension, with the strides that are likeliest to be short first.
    dimensions: Vec<[Value; 2]>,
}

impl Layout {
    fn of(rw: &mut Rewriter, memref: Value) -> Result<Option<Self>> {
        let Some(known) = rw.ty(memref).as_memref(rw.ctx).and_then(|ty| ty.strides(rw.ctx)) else { return Ok(None) };
        let (rank, one, parts) = (known.strides.len(), rw.int(Type::INDEX, 1), metadata(rw, memref)?);
        let part =
            |rw: &mut Rewriter, known, at: usize| if known == DYNAMIC { parts[at] } else { rw.int(Type::INDEX, known) };
        let (mut order, mut dimensions) = (Vec::from_iter((0..rank).rev()), Vec::new());
        if !known.strides.contains(&DYNAMIC) {
            order.sort_by_key(|&dim| known.strides[dim].abs());
        }
        for dim in order {
            let size = size_of(rw, memref, dim)?;
            dimensions.push([part(rw, known.strides[dim], 2 + rank + dim), rw.sub(size, one)?]);
        }
        Ok(Some(Self { offset: part(rw, known.offset, 1), dimensions }))
    }

    /// Each stride that is taken must clear all that those before it reach.
    fn has_distinct_elements(&self, rw: &mut Rewriter) -> Result<Value> {
        let (zero, mut all) = (rw.int(Type::INDEX, 0), rw.int(Type::I1, 1));
        let mut reach = zero;
        for &[stride, last] in &self.dimensions {
            let length = magnitude(rw, stride)?;
            let is_single = compare(rw, CmpIPredicate::Eq, last, zero)?;
            let clears = compare(rw, CmpIPredicate::Ult, reach, length)?;
            all = rw.integer(IntOp::Or, is_single, clears).and_then(|holds| rw.integer(IntOp::And, all, holds))?;
            reach = rw.mul(length, last).and_then(|own| rw.add(reach, own))?;
        }
        Ok(all)
    }
}

fn magnitude(rw: &mut Rewriter, value: Value) -> Result<Value> {
    let zero = rw.int(Type::INDEX, 0);
    rw.sub(zero, value).and_then(|negated| rw.integer(IntOp::MaxS, value, negated))
}

/// The bytes that a memref's elements lie within.
#[derive(Clone, Copy)]
struct Extent {
    start: Value,
    length: Value,
}

impl Extent {
    /// `None` if it depends on the target.
    fn of(rw: &mut Rewriter, source: Value, has_wide_index: bool) -> Result<Option<Self>> {
        let Some(ty) = rw.ty(source).as_memref(rw.ctx) else { return Ok(None) };
        // An `index` may be narrower, which does no harm as long as there is no offset or falling stride.
        let has_size = has_wide_index || ty.element != Type::INDEX || ty.layout.is_none();
        let is_known = |bytes: &usize| bytes.is_power_of_two() && has_size;
        let Some(bytes) = ty.element.dense_size(rw.ctx).filter(is_known) else { return Ok(None) };
        let Some(layout) = Layout::of(rw, source)? else { return Ok(None) };
        let [zero, one, bytes] = [0, 1, bytes as i64].map(|number| rw.int(Type::INDEX, number));
        let (mut first, mut count) = (layout.offset, one);
        for [stride, last] in layout.dimensions {
            let reach = rw.mul(stride, last)?;
            first = rw.integer(IntOp::MinS, reach, zero).and_then(|below| rw.add(first, below))?;
            count = magnitude(rw, reach).and_then(|more| rw.add(count, more))?;
        }
        let (base, skipped) = (rw.emit(memref::ExtractAlignedPointerAsIndex { source })?, rw.mul(first, bytes)?);
        Ok(Some(Self { start: rw.add(base, skipped)?, length: rw.mul(count, bytes)? }))
    }

    /// The distance wraps around, so this holds good where an `index` has only the low bits of an address.
    fn starts_outside(self, rw: &mut Rewriter, other: Self) -> Result<Value> {
        let distance = rw.sub(self.start, other.start)?;
        compare(rw, CmpIPredicate::Uge, distance, other.length)
    }
}
