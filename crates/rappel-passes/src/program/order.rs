//! The order of functions from the leaves up, and which of them are reached at all.

use super::Program;

/// Where a function stands in the graph of references.
#[derive(Clone, Copy, Default)]
pub(crate) struct Rank {
    /// Greater than that of each function that it refers to, unless that refers back to it.
    pub level: usize,
    pub is_recursive: bool,
}

impl Program<'_> {
    /// By Tarjan's search for strongly connected components, with a stack of its own.
    pub fn ranks(&self) -> Vec<Rank> {
        const DONE: usize = usize::MAX;
        let count = self.functions.len();
        // A function's number is its place in `open`, counted from 1.
        let (mut ranks, mut lowest, mut open) = (vec![Rank::default(); count], vec![0; count], Vec::new());
        let mut path = Vec::new();
        for root in 0..count {
            let mut entering = (lowest[root] == 0).then_some(root);
            loop {
                if let Some(function) = entering.take() {
                    open.push(function);
                    lowest[function] = open.len();
                    path.push((function, open.len(), self.functions[function].references().peekable()));
                }
                let Some((function, number, references)) = path.last_mut() else { break };
                let (function, number) = (*function, *number);
                match references.peek().copied() {
                    Some(next) if lowest[next] == 0 => entering = Some(next),
                    Some(next) => {
                        references.next();
                        if lowest[next] == DONE {
                            ranks[function].level = ranks[function].level.max(ranks[next].level + 1);
                        } else {
                            ranks[function].is_recursive = true;
                            lowest[function] = lowest[function].min(lowest[next]);
                        }
                    }
                    None => {
                        path.pop();
                        if lowest[function] == number {
                            let members = open.split_off(number - 1);
                            let level = members.iter().map(|&member| ranks[member].level).fold(0, usize::max);
                            for member in members {
                                (ranks[member].level, lowest[member]) = (level, DONE);
                            }
                        }
                    }
                }
            }
        }
        ranks
    }

    /// Removes the functions that no exposed one leads to.
    pub fn remove_unreached(&mut self) {
        self.functions.iter_mut().for_each(|function| function.is_removed = true);
        let mut pending: Vec<_> = (0..self.functions.len()).filter(|&index| self.functions[index].is_exposed).collect();
        while let Some(index) = pending.pop() {
            if std::mem::take(&mut self.functions[index].is_removed) {
                pending.extend(self.functions[index].references());
            }
        }
    }
}
