//! The last pass over a lowered body, which drops the pure ops that were built and never used.

use rappel_core::builtin::UnrealizedCast;
use rappel_core::prelude::*;

#[derive(Default)]
pub(super) struct Sweeper {
    spared: Vec<Value>,
    /// Source values that were used before they were lowered, and what stands for them.
    redirected: HashMap<Value, Value>,
    use_counts: Vec<u32>,
}

impl Sweeper {
    pub fn spare(&mut self, value: Value) {
        self.spared.push(value);
    }

    pub fn redirect(&mut self, from: Value, to: Value) {
        self.redirected.insert(from, to);
    }

    pub fn run(&mut self, body: &mut Body, source_ops: usize) {
        if !self.redirected.is_empty() {
            body.all_operands_mut()
                .iter_mut()
                .for_each(|operand| *operand = *self.redirected.get(operand).unwrap_or(operand));
            self.redirected.clear();
        }
        self.use_counts.clear();
        self.use_counts.resize(body.value_count(), 0);
        let ops = (0..body.op_count()).map(Op::from_index);
        for op in ops.clone().filter(|&op| body.block_of(op).is_some()) {
            body.operands(op).iter().for_each(|operand| self.use_counts[operand.index()] += 1);
        }
        self.spared.drain(..).for_each(|value| self.use_counts[value.index()] += 1);
        // An op is built after its operands are, so one pass backwards finds whole chains.
        for op in ops.rev() {
            let def = body.def(op);
            let may_go = if op.index() < source_ops { def == UnrealizedCast::DEF } else { def.traits.has(Trait::Pure) };
            let is_unused =
                || body.results(op).len() > 0 && body.results(op).all(|result| self.use_counts[result.index()] == 0);
            if may_go && body.block_of(op).is_some() && is_unused() {
                body.operands(op).iter().for_each(|operand| self.use_counts[operand.index()] -= 1);
                body.unlink(op);
            }
        }
    }
}
