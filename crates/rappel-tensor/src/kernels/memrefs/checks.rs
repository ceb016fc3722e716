//! Checking at run time what a kernel takes for granted about its memrefs.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::llvm;
use rappel_passes::Rewriter;

use super::Site;
use crate::build::{compare, metadata};
use crate::kernels::call::{as_inner, first_element};
use crate::kernels::form::Form;
use crate::kernels::nest::element_size;
use crate::linalg::Origin;

impl Site<'_> {
    /// Builds whether a kernel may run on these buffers, the last `written` of which it writes.
    pub(super) fn is_safe(&mut self, rw: &mut Rewriter, buffers: &[usize], written: usize) -> Result<Value> {
        let origins: Vec<_> = self.operands.iter().map(|operand| Origin::of(rw, operand.memref)).collect();
        let (mut conditions, mut extents) = (Values::new(), HashMap::new());
        for (position, &buffer) in buffers.iter().enumerate() {
            if self.operands[buffer].assumes_unit_stride {
                conditions.push(has_unit_stride(rw, self.operands[buffer].memref)?);
            }
            if position < buffers.len() - written {
                continue;
            }
            if self.operands[buffer].has_layout {
                conditions.extend(self.has_distinct_elements(rw, buffer)?);
            }
            for &other in buffers[..position].iter().filter(|&&other| !origins[buffer].is_apart_from(origins[other])) {
                for either in [buffer, other] {
                    if !extents.contains_key(&either) {
                        extents.insert(either, self.extent(rw, either)?);
                    }
                }
                conditions.push(are_disjoint(rw, extents[&buffer], extents[&other])?);
            }
        }
        conditions.into_iter().try_fold(rw.int(Type::I1, 1), |all, condition| rw.integer(IntOp::And, all, condition))
    }

    fn number(&mut self, rw: &mut Rewriter, form: &Form) -> Result<Value> {
        self.symbols.index(rw, form).and_then(|index| as_inner(rw, index))
    }

    /// The stride and the size of each.
    fn dimensions(&self, buffer: usize) -> Vec<(Form, Form)> {
        self.operands[buffer].strides.iter().cloned().zip(self.buffers[buffer].shape.clone()).collect()
    }

    /// The conditions that each stride clears all that the shorter ones reach.
    fn has_distinct_elements(&mut self, rw: &mut Rewriter, buffer: usize) -> Result<Values> {
        let mut dimensions: Vec<_> =
            self.dimensions(buffer).into_iter().filter(|(_, size)| !size.is(1)).rev().collect();
        if dimensions.iter().all(|(stride, _)| stride.is_static()) {
            dimensions.sort_by_key(|(stride, _)| stride.constant());
        }
        let (mut conditions, mut reach) = (Values::new(), Form::default());
        for (stride, size) in dimensions {
            let (lhs, rhs) = (self.number(rw, &reach)?, self.number(rw, &stride)?);
            conditions.push(compare(rw, CmpIPredicate::Slt, lhs, rhs)?);
            reach = &reach + &(&stride * &size.less_one());
        }
        Ok(conditions)
    }

    /// The address of a buffer's first byte, and that of the one after its last.
    fn extent(&mut self, rw: &mut Rewriter, buffer: usize) -> Result<[Value; 2]> {
        let (bytes, zero) = (Form::from(element_size(self.buffers[buffer].element)), rw.int(Type::I64, 0));
        let value = first_element(rw, self.operands[buffer].memref)?;
        let mut start = rw.emit_as(llvm::PtrToInt { value }, Type::I64)?;
        let mut end = self.number(rw, &bytes).and_then(|bytes| rw.add(start, bytes))?;
        for (stride, size) in self.dimensions(buffer) {
            let reach = self.number(rw, &Form::product([&stride, &bytes, &size.less_one()]))?;
            start = rw.integer(IntOp::MinS, reach, zero).and_then(|below| rw.add(start, below))?;
            end = rw.integer(IntOp::MaxS, reach, zero).and_then(|above| rw.add(end, above))?;
        }
        Ok([start, end])
    }
}

fn has_unit_stride(rw: &mut Rewriter, memref: Value) -> Result<Value> {
    let last = metadata(rw, memref).and_then(|parts| as_inner(rw, parts[parts.len() - 1]))?;
    let one = rw.int(Type::I64, 1);
    compare(rw, CmpIPredicate::Eq, last, one)
}

fn are_disjoint(rw: &mut Rewriter, [start, end]: [Value; 2], [other_start, other_end]: [Value; 2]) -> Result<Value> {
    let is_below = compare(rw, CmpIPredicate::Ule, end, other_start)?;
    let is_above = compare(rw, CmpIPredicate::Ule, other_end, start)?;
    rw.integer(IntOp::Or, is_below, is_above)
}
