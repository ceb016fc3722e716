//! Vectors as lists of rows, and the making of one row from the lanes of others.
//!
//! Here a vector of rank 0 is one row of one lane, and integers are signless. An element's *offset* is its number in
//! row-major order, for which a scalable row counts its least length.

use rappel_core::limits;
use rappel_dialects::llvm::{self, intrinsics};
use rappel_dialects::vector::{dimensions, vector_of};

use crate::driver::TALL;
use crate::prelude::*;
pub(crate) use crate::types::{Numbers, position};

/// A row of more lanes than this is spared constants and shuffle masks of its own length, which are spelled at each use.
const LONG: usize = 64;

/// Why ops that MLIR's verifier lets through are refused.
pub const MIXED_SCALES: &str = "this op has no meaning, as it takes a scalable dimension for a fixed one";

#[derive(Clone, Copy)]
pub struct Shape<'a> {
    pub ty: Type,
    /// All sizes but the last.
    pub outer: &'a [i64],
    pub length: i64,
    pub is_scalable: bool,
    pub element: Type,
    pub row: Type,
}

impl<'a> Shape<'a> {
    pub fn of(cx: &mut Lowering<'a>, ty: Type) -> Result<Self> {
        let (ctx, vector, most) = (cx.ctx, vector_of(cx.ctx, ty), limits::VECTOR_ELEMENTS);
        cx.convert(ty)?;
        let fits = vector.rank() == 0 || ty.element_count(ctx).is_some_and(|count| count <= most);
        ensure!(fits, "`{}` has more than {most} elements, which is the limit", ctx.show(ty));
        let (&length, outer) = vector.shape.split_last().unwrap_or((&1, &[]));
        let (is_scalable, element) = (vector.is_scalable(), signless(ctx, vector.element));
        let is_row = vector.rank() == 1 && element == vector.element;
        let row = if is_row { ty } else { row_type(ctx, length, is_scalable, element) };
        Ok(Self { ty, outer, length, is_scalable, element, row })
    }

    pub fn of_result(cx: &mut Lowering<'a>) -> Result<Self> {
        Self::of(cx, cx.result_type())
    }

    pub fn row_count(&self) -> usize {
        self.outer.iter().product::<i64>() as usize
    }

    pub fn is_long(&self) -> bool {
        self.length > LONG as i64
    }

    pub fn sizes(&self) -> Numbers {
        self.outer.iter().copied().chain([self.length]).collect()
    }

    /// The difference in offset between neighbours along each dimension.
    pub fn strides(&self) -> Numbers {
        Strides::row_major(&self.sizes()).strides[..].into()
    }

