//! Affine expressions, maps and sets.

use smallvec::SmallVec;

use super::{Parser, Use};
use crate::diagnostic::Result;
use crate::ir::AffineOperator::{Add, CeilDiv, FloorDiv, Mod, Mul};
use crate::ir::{AffineMap, Attr, Expr, ExprKind, HashMap, IntegerSet};
use crate::{bail, ensure};

type Exprs = SmallVec<[Expr; 8]>;

/// The dimensions and symbols that an expression may name.
#[derive(Default)]
struct Inputs<'a> {
    /// Whether they are values, `%i` and `symbol(%n)`, which need no declaration.
    are_values: bool,
    few: SmallVec<[(&'a [u8], u32, ExprKind); 8]>,
    others: Option<HashMap<(&'a [u8], u32), ExprKind>>,
    dims: SmallVec<[Use<'a>; 8]>,
    symbols: SmallVec<[Use<'a>; 2]>,
}

impl<'a> Inputs<'a> {
    fn find(&self, input: Use<'a>) -> Option<ExprKind> {
        let among_few = self.few.iter().find(|known| crate::word::same(known.0, input.name) && known.1 == input.number);
        let among_others = || self.others.as_ref()?.get(&(input.name, input.number)).copied();
        among_few.map(|known| known.2).or_else(among_others)
    }

    fn add(&mut self, input: Use<'a>, is_symbol: bool) -> ExprKind {
        let kind =
            if is_symbol { ExprKind::Symbol(self.symbols.len() as u32) } else { ExprKind::Dim(self.dims.len() as u32) };
        if is_symbol {
            self.symbols.push(input)
        } else {
            self.dims.push(input)
        }
        if self.few.len() < self.few.inline_size() {
            self.few.push((input.name, input.number, kind));
        } else {
            self.others.get_or_insert_default().insert((input.name, input.number), kind);
        }
        kind
    }

    fn map<'e>(&self, results: &'e [Expr]) -> AffineMap<'e> {
        AffineMap { dims: self.dims.len() as u32, symbols: self.symbols.len() as u32, results }
    }
}

impl<'a> Parser<'a> {
    /// `(d0)[s0] -> (…)`
    pub fn affine_map(&mut self) -> Result<Attr> {
        let mut inputs = self.affine_inputs()?;
        self.expect("->")?;
        let results: Exprs = self.list("(", ")", |p| p.affine_sum(&mut inputs))?;
        Ok(inputs.map(&results).intern(self.ctx))
    }

    /// `(d0)[s0] : (…)`
    pub fn integer_set(&mut self) -> Result<Attr> {
        let (ctx, mut inputs) = (self.ctx, self.affine_inputs()?);
        self.expect(":")?;
        let mut constraints: Vec<_> = self.list("(", ")", |p| {
            let lhs = p.affine_sum(&mut inputs)?;
            let Some(relation) = [">", "<", "="].into_iter().find(|first| p.eat(first)) else {
                return Err(p.expected("`>=`, `<=` or `==`"));
            };
            p.expect("=")?;
            let rhs = p.affine_sum(&mut inputs)?;
            let (larger, smaller) = if relation == "<" { (rhs, lhs) } else { (lhs, rhs) };
            Ok((larger.combine(ctx, Add, smaller.with_constant(ctx, Mul, -1)), relation == "="))
        })?;
        if constraints.is_empty() {
            constraints.push((ctx.expr(ExprKind::Constant(0)), true));
        }
        let AffineMap { dims, symbols, .. } = inputs.map(&[]);
        Ok(IntegerSet { dims, symbols, constraints: &constraints }.intern(ctx))
    }

    /// Expressions over values, such as `[%i + 1, symbol(%n)]`. Gives their map and its operands.
    pub fn affine_map_of_values(&mut self, open: &str, close: &str) -> Result<(Attr, SmallVec<[Use<'a>; 8]>)> {
        let mut inputs = Inputs { are_values: true, ..Inputs::default() };
        let results: Exprs = self.list(open, close, |p| p.affine_sum(&mut inputs))?;
        let map = inputs.map(&results).intern(self.ctx);
        inputs.dims.extend(inputs.symbols);
        Ok((map, inputs.dims))
    }

    /// One expression over values, with its dimensions and its symbols.
    pub fn affine_expr_of_values(&mut self) -> Result<(Expr, Vec<Use<'a>>, Vec<Use<'a>>)> {
        let mut inputs = Inputs { are_values: true, ..Inputs::default() };
        Ok((self.affine_sum(&mut inputs)?, inputs.dims.to_vec(), inputs.symbols.to_vec()))
    }

    fn affine_inputs(&mut self) -> Result<Inputs<'a>> {
        let mut inputs = Inputs::default();
        let mut declare = |p: &mut Self, is_symbol| {
            let input = Use { loc: p.loc(), name: p.word()?, number: 0 };
            ensure!(inputs.find(input).is_none(), at input.loc, "`{}` is declared twice", input.name.escape_ascii());
            inputs.add(input, is_symbol);
            Ok(())
        };
        self.delimited("(", ")", |p| declare(p, false))?;
        if self.at("[") {
            self.delimited("[", "]", |p| declare(p, true))?;
        }
        Ok(inputs)
    }

    fn affine_sum(&mut self, inputs: &mut Inputs<'a>) -> Result<Expr> {
        let mut sum = self.affine_product(inputs)?;
        loop {
            let (loc, is_minus) = (self.loc(), self.at_number() && self.eat("-"));
            if !is_minus && !self.eat("+") {
                return Ok(sum);
            }
            let term = self.affine_product(inputs)?;
            let term = if is_minus { term.with_constant(self.ctx, Mul, -1) } else { term };
            sum = sum.combine_if_affine(self.ctx, Add, term).map_err(|error| error.at(loc))?;
        }
    }

    fn affine_product(&mut self, inputs: &mut Inputs<'a>) -> Result<Expr> {
        let mut product = self.affine_operand(inputs)?;
        loop {
            let (loc, word) = (self.loc(), self.peek_word());
            let operator = match word {
                b"mod" => Mod,
                b"floordiv" => FloorDiv,
                b"ceildiv" => CeilDiv,
                _ if self.at("*") => Mul,
                _ => return Ok(product),
            };
            self.consume(if operator == Mul { b"*" } else { word });
            let rhs = self.affine_operand(inputs)?;
            product = product.combine_if_affine(self.ctx, operator, rhs).map_err(|error| error.at(loc))?;
        }
    }

    fn affine_operand(&mut self, inputs: &mut Inputs<'a>) -> Result<Expr> {
        let (ctx, loc) = (self.ctx, self.loc());
        let kind = match self.peek() {
            b'(' => return self.nested(|p| p.enclosed("(", ")", |p| p.affine_sum(inputs))),
            // The least integer is not the negation of any.
            b'-' if self.at("-9223372036854775808") => ExprKind::Constant(self.integer()?),
            b'-' => {
                self.consume(b"-");
                return Ok(self.nested(|p| p.affine_operand(inputs))?.with_constant(ctx, Mul, -1));
            }
            b'0'..=b'9' => ExprKind::Constant(self.integer()?),
            _ if inputs.are_values => {
                let is_symbol = self.eat_keyword("symbol");
                let value = if is_symbol { self.enclosed("(", ")", Self::operand)? } else { self.operand()? };
                inputs.find(value).unwrap_or_else(|| inputs.add(value, is_symbol))
            }
            _ if self.peek_word().is_empty() => return Err(self.expected("an affine expression")),
            _ => {
                let name = self.word()?;
                let Some(kind) = inputs.find(Use { name, number: 0, loc }) else {
                    bail!(at loc, "`{}` is neither a dimension nor a symbol", name.escape_ascii());
                };
                kind
            }
        };
        Ok(ctx.expr(kind))
    }
}
