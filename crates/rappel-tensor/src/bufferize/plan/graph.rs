//! Where a value stops being needed, in a region of several blocks. Blocks go by their places in reverse post-order.

use std::ops::Range;

use rappel_core::prelude::*;

pub struct Graph {
    successors: Vec<SmallVec<[usize; 2]>>,
    predecessors: Vec<SmallVec<[usize; 2]>>,
    /// The blocks that every path to a later one passes, and from which none leads to an earlier one.
    gates: Vec<usize>,
    /// Those with no successor.
    ends: Vec<usize>,
    /// The number of the last query that has found the value needed on entry to each block.
    marks: Vec<usize>,
    queries: usize,
    /// How many blocks the queries have gone through.
    pub steps: usize,
}

/// Where a value is needed no more.
pub enum Ending {
    /// After its last use in this block.
    Within(usize),
    /// On the way into this block, from one with other ways to go.
    Before(usize),
}

impl Graph {
    pub fn new(body: &Body, blocks: &[Block], places: &HashMap<Block, usize>) -> Self {
        let after = |&block: &Block| body.block_successors(block).iter().map(|next| places[next]).collect();
        let successors: Vec<SmallVec<[usize; 2]>> = blocks.iter().map(after).collect();
        // Summed up to a place, `crossings` counts the edges that keep it from being a gate.
        let (mut predecessors, mut crossings) = (vec![SmallVec::new(); blocks.len()], vec![0isize; blocks.len() + 1]);
        for (from, to) in successors.iter().enumerate().flat_map(|(from, all)| all.iter().map(move |&to| (from, to))) {
            predecessors[to].push(from);
            let crossed = if from < to { from + 1..to } else { to + 1..from + 1 };
            crossings[crossed.start] += 1;
            crossings[crossed.end] -= 1;
        }
        let mut count = 0;
        let mut is_gate = |&place: &usize| {
            count += crossings[place];
            count == 0
        };
        let gates = (0..blocks.len()).filter(&mut is_gate).collect();
        let ends = (0..blocks.len()).filter(|&place| successors[place].is_empty()).collect();
        Self { successors, predecessors, gates, ends, marks: vec![0; blocks.len()], queries: 0, steps: 0 }
    }

    /// Blocks between two gates, after `home` and before `last_use`, which a value just passes through.
    fn passage(&self, home: usize, last_use: usize) -> Range<usize> {
        let end =
            self.ends.get(self.ends.partition_point(|&end| end <= home)).map_or(last_use, |&end| end.min(last_use));
        let [first, last] = [home, end].map(|place| self.gates.partition_point(|&gate| gate <= place));
        if first < last { self.gates[first]..self.gates[last - 1] } else { 0..0 }
    }

    /// For a value that is defined in `home`, and used in these other blocks.
    pub fn endings(&mut self, home: usize, mut pending: Vec<usize>) -> Vec<Ending> {
        let passage = self.passage(home, pending.iter().copied().max().unwrap_or(home));
        self.queries += 1;
        if !passage.is_empty() {
            pending.extend(&self.predecessors[passage.start]);
        }
        let (mut reached, mut endings) = (vec![home], Vec::new());
        while let Some(place) = pending.pop() {
            let is_new = place != home && !passage.contains(&place) && self.marks[place] != self.queries;
            if is_new {
                self.marks[place] = self.queries;
                reached.push(place);
                pending.extend(&self.predecessors[place]);
            }
        }
        self.steps += reached.len();
        let needs = |place: &usize| self.marks[*place] == self.queries || passage.contains(place);
        for place in reached {
            match self.successors[place].iter().any(needs) {
                true => endings.extend(
                    self.successors[place].iter().filter(|next| !needs(next)).map(|&next| Ending::Before(next)),
                ),
                false => endings.push(Ending::Within(place)),
            }
        }
        endings
    }
}
