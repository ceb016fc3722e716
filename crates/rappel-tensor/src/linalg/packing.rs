//! `linalg.pack` and `linalg.unpack`, each as one `linalg.generic` that writes its destination and needs no temporary.

use rappel_core::prelude::*;
use rappel_dialects::arith::CmpIPredicate;
use rappel_dialects::index_list::Mixed;
use rappel_dialects::linalg::{self, Packing, element_of, shape_of};
use rappel_dialects::tensor;
use rappel_passes::Rewriter;

use super::{structured, tabulate};
use crate::build::{compare, size_of};

/// Replaces the op in hand.
pub(super) fn decompose(rw: &mut Rewriter, op: &Packing) -> Result<()> {
    let (ctx, is_pack) = (rw.ctx, rw.op().is::<linalg::Pack>());
    let [source, destination] = if is_pack { [op.plain, op.tiled] } else { [op.tiled, op.plain] };
    let [from, to] = [source, destination].map(|value| element_of(ctx, rw.ty(value)));
    ensure!(from == to, "the source holds `{}`, but the destination `{}`", ctx.show(from), ctx.show(to));
    let rank = shape_of(ctx, rw.ty(destination)).len() as u32;
    let known =
        |&tile: &Mixed| if let Mixed::Static(size) = tile { Some(ctx.expr(ExprKind::Constant(size))) } else { None };
    let padded = if op.padding.is_some() { ragged_dimensions(rw, op) } else { Vec::new() };
    // A map would tie the number of tiles of size 1 to the destination's size, which may be less.
    let drops_tiles = !is_pack && {
        let (axes, ragged) = (op.tile_axes(), ragged_dimensions(rw, op));
        ragged.into_iter().any(|dimension| axes[dimension].is_some_and(|axis| op.tiles[axis] == Mixed::Static(1)))
    };
    let generic = if let Some(tiles) =
        op.tiles.iter().map(known).collect::<Option<Vec<_>>>().filter(|_| padded.is_empty() && !drops_tiles)
    {
        let counters: SmallVec<[Expr; 8]> = (0..rank).map(|counter| ctx.expr(ExprKind::Dim(counter))).collect();
        let results =
            source_indices(op, is_pack, &counters, &tiles, |lhs, operator, rhs| Ok(lhs.combine(ctx, operator, rhs)))?;
        let maps =
            smallvec![AffineMap { dims: rank, symbols: 0, results: &results }.intern(ctx), ctx.identity_map(rank)];
        structured(rw, &[source], &[destination], maps, |_, elements| Ok(smallvec![elements[0]]))?
    } else {
        let tiles: Values = op.tiles.iter().map(|tile| tile.value(rw)).collect();
        let end = |&dimension: &usize| Ok((dimension, size_of(rw, source, dimension)?));
        let ends = padded.iter().map(end).collect::<Result<Vec<_>>>()?;
        tabulate(rw, destination, |rw, counters| {
            let indices = source_indices(op, is_pack, counters, &tiles, |lhs, operator, rhs| match operator {
                AffineOperator::Add => rw.add(lhs, rhs),
                AffineOperator::Mul => rw.mul(lhs, rhs),
                AffineOperator::Mod => rw.integer(IntOp::RemU, lhs, rhs),
                _ => rw.integer(IntOp::DivU, lhs, rhs),
            })?;
            element_or_padding(rw, source, &indices, &ends, op.padding)
        })?
    };
    rw.merge(rw.op().id, generic);
    Ok(())
}

/// An element of `source`, or the padding if its indices pass one of the `ends`, each a dimension with its size.
fn element_or_padding(
    rw: &mut Rewriter,
    source: Value,
    indices: &[Value],
    ends: &[(usize, Value)],
    padding: Option<Value>,
) -> Result<Value> {
    let (ty, mut is_within) = (element_of(rw.ctx, rw.ty(source)), rw.int(Type::I1, 1));
    for &(dimension, end) in ends {
        let is_below = compare(rw, CmpIPredicate::Ult, indices[dimension], end)?;
        is_within = rw.integer(IntOp::And, is_within, is_below)?;
    }
    let chosen = rw.if_else(is_within, &[ty], &mut |rw, is_within| match is_within {
        true => rw.build(tensor::Extract { source, indices }, &[ty]),
        false => Ok(padding.into_iter().collect()),
    })?;
    Ok(chosen[0])
}

/// The dimensions of the plain tensor that the tiles may reach past.
fn ragged_dimensions(rw: &Rewriter, op: &Packing) -> Vec<usize> {
    let [plain, tiled] = [op.plain, op.tiled].map(|value| shape_of(rw.ctx, rw.ty(value)));
    let axes = op.tile_axes();
    let is_ragged = |&(&dimension, &count): &(&i64, &i64)| {
        axes[dimension as usize].is_some_and(|tile| {
            let (size, tile) = (plain[dimension as usize], tiled[plain.len() + tile]);
            [size, count, tile].contains(&DYNAMIC) || count.checked_mul(tile) != Some(size)
        })
    };
    op.outer.iter().zip(tiled).filter(is_ragged).map(|(&dimension, _)| dimension as usize).collect()
}

/// Where in the source the destination's element at `counters` lies, in values or in affine expressions.
fn source_indices<T: Copy>(
    op: &Packing,
    is_pack: bool,
    counters: &[T],
    tiles: &[T],
    mut compute: impl FnMut(T, AffineOperator, T) -> Result<T>,
) -> Result<Vec<T>> {
    let rank = op.outer.len();
    let mut indices = counters[..rank].to_vec();
    if is_pack {
        op.outer.iter().zip(counters).for_each(|(&dimension, &counter)| indices[dimension as usize] = counter);
        for ((&dimension, &tile), &offset) in op.inner.iter().zip(tiles).zip(&counters[rank..]) {
            let start = compute(indices[dimension as usize], AffineOperator::Mul, tile)?;
            indices[dimension as usize] = compute(start, AffineOperator::Add, offset)?;
        }
        return Ok(indices);
    }
    let mut offsets = Vec::new();
    for (&dimension, &tile) in op.inner.iter().zip(tiles) {
        let index = &mut indices[dimension as usize];
        offsets.push(compute(*index, AffineOperator::Mod, tile)?);
        *index = compute(*index, AffineOperator::FloorDiv, tile)?;
    }
    Ok(op.outer.iter().map(|&dimension| indices[dimension as usize]).chain(offsets).collect())
}
