//! Inlining the calls that pass tensors, so that fusion and constants reach across them.

use std::ops::Range;
use std::sync::{Mutex, MutexGuard, PoisonError};

use rappel_core::prelude::*;
use rappel_dialects::{bufferization, func};
use rappel_passes::{Inlinable, Preparation, Rewriter};

use crate::bufferize::adopts_buffers;

/// A function may gain this many times its own ops, and [`ALLOWANCE`] more.
const GROWTH: usize = 8;
const ALLOWANCE: usize = 1_000;
/// How many calls deep it goes.
const ROUNDS: usize = 8;

/// Inlines the calls that pass tensors, for all the functions of one module.
#[derive(Default)]
pub struct Inliner {
    /// The size of each callee, so that one too large is read only once for all its callers. `None` if it cannot be
    /// inlined.
    sizes: Mutex<HashMap<Name, Option<usize>>>,
}

impl Inliner {
    /// For a verified body of `module`, before any step has run on it.
    pub fn run(&self, cx: &Preparation, module: &Module, body: &mut Body) {
        let (ctx, mut room) = (cx.symbols.root().ctx, ALLOWANCE + GROWTH * body.op_count());
        let mut new_ops = 0..body.op_count();
        for _ in 0..ROUNDS {
            let callees = calls_by_callee(ctx, body, new_ops.clone());
            if callees.is_empty() {
                return;
            }
            let mut rw = Rewriter::new(ctx, body);
            for (name, calls) in callees {
                self.inline(cx, module, &mut rw, (name, &calls), &mut room);
            }
            new_ops = new_ops.end..body.op_count();
        }
    }

    /// Inlines as many calls of one function as there is room for.
    fn inline(
        &self,
        cx: &Preparation,
        module: &Module,
        rw: &mut Rewriter,
        (name, calls): (Name, &[Op]),
        room: &mut usize,
    ) {
        let may_fit = self.sizes().get(&name).is_none_or(|size| size.is_some_and(|size| size <= *room));
        let Some(stub) = cx.symbols.get(name).filter(|_| may_fit) else { return };
        // A callee's error is told when its own turn comes.
        let loaded = cx.load(stub).ok();
        let function = loaded.as_ref().and_then(|loaded| Some(loaded.op(rw.ctx, loaded.first_op(Body::ROOT)?)));
        let function = function.filter(|&function| is_plain(function));
        let callee = function.and_then(|function| Inlinable::of(module, cx.folds(), function));
        self.sizes().insert(name, callee.as_ref().map(Inlinable::size));
        let Some(callee) = callee else { return };
        for &call in calls {
            let Some(left) = room.checked_sub(callee.size()) else { return };
            *room = left;
            // A callee that takes stack stays a call.
            rw.inline_call(call, &callee, &mut 0);
        }
    }

    fn sizes(&self) -> MutexGuard<'_, HashMap<Name, Option<usize>>> {
        self.sizes.lock().unwrap_or_else(PoisonError::into_inner)
    }
}

/// The calls of other functions that pass tensors, among the ops with these numbers, from the last to the first.
fn calls_by_callee(ctx: &Context, body: &Body, ops: Range<usize>) -> Vec<(Name, Vec<Op>)> {
    let own = body.first_op(Body::ROOT).and_then(|item| body.op(ctx, item).symbol_name());
    let (mut callees, mut places) = (Vec::new(), HashMap::new());
    for op in ops.rev().map(|op| body.op(ctx, Op::from_index(op))) {
        let Some(func::Call { callee, .. }) = op.get() else { continue };
        let has_tensors = op.operand_types().chain(op.result_types().iter().copied()).any(|ty| ty.is_tensor(ctx));
        if has_tensors && Some(callee) != own && body.block_of(op.id).is_some() {
            let place = *places.entry(callee).or_insert_with(|| {
                callees.push((callee, Vec::new()));
                callees.len() - 1
            });
            callees[place].1.push(op.id);
        }
    }
    callees
}

/// Whether no other definition may take the function's place, and it says nothing of its tensors' buffers.
fn is_plain(function: OpRef) -> bool {
    let ctx = function.ctx;
    let mut lists = function.attr("arg_attrs").and_then(|attrs| attrs.as_array(ctx)).unwrap_or_default().iter();
    function.attr("llvm.linkage").is_none()
        && !adopts_buffers(function)
        && lists.all(|attrs| attrs.entry(ctx, bufferization::WRITABLE).is_none())
}
