//! The way in: a whole body at a time.

use rappel_core::prelude::*;
use rappel_dialects::llvm;

use super::idle::Idle;
use super::{Lowering, Request};
use crate::types::TypeTable;
use crate::{Options, Patterns};

/// Lowers one module's bodies, one after the other. Each thread has its own.
pub struct Lowerer<'a> {
    cx: Lowering<'a>,
    idle: Idle,
}

impl<'a> Lowerer<'a> {
    /// For the module that has these symbols.
    pub fn new(patterns: &'a Patterns, options: &'a Options, symbols: &'a Symbols<'a>) -> Self {
        let ctx = symbols.root().ctx;
        let cx = Lowering {
            ctx,
            options,
            symbols,
            body: Body::default(),
            pointer: llvm::pointer(ctx, 0),
            loc: Loc::UNKNOWN,
            patterns,
            types: TypeTable::new(ctx, patterns, options.index_width),
            intervals: default(),
            facts: default(),
            op: Op::default(),
            source_ops: 0,
            finishers: None,
            values: default(),
            flow: default(),
            scope: default(),
            requests: default(),
            sweeper: default(),
        };
        Self { cx, idle: default() }
    }

    /// Lowers the ops of a verified body, and gives the symbols that they now need. A symbol after the body's first op
    /// that the module lacks is one of those.
    pub fn run(&mut self, body: &mut Body) -> Result<Vec<Request>> {
        let Lowering { ctx, patterns, options, symbols, .. } = self.cx;
        if !(0..body.op_count()).any(|index| patterns.covers(body.def(Op::from_index(index)))) {
            return Ok(Vec::new());
        }
        if options.is_complete {
            self.idle.leave_out(ctx, &mut self.cx.types, body);
        }
        std::mem::swap(&mut self.cx.body, body);
        let outcome = walk(&mut self.cx);
        std::mem::swap(&mut self.cx.body, body);
        // What was left halfway must not bear on the next body.
        outcome.inspect_err(|_| *self = Self::new(patterns, options, symbols))
    }
}

fn walk(cx: &mut Lowering) -> Result<Vec<Request>> {
    cx.source_ops = cx.body.op_count();
    cx.facts.forget_body();
    cx.values.reset(cx.body.value_count());
    cx.flow.reset();
    cx.intervals.reset();
    cx.scope.restart(None);
    let is_new = |name: &Name| cx.symbols.get(*name).is_none();
    let others = cx.body.ops(Body::ROOT).skip(1).filter(|&op| cx.body.def(op).traits.has(Trait::Symbol));
    let added: Vec<_> =
        others.filter_map(|op| Some((op, cx.body.op(cx.ctx, op).symbol_name().filter(is_new)?))).collect();
    added.iter().for_each(|&(op, _)| cx.body.unlink(op));
    let first_op = cx.body.take_ops(Body::ROOT);
    cx.lower_ops(first_op, None)?;
    for (op, name) in added {
        cx.request(name, |cx| cx.lower_ops(Some(op), None))?;
    }
    cx.sweeper.run(&mut cx.body, cx.source_ops);
    crate::names::check_implied_calls(cx)?;
    Ok(cx.requests.take())
}
