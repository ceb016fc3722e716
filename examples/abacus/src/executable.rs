//! Compiling a whole file to a program.

use rappel::dialects::func;
use rappel::prelude::{Build, Type, default};
use rappel::{Builder, Compiler, Emit, Options};

use crate::generate::Generator;
use crate::{Error, syntax};

/// What the REPL has as host functions.
const PRELUDE: &str = r#"
    func.func @print(%x: i64) -> i64 {
      vector.print %x : i64
      return %x : i64
    }
    memref.global "private" @ticks : memref<i64> = dense<0>
    func.func @tick() -> i64 {
      %ticks = memref.get_global @ticks : memref<i64>
      %one = arith.constant 1 : i64
      %before = memref.atomic_rmw addi %one, %ticks[] : (i64, memref<i64>) -> i64
      %now = arith.addi %before, %one : i64
      return %now : i64
    }"#;

pub fn write(file: &str, lines: &[String], output: &str) -> Result<(), Error> {
    let (compiler, mut generator, mut printed) = (Compiler::new(), Generator::new(file), Vec::new());
    let mut module = compiler.parse("prelude", PRELUDE)?;
    let (ctx, b) = (compiler.context(), &mut Builder::new(compiler.context(), &mut module));
    for (number, line) in (1..).zip(lines) {
        let Some(statement) = syntax::parse(number, line)? else { continue };
        // In one module, each definition of a name needs a symbol of its own.
        let symbol = format!("abacus.{}.{number}", statement.defines.unwrap_or_default());
        generator.add(b, &statement, &symbol)?;
        printed.extend(statement.defines.is_none().then(|| ctx.name(symbol)));
    }
    b.function("main", &[], &[Type::I32], |b, _| {
        let (depth, status) = (b.int(Type::I64, 0), b.int(Type::I32, 0));
        for callee in printed {
            let value = b.value_of(func::Call { callee, arguments: &[depth], ..default() }, Type::I64)?;
            b.value_of(func::Call { callee: ctx.name("print"), arguments: &[value], ..default() }, Type::I64)?;
        }
        b.op(func::Return { values: &[status] }, &[]).map(drop)
    })?;
    Ok(compiler.emit_to_file(&module, Emit::Executable, &Options::default(), output)?)
}
