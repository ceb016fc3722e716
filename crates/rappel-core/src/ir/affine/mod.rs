//! Affine expressions, maps and integer sets.

mod simplify;

use std::num::NonZeroU32;

use smallvec::{SmallVec, smallvec};

use super::context::handle;
use super::intern::hash_of;
use super::{Attr, AttrKind, Context, DYNAMIC, Strides};

/// An interned affine expression.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
pub struct Expr(NonZeroU32);

/// What joins two affine expressions.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub enum AffineOperator {
    Add,
    Mul,
    Mod,
    FloorDiv,
    CeilDiv,
}

/// What an affine expression is made of.
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug)]
#[allow(missing_docs)]
pub enum ExprKind {
    Constant(i64),
    Dim(u32),
    Symbol(u32),
    Binary(AffineOperator, Expr, Expr),
}

/// An expression with what is known about it, so that no question needs a walk.
pub(super) struct ExprEntry {
    kind: ExprKind,
    depth: u32,
    has_dims: bool,
    divisor: u64,
}

/// `affine_map<(dims)[symbols] -> (results)>`
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[allow(missing_docs)]
pub struct AffineMap<'a> {
    pub dims: u32,
    pub symbols: u32,
    pub results: &'a [Expr],
}

/// `affine_set<(dims)[symbols] : (constraints)>`
#[derive(Clone, Copy, PartialEq, Eq, Hash, Debug, Default)]
#[allow(missing_docs)]
pub struct IntegerSet<'a> {
    pub dims: u32,
    pub symbols: u32,
    /// Each expression, and whether it is `== 0` rather than `>= 0`.
    pub constraints: &'a [(Expr, bool)],
}

/// How many of the first dimensions have fixed handles.
const FIXED_DIMS: u32 = 8;

fn gcd(a: u64, b: u64) -> u64 {
    if b == 0 { a } else { gcd(b, a % b) }
}

impl Context {
    pub(super) fn intern_fixed_exprs(&self) {
        (0..FIXED_DIMS).for_each(|position| _ = self.intern_expr(ExprKind::Dim(position)));
    }

    /// Interns an expression as it is. [`Expr::combine`] simplifies as MLIR does.
    #[inline]
    pub fn expr(&self, kind: ExprKind) -> Expr {
        match kind {
            ExprKind::Dim(position @ ..FIXED_DIMS) => Expr(handle(position + 1)),
            _ => self.intern_expr(kind),
        }
    }

    fn intern_expr(&self, kind: ExprKind) -> Expr {
        let store = |kind, _: &mut _| match kind {
            ExprKind::Constant(value) => ExprEntry { kind, depth: 0, has_dims: false, divisor: value.unsigned_abs() },
            ExprKind::Dim(_) => ExprEntry { kind, depth: 0, has_dims: true, divisor: 1 },
            ExprKind::Symbol(_) => ExprEntry { kind, depth: 0, has_dims: false, divisor: 1 },
            ExprKind::Binary(operator, lhs, rhs) => {
                let (left, right) = (lhs.entry(self), rhs.entry(self));
                let divisor = match (operator, rhs.as_constant(self).map(i64::unsigned_abs)) {
                    (AffineOperator::Add | AffineOperator::Mod, _) => gcd(left.divisor, right.divisor),
                    (AffineOperator::Mul, _) => left.divisor.checked_mul(right.divisor).unwrap_or(1),
                    (_, Some(by @ 1..)) if left.divisor.is_multiple_of(by) => left.divisor / by,
                    _ => 1,
                };
                let depth = left.depth.max(right.depth) + 1;
                ExprEntry { kind, depth, has_dims: left.has_dims || right.has_dims, divisor }
            }
        };
        Expr(handle(self.exprs.intern(hash_of(kind), kind, |kind, entry| *kind == entry.kind, store) + 1))
    }

    /// `(d0, …) -> (d0, …)`
    pub fn identity_map(&self, dims: u32) -> Attr {
        let results: SmallVec<[Expr; 8]> = (0..dims).map(|dim| self.expr(ExprKind::Dim(dim))).collect();
        AffineMap { dims, symbols: 0, results: &results }.intern(self)
    }
}

impl Expr {
    fn entry(self, ctx: &Context) -> &ExprEntry {
        ctx.exprs.get(self.0.get() - 1)
    }

    /// What it is made of.
    pub fn kind(self, ctx: &Context) -> ExprKind {
        self.entry(ctx).kind
    }

    /// How deep its operators are nested.
    pub fn depth(self, ctx: &Context) -> u32 {
        self.entry(ctx).depth
    }

    /// Whether it names a dimension.
    pub fn has_dims(self, ctx: &Context) -> bool {
        self.entry(ctx).has_dims
    }

    /// The number that it is, if it is one.
    pub fn as_constant(self, ctx: &Context) -> Option<i64> {
        match self.kind(ctx) {
            ExprKind::Constant(value) => Some(value),
            _ => None,
        }
    }

