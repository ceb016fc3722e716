//! Affine expressions together with the values that they are of.

use rappel_core::prelude::*;
use rappel_dialects::affine;
use rappel_dialects::index_list::Mixed;

use crate::Rewriter;

/// Affine expressions, such as the indices of an access, with a value for each dimension and symbol in them.
#[derive(Clone)]
pub struct Subscripts<'a> {
    ctx: &'a Context,
    /// The expressions.
    pub results: SmallVec<[Expr; 4]>,
    pub(crate) dims: Values,
    pub(crate) symbols: Values,
}

impl<'a> Subscripts<'a> {
    pub(crate) fn new(ctx: &'a Context) -> Self {
        Self { ctx, results: default(), dims: default(), symbols: default() }
    }

    /// An expression for a value that may vary with an affine loop.
    pub fn dim(&mut self, value: Value) -> Expr {
        self.ctx.expr(ExprKind::Dim(position_in(&mut self.dims, value)))
    }

    /// An expression for a number or for any other value.
    pub fn symbol(&mut self, entry: Mixed) -> Expr {
        self.ctx.expr(match entry {
            Mixed::Static(number) => ExprKind::Constant(number),
            Mixed::Dynamic(value) => ExprKind::Symbol(position_in(&mut self.symbols, value)),
        })
    }

    /// The results of a map, as expressions of these subscripts' own inputs.
    pub(crate) fn import(&mut self, map: AffineMap, inputs: &[Value]) -> SmallVec<[Expr; 4]> {
        let (ctx, (dims, symbols)) = (self.ctx, inputs.split_at(map.dims as usize));
        let mut input = |kind| match kind {
            ExprKind::Dim(position) => self.dim(dims[position as usize]),
            ExprKind::Symbol(position) => self.symbol(Mixed::Dynamic(symbols[position as usize])),
            other => ctx.expr(other),
        };
        map.results.iter().map(|result| result.substitute(ctx, &mut input)).collect()
    }

    /// The results as a map, with just the inputs that they use.
    pub(crate) fn to_map(&self) -> (AffineMap<'a>, Values) {
        let (ctx, mut used) = (self.ctx, Self::new(self.ctx));
        let all = AffineMap { dims: self.dims.len() as u32, symbols: 0, results: &self.results };
        let results = used.import(all, &[&self.dims[..], &self.symbols].concat());
        let map = AffineMap { dims: used.dims.len() as u32, symbols: used.symbols.len() as u32, results: &results };
        (map.intern(ctx).as_affine_map(ctx).expect("it is a map"), used.dims.into_iter().chain(used.symbols).collect())
    }

    /// Builds one expression as an `affine.apply`, unless it is a number or an input.
    pub(crate) fn apply(&self, rw: &mut Rewriter, result: Expr) -> Result<Value> {
        if !matches!(result.kind(self.ctx), ExprKind::Binary(..)) {
            return self.compute(rw, result);
        }
        let (map, inputs) = Self { results: smallvec![result], ..self.clone() }.to_map();
        rw.emit_as(affine::Apply { inputs: &inputs, map }, Type::INDEX)
    }

    /// Builds one expression in `arith`. Nothing that it divides may be negative.
    pub(crate) fn compute(&self, rw: &mut Rewriter, expr: Expr) -> Result<Value> {
        match expr.kind(self.ctx) {
            ExprKind::Constant(number) => Ok(rw.int(Type::INDEX, number)),
            ExprKind::Dim(position) => Ok(self.dims[position as usize]),
            ExprKind::Symbol(position) => Ok(self.symbols[position as usize]),
            ExprKind::Binary(operator, lhs, rhs) => {
                let (lhs, rhs) = (self.compute(rw, lhs)?, self.compute(rw, rhs)?);
                let op = match operator {
                    AffineOperator::Add => IntOp::Add,
                    AffineOperator::Mul => IntOp::Mul,
                    AffineOperator::Mod => IntOp::RemS,
                    AffineOperator::FloorDiv => IntOp::DivS,
                    AffineOperator::CeilDiv => IntOp::CeilDivS,
                };
                rw.integer(op, lhs, rhs)
            }
        }
    }
}

fn position_in(values: &mut Values, value: Value) -> u32 {
    let known = values.iter().position(|&other| other == value);
    known.unwrap_or_else(|| {
        values.push(value);
        values.len() - 1
    }) as u32
}
