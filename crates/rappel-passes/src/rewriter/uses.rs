//! Who uses each value, or branches to each block.

use rappel_core::prelude::*;

/// An op, and a position among its operands or successors.
pub(crate) type User = (Op, usize);

/// Lists by the index of a value or block. A count is exact. A list may also hold ops that have since been
/// erased or changed, because taking one out would mean searching for it.
#[derive(Default)]
pub(crate) struct UseLists {
    counts: Vec<u32>,
    lists: Vec<SmallVec<[(Op, u32); 2]>>,
}

impl UseLists {
    pub fn add(&mut self, index: usize, (op, position): User) {
        if index >= self.counts.len() {
            self.counts.resize(index + 1, 0);
            self.lists.resize_with(index + 1, SmallVec::new);
        }
        self.counts[index] += 1;
        self.lists[index].push((op, position as u32));
    }

    /// Gives the number of uses that are left.
    pub fn remove_one(&mut self, index: usize) -> usize {
        self.counts[index] -= 1;
        if self.counts[index] == 0 {
            self.lists[index].clear();
        }
        self.count(index)
    }

    pub fn count(&self, index: usize) -> usize {
        self.counts.get(index).map_or(0, |&count| count as usize)
    }

    /// Drops the entries that are no longer true.
    pub fn prune(&mut self, index: usize, is_current: impl Fn(User) -> bool) {
        if let Some(list) = self.lists.get_mut(index) {
            list.retain(|&mut (op, position)| is_current((op, position as usize)));
        }
    }

    pub fn candidates(&self, index: usize) -> impl Iterator<Item = User> + '_ {
        self.lists.get(index).into_iter().flatten().map(|&(op, position)| (op, position as usize))
    }
}
