//! Changing, replacing and erasing ops.

use rappel_core::prelude::*;

use super::{Position, Rewriter};
use crate::Folded;

impl Rewriter<'_> {
    /// Changes one operand.
    pub fn set_operand(&mut self, op: Op, position: usize, value: Value) {
        let old = self.uses.set_operand(self.body, (op, position), value);
        self.released(old);
        self.touch(op);
    }

    /// Changes an op's operands, attributes, successors or location in place. Its kind, results and regions stay.
    pub fn change(&mut self, op: Op, edit: impl FnOnce(&mut OpState)) {
        let old = self.body.state(op);
        let mut new = old.clone();
        edit(&mut new);
        assert!(new.def == old.def && new.successors.len() == old.successors.len(), "this takes a new op");
        if self.constants.is_shared(op) {
            self.elsewhere(Position::Before(op), |rw| rw.move_here(op));
        }
        self.uses.remove(self.body, op);
        self.body.set_operands(op, &new.operands);
        self.body.props_mut(op).copy_from_slice(&new.props);
        self.body.successors_mut(op).copy_from_slice(&new.successors);
        self.body.set_attrs(op, new.attrs);
        self.body.set_loc(op, new.loc);
        self.uses.add(self.body, op);
        old.operands.into_iter().for_each(|value| self.released(value));
        old.successors.into_iter().for_each(|block| self.released_block(block));
        self.touch(op);
    }

    /// Changes an op's operands group by group. `edit` is given each group's index in the declaration, and its values.
    pub fn change_groups(&mut self, op: Op, mut edit: impl FnMut(usize, &mut Values)) {
        let parts = self.at(op).parts();
        let groups: SmallVec<[Values; 4]> =
            (0..parts.def.operands.len()).map(|group| parts.operand_group(group).into()).collect();
        self.change(op, |state| {
            state.operands.clear();
            for (index, mut values) in groups.into_iter().enumerate() {
                edit(index, &mut values);
                state.push_group(index, &values);
            }
        });
    }

    /// Gives the op in hand the operands and the declared attributes of `op`, which is of its kind.
    pub fn refill<'o>(&mut self, op: impl Declared<'o>) {
        let new = OpState::of(self.ctx, op, self.loc);
        self.change(self.in_hand, |state| (state.operands, state.props) = (new.operands, new.props));
    }

    /// Changes a value's type. Its definition and its users must suit the new one.
    pub fn set_type(&mut self, value: Value, ty: Type) {
        self.body.set_type(value, ty);
    }

    /// Changes where an op comes from.
    pub fn set_loc(&mut self, op: Op, loc: Loc) {
        self.body.set_loc(op, loc);
    }

    /// Makes each use of `old` a use of `new`, in the time of those uses.
    pub fn replace_uses(&mut self, old: Value, new: Value) {
        self.replace_uses_if(old, new, |_, _| true);
    }

    /// As [`Rewriter::replace_uses`], for the uses that pass a test.
    pub fn replace_uses_if(&mut self, old: Value, new: Value, test: impl Fn(&Self, User) -> bool) {
        if old != new {
            let users: SmallVec<[User; 8]> = self.users(old).filter(|&user| test(self, user)).collect();
            users.into_iter().rev().for_each(|(op, position)| self.set_operand(op, position, new));
        }
    }

    /// Erases `op` in favour of an equal one.
    pub fn merge(&mut self, op: Op, equal: Op) {
        self.body.results(op).zip(self.body.results(equal)).for_each(|(old, new)| self.replace_uses(old, new));
        self.erase(op);
    }

    /// Replaces the op in hand by values, one for each result. Results that have no uses need none.
    pub fn replace(&mut self, values: &[Value]) -> Folded {
        let results = self.body.results(self.in_hand);
        // Where order does not count, an op can be its own operand.
        if results.clone().zip(values).any(|(old, &new)| old == new) {
            return None;
        }
        results.zip(values).for_each(|(old, &new)| self.replace_uses(old, new));
        self.erase(self.in_hand);
        Some(())
    }

    /// Replaces the op in hand by another with the same result types.
    pub fn replace_with<'o>(&mut self, op: impl Declared<'o>) -> Folded {
        let mut state = OpState::of(self.ctx, op, self.op().loc());
        state.results = self.op().result_types().into();
        self.replace_with_state(&state)
    }

    /// As [`Rewriter::replace_with`], for an op that was put together by hand.
    pub fn replace_with_state(&mut self, state: &OpState) -> Folded {
        let new = self.elsewhere(Position::Before(self.in_hand), |rw| rw.insert(state));
        self.merge(self.in_hand, new);
        Some(())
    }

    /// Replaces the op in hand by one run of a region's only block, and by what that block's terminator passes on.
    pub fn replace_with_region(&mut self, region: Region, arguments: &[Value]) -> Folded {
        let Some(block) = self.body.entry(region) else { return self.replace(&[]) };
        let terminator = self.body.last_op(block).filter(|&last| self.at(last).is_exit())?;
        self.before(self.in_hand).inline(block, arguments);
        let results = Values::from_slice(self.body.operands(terminator));
        self.erase(terminator);
        self.replace(&results)
    }

    /// Removes an op with all that it holds. Its results must be unused, or their users erased too.
    pub fn erase(&mut self, op: Op) {
        if !self.is_alive(op) {
            return;
        }
        self.unlink(op);
        self.uses.remove(self.body, op);
        (0..self.body.operands(op).len()).for_each(|position| self.released(self.body.operands(op)[position]));
        (0..self.body.successors(op).len()).for_each(|edge| self.released_block(self.body.successors(op)[edge]));
        for index in 0..self.body.regions(op).len() {
            let region = self.body.regions(op)[index];
            if self.body.owner_of(region) == Some(op) {
                self.erase_region(region);
            }
        }
    }
}