    /// The vector whose rows `make` gives.
    pub fn build(
        &self,
        cx: &mut Lowering<'a>,
        mut make: impl FnMut(&mut Lowering<'a>, usize) -> Result<Value>,
    ) -> Result<Value> {
        let rows = (0..self.row_count()).map(|index| make(cx, index)).collect::<Result<Values>>()?;
        cx.join(self.ty, &rows)
    }

    /// `vector`, which has this shape, with the rows of these numbers replaced.
    pub fn with_rows(&self, cx: &mut Lowering, vector: Value, changes: &[(usize, Value)]) -> Result<Value> {
        if self.row_count() > TALL.max(2 * changes.len()) {
            let insert = |whole, &(index, row): &_| cx.insert_value(whole, &position(index, self.outer), row);
            return changes.iter().try_fold(vector, insert);
        }
        let mut rows = cx.parts(vector)?;
        changes.iter().for_each(|&(index, row)| rows[index] = row);
        cx.join(self.ty, &rows)
    }

    /// The vector of these elements, or the one element if this is no vector.
    pub fn pack(&self, cx: &mut Lowering<'a>, elements: &[Value]) -> Result<Value> {
        if self.ty.as_vector(cx.ctx).is_none() {
            return cx.as_type(elements[0], self.ty);
        }
        self.build(cx, |cx, index| {
            let elements = &elements[index * self.length as usize..][..self.length as usize];
            let number = |&value| cx.constant_of(value).filter(|_| cx.ty(value) == self.element);
            if let Some(numbers) = elements.iter().map(number).collect::<Option<Vec<_>>>() {
                return Ok(cx.constant(cx.ctx.dense_of(self.row, numbers)));
            }
            let mut row = cx.poison(self.row)?;
            for (lane, &value) in (0..).zip(elements) {
                let position = cx.index(lane);
                row = insert_lane(cx, row, position, value)?;
            }
            Ok(row)
        })
    }

    /// The number of lanes in a row, as an `index`.
    pub fn lane_count(&self, cx: &mut Lowering) -> Result<Value> {
        let length = cx.index(self.length);
        if !self.is_scalable {
            return Ok(length);
        }
        let scale = cx.shared(intrinsics::VScale {}, Type::INDEX)?;
        cx.mul(scale, length)
    }

    /// Calls `visit` with each lane's number from `first` on, and with the values that the last call gave.
    pub fn for_lanes(
        &self,
        cx: &mut Lowering<'a>,
        first: i64,
        inits: &[Value],
        mut visit: impl FnMut(&mut Lowering<'a>, Value, &[Value]) -> Result<Values>,
    ) -> Result<Values> {
        if self.is_scalable {
            let (lower, upper) = (cx.index(first), self.lane_count(cx)?);
            return cx.for_loop(lower, upper, inits, &mut visit);
        }
        (first..self.length).try_fold(inits.into(), |carried: Values, lane| {
            let lane = cx.index(lane);
            visit(cx, lane, &carried)
        })
    }

    /// A row of 0, 1, 2 and so on, each of type `element`.
    pub fn steps(&self, cx: &mut Lowering, element: Type) -> Result<Value> {
        let (ctx, ty) = (cx.ctx, self.row.with_element(cx.ctx, element));
        if self.is_scalable || self.is_long() {
            return cx.shared(intrinsics::StepVector {}, ty);
        }
        Ok(cx.constant(ctx.dense_of(ty, (0..self.length).map(|lane| ctx.int(element, lane)))))
    }
}

pub fn signless(ctx: &Context, element: Type) -> Type {
    element.integer_width(ctx).map_or(element, |width| ctx.integer_type(width))
}

pub fn row_type(ctx: &Context, length: i64, is_scalable: bool, element: Type) -> Type {
    VectorType { shape: &[length], scalable: &[is_scalable], element }.intern(ctx)
}

pub fn offset(position: &[i64], strides: &[i64]) -> i64 {
    position.iter().zip(strides).map(|(place, stride)| place * stride).sum()
}

pub fn check_same_lanes(ctx: &Context, a: Type, b: Type) -> Result<()> {
    let agree = dimensions(vector_of(ctx, a)) == dimensions(vector_of(ctx, b));
    ensure!(agree, "this op has no meaning, as `{}` and `{}` differ in shape", ctx.show(a), ctx.show(b));
    Ok(())
}

/// A vector whose rows are made when they are first asked for.
pub struct Rows<'a> {
    pub shape: Shape<'a>,
    value: Value,
    rows: HashMap<usize, Value>,
    /// What [`Rows::strided`] gave, by its start and stride.
    gathered: HashMap<(i64, i64), Value>,
}

impl<'a> Rows<'a> {
    pub fn of(cx: &mut Lowering<'a>, value: Value) -> Result<Self> {
        Ok(Self { shape: Shape::of(cx, cx.ty(value))?, value, rows: default(), gathered: default() })
    }

    /// As [`Rows::of`], for a vector that must have a lane for each of another's.
    pub fn like(cx: &mut Lowering<'a>, value: Value, other: &Shape) -> Result<Self> {
        check_same_lanes(cx.ctx, cx.ty(value), other.ty)?;
        Self::of(cx, value)
    }

    /// A scalar is one row of one lane.
    pub fn row(&mut self, cx: &mut Lowering, index: usize) -> Result<Value> {
        if self.shape.ty.as_vector(cx.ctx).is_none() {
            return splat(cx, self.value, self.shape.row);
        }
        if self.shape.outer.is_empty() {
            return cx.as_type(self.value, self.shape.row);
        }
        if let Some(&row) = self.rows.get(&index) {
            return Ok(row);
        }
        let row = cx.part(self.value, index)?;
        let row = cx.as_type(row, self.shape.row)?;
        self.rows.insert(index, row);
        Ok(row)
    }

    /// The row that holds an offset, and its lane there.
    pub fn lane(&mut self, cx: &mut Lowering, offset: i64) -> Result<(Value, i32)> {
        Ok((self.row(cx, (offset / self.shape.length) as usize)?, (offset % self.shape.length) as i32))
    }

