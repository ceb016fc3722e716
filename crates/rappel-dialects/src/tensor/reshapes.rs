//! The same elements under another type.

#![allow(non_upper_case_globals)]

use rappel_core::prelude::*;

use super::{op_name, result_shape, shape_of};
use crate::index_list::DYNAMIC_INDEX_LIST;
use crate::shapes::{Reassociation, Shared, check_groups, check_output_shape, check_shape_length, check_shared};

const Numbers: TypeRule = TypeRule::Is("a tensor of integers or floats", |ctx, ty| {
    let element = ty.element_or_self(ctx);
    ty.is_tensor(ctx) && (element.is_integer(ctx) || element.is_float())
});

const Sizes: TypeRule = TypeRule::Is("a tensor of rank 1 of signless integers or `index`", |ctx, ty| {
    let element = ty.element_or_self(ctx);
    ty.is_tensor(ctx)
        && matches!(ty.shape(ctx), Some([_]))
        && (element == Type::INDEX || element.is_signless_integer(ctx))
});

ops! {
    /// Adds to a tensor's type, or drops from it, what is known of its rank and sizes.
    Cast = "tensor.cast" {
        operands { source: AnyTensor }
        results { result: AnyTensor }
        effects []
        speculatable if only_forgets
        aliases { result: ViewOf(source) }
        format "$source attr-dict `:` type($source) `to` type($result)"
        result_name op_name
        verify check_cast
    }

    /// Reads each element's bits as another type of the same width.
    Bitcast = "tensor.bitcast" {
        operands { source: Numbers }
        results { result: Numbers }
        effects [Read(source)]
        format "$source attr-dict `:` type($source) `to` type($result)"
        verify check_bitcast
    }

    /// Gives the elements, in row-major order, in the shape that another tensor holds.
    Reshape = "tensor.reshape" {
        operands { source: AnyTensor, shape: Sizes }
        results { result: AnyTensor }
        effects [Read(shape)]
        aliases { result: ViewOf(source) }
        format "$source `(` $shape `)` attr-dict `:` functional-type(operands, results)"
        result_name op_name
        verify check_reshape
    }

    /// Splits each dimension into a group of dimensions. A size that the result's type has counts before `output_shape`.
    ExpandShape<'a> = "tensor.expand_shape" {
        operands { source: RankedTensor, output_shape[*]: Index }
        attrs { reassociation: Reassociation, static_output_shape: &'a [i64] }
        results { result: RankedTensor }
        traits [Pure]
        aliases { result: ViewOf(source) }
        format "$source $reassociation `output_shape` custom<DynamicIndexList>($output_shape, $static_output_shape)
                attr-dict `:` type($source) `into` type($result)"
        directives [DYNAMIC_INDEX_LIST]
        result_name op_name
        verify check_expansion
    }

    /// Merges each group of dimensions into one.
    CollapseShape = "tensor.collapse_shape" {
        operands { source: RankedTensor }
        attrs { reassociation: Reassociation }
        results { result: RankedTensor }
        traits [Pure]
        aliases { result: ViewOf(source) }
        format "$source $reassociation attr-dict `:` type($source) `into` type($result)"
        result_name op_name
        verify check_collapse
    }
}

impl Cast {
    /// Whether a cast between these types claims nothing that the source's type does not say.
    pub fn only_forgets(ctx: &Context, source: Type, result: Type) -> bool {
        let Some(claimed) = result.shape(ctx) else { return true };
        let is_implied = |(&known, &claimed)| claimed == DYNAMIC || claimed == known;
        source.shape(ctx).is_some_and(|known| known.iter().zip(claimed).all(is_implied))
    }
}

fn only_forgets(op: OpRef, Cast { source }: Cast) -> bool {
    Cast::only_forgets(op.ctx, op.body.ty(source), op.result_types()[0])
}

fn check_cast(cx: &Verifier, op: Cast) -> Result<()> {
    check_shared(cx, cx.ty(op.source), cx.result_type(), &[Shared::Element, Shared::Shape])
}

fn check_bitcast(cx: &Verifier, op: Bitcast) -> Result<()> {
    let [from, to] = [cx.ty(op.source), cx.result_type()].map(|ty| ty.element_or_self(cx.ctx));
    ensure!(
        from.bit_width(cx.ctx) == to.bit_width(cx.ctx),
        "`{}` and `{}` differ in width",
        cx.show(from),
        cx.show(to)
    );
    check_shared(cx, cx.ty(op.source), cx.result_type(), &[Shared::Shape])
}

fn check_reshape(cx: &Verifier, op: Reshape) -> Result<()> {
    check_shared(cx, cx.ty(op.source), cx.result_type(), &[Shared::Element])?;
    if let [Some(from), Some(to)] = [cx.ty(op.source), cx.result_type()].map(|ty| ty.element_count(cx.ctx)) {
        ensure!(from == to, "the source has {from} elements, but the result has {to}");
    }
    check_shape_length(cx, op.shape)
}

fn check_expansion(cx: &Verifier, op: ExpandShape) -> Result<()> {
    check_groups(cx, op.reassociation, shape_of(cx, op.source), result_shape(cx))?;
    check_shared(cx, cx.ty(op.source), cx.result_type(), &[Shared::Element])?;
    check_output_shape(result_shape(cx), op.static_output_shape, op.output_shape)
}

fn check_collapse(cx: &Verifier, op: CollapseShape) -> Result<()> {
    check_groups(cx, op.reassociation, result_shape(cx), shape_of(cx, op.source))?;
    check_shared(cx, cx.ty(op.source), cx.result_type(), &[Shared::Element])
}
