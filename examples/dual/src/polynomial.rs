//! A program that is built with no text, compiled into this process, and called with a slice.

use rappel::dialects::{arith, memref, scf};
use rappel::prelude::*;
use rappel::{Argument, Builder, Compiler, Diagnostic, Options, Program};

use crate::dialect::{Add, Func, Make, ModuleOp, Mul, Number, Return, Split};

/// Compiled code that evaluates any polynomial, and its derivative.
pub struct Polynomial(Program);

impl Polynomial {
    pub fn compile() -> Result<Self, Diagnostic> {
        let compiler = Compiler::new().register(crate::EXTENSION);
        let mut module = compiler.new_module_of("polynomial", |body| ModuleOp { body })?;
        build_function(&mut Builder::new(compiler.context(), &mut module))?;
        compiler.jit(&module, &Options::default()).map(Self)
    }

    /// The value and the slope at `x`. The coefficient of the highest power comes first.
    pub fn at(&self, coefficients: &mut [f64], x: f64) -> Result<[f64; 2], Diagnostic> {
        let shape = [coefficients.len()];
        let arguments = &mut [Argument::memref(coefficients, &shape), rappel::Number::F64(x).into()];
        // SAFETY: the function only reads its memref, and stays within it.
        match unsafe { self.0.call("evaluate", arguments) }?[..] {
            [rappel::Number::F64(value), rappel::Number::F64(slope)] => Ok([value, slope]),
            _ => unreachable!("`@evaluate` returns two `f64`s"),
        }
    }
}

fn build_function(b: &mut Builder) -> Result<Op> {
    let ctx = b.context();
    let inputs = [ctx.memref_type(&[DYNAMIC], Type::F64), Type::F64];
    let body = b.region(&inputs, |b, arguments| {
        let number = build_horner(b, arguments[0], arguments[1])?;
        let split = b.op(Split { number }, &[Type::F64; 2])?;
        b.op(Return { values: &b.results(split) }, &[]).map(drop)
    })?;
    let function_type = ctx.function_type(&inputs, &[Type::F64; 2]);
    b.op(Func { sym_name: ctx.name("evaluate"), function_type, body, ..default() }, &[])
}

/// Horner's rule: `sum = sum * x + coefficient`, for each coefficient.
fn build_horner(b: &mut Builder, coefficients: Value, x: Value) -> Result<Value> {
    let (ctx, number) = (b.context(), Number {}.intern(b.context()));
    let mut constant = |value| b.value(arith::Constant { value });
    let (lower, step) = (constant(ctx.int(Type::INDEX, 0))?, constant(ctx.int(Type::INDEX, 1))?);
    let (zero, one) = (constant(ctx.float(Type::F64, 0.0))?, constant(ctx.float(Type::F64, 1.0))?);
    let upper = b.value(memref::Dim { source: coefficients, index: lower })?;
    let (x, start) = (b.value(Make { value: x, slope: one })?, b.value(Make { value: zero, slope: zero })?);
    let body = b.region(&[Type::INDEX, number], |b, arguments| {
        let value = b.value(memref::Load { memref: coefficients, indices: &arguments[..1], ..default() })?;
        let coefficient = b.value(Make { value, slope: zero })?;
        let product = b.value(Mul { lhs: arguments[1], rhs: x })?;
        let sum = b.value(Add { lhs: product, rhs: coefficient })?;
        b.op(scf::Yield { values: &[sum] }, &[]).map(drop)
    })?;
    b.value_of(scf::For { lower, upper, step, inits: &[start], body, ..default() }, number)
}
