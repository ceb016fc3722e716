//! The steps of a Winograd convolution. Each multiplies every tile by a constant matrix along both of its sides.

use rappel_core::prelude::*;
use rappel_dialects::arith;
use rappel_dialects::linalg::{self, WinogradSize, element_of, shape_of};
use rappel_passes::Rewriter;

use super::{fill, structured};

/// A denominator, and rows of numerators.
type Matrix = (f64, &'static [&'static [i8]]);

/// For a side that is not transformed.
const ONE: Matrix = (1.0, &[&[1]]);

/// The matrices for the filter, the input and the output. They are scaled as MLIR's are, so its steps and ours mix.
#[rustfmt::skip]
fn matrices(size: WinogradSize) -> [Matrix; 3] {
    match size {
        WinogradSize::F2x3 => [
            (2.0, &[&[-2, 0, 0], &[1, -1, 1], &[1, 1, 1], &[0, 0, 2]]),
            (1.0, &[&[-1, 0, 1, 0], &[0, -1, 1, 0], &[0, 1, 1, 0], &[0, -1, 0, 1]]),
            (1.0, &[&[1, 1, 1, 0], &[0, -1, 1, 1]]),
        ],
        WinogradSize::F4x3 => [
            (12.0, &[&[12, 0, 0], &[-4, 4, -4], &[-4, -4, -4], &[1, -2, 4], &[1, 2, 4], &[0, 0, 12]]),
            (16.0, &[
                &[4, 0, -5, 0, 1, 0], &[0, 4, -4, -1, 1, 0], &[0, -4, -4, 1, 1, 0],
                &[0, 4, -2, -4, 2, 0], &[0, -4, -2, 4, 2, 0], &[0, 4, 0, -5, 0, 1],
            ]),
            (1.0, &[&[4, 8, 8, 4, 4, 0], &[0, -8, 8, -8, 8, 0], &[0, 8, 8, 16, 16, 0], &[0, -8, 8, -32, 32, 16]]),
        ],
        WinogradSize::F2x5 => [
            (60.0, &[
                &[60, 0, 0, 0, 0], &[10, -10, 10, -10, 10], &[-10, -10, -10, -10, -10],
                &[-16, 8, -4, 2, -1], &[1, 2, 4, 8, 16], &[0, 0, 0, 0, 60],
            ]),
            (16.0, &[
                &[2, 3, -4, -3, 2, 0], &[0, 2, 1, -5, 2, 0], &[0, -2, -5, -1, 2, 0],
                &[0, 4, -2, -4, 2, 0], &[0, -2, -4, 2, 4, 0], &[0, 2, 3, -4, -3, 2],
            ]),
            (1.0, &[&[8, 16, 16, 32, 16, 0], &[0, -16, 16, -16, 32, 8]]),
        ],
    }
}

/// The three ops, in the order of their matrices.
pub(super) const STEPS: [&OpDef; 3] =
    [linalg::WinogradFilterTransform::DEF, linalg::WinogradInputTransform::DEF, linalg::WinogradOutputTransform::DEF];

/// Replaces the op in hand, which is `STEPS[step]`. Its loops are the output's dimensions, and then a tile's two sides.
pub(super) fn decompose(rw: &mut Rewriter, step: usize) -> Result<()> {
    let linalg::WinogradFilterTransform { input, mut output, fmr } = rw.op().view();
    let (ctx, element) = (rw.ctx, element_of(rw.ctx, rw.ty(input)));
    ensure!(element.is_float(), "only floats can be transformed, not `{}`", ctx.show(element));
    let [from, to] = [input, output].map(|value| shape_of(ctx, rw.ty(value)));
    let (rank, sides) = (to.len() as u32, [&from[1..], to, from][step]);
    let d = |counter: u32| ctx.expr(ExprKind::Dim(counter));
    let with = |expr: Expr, operator, number| expr.with_constant(ctx, operator, number);
    let map = |results: &[Expr]| AffineMap { dims: rank + 2, symbols: 0, results }.intern(ctx);
    let [(left, left_map, row), (right, right_map, column)] = [0, 1].map(|axis| {
        let is_flat = sides[axis as usize] == 1;
        let (stride, tap) = (if is_flat { 1 } else { fmr.outputs_and_taps().0 }, d(rank + axis));
        let (own, index) = match step {
            0 => (d(axis), tap),
            1 => (d(axis), with(d(2 + axis), AffineOperator::Mul, stride).combine(ctx, AffineOperator::Add, tap)),
            _ => (with(d(1 + axis), AffineOperator::Mod, stride), with(d(1 + axis), AffineOperator::FloorDiv, stride)),
        };
        (constant(rw, element, if is_flat { ONE } else { matrices(fmr)[step] }), map(&[own, tap]), index)
    });
    let input_map = match step {
        0 => map(&[d(3), row, column, d(2)]),
        1 => map(&[d(4), row, column, d(5)]),
        _ => map(&[d(4), d(5), row, column, d(0), d(3)]),
    };
    if step < 2 {
        let zero = rw.float(element, 0.0);
        output = fill(rw, zero, output).map(|filled| rw.body().result(filled, 0))?;
    }
    let maps = smallvec![left_map, right_map, input_map, super::projection(ctx, rank + 2, 0..rank)];
    let generic = structured(rw, &[left, right, input], &[output], maps, |rw, elements| {
        let weight = rw.emit(arith::MulF { lhs: elements[0], rhs: elements[1], ..default() })?;
        let rhs = rw.emit(arith::MulF { lhs: weight, rhs: elements[2], ..default() })?;
        rw.build(arith::AddF { lhs: elements[3], rhs, ..default() }, &[element])
    })?;
    rw.merge(rw.op().id, generic);
    Ok(())
}

fn constant(rw: &mut Rewriter, element: Type, (denominator, rows): Matrix) -> Value {
    let (ctx, shape) = (rw.ctx, [rows.len() as i64, rows[0].len() as i64]);
    let numbers = rows.iter().copied().flatten().map(|&number| ctx.float(element, f64::from(number) / denominator));
    rw.constant(ctx.dense_of(ctx.tensor_type(&shape, element), numbers))
}
