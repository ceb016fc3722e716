//! The local simplifications that MLIR makes while it reads an affine expression. They show in what it prints.

use super::AffineOperator::{self, Add, CeilDiv, FloorDiv, Mod, Mul};
use super::{Context, Expr, ExprKind};
use crate::diagnostic::Result;
use crate::{ensure, limits};

impl AffineOperator {
    /// `None` on overflow, and where the result is undefined.
    pub fn apply(self, lhs: i64, rhs: i64) -> Option<i64> {
        let is_inexact = || lhs % rhs != 0;
        match self {
            Add => lhs.checked_add(rhs),
            Mul => lhs.checked_mul(rhs),
            Mod => (rhs > 0).then(|| lhs.rem_euclid(rhs)),
            FloorDiv => Some(lhs.checked_div(rhs)? - i64::from(is_inexact() && (lhs < 0) != (rhs < 0))),
            CeilDiv => Some(lhs.checked_div(rhs)? + i64::from(is_inexact() && (lhs < 0) == (rhs < 0))),
        }
    }
}

impl Expr {
    /// `self operator rhs`, simplified.
    pub fn combine(self, ctx: &Context, operator: AffineOperator, rhs: Expr) -> Expr {
        let simplified = match (self.as_constant(ctx), rhs.as_constant(ctx), operator) {
            (Some(lhs), Some(rhs), _) => operator.apply(lhs, rhs).map(|value| ctx.expr(ExprKind::Constant(value))),
            (_, _, Add) => sum(ctx, self, rhs),
            (_, _, Mul) => product(ctx, self, rhs),
            (_, Some(by @ 1..), Mod) => remainder(ctx, self, by),
            (_, Some(by), FloorDiv | CeilDiv) if by != 0 => quotient(ctx, operator, self, by),
            _ => None,
        };
        simplified.unwrap_or_else(|| {
            let commutes = matches!(operator, Add | Mul) && self.belongs_after(ctx, rhs);
            ctx.expr(if commutes {
                ExprKind::Binary(operator, rhs, self)
            } else {
                ExprKind::Binary(operator, self, rhs)
            })
        })
    }

    /// As [`Expr::combine`], for what a file spells. It fails if the result is not affine, or too deep.
    #[inline]
    pub fn combine_if_affine(self, ctx: &Context, operator: AffineOperator, rhs: Expr) -> Result<Expr> {
        match operator {
            Add => {}
            Mul => ensure!(!self.has_dims(ctx) || !rhs.has_dims(ctx), "a product of two dimensions is not affine"),
            _ => ensure!(!rhs.has_dims(ctx), "dividing by a dimension is not affine"),
        }
        let (expr, limit) = (self.combine(ctx, operator, rhs), limits::NESTING);
        ensure!(expr.depth(ctx) <= limit, "an affine expression is at most {limit} operations deep");
        Ok(expr)
    }

    /// Applies `operator` to this and a constant, and simplifies.
    pub fn with_constant(self, ctx: &Context, operator: AffineOperator, value: i64) -> Expr {
        self.combine(ctx, operator, ctx.expr(ExprKind::Constant(value)))
    }

    /// Dimensions are ordered by position and come before symbols, which are ordered likewise.
    fn belongs_after(self, ctx: &Context, other: Expr) -> bool {
        match (self.kind(ctx), other.kind(ctx)) {
            (ExprKind::Dim(a), ExprKind::Dim(b)) | (ExprKind::Symbol(a), ExprKind::Symbol(b)) => a > b,
            (ExprKind::Symbol(_), ExprKind::Dim(_)) => true,
            _ => false,
        }
    }

    /// Matches `e operator c`.
    fn split_constant(self, ctx: &Context, operator: AffineOperator) -> Option<(Expr, i64)> {
        let (lhs, rhs) = self.as_binary(ctx, operator)?;
        Some((lhs, rhs.as_constant(ctx)?))
    }

    fn is_multiple_of(self, ctx: &Context, factor: i64) -> bool {
        self.entry(ctx).divisor.is_multiple_of(factor.unsigned_abs())
    }
}

/// Constants go last, and before them what has no dimensions.
fn is_out_of_order(ctx: &Context, lhs: Expr, rhs: Expr) -> bool {
    lhs.as_constant(ctx).is_some() || (!lhs.has_dims(ctx) && rhs.has_dims(ctx))
}

