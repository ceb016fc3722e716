//! Loads and stores of `ml_program`'s globals, within one block.

use rappel_core::prelude::*;
use rappel_dialects::ml_program::{GlobalLoad, GlobalStore};

/// Replaces a load by the value that its global is known to have, and removes a store that the next one hides.
pub fn forward(ctx: &Context, body: &mut Body) {
    let mut pass = Pass::default();
    body.ops(Body::ROOT).for_each(|op| _ = pass.visit(body.op(ctx, op)));
    pass.dead.into_iter().for_each(|op| body.unlink(op));
    body.replace_uses(pass.replacements);
}

#[derive(Default)]
struct Pass {
    dead: Vec<Op>,
    replacements: Vec<(Value, Value)>,
}

impl Pass {
    /// Works on the op's regions, and gives what the op may do to globals.
    fn visit(&mut self, op: OpRef) -> Effects {
        let anywhere = op.accesses().filter(|access| access.on.is_none());
        let mut all = anywhere.fold(Effects::NONE, |all, access| all | access.effect);
        for block in op.regions().iter().flat_map(|&region| op.body.blocks(region)) {
            let (mut known, mut unread) = (HashMap::<Attr, Value>::new(), HashMap::<Attr, Op>::new());
            for inner in op.body.ops(block).map(|inner| op.at(inner)) {
                let effects = self.visit(inner);
                all = all | effects;
                if op.has(Trait::Graph) {
                    continue;
                } else if let Some(GlobalLoad { global }) = inner.get() {
                    let value = *known.entry(global).or_insert(inner.result(0));
                    if op.body.ty(value) != inner.result_types()[0] {
                        unread.remove(&global);
                    } else if value != inner.result(0) {
                        self.replacements.push((inner.result(0), value));
                        self.dead.push(inner.id);
                    }
                } else if let Some(GlobalStore { value, global }) = inner.get() {
                    known.insert(global, value);
                    self.dead.extend(unread.insert(global, inner.id));
                } else if effects.has(Effect::Write) {
                    (known, unread) = default();
                } else if effects.has(Effect::Read) {
                    unread = default();
                }
            }
        }
        all
    }
}
