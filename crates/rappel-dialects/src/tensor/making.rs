//! Ops that make a new tensor.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::{is_static, op_name, result_shape, shape_of};
use crate::index_list::{self, DYNAMIC_INDEX_LIST};
use crate::shapes::{Shared, check_dynamic_sizes, check_shared, may_be_equal, plus};
use crate::structured::only_block;

const StaticTensor: TypeRule =
    TypeRule::Is("a tensor of static shape", |ctx, ty| ty.is_tensor(ctx) && ty.element_count(ctx).is_some());

ops! {
    /// A tensor that has a shape, and whose elements may be anything.
    Empty<'a> = "tensor.empty" {
        operands { sizes[*]: Index }
        results { result: RankedTensor }
        effects []
        speculatable if is_static
        format "`(` $sizes `)` attr-dict `:` type($result)"
        verify check_empty
    }

    /// A tensor that has the same value in every element.
    Splat<'a> = "tensor.splat" {
        operands { value: ElementOf(result), sizes[*]: Index }
        results { result: RankedTensor }
        effects []
        format "$value (`[` $sizes^ `]`)? attr-dict `:` type($result)"
        result_name op_name
        verify check_splat
    }

    /// A tensor of these elements, in row-major order.
    FromElements<'a> = "tensor.from_elements" {
        operands { elements[*]: ElementOf(result) }
        results { result: StaticTensor }
        traits [Pure]
        format "$elements attr-dict `:` type($result)"
        result_name op_name
        verify has_every_element
    }

    /// A tensor whose elements the region works out from their indices.
    Generate<'a> = "tensor.generate" {
        operands { sizes[*]: Index }
        results { result: RankedTensor }
        regions { body }
        traits [RecursiveEffects]
        flow Concurrently []
        terminator Yield
        format "$sizes $body attr-dict `:` type($result)"
        result_name op_name
        verify check_generate
        verify_regions yields_an_element
    }

    /// Adds elements before and after each dimension. The region works them out from their indices in the result.
    Pad<'a> = "tensor.pad" {
        operands { source: RankedTensor, low[*]: Index, high[*]: Index }
        attrs { static_low: &'a [i64], static_high: &'a [i64], nofold: Unit }
        results { result: RankedTensor }
        regions { body }
        traits [RecursiveEffects]
        effects [Read(source)]
        flow Concurrently []
        terminator Yield
        format "$source (`nofold` $nofold^)? `low` `` custom<DynamicIndexList>($low, $static_low)
                `high` `` custom<DynamicIndexList>($high, $static_high) $body attr-dict
                `:` type($source) `to` type($result)"
        directives [DYNAMIC_INDEX_LIST]
        result_name op_name
        verify check_pad
        verify_regions yields_an_element
    }

    /// Ends the region of a `tensor.generate` or a `tensor.pad` with the element.
    Yield = "tensor.yield" {
        operands { value: Any }
        traits [Terminator, Pure]
        parents ["tensor.generate", "tensor.pad"]
        format "$value attr-dict `:` type($value)"
    }

    /// Joins tensors along a dimension.
    Concat<'a> = "tensor.concat" {
        operands { inputs[*]: RankedTensor }
        attrs { dim: i64 }
        results { result: RankedTensor }
        effects [Read(inputs)]
        speculatable if is_static
        format "`dim` `(` $dim `)` $inputs attr-dict `:` functional-type(operands, results)"
        result_name op_name
        verify check_concat
    }
}

fn check_empty(cx: &Verifier, op: Empty) -> Result<()> {
    check_dynamic_sizes(cx, op.sizes)
}

fn check_splat(cx: &Verifier, op: Splat) -> Result<()> {
    check_dynamic_sizes(cx, op.sizes)
}

fn has_every_element(cx: &Verifier, op: FromElements) -> Result<()> {
    let (ty, count) = (cx.result_type(), op.elements.len());
    let wanted = ty.element_count(cx.ctx).unwrap_or_default();
    ensure!(wanted == count as u64, "`{}` has {wanted} elements, but {count} are given", cx.show(ty));
    Ok(())
}

fn check_generate(cx: &Verifier, op: Generate) -> Result<()> {
    check_dynamic_sizes(cx, op.sizes)
}

fn yields_an_element(cx: &Verifier, _: ()) -> Result<()> {
    let (block, ty) = (only_block(cx, cx.op.regions()[0])?, cx.result_type());
    let indices: Types = smallvec![Type::INDEX; result_shape(cx).len()];
    cx.check_types("the region's arguments", cx.body.arguments(block), &indices)?;
    let yielded = cx.body.last_op(block).map_or(&[][..], |last| cx.body.operands(last));
    cx.check_types("the yielded values", yielded, &[ty.element_or_self(cx.ctx)])
}

fn check_pad(cx: &Verifier, op: Pad) -> Result<()> {
    let (source, result) = (shape_of(cx, op.source), result_shape(cx));
    for (what, numbers, values) in [("low pads", op.static_low, op.low), ("high pads", op.static_high, op.high)] {
        ensure!(
            numbers.len() == source.len(),
            "there must be {} {what}, but there are {}",
            source.len(),
            numbers.len()
        );
        index_list::check(what, numbers, values)?;
    }
    ensure!(result.len() == source.len(), "the result must have the rank of the source, {}", source.len());
    for (dim, &found) in result.iter().enumerate() {
        let wanted = plus(plus(source[dim], op.static_low[dim]), op.static_high[dim]);
        ensure!(wanted == DYNAMIC || wanted == found, "dimension {dim} of the result must have the size {wanted}");
    }
    Ok(())
}

fn check_concat(cx: &Verifier, op: Concat) -> Result<()> {
    let result = result_shape(cx);
    ensure!(!op.inputs.is_empty(), "there must be at least one tensor to join");
    ensure!(
        (0..result.len() as i64).contains(&op.dim),
        "a tensor of rank {} has no dimension {}",
        result.len(),
        op.dim
    );
    let (joined, mut sizes) = (op.dim as usize, vec![DYNAMIC; result.len()]);
    sizes[joined] = 0;
    for &input in op.inputs {
        let shape = shape_of(cx, input);
        check_shared(cx, cx.ty(input), cx.result_type(), &[Shared::Element])?;
        ensure!(shape.len() == result.len(), "`{}` must have the rank of the result", cx.show(cx.ty(input)));
        for (dim, (known, &size)) in sizes.iter_mut().zip(shape).enumerate() {
            ensure!(dim == joined || may_be_equal(*known, size), "the tensors differ in the size of dimension {dim}");
            *known = if dim == joined { plus(*known, size) } else { size.max(*known) };
        }
    }
    match sizes.iter().zip(result).position(|(&wanted, &found)| !may_be_equal(wanted, found)) {
        Some(dim) => bail!("dimension {dim} of the result must have the size {}", sizes[dim]),
        None => Ok(()),
    }
}
