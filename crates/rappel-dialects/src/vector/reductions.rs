//! Ops that combine elements with one another.

use rappel_core::prelude::*;

use super::types::*;
use crate::arith::FastMath;

enums! {
    /// How two elements are combined.
    CombiningKind: "vector.kind" {
        Add = 0 "add", Mul = 1 "mul", MinUI = 2 "minui", MinSI = 3 "minsi", MinNumF = 4 "minnumf", MaxUI = 5 "maxui",
        MaxSI = 6 "maxsi", MaxNumF = 7 "maxnumf", And = 8 "and", Or = 9 "or", Xor = 10 "xor",
        MinimumF = 11 "minimumf", MaximumF = 12 "maximumf",
    }
}

impl CombiningKind {
    /// Checks that values of this type can be combined in this way.
    pub fn check(self, ctx: &Context, element: Type) -> Result<()> {
        let applies = match self {
            Self::Add | Self::Mul => element.is_scalar(ctx),
            Self::MinNumF | Self::MaxNumF | Self::MinimumF | Self::MaximumF => element.is_float(),
            _ => element.is_integer_or_index(ctx),
        };
        ensure!(applies, "`{}` cannot combine values of type `{}`", self.keyword(), ctx.show(element));
        Ok(())
    }
}

ops! {
    /// Combines the accumulator, if there is one, and all elements of a vector of rank 0 or 1.
    Reduction = "vector.reduction" {
        operands { source: AnyVector, acc[?]: SameAs(result) }
        attrs { kind: CombiningKind, fastmath: FastMath = FastMath::NONE }
        results { result: Any }
        traits [Pure]
        format "$kind `,` $source (`,` $acc^)? (`fastmath` `` $fastmath^)? attr-dict `:` type($source) `into` type($result)"
        verify check_reduction
    }

    /// Combines the accumulator with the elements along some dimensions, and keeps the other dimensions.
    MultiReduction<'a> = "vector.multi_reduction" {
        operands { source: RankedVector, acc: SameAs(result) }
        attrs { kind: CombiningKind, reduction_dims: &'a [i64] }
        results { result: Any }
        traits [Pure]
        format "$kind `,` $source `,` $acc attr-dict $reduction_dims `:` type($source) `to` type($result)"
        verify check_multi_reduction
    }

    /// Gives each partial result of combining along one dimension, and then the last of them.
    Scan = "vector.scan" {
        operands { source: RankedVector, initial: AnyVector }
        attrs { kind: CombiningKind, reduction_dim: i64, inclusive: bool }
        results { result: SameAs(source), last: SameAs(initial) }
        traits [Pure]
        format "$kind `,` $source `,` $initial attr-dict `:` type($source) `,` type($initial)"
        result_name scan_name
        verify check_scan
    }

    /// Gives `lhs * rhs + acc`, rounded once.
    Fma = "vector.fma" {
        operands { lhs: FloatVector, rhs: SameAs(lhs), acc: SameAs(lhs) }
        results { result: SameAs(lhs) }
        traits [Pure, Elementwise]
        format "$lhs `,` $rhs `,` $acc attr-dict `:` type($lhs)"
    }

    /// Multiplies each element of `lhs` by `rhs`, a row or a scalar, and combines that with the accumulator.
    OuterProduct = "vector.outerproduct" {
        operands { lhs: Row, rhs: Any, acc[?]: SameAs(result) }
        attrs { kind: CombiningKind = CombiningKind::Add }
        results { result: RankedVector }
        traits [Pure]
        syntax (parse_outer_product, print_outer_product)
        verify check_outer_product
    }
}

fn scan_name(_: OpRef, index: usize) -> Option<String> {
    Some(["dest", "accumulated_value"][index].into())
}

fn check_reduction(cx: &Verifier, op: Reduction) -> Result<()> {
    let source = operand(cx, op.source);
    ensure!(source.rank() <= 1, "the vector must have rank 0 or 1; `vector.multi_reduction` takes any other");
    check_result(cx, source.element)?;
    op.kind.check(cx.ctx, source.element)
}

fn check_multi_reduction(cx: &Verifier, op: MultiReduction) -> Result<()> {
    let source = operand(cx, op.source);
    let mut kept: SmallVec<[_; 4]> = dimensions(source).into_iter().map(Some).collect();
    // MLIR accepts a dimension that the vector lacks, and ignores it.
    for &reduced in op.reduction_dims {
        kept.get_mut(reduced as usize).and_then(Option::take);
    }
    let is_scalar = kept.iter().all(Option::is_none);
    check_result(
        cx,
        if is_scalar { source.element } else { vector_with(cx.ctx, kept.into_iter().flatten(), source.element) },
    )
}

fn check_scan(cx: &Verifier, op: Scan) -> Result<()> {
    let (source, dimension) = (operand(cx, op.source), op.reduction_dim as usize);
    ensure!(dimension < source.rank(), "the source has no dimension {}", op.reduction_dim);
    let rest = source.shape[..dimension].iter().chain(&source.shape[dimension + 1..]);
    ensure!(
        rest.eq(operand(cx, op.initial).shape),
        "the initial value must have the source's shape without dimension {dimension}"
    );
    op.kind.check(cx.ctx, source.element)
}

fn outer_product(ctx: &Context, lhs: Type, rhs: Type) -> Result<Type> {
    let (left, right) = (vector_of(ctx, lhs), vector_of(ctx, rhs));
    ensure!(left.rank() == 1, "`lhs` must be a vector of rank 1, not `{}`", ctx.show(lhs));
    ensure!(
        right.rank() == 1 || right.element == rhs,
        "`rhs` must be a scalar or have rank 1, not `{}`",
        ctx.show(rhs)
    );
    Ok(vector_with(ctx, dimensions(left).into_iter().chain(dimensions(right)), left.element))
}

fn parse_outer_product(p: &mut Parser, state: &mut OpState) -> Result<()> {
    let operands = p.operands()?;
    p.attr_dict(state)?;
    let lhs = p.colon_type()?;
    p.expect(",")?;
    let rhs = p.ty()?;
    ensure!(matches!(operands.len(), 2 | 3), "an outer product takes two operands and perhaps an accumulator");
    let types = [lhs, rhs, outer_product(p.ctx, lhs, rhs)?];
    state.operands.extend(p.resolve_each(&operands, &types[..operands.len()])?);
    state.results.push(types[2]);
    Ok(())
}

fn print_outer_product(p: &mut Printer, op: OuterProduct) {
    let operands = p.op().operands();
    p.text(" ").values(operands);
    if op.acc.is_some() {
        p.attr_dict(&[]);
    }
    p.text(" : ").types_of(&[op.lhs, op.rhs]);
}

fn check_outer_product(cx: &Verifier, op: OuterProduct) -> Result<()> {
    let (lhs, rhs, found) = (operand(cx, op.lhs), operand(cx, op.rhs), result(cx));
    keeps_element(cx, ())?;
    check_same_element(cx, cx.ty(op.lhs), cx.ty(op.rhs))?;
    let wanted = outer_product(cx.ctx, cx.ty(op.lhs), cx.ty(op.rhs))?;
    ensure!(found.shape == vector_of(cx.ctx, wanted).shape, "the result must have the shape of `{}`", cx.show(wanted));
    ensure!(!lhs.is_scalable() || rhs.scalable != [false], "`lhs` may be scalable only if `rhs` is too");
    op.kind.check(cx.ctx, found.element)
}
