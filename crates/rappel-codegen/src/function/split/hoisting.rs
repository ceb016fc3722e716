//! What an innermost loop would compute afresh in each round is computed once, before it.
//!
//! Lowering leaves the start of each row in the loop, as `base + (row * stride + column)`. So besides whole
//! instructions, the part of an address that stays the same is moved too.

use hashbrown::HashMap;
use rappel_llvm::{BinaryOp, Block, CastOp, Context, InstRef, Operation, Refusal, Type, Value};

use super::{Splitter, Val};
use crate::function::Result;
use crate::function::steps::{Address, Class, IntOp, Part, forget};

#[derive(Default)]
pub(super) struct Hoisted {
    /// By result: sums and addresses of the loop.
    terms: HashMap<Value, Terms>,
    /// By base, index and element.
    rows: HashMap<(Part, Part, Type), Part>,
}

#[derive(Clone, Copy)]
struct Terms {
    /// What stays the same in all rounds, but for the constant.
    fixed: Part,
    constant: i64,
    varying: Value,
}

impl Hoisted {
    pub fn reset(&mut self) {
        forget(&mut self.terms);
    }
}

/// Whether it is cheap, and harmless even if the loop would not have come to it.
fn may_move(llvm: &Context, operation: Operation, operands: &[Value]) -> bool {
    use BinaryOp::*;
    match operation {
        Operation::Binary(op) => matches!(op, Add | Sub | Mul | And | Or | Xor | Shl | LShr | AShr),
        Operation::Cast(op) => matches!(op, CastOp::Trunc | CastOp::ZExt | CastOp::SExt | CastOp::Bitcast),
        // A comparison of scalars is better left beside its user.
        Operation::ICmp(_) => operands[0].ty().is_vector(llvm),
        Operation::InsertElement => !operands[2].is_local(),
        Operation::GetElementPtr(_) | Operation::ExtractValue | Operation::ShuffleVector => true,
        _ => false,
    }
}

impl Splitter<'_> {
    /// The current block is the only way into the loop, so all that the loop uses from outside is at hand.
    pub(super) fn hoist(&mut self, blocks: &[Block]) -> std::result::Result<(), Refusal> {
        let function = self.function;
        if blocks.is_empty() {
            return Ok(());
        }
        forget(&mut self.tables.hoisted.rows);
        for instruction in blocks.iter().flat_map(|&block| function.instructions(block)) {
            if let Some(result) = instruction.result()
                && may_move(self.llvm, instruction.operation(), instruction.operands())
            {
                self.hoist_instruction(instruction, result).map_err(|what| what.at(Some(instruction)))?;
            }
        }
        Ok(())
    }

    fn hoist_instruction(&mut self, instruction: InstRef, result: Value) -> Result<()> {
        let (operation, operands) = (instruction.operation(), instruction.operands());
        // A chain of insertions takes linear time only in its own order.
        if operation == Operation::InsertElement && self.is_large(operands[0]) {
            return Ok(());
        }
        if operands.iter().all(|&operand| self.is_at_hand(operand)) {
            self.check_size(0)?;
            let operands = self.values(operands)?;
            let value = self.operate(operation, result.ty(), &operands)?;
            self.set(result, value);
            return Ok(());
        }
        let terms = match (operation, result.ty(), operands) {
            (Operation::Binary(BinaryOp::Add), Type::I64, &[a, b]) => {
                let (fixed, varying) = if self.is_at_hand(a) { (a, b) } else { (b, a) };
                if !self.is_at_hand(fixed) {
                    return Ok(());
                }
                let more = self.value(fixed)?.part();
                match (self.tables.hoisted.terms.get(&varying).copied(), self.known(more)) {
                    (None, Some(_)) => return Ok(()),
                    (None, None) => Terms { fixed: more, constant: 0, varying },
                    (Some(inner), Some(more)) => Terms { constant: inner.constant.wrapping_add(more), ..inner },
                    (Some(inner), None) => {
                        Terms { fixed: self.int(IntOp::Add, Class::I64, inner.fixed, more), ..inner }
                    }
                }
            }
            (Operation::GetElementPtr(element), Type::PTR, &[base, index]) if self.is_at_hand(base) => {
                let Some(&Terms { fixed, constant, varying }) = self.tables.hoisted.terms.get(&index) else {
                    return Ok(());
                };
                let base = self.value(base)?;
                let row = match self.tables.hoisted.rows.get(&(base.part(), fixed, element)) {
                    Some(&row) => row,
                    None => self.element_pointer(element, &[base, Val::one(Type::I64, fixed)])?.part(),
                };
                self.tables.hoisted.rows.insert((base.part(), fixed, element), row);
                let bytes = constant.wrapping_mul(self.size_of("getelementptr", element)? as i64);
                let start = self.offset(Address::at(row), bytes);
                Terms { fixed: self.pointer(start), constant: 0, varying }
            }
            _ => return Ok(()),
        };
        self.tables.hoisted.terms.insert(result, terms);
        Ok(())
    }

    #[inline]
    pub(super) fn is_at_hand(&self, value: Value) -> bool {
        value.local_index().is_none_or(|index| self.tables.locals[index].ty != Type::VOID)
    }

    /// Of a `getelementptr` that has been moved in part: the operands for the rest.
    #[inline]
    pub(super) fn rest_of_address(&mut self, result: Option<Value>) -> Result<Option<[Val; 2]>> {
        let Some(&Terms { fixed, varying, .. }) = result.and_then(|result| self.tables.hoisted.terms.get(&result))
        else {
            return Ok(None);
        };
        Ok(Some([Val::one(Type::PTR, fixed), self.value(varying)?]))
    }
}
