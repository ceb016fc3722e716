//! Affine expressions, maps and sets.

use super::Printer;
use crate::ir::AffineOperator::{Add, CeilDiv, FloorDiv, Mod, Mul};
use crate::ir::{AffineMap, Expr, ExprKind, IntegerSet, Value};

/// The values that stand for the dimensions and for the symbols, if they are not to be `d0` and `s0`.
type Inputs<'v> = Option<(&'v [Value], &'v [Value])>;

impl Printer<'_> {
    /// `(d0)[s0] -> (…)`
    pub fn affine_map(&mut self, map: AffineMap) -> &mut Self {
        self.affine_inputs(map.dims, map.symbols).text(" -> (");
        self.separated(map.results, |p, &result| _ = p.expr(result, false, None)).text(")")
    }

    /// `(d0)[s0] : (…)`
    pub fn integer_set(&mut self, set: IntegerSet) -> &mut Self {
        self.affine_inputs(set.dims, set.symbols).text(" : (");
        self.separated(set.constraints, |p, &(expr, is_zero)| {
            _ = p.expr(expr, false, None).text(if is_zero { " == 0" } else { " >= 0" })
        });
        self.text(")")
    }

    /// The results of a map over its operands, such as `%i + 1, symbol(%n)`.
    pub fn affine_map_of_values(&mut self, map: AffineMap, operands: &[Value]) -> &mut Self {
        let (dims, symbols) = operands.split_at(map.dims as usize);
        self.separated(map.results, |p, &result| _ = p.affine_expr_of_values(result, dims, symbols))
    }

    /// An expression, with these values in place of its dimensions and symbols.
    pub fn affine_expr_of_values(&mut self, expr: Expr, dims: &[Value], symbols: &[Value]) -> &mut Self {
        self.expr(expr, false, Some((dims, symbols)))
    }

    fn affine_inputs(&mut self, dims: u32, symbols: u32) -> &mut Self {
        self.text("(").separated(0..dims, |p, dim| _ = p.text("d").int(dim)).text(")");
        if symbols > 0 {
            self.text("[").separated(0..symbols, |p, symbol| _ = p.text("s").int(symbol)).text("]");
        }
        self
    }

    fn expr(&mut self, expr: Expr, binds_tightly: bool, inputs: Inputs) -> &mut Self {
        let ctx = self.ctx;
        match (expr.kind(ctx), inputs) {
            (ExprKind::Constant(value), _) => self.int(value),
            (ExprKind::Dim(position), None) => self.text("d").int(position),
            (ExprKind::Symbol(position), None) => self.text("s").int(position),
            // A value's first mention gives it its role, and as a dimension it could not be a factor or a divisor.
            (ExprKind::Dim(position), Some((dims, symbols))) if symbols.contains(&dims[position as usize]) => {
                self.text("symbol(").value(dims[position as usize]).text(")")
            }
            (ExprKind::Dim(position), Some((dims, _))) => self.value(dims[position as usize]),
            (ExprKind::Symbol(position), Some((_, symbols))) => {
                self.text("symbol(").value(symbols[position as usize]).text(")")
            }
            _ if binds_tightly => self.text("(").expr(expr, false, inputs).text(")"),
            (ExprKind::Binary(Add, lhs, rhs), _) => self.expr(lhs, false, inputs).addend(rhs, inputs),
            (ExprKind::Binary(Mul, lhs, rhs), _) if rhs.as_constant(ctx) == Some(-1) => {
                self.text("-").expr(lhs, true, inputs)
            }
            (ExprKind::Binary(operator, lhs, rhs), _) => {
                let spelling = match operator {
                    Add | Mul => " * ",
                    Mod => " mod ",
                    FloorDiv => " floordiv ",
                    CeilDiv => " ceildiv ",
                };
                self.expr(lhs, true, inputs).text(spelling).expr(rhs, true, inputs)
            }
        }
    }

    /// Adding something negative is printed as a subtraction.
    fn addend(&mut self, expr: Expr, inputs: Inputs) -> &mut Self {
        let ctx = self.ctx;
        match (expr.as_binary(ctx, Mul).map(|(term, factor)| (term, factor.as_constant(ctx))), expr.as_constant(ctx)) {
            (Some((term, Some(-1))), _) => self.text(" - ").expr(term, term.as_binary(ctx, Add).is_some(), inputs),
            (Some((term, Some(factor @ ..0))), _) => {
                self.text(" - ").expr(term, true, inputs).text(" * ").int(factor.wrapping_neg())
            }
            (_, Some(value @ ..0)) => self.text(" - ").int(value.wrapping_neg()),
            _ => self.text(" + ").expr(expr, false, inputs),
        }
    }
}
