//! Copying an op or a region, with all that it holds.

use super::{Block, Body, HashMap, Op, Region, Value};

impl Body {
    /// Copies `op` of `source`, which must use no value or block from outside itself. The copy is not linked.
    pub fn copy_from(&mut self, source: &Body, op: Op) -> Op {
        if source.regions(op).is_empty() {
            return self.create(&source.state(op));
        }
        self.copy(Some(source), |copier| copier.op(op))
    }

    /// Copies a region of this body. The copy uses the same values from outside, and no op holds it.
    pub fn copy_region(&mut self, region: Region) -> Region {
        self.copy(None, |copier| copier.region(region))
    }

    fn copy<T>(&mut self, source: Option<&Body>, work: impl FnOnce(&mut Copier) -> T) -> T {
        let mut copier =
            Copier { source, target: self, values: HashMap::new(), blocks: HashMap::new(), ops: Vec::new() };
        let copy = work(&mut copier);
        // Uses may come before definitions, so they are mapped last.
        for op in copier.ops {
            copier
                .target
                .operands_mut(op)
                .iter_mut()
                .for_each(|value| *value = *copier.values.get(value).unwrap_or(value));
            copier.target.successors_mut(op).iter_mut().for_each(|block| *block = copier.blocks[&*block]);
        }
        copy
    }
}

struct Copier<'a> {
    /// `None` if it is the target.
    source: Option<&'a Body>,
    target: &'a mut Body,
    values: HashMap<Value, Value>,
    blocks: HashMap<Block, Block>,
    ops: Vec<Op>,
}

impl Copier<'_> {
    fn source(&self) -> &Body {
        self.source.unwrap_or(self.target)
    }

    fn op(&mut self, op: Op) -> Op {
        let mut state = self.source().state(op);
        state.regions.iter_mut().for_each(|region| *region = self.region(*region));
        let copy = self.target.create(&state);
        self.values.extend(self.source().results(op).zip(self.target.results(copy)));
        self.ops.push(copy);
        copy
    }

    fn region(&mut self, region: Region) -> Region {
        let (copy, mut next_block) = (self.target.new_region(), self.source().entry(region));
        while let Some(block) = next_block {
            let new_block = self.target.new_block();
            self.target.append_block(copy, new_block);
            self.blocks.insert(block, new_block);
            for index in 0..self.source().arguments(block).len() {
                let (argument, loc) =
                    (self.source().arguments(block)[index], self.source().argument_locs(block)[index]);
                let ty = self.source().ty(argument);
                self.values.insert(argument, self.target.add_argument(new_block, ty, loc));
            }
            let mut next_op = self.source().first_op(block);
            while let Some(op) = next_op {
                let new_op = self.op(op);
                self.target.append(new_block, new_op);
                next_op = self.source().next_op(op);
            }
            next_block = self.source().next_block(block);
        }
        copy
    }
}
