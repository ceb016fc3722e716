//! From a line to a tree.

use crate::{Error, Position};

/// This bounds how deep a tree is, and how large a function's frame.
const MOST_TOKENS: usize = 400;

/// From the loosest to the tightest.
const OPERATORS: [&[&str]; 3] = [&["<", "=="], &["+", "-"], &["*", "/", "%"]];
const KEYWORDS: [&str; 4] = ["def", "if", "then", "else"];

pub struct Statement<'a> {
    /// `None` for a line that prints its value.
    pub defines: Option<&'a str>,
    pub parameters: Vec<&'a str>,
    pub body: Expression<'a>,
}

pub struct Expression<'a> {
    pub at: Position,
    pub kind: Kind<'a>,
}

pub enum Kind<'a> {
    Number(i64),
    Variable(&'a str),
    Binary(&'a str, Box<[Expression<'a>; 2]>),
    If(Box<[Expression<'a>; 3]>),
    Call(&'a str, Vec<Expression<'a>>),
}

/// `None` if the line is empty, or only a comment.
pub fn parse(number: u32, line: &str) -> Result<Option<Statement<'_>>, Error> {
    let mut p = Parser { rest: line.split('#').next().unwrap_or_default(), at: (number, 1), count: 0 };
    p.skip(0);
    if p.rest.is_empty() {
        return Ok(None);
    }
    let (mut defines, mut parameters) = (None, Vec::new());
    if p.eat("def") {
        defines = Some(p.name()?);
        p.expect("(")?;
        parameters = p.list(Parser::name)?;
        p.expect("=")?;
    }
    let body = p.expression(0)?;
    p.expect("").map(|()| Some(Statement { defines, parameters, body }))
}

struct Parser<'a> {
    rest: &'a str,
    at: Position,
    count: usize,
}

impl<'a> Parser<'a> {
    /// Empty at the end of the line.
    fn token(&self) -> &'a str {
        let word = self.rest.find(|c: char| !c.is_ascii_alphanumeric() && c != '_').unwrap_or(self.rest.len());
        let symbol = if self.rest.starts_with("==") { 2 } else { self.rest.chars().next().map_or(0, char::len_utf8) };
        &self.rest[..word.max(symbol)]
    }

    fn skip(&mut self, length: usize) {
        let rest = self.rest[length..].trim_start();
        self.at.1 += self.rest[..self.rest.len() - rest.len()].chars().count() as u32;
        (self.rest, self.count) = (rest, self.count + 1);
    }

    fn eat(&mut self, token: &str) -> bool {
        (self.token() == token).then(|| self.skip(token.len())).is_some()
    }

    fn expected(&self, what: &str) -> Error {
        Error { at: Some(self.at), message: format!("expected {what}, but found {}", quoted(self.token())) }
    }

    fn expect(&mut self, token: &str) -> Result<(), Error> {
        if self.eat(token) { Ok(()) } else { Err(self.expected(&quoted(token))) }
    }

    fn name(&mut self) -> Result<&'a str, Error> {
        let token = self.token();
        let is_name = token.starts_with(|c: char| c.is_ascii_alphabetic()) && !KEYWORDS.contains(&token);
        is_name.then(|| self.skip(token.len())).map(|()| token).ok_or_else(|| self.expected("a name"))
    }

    /// What follows a `(`.
    fn list<T>(&mut self, item: fn(&mut Self) -> Result<T, Error>) -> Result<Vec<T>, Error> {
        let mut items = Vec::new();
        while !self.eat(")") {
            if !items.is_empty() {
                self.expect(",")?;
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn expression(&mut self, level: usize) -> Result<Expression<'a>, Error> {
        let Some(operators) = OPERATORS.get(level) else { return self.operand() };
        let mut left = self.expression(level + 1)?;
        while let (at, Some(operator)) = (self.at, operators.iter().find(|operator| self.eat(operator))) {
            left = Expression { at, kind: Kind::Binary(operator, Box::new([left, self.expression(level + 1)?])) };
        }
        Ok(left)
    }

    fn operand(&mut self) -> Result<Expression<'a>, Error> {
        let (at, token) = (self.at, self.token());
        let kind = if self.count > MOST_TOKENS {
            return Err(Error { at: Some(at), message: format!("a line has at most {MOST_TOKENS} tokens") });
        } else if let Ok(number) = token.parse() {
            self.skip(token.len());
            Kind::Number(number)
        } else if self.eat("-") {
            Kind::Binary("-", Box::new([Expression { at, kind: Kind::Number(0) }, self.operand()?]))
        } else if self.eat("(") {
            let inner = self.expression(0)?;
            return self.expect(")").map(|()| inner);
        } else if self.eat("if") {
            let condition = self.expression(0)?;
            let [yes, no] = ["then", "else"].map(|word| self.expect(word).and_then(|()| self.expression(0)));
            Kind::If(Box::new([condition, yes?, no?]))
        } else {
            let name = self.name().map_err(|_| self.expected("an expression"))?;
            if self.eat("(") { Kind::Call(name, self.list(|p| p.expression(0))?) } else { Kind::Variable(name) }
        };
        Ok(Expression { at, kind })
    }
}

fn quoted(token: &str) -> String {
    if token.is_empty() { "the end of the line".into() } else { format!("`{token}`") }
}
