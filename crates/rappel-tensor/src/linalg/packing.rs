//! `linalg.pack` and `linalg.unpack`, each as one `linalg.generic` that writes its destination and needs no temporary.

use rappel_core::prelude::*;
use rappel_dialects::index_list::Mixed;
use rappel_dialects::linalg::{self, Packing, element_of, shape_of};
use rappel_dialects::{arith, tensor};
use rappel_passes::Rewriter;

use super::{size_of, structured};

/// Replaces the op in hand.
pub(super) fn decompose(rw: &mut Rewriter, op: &Packing) -> Result<()> {
    let (ctx, is_pack) = (rw.ctx, rw.op().is::<linalg::Pack>());
    let [source, destination] = if is_pack { [op.plain, op.tiled] } else { [op.tiled, op.plain] };
    let [from, to] = [source, destination].map(|value| element_of(ctx, rw.ty(value)));
    ensure!(from == to, "the source holds `{}`, but the destination `{}`", ctx.show(from), ctx.show(to));
    let rank = shape_of(ctx, rw.ty(destination)).len() as u32;
    let counters: SmallVec<[Expr; 8]> = (0..rank).map(|counter| ctx.expr(ExprKind::Dim(counter))).collect();
    let known_tiles = op.tiles.iter().map(|&tile| match tile {
        Mixed::Static(size) => Some(ctx.expr(ExprKind::Constant(size))),
        Mixed::Dynamic(_) => None,
    });
    let padded = if op.padding.is_some() { ragged_dimensions(rw, op) } else { Vec::new() };
    let generic = if let Some(tiles) = known_tiles.collect::<Option<Vec<_>>>().filter(|_| padded.is_empty()) {
        let results =
            source_indices(op, is_pack, &counters, &tiles, |lhs, operator, rhs| Ok(lhs.combine(ctx, operator, rhs)))?;
        let maps =
            smallvec![AffineMap { dims: rank, symbols: 0, results: &results }.intern(ctx), ctx.identity_map(rank)];
        structured(rw, &[source], &[destination], maps, |_, elements| Ok(smallvec![elements[0]]))?
    } else {
        let tile = |&tile: &Mixed| match tile {
            Mixed::Static(size) => rw.int(Type::INDEX, size),
            Mixed::Dynamic(size) => size,
        };
        let tiles: Values = op.tiles.iter().map(tile).collect();
        let ends = padded.iter().map(|&dimension| size_of(rw, source, dimension)).collect::<Result<Values>>()?;
        structured(rw, &[], &[destination], smallvec![ctx.identity_map(rank)], |rw, _| {
            let counters = (0..rank.into()).map(|dim| rw.emit(linalg::Index { dim })).collect::<Result<Values>>()?;
            let indices = &source_indices(op, is_pack, &counters, &tiles, |lhs, operator, rhs| match operator {
                AffineOperator::Add => rw.add(lhs, rhs),
                AffineOperator::Mul => rw.mul(lhs, rhs),
                AffineOperator::Mod => rw.integer(IntOp::RemU, lhs, rhs),
                _ => rw.integer(IntOp::DivU, lhs, rhs),
            })?;
            let mut is_within = None;
            for (&dimension, &rhs) in padded.iter().zip(&ends) {
                let is_below =
                    rw.emit(arith::CmpI { predicate: arith::CmpIPredicate::Ult, lhs: indices[dimension], rhs })?;
                is_within = Some(is_within.map_or(Ok(is_below), |others| rw.integer(IntOp::And, others, is_below))?);
            }
            let element = |rw: &mut Rewriter| rw.build(tensor::Extract { source, indices }, &[from]);
            let Some(is_within) = is_within else { return element(rw) };
            rw.if_else(is_within, &[from], &mut |rw, is_within| match is_within {
                true => element(rw),
                false => Ok(op.padding.into_iter().collect()),
            })
        })?
    };
    rw.merge(rw.op().id, generic);
    Ok(())
}

/// The dimensions of the plain tensor that the tiles may reach past.
fn ragged_dimensions(rw: &Rewriter, op: &Packing) -> Vec<usize> {
    let [plain, tiled] = [op.plain, op.tiled].map(|value| shape_of(rw.ctx, rw.ty(value)));
    let is_ragged = |&(&dimension, &count): &(&i64, &i64)| {
        op.tile_of(dimension).is_some_and(|tile| {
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
