//! The `ml_program` dialect: its globals are memrefs, and its functions are plain ones.

use rappel_core::prelude::*;
use rappel_dialects::{bufferization, func, memref, ml_program, tensor};
use rappel_passes::Rewriter;

use super::Scope;

/// What one function does with globals.
#[derive(Default)]
pub struct State {
    stored: HashSet<Attr>,
    /// Whether it calls anything, which may store any.
    has_calls: bool,
    tokens: Vec<Op>,
}

impl State {
    pub fn of(rw: &Rewriter, ops: &[Op]) -> Self {
        let ops = ops.iter().map(|&op| rw.at(op));
        let stored = ops.clone().filter(|&op| is_store(op)).filter_map(|op| op.attr("global")).collect();
        Self {
            stored,
            has_calls: ops.clone().any(|op| op.callee().is_some() || !op.is_registered()),
            tokens: Vec::new(),
        }
    }

    /// Takes out the tokens, unless something else still needs one.
    pub fn finish(self, rw: &mut Rewriter) {
        for token in self.tokens {
            if rw.is_dead(token) {
                rw.erase(token);
            }
        }
    }
}

fn is_store(op: OpRef) -> bool {
    op.is::<ml_program::GlobalStore>() || op.is::<ml_program::GlobalStoreGraph>()
}

/// Replaces the op in hand, if it loads or stores a global or ends a function.
pub fn expand(scope: &Scope, rw: &mut Rewriter, state: &mut State) -> Result<()> {
    let (ctx, op, options) = (rw.ctx, rw.op(), scope.options);
    if op.is::<ml_program::Token>() && options.owns_buffers {
        state.tokens.push(op.id);
    } else if op.has(Trait::Terminator) && options.owns_buffers {
        let values = &Values::from_slice(op.operands());
        rw.replace_with(func::Return { values });
    } else if let Some(reference) = op.attr("global") {
        let global = scope.symbols.resolve(reference).and_then(OpRef::get::<ml_program::Global>);
        let (Some(global), Some(name)) = (global, reference.as_flat_symbol(ctx)) else {
            bail!("only a global of the same module has a buffer here")
        };
        if !options.has_buffer(ctx, global.ty) {
            return Ok(());
        }
        let is_mutable = global.is_mutable && (state.has_calls || state.stored.contains(&reference));
        let (stored, count) = (is_store(op).then(|| op.operands()[0]), op.result_types().len());
        let buffer = rw.emit_as(memref::GetGlobal { name }, options.converted_global(ctx, global)?.ty)?;
        let mut results = Values::from_iter(access(rw, ml_program::Global { is_mutable, ..global }, buffer, stored)?);
        if results.len() < count {
            results.push(rw.emit(ml_program::Token {})?);
            state.tokens.extend(results.last().and_then(|&token| rw.body().defining_op(token)));
        }
        rw.replace(&results);
    }
    Ok(())
}

/// Stores a value in the global's buffer, or else gives what that holds: a copy, if it may change meanwhile.
fn access(
    rw: &mut Rewriter,
    global: ml_program::Global,
    buffer: Value,
    stored: Option<Value>,
) -> Result<Option<Value>> {
    let (ctx, ty) = (rw.ctx, global.ty);
    match (stored, ty.is_tensor(ctx)) {
        (Some(value), false) => rw.effect(memref::Store { value, memref: buffer, ..default() }).map(|()| None),
        (None, false) => rw.emit(memref::Load { memref: buffer, ..default() }).map(Some),
        (Some(source), true) => {
            let store =
                bufferization::MaterializeInDestination { source, dest: buffer, restrict: false, writable: true };
            rw.effect(store).map(|()| None)
        }
        (None, true) => {
            let own = ty.with_shape(ctx, rw.ty(buffer).shape(ctx).unwrap_or_default());
            let source =
                rw.emit_as(bufferization::ToTensor { buffer, restrict: !global.is_mutable, writable: false }, own)?;
            if own == ty { Ok(Some(source)) } else { rw.emit_as(tensor::Cast { source }, ty).map(Some) }
        }
    }
}

/// Puts the ops of an `ml_program.subgraph` in an order in which each follows those whose results it uses.
pub fn order_graph(rw: &mut Rewriter, function: Op) -> Result<()> {
    let graph = rw.at(function).get::<ml_program::Subgraph>();
    let Some(block) = graph.and_then(|graph| rw.body().entry(graph.body)) else { return Ok(()) };
    let body = rw.body();
    let inputs_of = |op: Op| {
        let mut used = Values::from_slice(body.operands(op));
        let blocks = body.regions(op).iter().flat_map(|&region| body.blocks(region));
        blocks.for_each(|inner| body.walk(inner, &mut |inner| used.extend_from_slice(body.operands(inner))));
        used.into_iter()
            .filter_map(|value| body.defining_op(value))
            .filter(|&maker| body.block_of(maker) == Some(block))
    };
    let (mut is_placed, mut order) = (HashMap::<Op, bool>::new(), Vec::new());
    let mut pending: Vec<_> = body.ops(block).map(|op| (op, false)).collect();
    pending.reverse();
    while let Some((op, is_ready)) = pending.pop() {
        match (is_placed.get(&op), is_ready) {
            (_, true) => {
                is_placed.insert(op, true);
                order.push(op);
            }
            (Some(false), _) => return Err(rw.at(op).error("it depends on its own result, so the graph has no order")),
            (Some(true), _) => {}
            (None, _) => {
                is_placed.insert(op, false);
                pending.push((op, true));
                pending.extend(inputs_of(op).map(|maker| (maker, false)));
            }
        }
    }
    order.into_iter().for_each(|op| rw.at_end(block).move_here(op));
    Ok(())
}
