//! Packed masks, which change the size of their lanes only if they must.

use rappel_llvm::{BinaryOp, CastOp, IntPredicate, Operation, Type};

use crate::function::Result;
use crate::function::split::{Kind, Splitter, Val, Vals};
use crate::function::steps::{Class, Part};

/// Above the index of any lane, and far within 32 bits.
const PAST_INDICES: i32 = 1 << 29;

impl Splitter<'_> {
    /// The mask that a packed vector of integers stands for, whose lanes have all bits set or none.
    pub fn mask_of(&mut self, lanes: Val) -> Result<Val> {
        let ty = self.vector_type(self.lane_count(lanes.ty), Type::I1);
        let mask = self.with_lanes_of(lanes, 4)?.as_type(ty);
        self.tables.origins.masks.insert((ty, mask.first, mask.count), lanes);
        Ok(mask)
    }

    /// A packed mask as integers of so many bytes.
    pub fn mask_as(&mut self, mask: Val, bytes: u32) -> Result<Val> {
        let count = self.lane_count(mask.ty);
        match self.tables.origins.masks.get(&(mask.ty, mask.first, mask.count)) {
            Some(&lanes) if lanes.ty == self.integers_type(count, bytes) => Ok(lanes),
            _ => self.with_lanes_of(mask.as_type(self.integers_type(count, 4)), bytes),
        }
    }

    /// Truncates packed integers, or extends them with their signs.
    fn with_lanes_of(&mut self, lanes: Val, bytes: u32) -> Result<Val> {
        let op = if self.width_of(lanes.ty.lane(self.llvm)) < 8 * bytes { CastOp::SExt } else { CastOp::Trunc };
        self.cast_to(op, self.integers_type(self.lane_count(lanes.ty), bytes), lanes)
    }

    /// `None` unless there is a shorter way to the operation's result than the general one.
    pub(super) fn cheaper_mask(&mut self, operation: Operation, ty: Type, operands: &[Val]) -> Result<Option<Val>> {
        match (operation, operands) {
            (Operation::Binary(op @ (BinaryOp::And | BinaryOp::Or | BinaryOp::Xor)), &[a, b]) => {
                self.combined(op, a, b)
            }
            (Operation::ICmp(predicate), &[a, b]) if self.is_known(a) => self.indices_against(predicate, ty, a, b),
            (Operation::ICmp(predicate), &[a, b]) if self.is_known(b) => {
                self.indices_against(predicate.swapped(), ty, b, a)
            }
            _ => Ok(None),
        }
    }

    /// Masks from comparisons with lanes of one size are combined in such lanes.
    fn combined(&mut self, op: BinaryOp, a: Val, b: Val) -> Result<Option<Val>> {
        let origin = |mask: Val| self.tables.origins.masks.get(&(mask.ty, mask.first, mask.count)).map(|of| of.ty);
        let ty = match (origin(a), origin(b)) {
            (Some(one), Some(other)) if one == other => one,
            (Some(one), None) if self.is_known(b) => one,
            (None, Some(other)) if self.is_known(a) => other,
            _ => return Ok(None),
        };
        let bytes = self.lane_width(ty) / 8;
        let (a, b) = (self.mask_as(a, bytes)?, self.mask_as(b, bytes)?);
        let lanes = self.apply(op, a, b)?;
        self.mask_of(lanes).map(Some)
    }

    /// The mask for a loop's last round compares small constants with one bound. Once that is clamped, 32 bits do.
    fn indices_against(&mut self, predicate: IntPredicate, ty: Type, indices: Val, bounds: Val) -> Result<Option<Val>> {
        use IntPredicate::*;
        let Some(shape) = self.packed(bounds.ty).filter(|shape| shape.lane == Kind::Int(64)) else { return Ok(None) };
        let (element, each) = (bounds.ty.lane(self.llvm), shape.lanes_per_part());
        let origin = |at: u32| self.tables.origins.lanes.get(&(self.nth_part(bounds, at / each), at % each, element));
        let Some(&bound) = origin(0).filter(|&first| (1..shape.count).all(|at| origin(at) == Some(first))) else {
            return Ok(None);
        };
        let lanes: Vals = self.lanes(indices)?.iter().map(|lane| lane.as_type(Type::I32)).collect();
        if !lanes.iter().all(|lane| self.known(lane.part()).is_some_and(|at| (0..PAST_INDICES.into()).contains(&at))) {
            return Ok(None);
        }
        let is_inside = self.compare(Ult, 64, bound, Part::small(PAST_INDICES));
        let is_negative = if predicate.is_signed() { self.compare(Slt, 64, bound, Part::ZERO) } else { Part::ZERO };
        let outside = self.select(Class::I32, is_negative, Part::small(-1), Part::small(PAST_INDICES));
        let bound = Val::one(Type::I32, self.select(Class::I32, is_inside, bound, outside));
        let both = [self.of_lanes(self.integers_type(shape.count, 4), &lanes)?, self.splat(shape.count, bound)?];
        self.operate(Operation::ICmp(predicate.with_sign(true)), ty, &both).map(Some)
    }
}
