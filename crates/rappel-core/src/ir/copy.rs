//! Copying an op, with all that it holds, from one body to another.

use super::{Block, Body, HashMap, Op, Region, Value};

impl Body {
    /// Copies `op` of `source`, which must use no value or block from outside itself. The copy is not linked.
    pub fn copy_from(&mut self, source: &Body, op: Op) -> Op {
        if source.regions(op).is_empty() {
            return self.create(&source.state(op));
        }
        let mut copier =
            Copier { source, target: self, values: HashMap::new(), blocks: HashMap::new(), ops: Vec::new() };
        let copy = copier.op(op);
        // Uses may come before definitions, so they are mapped last.
        for op in copier.ops {
            copier.target.operands_mut(op).iter_mut().for_each(|value| *value = copier.values[&*value]);
            copier.target.successors_mut(op).iter_mut().for_each(|block| *block = copier.blocks[&*block]);
        }
        copy
    }
}

struct Copier<'a> {
    source: &'a Body,
    target: &'a mut Body,
    values: HashMap<Value, Value>,
    blocks: HashMap<Block, Block>,
    ops: Vec<Op>,
}

impl Copier<'_> {
    fn op(&mut self, op: Op) -> Op {
        let mut state = self.source.state(op);
        state.regions.iter_mut().for_each(|region| *region = self.region(*region));
        let copy = self.target.create(&state);
        self.values.extend(self.source.results(op).zip(self.target.results(copy)));
        self.ops.push(copy);
        copy
    }

    fn region(&mut self, region: Region) -> Region {
        let (source, copy) = (self.source, self.target.new_region());
        for block in source.blocks(region) {
            let new_block = self.target.new_block();
            self.target.append_block(copy, new_block);
            self.blocks.insert(block, new_block);
            for (&argument, &loc) in source.arguments(block).iter().zip(source.argument_locs(block)) {
                self.values.insert(argument, self.target.add_argument(new_block, source.ty(argument), loc));
            }
            for op in source.ops(block) {
                let new_op = self.op(op);
                self.target.append(new_block, new_op);
            }
        }
        copy
    }
}