    /// The dimension that it is, if it is one.
    pub fn as_dim(self, ctx: &Context) -> Option<u32> {
        match self.kind(ctx) {
            ExprKind::Dim(position) => Some(position),
            _ => None,
        }
    }

    /// The operands, if this expression applies `operator`.
    pub fn as_binary(self, ctx: &Context, operator: AffineOperator) -> Option<(Expr, Expr)> {
        match self.kind(ctx) {
            ExprKind::Binary(own, lhs, rhs) if own == operator => Some((lhs, rhs)),
            _ => None,
        }
    }

    /// Calls `visit` on this expression and on each within it.
    pub fn walk(self, ctx: &Context, visit: &mut impl FnMut(ExprKind)) {
        let kind = self.kind(ctx);
        if let ExprKind::Binary(_, lhs, rhs) = kind {
            lhs.walk(ctx, visit);
            rhs.walk(ctx, visit);
        }
        visit(kind);
    }

    /// This expression with each dimension and symbol replaced by what `input` gives for it, and simplified.
    pub fn substitute(self, ctx: &Context, input: &mut impl FnMut(ExprKind) -> Expr) -> Expr {
        match self.kind(ctx) {
            ExprKind::Constant(_) => self,
            ExprKind::Binary(operator, lhs, rhs) => {
                lhs.substitute(ctx, input).combine(ctx, operator, rhs.substitute(ctx, input))
            }
            kind => input(kind),
        }
    }

    /// Adds `self * factor` to a strided layout. Anything that involves a symbol is dynamic.
    fn add_to_strides(self, ctx: &Context, factor: Option<i64>, layout: &mut Strides) -> Option<()> {
        let times = |expr: Expr| factor?.checked_mul(expr.as_constant(ctx)?);
        let (sum, term) = match self.kind(ctx) {
            ExprKind::Binary(AffineOperator::Add, lhs, rhs) => {
                return lhs.add_to_strides(ctx, factor, layout).and_then(|()| rhs.add_to_strides(ctx, factor, layout));
            }
            ExprKind::Binary(AffineOperator::Mul, lhs, rhs) => {
                let (scaled, scale) = if rhs.has_dims(ctx) { (rhs, lhs) } else { (lhs, rhs) };
                return scaled.add_to_strides(ctx, times(scale), layout);
            }
            ExprKind::Binary(..) => return None,
            ExprKind::Dim(position) => (layout.strides.get_mut(position as usize)?, factor),
            ExprKind::Constant(_) | ExprKind::Symbol(_) => (&mut layout.offset, times(self)),
        };
        *sum = term.filter(|_| *sum != DYNAMIC).and_then(|term| sum.checked_add(term)).unwrap_or(DYNAMIC);
        Some(())
    }
}

impl AffineMap<'_> {
    /// This as an attribute.
    pub fn intern(self, ctx: &Context) -> Attr {
        ctx.attr(AttrKind::AffineMap(self))
    }

    /// The number of dimensions and symbols.
    pub fn input_count(&self) -> usize {
        (self.dims + self.symbols) as usize
    }

    /// Whether it gives its dimensions, in order.
    pub fn is_identity(&self, ctx: &Context) -> bool {
        self.results.iter().map(|result| result.as_dim(ctx)).eq((0..self.dims).map(Some))
    }

    /// Whether each result is a different dimension, or else the constant 0 where `allow_zero` is set.
    pub fn is_projected_permutation(&self, ctx: &Context, allow_zero: bool) -> bool {
        let mut seen: SmallVec<[bool; 16]> = smallvec![false; self.dims as usize];
        let is_fresh = |result: &Expr| match result.kind(ctx) {
            ExprKind::Dim(position) => !std::mem::replace(&mut seen[position as usize], true),
            kind => allow_zero && kind == ExprKind::Constant(0),
        };
        self.symbols == 0 && self.results.len() <= self.dims as usize && self.results.iter().all(is_fresh)
    }

    /// Whether it gives each of its dimensions once, and nothing else.
    pub fn is_permutation(&self, ctx: &Context) -> bool {
        self.results.len() == self.dims as usize && self.is_projected_permutation(ctx, false)
    }

    pub(super) fn as_strides(&self, ctx: &Context) -> Option<Strides> {
        let [result] = self.results else { return None };
        let mut layout = Strides { offset: 0, strides: smallvec![0; self.dims as usize] };
        result.add_to_strides(ctx, Some(1), &mut layout).map(|()| layout)
    }
}

impl IntegerSet<'_> {
    /// This as an attribute.
    pub fn intern(self, ctx: &Context) -> Attr {
        ctx.attr(AttrKind::IntegerSet(self))
    }

    /// The number of dimensions and symbols.
    pub fn input_count(&self) -> usize {
        (self.dims + self.symbols) as usize
    }
}
