//! A chain of insertions into a large value changes one list of parts in place, so that its time is linear.

use hashbrown::HashMap;
use rappel_llvm::{InstRef, Operation, Type, Value};

use super::{Splitter, Val};
use crate::function::Result;
use crate::function::steps::{Part, forget};

/// The most parts that are always copied.
const MOST_COPIED: u32 = 16;

#[derive(Default)]
pub(super) struct Insertions {
    /// By local. Empty until a large value needs it.
    uses: Vec<u32>,
    /// The results of insertions, whose lists are their own, and how many of their uses may still read those.
    owners: HashMap<Value, u32>,
    /// The start of a list that the current instruction is the last to read.
    spent: Option<u32>,
}

impl Insertions {
    pub fn reset(&mut self) {
        self.uses.clear();
        self.spent = None;
        forget(&mut self.owners);
    }
}

impl Splitter<'_> {
    #[inline]
    pub(super) fn is_large(&self, value: Value) -> bool {
        value.local_index().is_some_and(|index| self.tables.locals[index].count > MOST_COPIED)
    }

    /// An insertion into a large value, or an extraction from it.
    pub(super) fn on_large_value(&mut self, instruction: InstRef, ty: Type) -> Result<Val> {
        let (operation, whole) = (instruction.operation(), instruction.operands()[0]);
        let inserts = matches!(operation, Operation::InsertValue | Operation::InsertElement);
        let operands = self.values(instruction.operands())?;
        let is_last = self.tables.insertions.owners.get(&whole) == Some(&1);
        self.tables.insertions.spent = is_last.then_some(operands[0].first);
        let result = self.operate(operation, ty, &operands)?;
        self.tables.insertions.spent = None;
        // A member of several parts goes on sharing the list.
        if let Some(left) = self.tables.insertions.owners.get_mut(&whole).filter(|_| inserts || result.count <= 1) {
            *left -= 1;
        }
        if let Some(local) = instruction.result().filter(|_| inserts) {
            let uses = self.use_count(local);
            self.tables.insertions.owners.insert(local, uses);
        }
        Ok(result)
    }

    fn use_count(&mut self, local: Value) -> u32 {
        let (function, uses) = (self.function, &mut self.tables.insertions.uses);
        if uses.is_empty() {
            uses.resize(function.local_count(), 0);
            for block in function.blocks() {
                let computing =
                    function.instructions(block).filter(|at| !matches!(at.operation(), Operation::Record(_)));
                let lists = computing.map(InstRef::operands).chain(function.incoming(block).map(|edge| edge.1));
                lists.flatten().filter_map(|operand| operand.local_index()).for_each(|index| uses[index] += 1);
            }
        }
        local.local_index().map_or(0, |index| uses[index])
    }

    /// The value with other parts from `start` on.
    pub(super) fn with_parts(&mut self, value: Val, start: u32, new: &[Part]) -> Result<Val> {
        if value.count > MOST_COPIED && self.tables.insertions.spent == Some(value.first) {
            self.tables.listed[(value.first + start) as usize..][..new.len()].copy_from_slice(new);
            return Ok(value);
        }
        let mut parts = self.parts(value);
        parts[start as usize..][..new.len()].copy_from_slice(new);
        self.whole(value.ty, &parts)
    }
}
