//! Making accesses to a view access its source.

use rappel_core::prelude::*;
use rappel_dialects::index_list::Mixed;

use super::{Address, MemoryOps, Reindex, Role};
use crate::facts::is_masked;
use crate::roles::{is_dim, is_symbol};
use crate::{Rewriter, Subscripts};

/// The most views that one access is taken through, which keeps the pass linear.
const MOST_VIEWS: usize = 16;

/// An affine map that has grown this deep is taken no further.
const MOST_DEPTH: u32 = 12;

/// Makes each access to a view an access to the view's source, and removes the views that are then unused.
pub fn fold_memref_aliases(ctx: &Context, body: &mut Body, table: &MemoryOps) -> Result<()> {
    let mut views = table.find(body, |role| matches!(role, Role::View(_)));
    if views.is_empty() {
        return Ok(());
    }
    let is_view = |value| body.defining_op(value).is_some_and(|op| table.merges.contains(body.def(op)));
    views.retain(|&op| table.merges.contains(body.def(op)) && is_view(body.operands(op)[0]));
    let mut accesses = table.find(body, |role| matches!(role, Role::Load(_) | Role::Store(..) | Role::Access(_)));
    accesses.retain(|&op| viewed(table, body.op(ctx, op)).is_some());
    if accesses.is_empty() && views.is_empty() {
        return Ok(());
    }
    let rw = &mut Rewriter::new(ctx, body);
    for op in accesses {
        for _ in 0..MOST_VIEWS {
            let Some((address, view, reindex)) = viewed(table, rw.at(op)) else { break };
            if !fold(rw, op, address, view, reindex)? {
                break;
            }
        }
    }
    // This comes second, since an affine map may take two offsets but not their sum.
    for op in views {
        table.merges.get(rw.body().def(op)).and_then(|merge| merge(rw.take(op)));
    }
    while let Some(op) = rw.dequeue() {
        // A load that nothing uses is for `canonicalize` to remove.
        if rw.op().def().has_no_effects() && rw.is_dead(op) && !is_masked(rw.op()) {
            rw.erase(op);
        }
    }
    Ok(())
}

/// Where `op` accesses a view, with the op that gives the view.
fn viewed(table: &MemoryOps, op: OpRef) -> Option<(Address, Op, Reindex)> {
    let (Role::Load(address) | Role::Store(address, _) | Role::Access(address)) = *table.role(op)? else { return None };
    let view = op.definition_of(address.buffer(op))?;
    let Role::View(reindex) = *table.role(view)? else { return None };
    address.indices.map(|_| (address, view.id, reindex))
}

fn fold(rw: &mut Rewriter, id: Op, address: Address, view: Op, reindex: Reindex) -> Result<bool> {
    let (ctx, op, source) = (rw.ctx, rw.at(id), rw.at(view).operands()[0]);
    let Some(reach) = (address.reach)(op) else { return Ok(false) };
    let mut at = Subscripts::new(ctx);
    at.results = match address.map(op) {
        Some(map) => at.import(map, address.inputs(op)),
        None => address.inputs(op).iter().map(|&index| at.dim(index)).collect(),
    };
    let (old_rank, own_symbols) = (at.results.len(), at.symbols.len());
    let place = op.parent().filter(|_| is_masked(op)).map_or(id, |mask| mask.id);
    if reindex(rw.take(place), view, &mut at, reach).is_none() {
        return Ok(false);
    }
    if address.map.is_some() {
        let Some((map, inputs)) = as_affine(rw.at(id), &mut at, own_symbols) else { return Ok(false) };
        address.redirect(rw, id, source, map, &inputs);
    } else {
        let indices = at.results.iter().map(|&index| at.compute(rw, index)).collect::<Result<Values>>()?;
        address.redirect(rw, id, source, default(), &indices);
    }
    if let Some(index) = address.permutation {
        let renumber = |map: Attr| Some(with_rank(ctx, map.as_affine_map(ctx)?, old_rank, at.results.len()));
        rw.change(id, |state| state.props[index] = state.props[index].and_then(renumber));
    }
    Ok(true)
}

/// The subscripts as a valid map, if they make one. The symbols after the first `own` come from the view, and may be
/// any values.
fn as_affine<'a>(op: OpRef, at: &mut Subscripts<'a>, own: usize) -> Option<(AffineMap<'a>, Values)> {
    let (ctx, old, symbols, mut is_valid) = (op.ctx, at.results.clone(), at.symbols.clone(), true);
    let mut input = |kind| match kind {
        ExprKind::Symbol(position) if position as usize >= own => match symbols[position as usize] {
            value if is_symbol(op, value) => at.symbol(Mixed::Dynamic(value)),
            value => {
                is_valid &= is_dim(op, value);
                at.dim(value)
            }
        },
        other => ctx.expr(other),
    };
    let results = old.iter().map(|index| index.substitute(ctx, &mut input)).collect();
    at.results = results;
    for index in &at.results {
        is_valid &= index.depth(ctx) <= MOST_DEPTH;
        index.walk(ctx, &mut |kind| match kind {
            ExprKind::Binary(AffineOperator::Add, ..) => {}
            ExprKind::Binary(AffineOperator::Mul, lhs, rhs) => is_valid &= !lhs.has_dims(ctx) || !rhs.has_dims(ctx),
            ExprKind::Binary(_, _, divisor) => is_valid &= !divisor.has_dims(ctx),
            _ => {}
        });
    }
    is_valid.then(|| at.to_map())
}

/// The same map of the last dimensions of a memref of another rank.
fn with_rank(ctx: &Context, map: AffineMap, old: usize, new: usize) -> Attr {
    let mut shifted = |kind| match kind {
        ExprKind::Dim(dim) => ctx.expr(ExprKind::Dim(dim + new as u32 - old as u32)),
        other => ctx.expr(other),
    };
    let results: SmallVec<[Expr; 4]> = map.results.iter().map(|result| result.substitute(ctx, &mut shifted)).collect();
    AffineMap { dims: new as u32, results: &results, ..map }.intern(ctx)
}
