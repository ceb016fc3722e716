//! Integer arithmetic that folds constants and identities, and reuses what was computed before.

use rappel_core::prelude::*;
use rappel_dialects::llvm::{self, ICmpPredicate, Overflow};

use crate::Lowering;

/// Operands are integers of one width, or vectors of them; `index` mixes with the integer that it becomes. The result has
/// the type of the left one.
impl Lowering<'_> {
    /// As [`Build::integer`], with a promise about the overflow of a sum, a difference or a product.
    pub fn arithmetic(&mut self, op: IntOp, lhs: Value, rhs: Value, overflow: Overflow) -> Result<Value> {
        match self.fold(op, lhs, rhs) {
            Some(folded) => self.as_type(folded, self.ty(lhs)),
            None => self.unfolded_with(op, lhs, rhs, overflow),
        }
    }

    pub(crate) fn unfolded_with(&mut self, op: IntOp, lhs: Value, rhs: Value, overflow: Overflow) -> Result<Value> {
        let ty = self.ty(lhs);
        match op {
            IntOp::Add => self.shared(llvm::Add { lhs, rhs, overflow }, ty),
            IntOp::Sub => self.shared(llvm::Sub { lhs, rhs, overflow }, ty),
            IntOp::Mul => self.shared(llvm::Mul { lhs, rhs, overflow }, ty),
            _ => self.as_type(rhs, ty).and_then(|rhs| rappel_dialects::build::unfolded(self, op, lhs, rhs)),
        }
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

    /// The same bits as a value of `ty`.
    pub(crate) fn reinterpret(&mut self, value: Value, ty: Type) -> Result<Value> {
        match self.convert(self.ty(value))? == self.convert(ty)? {
            true => self.as_type(value, ty),
            false => self.emit_as(llvm::Bitcast { value }, ty),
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
