//! Integer arithmetic that folds constants and identities, and reuses what was computed before.

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, ICmpPredicate, Overflow};

use crate::Lowering;

#[derive(Clone, Copy, PartialEq, Eq)]
#[doc(hidden)]
pub enum IntOp {
    Add,
    Sub,
    Mul,
}

/// Operands are integers of one width, or vectors of them; `index` mixes with the integer that it becomes. The result has
/// the type of the left one.
impl Lowering<'_> {
    /// The result, if it takes no instruction.
    #[doc(hidden)]
    pub fn fold(&mut self, op: IntOp, lhs: Value, rhs: Value) -> Result<Option<Value>> {
        let ty = self.ty(lhs);
        let same = match (op, self.known_int(lhs), self.known_int(rhs)) {
            (IntOp::Add, Some(a), Some(b)) => return Ok(a.checked_add(b).map(|sum| self.int(ty, sum))),
            (IntOp::Sub, Some(a), Some(b)) => return Ok(a.checked_sub(b).map(|difference| self.int(ty, difference))),
            (IntOp::Mul, Some(a), Some(b)) => return Ok(a.checked_mul(b).map(|product| self.int(ty, product))),
            (IntOp::Add | IntOp::Sub, _, Some(0)) | (IntOp::Mul, _, Some(1)) | (IntOp::Mul, Some(0), _) => lhs,
            (IntOp::Add, Some(0), _) | (IntOp::Mul, Some(1), _) | (IntOp::Mul, _, Some(0)) => rhs,
            _ => return Ok(None),
        };
        self.as_type(same, ty).map(Some)
    }

    #[doc(hidden)]
    pub fn arithmetic(&mut self, op: IntOp, lhs: Value, rhs: Value, overflow: Overflow) -> Result<Value> {
        let ty = self.ty(lhs);
        match (self.fold(op, lhs, rhs)?, op) {
            (Some(folded), _) => Ok(folded),
            (None, IntOp::Add) => self.shared(llvm::Add { lhs, rhs, overflow }, ty),
            (None, IntOp::Sub) => self.shared(llvm::Sub { lhs, rhs, overflow }, ty),
            (None, IntOp::Mul) => self.shared(llvm::Mul { lhs, rhs, overflow }, ty),
        }
    }

    /// This and the next two wrap around.
    pub fn add(&mut self, lhs: Value, rhs: Value) -> Result<Value> {
        self.arithmetic(IntOp::Add, lhs, rhs, Overflow::NONE)
    }

    /// `lhs - rhs`, which wraps.
    pub fn sub(&mut self, lhs: Value, rhs: Value) -> Result<Value> {
        self.arithmetic(IntOp::Sub, lhs, rhs, Overflow::NONE)
    }

    /// `lhs * rhs`, which wraps.
    pub fn mul(&mut self, lhs: Value, rhs: Value) -> Result<Value> {
        self.arithmetic(IntOp::Mul, lhs, rhs, Overflow::NONE)
    }

    /// Whether the predicate holds.
    pub fn compare(&mut self, predicate: ICmpPredicate, lhs: Value, rhs: Value) -> Result<Value> {
        self.emit(llvm::ICmp { predicate, lhs, rhs })
    }

    /// For values of any type.
    pub fn select(&mut self, condition: Value, true_value: Value, false_value: Value) -> Result<Value> {
        match self.known_int(condition) {
            Some(0) => self.as_type(false_value, self.ty(true_value)),
            Some(_) => Ok(true_value),
            None => self.emit_as(llvm::Select { condition, true_value, false_value, ..default() }, self.ty(true_value)),
        }
    }

    /// Extends or truncates an integer or `index`, or a vector of rank 0 or 1, to `ty`.
    pub fn resize(&mut self, value: Value, ty: Type, is_signed: bool) -> Result<Value> {
        let ctx = self.ctx;
        let from = self.convert(self.ty(value))?.lane(ctx).integer_width(ctx);
        let to = self.convert(ty)?.lane(ctx).integer_width(ctx);
        match self.known_int(value).filter(|_| !self.ty(value).is_unsigned(ctx)) {
            Some(known) if from > Some(1) && (is_signed || known >= 0 || to <= from) => Ok(self.int(ty, known)),
            _ if to == from => self.as_type(value, ty),
            _ if to < from => self.emit_as(llvm::Trunc { value, ..default() }, ty),
            _ if is_signed => self.emit_as(llvm::SExt { value }, ty),
            _ => self.emit_as(llvm::ZExt { value, ..default() }, ty),
        }
    }
}
