//! Making blocks of steps and the edges between them.

use std::ops::Range;

use rappel_llvm::IntPredicate;

use super::steps::{Block, Call, Callee, Class, Edge, IntOp, Label, Op, Part, Place, Reg, Steps, Table};

/// A value of a `switch`, extended with zeros, and the index of its edge.
pub type Case = (u64, u32);

impl Steps {
    pub fn new_label(&mut self) -> Label {
        self.blocks.push(Block::default());
        Label(self.blocks.len() as u32 - 1)
    }

    /// Goes on in this block. The one before must have ended, and an edge must lead here already.
    pub fn start(&mut self, label: Label) {
        let start = self.list.len() as u32;
        self.blocks[label.0 as usize].start = Some(start);
        self.starts.push(start);
        self.effect(Op::Label, label.0 as i32, []);
    }

    /// All of a block's phis come straight after its start.
    pub fn phi(&mut self, class: Class) -> Part {
        self.push(Op::Phi, class, 0, [])
    }

    pub fn has_block_ended(&self) -> bool {
        self.list.last().is_some_and(|step| step.op.ends_block())
    }

    /// The way to a block, with a part for each of its phis.
    pub fn edge(&mut self, target: Label, arguments: &[Part]) -> Edge {
        let start = self.passed.len() as u32;
        self.passed.extend_from_slice(arguments);
        Edge { target, arguments: start..self.passed.len() as u32 }
    }

    /// Notes that the current block may go along an edge, and gives its index.
    pub fn leave_by(&mut self, edge: Edge) -> u32 {
        let (index, block) = (self.edges.len() as u32, &mut self.blocks[edge.target.0 as usize]);
        block.predecessors += 1;
        if block.start.is_some() {
            block.latch = Some((index, self.starts.len() as u32 - 1));
        }
        self.edges.push(edge);
        index
    }

    pub fn jump(&mut self, edge: Edge) {
        let index = self.leave_by(edge);
        self.effect(Op::Jump, index as i32, []);
    }

    /// By the lowest bit of `flag`.
    pub fn branch(&mut self, flag: Part, if_set: Edge, if_clear: Edge) {
        let (condition, a, b) = self.condition(flag);
        let first = self.leave_by(if_set);
        self.leave_by(if_clear);
        self.effect(Op::Branch(condition), first as i32, [a, b]);
    }

    /// Takes the edge if the flag is set, and goes on in a new block otherwise.
    pub fn leave_if(&mut self, flag: Part, edge: Edge) {
        let rest = self.new_label();
        self.branch(flag, edge, Edge { target: rest, arguments: 0..0 });
        self.start(rest);
    }

    /// Goes on in a new block if the flag is set, and takes the edge otherwise.
    pub fn leave_unless(&mut self, flag: Part, edge: Edge) {
        let rest = self.new_label();
        self.branch(flag, Edge { target: rest, arguments: 0..0 }, edge);
        self.start(rest);
    }

    /// Falls into a block that has these phis, and gives them.
    pub fn join<const N: usize>(&mut self, label: Label, phis: [(Class, Part); N]) -> [Part; N] {
        let edge = self.edge(label, &phis.map(|phi| phi.1));
        self.jump(edge);
        self.start(label);
        phis.map(|phi| self.phi(phi.0))
    }

    /// Ends a round of a loop that [`Steps::join`] has started: goes back with these values if the flag is set.
    pub fn repeat_if(&mut self, flag: Part, header: Label, arguments: &[Part]) {
        let edge = self.edge(header, arguments);
        self.leave_if(flag, edge);
    }

    /// A search through the sorted cases, with tables for dense runs. The first edge is the default.
    /// `value` is extended with zeros.
    pub fn switch(&mut self, value: Part, cases: &[Case], edges: &[Edge]) {
        let edge = |index: u32| edges[index as usize].clone();
        match *cases {
            [] => self.jump(edge(0)),
            [(least, _), _, _, .., (most, _)] if most - least < 8 * cases.len() as u64 => {
                let index = self.int_with(IntOp::Sub, Class::I64, value, least as i64);
                let is_outside = self.compare_with(IntPredicate::Ugt, index, most - least);
                self.leave_if(is_outside, edge(0));
                self.table(index, cases, edges);
            }
            [_, _, _, _, ..] => {
                let (low, high) = cases.split_at(cases.len() / 2);
                let (is_high, label) = (self.compare_with(IntPredicate::Uge, value, high[0].0), self.new_label());
                self.leave_if(is_high, Edge { target: label, arguments: 0..0 });
                self.switch(value, low, edges);
                self.start(label);
                self.switch(value, high, edges);
            }
            [(case, target), ref rest @ ..] => {
                let is_equal = self.compare_with(IntPredicate::Eq, value, case);
                if rest.is_empty() {
                    return self.branch(is_equal, edge(target), edge(0));
                }
                self.leave_if(is_equal, edge(target));
                self.switch(value, rest, edges);
            }
        }
    }

    fn compare_with(&mut self, predicate: IntPredicate, a: Part, b: u64) -> Part {
        let b = self.integer(b as i64);
        self.compare(predicate, 64, a, b)
    }

    fn table(&mut self, index: Part, cases: &[Case], edges: &[Edge]) {
        let mut taken: Vec<u32> = cases.iter().map(|case| case.1).chain([0]).collect();
        taken.sort_unstable();
        taken.dedup();
        let first = self.edges.len() as u32;
        taken.iter().for_each(|&edge| _ = self.leave_by(edges[edge as usize].clone()));
        let mut entries = vec![0; (cases[cases.len() - 1].0 - cases[0].0) as usize + 1];
        for &(value, edge) in cases {
            entries[(value - cases[0].0) as usize] = taken.partition_point(|&other| other < edge) as u32;
        }
        self.tables.push(Table { edges: first..self.edges.len() as u32, entries });
        self.effect(Op::Table, self.tables.len() as i32 - 1, [index]);
    }

    /// `op` is [`Op::Call`] or [`Op::Leave`].
    pub fn call(&mut self, op: Op, callee: Callee, arguments: &[(Part, Place)], landing_pad: Option<Label>) {
        if let Some(target) = landing_pad {
            self.leave_by(Edge { target, arguments: 0..0 });
        }
        let start = self.placed.len() as u32;
        self.placed.extend_from_slice(arguments);
        self.calls.push(Call { callee, arguments: start..self.placed.len() as u32, landing_pad });
        self.effect(op, self.calls.len() as i32 - 1, []);
    }

    pub fn arrives(&mut self, class: Class, register: Reg) -> Part {
        self.push(Op::Arrives, class, register.0.into(), [])
    }

    /// The indices of the edges whose arguments a step passes.
    #[inline]
    pub fn edges_of(&self, op: Op, number: i32) -> Range<u32> {
        let number = number as u32;
        match op {
            Op::Jump => number..number + 1,
            Op::Branch(_) => number..number + 2,
            Op::Table => self.tables[number as usize].edges.clone(),
            _ => 0..0,
        }
    }

    /// The index of a started block's label among the steps.
    #[inline]
    pub fn start_of(&self, label: Label) -> u32 {
        self.blocks[label.0 as usize].start.expect("an edge leads only to a block that is started")
    }
}
