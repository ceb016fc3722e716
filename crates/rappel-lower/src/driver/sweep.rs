//! The last pass over a lowered body, which drops the pure ops that were built and never used.

use rappel_core::builtin::UnrealizedCast;
use rappel_core::prelude::*;

#[derive(Default)]
pub(super) struct Sweeper {
    spared: HashSet<Value>,
    /// Source values that were used before they were lowered, and what stands for them.
    redirected: Vec<(Value, Value)>,
    uses: UseIndex,
}

impl Sweeper {
    pub fn spare(&mut self, value: Value) {
        self.spared.insert(value);
    }

    pub fn redirect(&mut self, from: Value, to: Value) {
        self.redirected.push((from, to));
    }

    pub fn run(&mut self, body: &mut Body, source_ops: usize) {
        body.replace_uses(self.redirected.drain(..));
        self.uses.recount(body);
        // An op is built after its operands are, so one pass backwards finds whole chains.
        for op in (0..body.op_count()).rev().map(Op::from_index) {
            let def = body.def(op);
            let may_go = if op.index() < source_ops { def == UnrealizedCast::DEF } else { def.has_no_effects() };
            let is_unused = |result| self.uses.count(result) == 0 && !self.spared.contains(&result);
            if may_go && body.block_of(op).is_some() && body.results(op).len() > 0 && body.results(op).all(is_unused) {
                self.uses.remove(body, op);
                body.unlink(op);
            }
        }
        self.spared.clear();
    }
}