    pub fn element(&mut self, cx: &mut Lowering, offset: i64) -> Result<Value> {
        if self.shape.ty.as_vector(cx.ctx).is_none() {
            return cx.as_type(self.value, self.shape.element);
        }
        if let Some(number) = known_element(cx, self.value, offset) {
            let number = cx.constant(number);
            return cx.as_type(number, self.shape.element);
        }
        let (row, lane) = self.lane(cx, offset)?;
        let lane = cx.index(lane.into());
        extract_lane(cx, row, lane)
    }

    /// A row as long as `like`'s, of the elements at `start`, `start + stride` and so on. Each call must have the
    /// same `like`.
    pub fn strided(&mut self, cx: &mut Lowering, start: i64, stride: i64, like: &Shape) -> Result<Value> {
        let Shape { length, is_scalable, element, .. } = self.shape;
        let is_in_order = stride == 1 || (length == 1 && !is_scalable);
        if (length, is_scalable) == (like.length, like.is_scalable) && start % length == 0 && is_in_order {
            return self.row(cx, (start / length) as usize);
        }
        if let Some(&row) = self.gathered.get(&(start, stride)) {
            return Ok(row);
        }
        ensure!(!is_scalable && (stride == 0 || !like.is_scalable), "{MIXED_SCALES}");
        let ty = like.row.with_element(cx.ctx, element);
        let row = if like.is_scalable || self.shape.ty.as_vector(cx.ctx).is_none() {
            let value = self.element(cx, start)?;
            splat(cx, value, ty)?
        } else {
            let lanes = (0..like.length).map(|lane| self.lane(cx, start + lane * stride).map(Some));
            let lanes = lanes.collect::<Result<Lanes>>()?;
            assemble(cx, &lanes, ty)?
        };
        self.gathered.insert((start, stride), row);
        Ok(row)
    }

