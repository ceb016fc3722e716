//! Affine maps and integer sets, which releases up to 22 store as text.

use rappel_core::limits;
use rappel_core::prelude::*;

use super::cursor::{sound, within};
use super::entries::{Decoding, Step};
use crate::format::{expr, map};

/// A few bytes can claim any number of dimensions or symbols.
const MOST_INPUTS: u64 = 1 << 10;

#[derive(Clone, Copy)]
struct Inputs {
    dims: u32,
    symbols: u32,
}

impl Decoding<'_> {
    /// Its first number holds its form in two bits, and above those the count of its dimensions.
    pub(super) fn affine_map(&mut self) -> Step<Attr> {
        let (ctx, head) = (self.ctx, self.cursor.number()?);
        let mut inputs = Inputs { dims: input_count(head >> 2)?, symbols: 0 };
        let results = match head & 3 {
            map::IDENTITY => return Ok(ctx.identity_map(inputs.dims)),
            map::PERMUTATION => (0..inputs.dims).map(|_| self.dim(inputs)).collect::<Result<_>>()?,
            map::PROJECTION => self.list(|d| Ok(d.dim(inputs)?))?,
            _ => {
                inputs.symbols = input_count(self.cursor.number()?)?;
                self.list(|d| Ok(d.expr(inputs, 0)?))?
            }
        };
        Ok(AffineMap { dims: inputs.dims, symbols: inputs.symbols, results: &results }.intern(ctx))
    }

    /// All the constraints come first, and then a byte for each that says whether it is an equality.
    pub(super) fn integer_set(&mut self) -> Step<Attr> {
        let (dims, symbols) = (input_count(self.cursor.number()?)?, input_count(self.cursor.number()?)?);
        let exprs = self.list(|d| Ok(d.expr(Inputs { dims, symbols }, 0)?))?;
        sound!(!exprs.is_empty(), self.cursor.at, "a set has no constraint");
        let are_equalities = self.cursor.split(exprs.len() as u64)?.rest().iter().map(|&byte| byte != 0);
        let constraints: Vec<_> = exprs.into_iter().zip(are_equalities).collect();
        Ok(IntegerSet { dims, symbols, constraints: &constraints }.intern(self.ctx))
    }

    fn dim(&mut self, inputs: Inputs) -> Result<Expr> {
        Ok(self.ctx.expr(ExprKind::Dim(self.cursor.index(inputs.dims as usize, "dimension")? as u32)))
    }

    /// An operator comes before its operands.
    fn expr(&mut self, inputs: Inputs, depth: u32) -> Result<Expr> {
        let (ctx, at, kind) = (self.ctx, self.cursor.at, self.cursor.number()?);
        if depth > limits::NESTING {
            return Err(limits::too_deep());
        }
        match kind {
            expr::DIM => self.dim(inputs),
            expr::SYMBOL => {
                Ok(ctx.expr(ExprKind::Symbol(self.cursor.index(inputs.symbols as usize, "symbol")? as u32)))
            }
            expr::CONSTANT => Ok(ctx.expr(ExprKind::Constant(self.cursor.signed()?))),
            _ => {
                let operator = within(at, kind - expr::FIRST_OPERATOR, expr::OPERATORS.len(), "affine operator")?;
                let (lhs, rhs) = (self.expr(inputs, depth + 1)?, self.expr(inputs, depth + 1)?);
                lhs.combine_if_affine(ctx, expr::OPERATORS[operator], rhs)
            }
        }
    }
}

fn input_count(count: u64) -> Result<u32> {
    ensure!(
        count <= MOST_INPUTS,
        "a map or a set has more than {MOST_INPUTS} dimensions or symbols, which is the limit"
    );
    Ok(count as u32)
}
