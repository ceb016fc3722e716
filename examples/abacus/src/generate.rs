//! From a tree to MLIR. The code checks its divisions and its depth, so no program does anything undefined.

use std::collections::HashMap;

use rappel::Builder;
use rappel::dialects::arith::{self, CmpIPredicate};
use rappel::dialects::{cf, func};
use rappel::prelude::{Build, Result, Type, Value, Values, default};

use crate::syntax::{Expression, Kind, Statement};
use crate::{Error, Position};

const DEEPEST: i64 = 1000;

/// The functions that the REPL has in Rust and an executable in its prelude, and how many arguments they take.
const BUILT_IN: [(&str, usize); 2] = [("print", 1), ("tick", 0)];

#[derive(Clone)]
struct Callee {
    symbol: String,
    arity: usize,
    /// A function of the user's takes the depth of the calls too, after its arguments.
    is_users: bool,
}

pub struct Generator {
    file: String,
    functions: HashMap<String, Callee>,
}

/// The function that is being built.
struct Scope<'a> {
    generator: &'a Generator,
    variables: HashMap<&'a str, Value>,
    depth: Value,
}

impl Generator {
    pub fn new(file: &str) -> Self {
        let built_in =
            BUILT_IN.map(|(name, arity)| (name.into(), Callee { symbol: name.into(), arity, is_users: false }));
        Self { file: file.into(), functions: built_in.into() }
    }

    /// Builds the statement as the function `symbol`. If it has an error, an earlier definition still counts.
    pub fn add(&mut self, b: &mut Builder, statement: &Statement, symbol: &str) -> Result<(), Error> {
        let Statement { defines, parameters, body } = statement;
        self.check(statement, body)?;
        let own = Callee { symbol: symbol.into(), arity: parameters.len(), is_users: true };
        self.functions.extend(defines.map(|name| (name.into(), own)));

        let inputs = vec![Type::I64; parameters.len() + 1];
        b.locate(&self.file, body.at.0, body.at.1).function(symbol, &inputs, &[Type::I64], |b, arguments| {
            let variables = parameters.iter().copied().zip(arguments.iter().copied()).collect();
            let value = Scope { generator: self, variables, depth: arguments[parameters.len()] }.value(b, body)?;
            b.op(func::Return { values: &[value] }, &[]).map(drop)
        })?;
        Ok(())
    }

    /// Finds the names that stand for nothing.
    fn check(&self, statement: &Statement, expression: &Expression) -> Result<(), Error> {
        let fail = |message| Err(Error { at: Some(expression.at), message });
        let inner: &[Expression] = match &expression.kind {
            Kind::Variable(name) if !statement.parameters.contains(name) => {
                return fail(format!("there is no variable `{name}`"));
            }
            Kind::Number(_) | Kind::Variable(_) => &[],
            Kind::Binary(_, operands) => &operands[..],
            Kind::If(parts) => &parts[..],
            Kind::Call(name, arguments) => {
                let own = (statement.defines == Some(name)).then_some(statement.parameters.len());
                match own.or(self.functions.get(*name).map(|callee| callee.arity)) {
                    Some(arity) if arity == arguments.len() => arguments,
                    Some(arity) => return fail(format!("`{name}` takes {arity}, not {}", arguments.len())),
                    None => return fail(format!("there is no function `{name}`")),
                }
            }
        };
        inner.iter().try_for_each(|inner| self.check(statement, inner))
    }
}

impl Scope<'_> {
    fn value(&self, b: &mut Builder, &Expression { at, ref kind }: &Expression) -> Result<Value> {
        match kind {
            Kind::Number(number) => Ok(b.int(Type::I64, *number)),
            Kind::Variable(name) => Ok(self.variables[name]),
            Kind::Binary(operator, operands) => {
                let (lhs, rhs) = (self.value(b, &operands[0])?, self.value(b, &operands[1])?);
                self.binary(self.locate(b, at), at, operator, lhs, rhs)
            }
            Kind::If(parts) => {
                let condition = self.value(b, &parts[0]).and_then(|value| differs(b, value, 0))?;
                let branch = &mut |b: &mut Builder, holds: bool| {
                    self.value(b, &parts[if holds { 1 } else { 2 }]).map(|value| Values::from_slice(&[value]))
                };
                Ok(b.if_else(condition, &[Type::I64], branch)?[0])
            }
            Kind::Call(name, arguments) => {
                let mut arguments = arguments.iter().map(|one| self.value(b, one)).collect::<Result<Vec<_>>>()?;
                let (callee, b) = (&self.generator.functions[*name], self.locate(b, at));
                if callee.is_users {
                    let has_room = differs(b, self.depth, DEEPEST)?;
                    self.require(b, at, has_room, &format!("the calls are more than {DEEPEST} deep"))?;
                    let one = b.int(Type::I64, 1);
                    arguments.push(b.value(arith::AddI { lhs: self.depth, rhs: one, ..default() })?);
                }
                let callee = b.declare_function(&callee.symbol, &vec![Type::I64; arguments.len()], &[Type::I64])?;
                b.value_of(func::Call { callee, arguments: &arguments, ..default() }, Type::I64)
            }
        }
    }

    fn binary(&self, b: &mut Builder, at: Position, operator: &str, lhs: Value, rhs: Value) -> Result<Value> {
        if let "/" | "%" = operator {
            let has_divisor = differs(b, rhs, 0)?;
            self.require(b, at, has_divisor, "division by zero")?;
            let (usual_lhs, usual_rhs) = (differs(b, lhs, i64::MIN)?, differs(b, rhs, -1)?);
            let fits = b.value(arith::OrI { lhs: usual_lhs, rhs: usual_rhs })?;
            self.require(b, at, fits, "the quotient is too large")?;
        }
        match operator {
            "+" => b.value(arith::AddI { lhs, rhs, ..default() }),
            "-" => b.value(arith::SubI { lhs, rhs, ..default() }),
            "*" => b.value(arith::MulI { lhs, rhs, ..default() }),
            "/" => b.value(arith::DivSI { lhs, rhs, ..default() }),
            "%" => b.value(arith::RemSI { lhs, rhs }),
            _ => {
                let predicate = if operator == "<" { CmpIPredicate::Slt } else { CmpIPredicate::Eq };
                let value = b.value(arith::CmpI { predicate, lhs, rhs })?;
                b.value_of(arith::ExtUI { value }, Type::I64)
            }
        }
    }

    fn locate<'b, 'c>(&self, b: &'b mut Builder<'c>, (line, column): Position) -> &'b mut Builder<'c> {
        b.locate(&self.generator.file, line, column)
    }

    /// An executable prints the whole message. A session takes the place from the op, and drops it from the message.
    fn require(&self, b: &mut Builder, (line, column): Position, condition: Value, complaint: &str) -> Result<()> {
        let message = b.context().name(format!("{}:{line}:{column}: error: {complaint}", self.generator.file));
        b.op(cf::Assert { condition, message }, &[]).map(drop)
    }
}

fn differs(b: &mut Builder, lhs: Value, number: i64) -> Result<Value> {
    let rhs = b.int(Type::I64, number);
    b.value(arith::CmpI { predicate: CmpIPredicate::Ne, lhs, rhs })
}