fn sum(ctx: &Context, lhs: Expr, rhs: Expr) -> Option<Expr> {
    if is_out_of_order(ctx, lhs, rhs) {
        return Some(rhs.combine(ctx, Add, lhs));
    }
    let addend = lhs.split_constant(ctx, Add);
    match (addend, rhs.as_constant(ctx)) {
        (_, Some(0)) => return Some(lhs),
        (Some((rest, first)), Some(second)) => return Some(rest.with_constant(ctx, Add, first.checked_add(second)?)),
        _ => {}
    }
    let [(left, left_scale), (right, right_scale)] = [lhs, rhs].map(|e| e.split_constant(ctx, Mul).unwrap_or((e, 1)));
    if left == right {
        return Some(left.with_constant(ctx, Mul, left_scale.checked_add(right_scale)?));
    }
    match addend {
        Some((rest, constant)) => Some(rest.combine(ctx, Add, rhs).with_constant(ctx, Add, constant)),
        None => as_remainder(ctx, lhs, rhs),
    }
}

/// `e - (e floordiv q) * q` is `e mod q`. Where `lhs` is a sum, `e` may be its last term.
fn as_remainder(ctx: &Context, lhs: Expr, rhs: Expr) -> Option<Expr> {
    let (scaled, scale) = rhs.as_binary(ctx, Mul)?;
    if let (Some(-1), Some((quotient, by))) = (scale.as_constant(ctx), scaled.as_binary(ctx, Mul)) {
        return (quotient.as_binary(ctx, FloorDiv)? == (lhs, by)).then(|| lhs.combine(ctx, Mod, by));
    }
    let (dividend, by) = scaled.as_binary(ctx, FloorDiv)?;
    if lhs == dividend && by.as_constant(ctx).is_some_and(|by| by > 0 && scale.as_constant(ctx) == Some(-by)) {
        return Some(lhs.combine(ctx, Mod, by));
    }
    let (rest, last) = lhs.as_binary(ctx, Add)?;
    Some(rest.combine(ctx, Add, sum(ctx, last, rhs)?))
}

fn product(ctx: &Context, lhs: Expr, rhs: Expr) -> Option<Expr> {
    if lhs.has_dims(ctx) && rhs.has_dims(ctx) {
        return None;
    }
    if is_out_of_order(ctx, lhs, rhs) {
        return Some(rhs.combine(ctx, Mul, lhs));
    }
    match (lhs.split_constant(ctx, Mul), rhs.as_constant(ctx)) {
        (_, Some(1)) => Some(lhs),
        (_, Some(0)) => Some(rhs),
        (Some((rest, first)), Some(second)) => Some(rest.with_constant(ctx, Mul, first.checked_mul(second)?)),
        (Some((rest, factor)), None) => Some(rest.combine(ctx, Mul, rhs).with_constant(ctx, Mul, factor)),
        (None, _) => None,
    }
}

fn quotient(ctx: &Context, operator: AffineOperator, lhs: Expr, by: i64) -> Option<Expr> {
    if by == 1 {
        return Some(lhs);
    }
    if let Some((rest, factor)) = lhs.split_constant(ctx, Mul) {
        return (factor.checked_rem(by)? == 0).then(|| rest.with_constant(ctx, Mul, factor / by));
    }
    let (left, right) = lhs.as_binary(ctx, Add).filter(|_| operator == FloorDiv)?;
    (left.is_multiple_of(ctx, by) || right.is_multiple_of(ctx, by))
        .then(|| left.with_constant(ctx, FloorDiv, by).combine(ctx, Add, right.with_constant(ctx, FloorDiv, by)))
}

fn remainder(ctx: &Context, lhs: Expr, by: i64) -> Option<Expr> {
    if lhs.is_multiple_of(ctx, by) {
        return Some(ctx.expr(ExprKind::Constant(0)));
    }
    let rest = match lhs.kind(ctx) {
        ExprKind::Binary(Add, left, right) if left.is_multiple_of(ctx, by) => right,
        ExprKind::Binary(Add, left, right) if right.is_multiple_of(ctx, by) => left,
        ExprKind::Binary(Mod, left, right) if right.as_constant(ctx).is_some_and(|c| c >= 1 && c % by == 0) => left,
        _ => return None,
    };
    Some(rest.with_constant(ctx, Mod, by))
}
