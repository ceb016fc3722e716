//! Copying an op or a region, with all that it holds.

use super::{Block, Body, HashMap, Op, Region, Value};

/// What stands for each value in a copy. Copying adds the values that it defines.
pub type ValueMap = HashMap<Value, Value>;

impl Body {
    /// Copies `op` of `source`, which must use no value or block from outside itself. The copy is not linked.
    pub fn copy_from(&mut self, source: &Body, op: Op) -> Op {
        if source.regions(op).is_empty() {
            return self.create(&source.state(op));
        }
        self.copy_op_with(Some(source), op, &mut ValueMap::new())
    }

    /// Copies a region of this body. The copy uses the same values from outside, and no op holds it.
    pub fn copy_region(&mut self, region: Region) -> Region {
        self.copy_region_with(None, region, &mut ValueMap::new())
    }

    /// Copies an op of `source`, or of this body, with `values` for those that it uses from outside. Within one body,
    /// a value that is not among them stands for itself. The copy is not linked.
    pub fn copy_op_with(&mut self, source: Option<&Body>, op: Op, values: &mut ValueMap) -> Op {
        self.copy(source, values, |copier| copier.op(op))
    }

    /// As [`Body::copy_op_with`], for a region. No op holds the copy.
    pub fn copy_region_with(&mut self, source: Option<&Body>, region: Region, values: &mut ValueMap) -> Region {
        self.copy(source, values, |copier| copier.region(region))
    }

    fn copy<T>(&mut self, source: Option<&Body>, values: &mut ValueMap, work: impl FnOnce(&mut Copier) -> T) -> T {
        let first = self.op_count();
        let mut copier = Copier { source, target: self, values, blocks: HashMap::new() };
        let copy = work(&mut copier);
        let blocks = copier.blocks;
        // Uses may come before definitions, so they are mapped last.
        for op in (first..self.op_count()).map(Op::from_index) {
            self.operands_mut(op).iter_mut().for_each(|value| *value = *values.get(value).unwrap_or(value));
            self.successors_mut(op).iter_mut().for_each(|block| *block = *blocks.get(block).unwrap_or(block));
        }
        copy
    }
}

struct Copier<'a> {
    /// `None` if it is the target.
    source: Option<&'a Body>,
    target: &'a mut Body,
    values: &'a mut ValueMap,
    blocks: HashMap<Block, Block>,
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
