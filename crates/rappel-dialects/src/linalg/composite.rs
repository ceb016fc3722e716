//! The ops that stand for several structured ones: softmax, and the steps of a Winograd convolution.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::rules::{check_compatible, check_results, has_static_tensors};
use super::{WinogradSize, shape_of};

const Shaped: TypeRule = TypeRule::Is("a tensor, a memref or a vector", |ctx, ty| ty.element(ctx).is_some());
const Rank4: TypeRule = TypeRule::Is("a tensor of rank 4", |ctx, ty| ty.is_tensor(ctx) && shape_of(ctx, ty).len() == 4);
const Rank6: TypeRule = TypeRule::Is("a tensor of rank 6", |ctx, ty| ty.is_tensor(ctx) && shape_of(ctx, ty).len() == 6);

ops! {
    /// The exponential of each element, over the sum of those along a dimension.
    Softmax = "linalg.softmax" {
        operands { input: Shaped, output: Shaped }
        attrs { dimension: i64 }
        results { results[*]: RankedTensor }
        effects [Read(input), Write(output)]
        speculatable if has_static_tensors
        aliases { results: Updates(output) }
        format "attr-dict `dimension` `(` $dimension `)` `ins` `(` $input `:` type($input) `)`
                `outs` `(` $output `:` type($output) `)` (`->` type($results)^)?"
        verify check_softmax
    }

    /// Turns filters (`fhwc`) into Winograd's domain (`hwcf`).
    WinogradFilterTransform = "linalg.winograd_filter_transform" {
        operands { input: Rank4, output: Rank4 }
        attrs { fmr: WinogradSize }
        results { result: Rank4 }
        effects [Read(input), Write(output)]
        aliases { result: Updates(output) }
        format "attr-dict `fmr` `(` $fmr `)` `ins` `(` $input `:` type($input) `)`
                `outs` `(` $output `:` type($output) `)` `->` type($result)"
        verify check_filter
    }

    /// Turns overlapping tiles of images (`nhwc`) into Winograd's domain: the place in a tile, the tile, `n` and `c`.
    WinogradInputTransform = "linalg.winograd_input_transform" {
        operands { input: Rank4, output: Rank6 }
        attrs { fmr: WinogradSize }
        results { result: Rank6 }
        effects [Read(input), Write(output)]
        aliases { result: Updates(output) }
        format "attr-dict `fmr` `(` $fmr `)` `ins` `(` $input `:` type($input) `)`
                `outs` `(` $output `:` type($output) `)` `->` type($result)"
        verify check_input
    }

    /// Turns tiles back from Winograd's domain, and adds them to images (`nhwf`).
    WinogradOutputTransform = "linalg.winograd_output_transform" {
        operands { input: Rank6, output: Rank4 }
        attrs { fmr: WinogradSize }
        results { result: Rank4 }
        effects [Read(input), Read(output), Write(output)]
        aliases { result: Updates(output) }
        format "attr-dict `fmr` `(` $fmr `)` `ins` `(` $input `:` type($input) `)`
                `outs` `(` $output `:` type($output) `)` `->` type($result)"
        verify check_output
    }
}

/// Checks the types of the elements and the results, and gives the shapes of the input and the output.
fn checked_shapes<'a>(cx: &Verifier<'a>, input: Value, output: Value) -> Result<[&'a [i64]; 2]> {
    let [from, to] = [input, output].map(|value| cx.ty(value).element_or_self(cx.ctx));
    ensure!(from == to, "the input holds `{}`, but the output `{}`", cx.show(from), cx.show(to));
    check_results(cx, &[output])?;
    Ok([input, output].map(|value| cx.ty(value).shape(cx.ctx).unwrap_or_default()))
}

fn check_softmax(cx: &Verifier, op: Softmax) -> Result<()> {
    let [shape, _] = checked_shapes(cx, op.input, op.output)?;
    let (dimension, rank, output) = (op.dimension, shape.len(), cx.ty(op.output));
    ensure!((0..rank as i64).contains(&dimension), "there is no dimension {dimension} in an input of rank {rank}");
    ensure!(!shape_of(cx.ctx, output).is_empty(), "the output must be a tensor or a memref of rank {rank}");
    check_compatible(cx, "the output", output, shape)
}

fn check_filter(cx: &Verifier, op: WinogradFilterTransform) -> Result<()> {
    let ([filter, _], (_, taps)) = (checked_shapes(cx, op.input, op.output)?, op.fmr.outputs_and_taps());
    let fits = [[taps, taps], [taps, 1], [1, taps]].contains(&[filter[1], filter[2]]);
    ensure!(fits, "a filter must be {taps} by {taps}, {taps} by 1 or 1 by {taps}");
    let side = |size| if size == 1 { 1 } else { op.fmr.tile() };
    check_compatible(cx, "the output", cx.ty(op.output), &[side(filter[1]), side(filter[2]), filter[3], filter[0]])
}

fn check_input(cx: &Verifier, op: WinogradInputTransform) -> Result<()> {
    let ([image, tiles], (outputs, taps)) = (checked_shapes(cx, op.input, op.output)?, op.fmr.outputs_and_taps());
    let [(height, rows), (width, columns)] = [0, 1].map(|axis| match (image[axis + 1], tiles[axis]) {
        (DYNAMIC, _) => (op.fmr.tile(), DYNAMIC),
        (size, 1) => (1, size),
        (size, _) => (op.fmr.tile(), (size - (taps - 1)).max(0) / outputs),
    });
    check_compatible(cx, "the output", cx.ty(op.output), &[height, width, rows, columns, image[0], image[3]])
}

fn check_output(cx: &Verifier, op: WinogradOutputTransform) -> Result<()> {
    let ([tiles, _], (outputs, _)) = (checked_shapes(cx, op.input, op.output)?, op.fmr.outputs_and_taps());
    let side = |axis: usize| match (tiles[axis], tiles[axis + 2]) {
        (DYNAMIC, _) | (_, DYNAMIC) => Ok(DYNAMIC),
        (1, count) => Ok(count),
        (size, count) if size == op.fmr.tile() => Ok(count.saturating_mul(outputs)),
        (size, _) => bail!("a tile's side must be {} or 1, but it is {size}", op.fmr.tile()),
    };
    check_compatible(cx, "the output", cx.ty(op.output), &[tiles[4], side(0)?, side(1)?, tiles[5]])
}