    /// The vector whose element at each position is this one's at `start`, plus that position times `strides`.
    pub fn remap(&mut self, cx: &mut Lowering<'a>, to: &Shape<'a>, start: i64, strides: &[i64]) -> Result<Value> {
        if to.ty == self.shape.ty && to.row_count() > TALL && start == 0 && *strides == *to.strides() {
            return Ok(self.value);
        }
        let along_row = strides.get(to.outer.len()).copied().unwrap_or(0);
        to.build(cx, |cx, index| self.strided(cx, start + offset(&position(index, to.outer), strides), along_row, to))
    }
}

/// An element of a constant. Taking it here keeps LLVM IR from spelling the whole constant for each.
fn known_element(cx: &Lowering, vector: Value, offset: i64) -> Option<Attr> {
    let dense = cx.constant_of(vector)?.as_dense(cx.ctx)?;
    ((offset as u64) < dense.count(cx.ctx)).then(|| dense.element(cx.ctx, offset as usize))
}

pub fn extract_lane(cx: &mut Lowering, vector: Value, position: Value) -> Result<Value> {
    if let Some(number) = cx.known_int(position).and_then(|lane| known_element(cx, vector, lane)) {
        return Ok(cx.constant(number));
    }
    cx.emit(llvm::ExtractElement { vector, position })
}

pub fn insert_lane(cx: &mut Lowering, vector: Value, position: Value, value: Value) -> Result<Value> {
    cx.emit(llvm::InsertElement { vector, value, position })
}

/// A row with `value` in each lane.
pub fn splat(cx: &mut Lowering, value: Value, row: Type) -> Result<Value> {
    let VectorType { shape, scalable, element } = vector_of(cx.ctx, row);
    let value = cx.as_type(value, element)?;
    if let Some(number) = cx.constant_of(value) {
        return Ok(cx.splat(row, number));
    }
    let (vector, position) = (cx.shared(llvm::Poison {}, row)?, cx.index(0));
    let first = cx.shared(llvm::InsertElement { vector, value, position }, row)?;
    if shape == [1] && scalable == [false] {
        return Ok(first);
    }
    let mask: SmallVec<[i32; 32]> = smallvec![0; shape[0] as usize];
    cx.shared(llvm::ShuffleVector { lhs: first, rhs: vector, mask: &mask }, row)
}

/// For each lane of a new row: the row and the lane that it comes from, or `None` for poison.
pub type Lanes = SmallVec<[Option<(Value, i32)>; 16]>;

/// A row that holds some of the wanted lanes: for each, where it is wanted and where it is.
struct Piece {
    row: Value,
    lanes: SmallVec<[(usize, i32); 16]>,
}

/// Makes a row of fixed length with a balanced tree of shuffles, one for each source after the first.
pub fn assemble(cx: &mut Lowering, lanes: &[Option<(Value, i32)>], ty: Type) -> Result<Value> {
    let number = |lane: &Option<(Value, i32)>| lane.and_then(|(row, lane)| known_element(cx, row, lane.into()));
    if let Some(numbers) = lanes.iter().map(number).collect::<Option<Vec<_>>>() {
        return Ok(cx.constant(cx.ctx.dense_of(ty, numbers)));
    }
    let wanted = lanes.iter().enumerate().filter_map(|(place, lane)| lane.map(|(row, lane)| (row, place, lane)));
    let mut wanted: SmallVec<[_; 16]> = wanted.collect();
    wanted.sort_unstable();
    let groups = wanted.chunk_by(|a, b| a.0 == b.0);
    let mut pieces: SmallVec<[Piece; 2]> = groups
        .map(|group| Piece { row: group[0].0, lanes: group.iter().map(|&(_, place, lane)| (place, lane)).collect() })
        .collect();
    pieces.sort_unstable_by_key(|piece| piece.lanes[0].0);
    // Shuffled beside a shorter row, a long one would need a mask of its own length, however few lanes it gives.
    if pieces.len() > 1 {
        for piece in &mut pieces {
            if length_of(cx, piece.row) as usize > LONG.max(2 * lanes.len()) {
                piece.row = shuffle(cx, piece.row, None, &piece.lanes.iter().map(|lane| lane.1).collect::<Vec<_>>())?;
                piece.lanes.iter_mut().zip(0..).for_each(|(lane, at)| lane.1 = at);
            }
        }
    }
    while pieces.len() > 2 {
        let mut merged = SmallVec::new();
        for pair in pieces.chunks(2) {
            let (lhs, rhs, lanes) = side_by_side(cx, pair)?;
            let row = shuffle(cx, lhs, rhs, &lanes.iter().map(|lane| lane.1).collect::<Vec<_>>())?;
            merged.push(Piece { row, lanes: lanes.iter().map(|lane| lane.0).zip(0..).collect() });
        }
        pieces = merged;
    }
    if pieces.is_empty() {
        return cx.poison(ty);
    }
    let (lhs, rhs, sources) = side_by_side(cx, &pieces)?;
    let mut mask: SmallVec<[i32; 32]> = smallvec![-1; lanes.len()];
    sources.into_iter().for_each(|(place, lane)| mask[place] = lane);
    shuffle(cx, lhs, rhs, &mask)
}

/// One or two pieces as the operands of a shuffle, which must be equally long.
#[allow(clippy::type_complexity)]
fn side_by_side(cx: &mut Lowering, pieces: &[Piece]) -> Result<(Value, Option<Value>, SmallVec<[(usize, i32); 16]>)> {
    let [first, second] = pieces else { return Ok((pieces[0].row, None, pieces[0].lanes.clone())) };
    let longest = length_of(cx, first.row).max(length_of(cx, second.row));
    let mut widen = |row| {
        let length = length_of(cx, row);
        if length == longest {
            return Ok(row);
        }
        let mask: SmallVec<[i32; 32]> = (0..longest).map(|lane| if lane < length { lane } else { -1 }).collect();
        shuffle(cx, row, None, &mask)
    };
    let lanes = first.lanes.iter().copied().chain(second.lanes.iter().map(|&(place, lane)| (place, longest + lane)));
    Ok((widen(first.row)?, Some(widen(second.row)?), lanes.collect()))
}

fn length_of(cx: &Lowering, row: Value) -> i32 {
    vector_of(cx.ctx, cx.ty(row)).shape[0] as i32
}

fn shuffle(cx: &mut Lowering, lhs: Value, rhs: Option<Value>, mask: &[i32]) -> Result<Value> {
    if mask.iter().copied().eq(0..length_of(cx, lhs)) {
        return Ok(lhs);
    }
    let ty = cx.ctx.vector_type(&[mask.len() as i64], cx.ty(lhs).lane(cx.ctx));
    let rhs = rhs.map_or_else(|| cx.shared(llvm::Poison {}, cx.ty(lhs)), Ok)?;
    cx.emit_as(llvm::ShuffleVector { lhs, rhs, mask }, ty)
}
