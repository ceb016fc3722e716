//! Inlining the calls that pass tensors, so that fusion and constants reach across them.

use std::sync::{Mutex, PoisonError};

use rappel_core::prelude::*;
use rappel_dialects::{bufferization, func};
use rappel_passes::{Inlinable, Preparation, Rewriter};

use crate::bufferize::adopts_buffers;

/// A function may gain this many times its own ops, and [`ALLOWANCE`] more.
const GROWTH: usize = 8;
const ALLOWANCE: usize = 1_000;
/// How many calls deep it goes.
const ROUNDS: usize = 8;

/// Holds the size of each callee, so that one too large is read only once for all its callers.
#[derive(Default)]
pub struct Inliner {
    sizes: Mutex<HashMap<Name, usize>>,
}

impl Inliner {
    /// For a verified body of `module`, before any step has run on it.
    pub fn run(&self, cx: &Preparation, module: &Module, body: &mut Body) {
        let (ctx, mut room, mut first) = (cx.symbols.root().ctx, ALLOWANCE + GROWTH * body.op_count(), 0);
        let own = body.first_op(Body::ROOT).and_then(|item| body.op(ctx, item).symbol_name());
        let sizes = || self.sizes.lock().unwrap_or_else(PoisonError::into_inner);
        for _ in 0..ROUNDS {
            let has_tensors =
                |op: &OpRef| op.operand_types().chain(op.result_types().iter().copied()).any(|ty| ty.is_tensor(ctx));
            let ops = (std::mem::replace(&mut first, body.op_count())..body.op_count())
                .map(|op| body.op(ctx, Op::from_index(op)));
            let calls = ops.filter(|op| op.is::<func::Call>() && body.block_of(op.id).is_some()).filter(has_tensors);
            let calls: Vec<_> =
                calls.map(|op| (op.id, op.view::<func::Call>().callee)).filter(|call| Some(call.1) != own).collect();
            if calls.is_empty() {
                return;
            }
            let mut rw = Rewriter::new(ctx, body);
            let mut by_callee = HashMap::<Name, Vec<Op>>::new();
            calls.iter().for_each(|&(call, name)| by_callee.entry(name).or_default().push(call));
            for (name, calls) in calls.iter().rev().filter_map(|(_, name)| by_callee.remove_entry(name)) {
                let stub = cx.symbols.get(name).filter(|_| sizes().get(&name).is_none_or(|&size| size <= room));
                // A callee's error is told when its own turn comes.
                let Some(loaded) = stub.map(|stub| cx.load(stub).ok()) else { continue };
                let function = loaded.as_ref().and_then(|loaded| Some(loaded.op(ctx, loaded.first_op(Body::ROOT)?)));
                let callee = function
                    .filter(|&function| is_plain(function))
                    .and_then(|function| Inlinable::of(module, cx.folds(), function));
                sizes().insert(name, callee.as_ref().map_or(usize::MAX, Inlinable::size));
                let Some(callee) = callee else { continue };
                for call in calls.into_iter().rev().take(room / callee.size().max(1)) {
                    room -= callee.size();
                    rw.inline_call(call, &callee, &mut 0);
                }
            }
        }
    }
}

/// Whether no other definition may take the function's place, and it says nothing of its tensors' buffers.
fn is_plain(function: OpRef) -> bool {
    let ctx = function.ctx;
    let mut lists = function.attr("arg_attrs").and_then(|attrs| attrs.as_array(ctx)).unwrap_or_default().iter();
    function.attr("llvm.linkage").is_none()
        && !adopts_buffers(function)
        && lists.all(|attrs| attrs.entry(ctx, bufferization::WRITABLE).is_none())
}
