//! The library's front door.

mod backend;
mod bytecode;
mod diagnostics;
mod dialect;
mod hooks;
mod kernels;
mod lowering;
mod meaning;
mod memory;
mod outputs;
mod passes;
mod rewriting;
mod session;
mod support;
mod tape;
mod tensors;

use rappel::dialects::{arith, builtin, cf, func};
use rappel::prelude::*;
use rappel::{Argument, Builder, Compiler, Diagnostic, Number, Options, Program};

use self::support::{SQUARE, assert_fails};

const SCALE: &str = "func.func @scale(%m: memref<?x2xi32>, %by: i32) -> index {
  %zero = arith.constant 0 : index
  %rows = memref.dim %m, %zero : memref<?x2xi32>
  affine.for %i = 0 to %rows {
    %x = affine.load %m[%i, 1] : memref<?x2xi32>
    %y = arith.muli %x, %by : i32
    affine.store %y, %m[%i, 1] : memref<?x2xi32>
  }
  return %rows : index
}
func.func @pointer(%p: !llvm.ptr) { return }";

fn jit(text: &str, options: &Options) -> Program {
    let compiler = Compiler::new();
    compiler.jit(&compiler.parse("in.mlir", text).unwrap(), options).unwrap()
}

fn call(program: &Program, name: &str, arguments: &mut [Argument]) -> Result<Vec<Number>, Diagnostic> {
    // SAFETY: the programs of this file stay within their memrefs.
    unsafe { program.call(name, arguments) }
}

fn built(compiler: &Compiler, build: impl FnOnce(&mut Builder) -> Result<Op>) -> Result<Module, Diagnostic> {
    let mut module = compiler.new_module("built");
    build(&mut Builder::new(compiler.context(), &mut module))?;
    compiler.verify(&module).map(|()| module)
}

#[test]
fn a_module_can_be_walked_and_edited() {
    let compiler = Compiler::new();
    let (ctx, mut module, mut ops) = (compiler.context(), compiler.parse("in.mlir", SQUARE).unwrap(), Vec::new());
    module.top.walk(module.block(), &mut |op| ops.push(op));
    let names: Vec<_> = ops.iter().map(|&op| module.top.op(ctx, op).name()).collect();
    assert_eq!(names, ["func.func", "arith.muli", "func.return"]);

    let arith::MulI { lhs, rhs, .. } = module.top.op(ctx, ops[1]).get().unwrap();
    let mut builder = Builder::new(ctx, &mut module);
    let sum = builder.before(ops[1]).unwrap().value(arith::AddI { lhs, rhs, ..default() }).unwrap();
    let product = module.top.result(ops[1], 0);
    module.top.unlink(ops[1]);
    assert_fails(compiler.print(&module), "operand #0 is not defined");
    assert_fails(compiler.compile(&module, &Options::default()), "operand #0 is not defined");
    module.top.replace_uses([(product, sum)]);

    let program = compiler.jit(&module, &Options::default()).unwrap();
    assert_eq!(call(&program, "square", &mut [Number::I32(5).into()]).unwrap(), [Number::I32(10)]);
}

#[test]
fn values_that_replace_one_another_are_followed_to_the_end() {
    let compiler = Compiler::new();
    let text = "func.func @f(%a: i8, %b: i8, %c: i8, %d: i8) -> (i8, i8, i8) { return %a, %b, %d : i8, i8, i8 }";
    let mut module = compiler.parse("in.mlir", text).unwrap();
    let [a, b, c, d] = module.top.region_arguments(module.top.regions(module.items()[0])[0]).try_into().unwrap();
    module.top.replace_uses([(a, b), (b, c), (d, d)]);
    assert!(compiler.print(&module).unwrap().contains("return %arg2, %arg2, %arg3"));
}

#[test]
fn errors_are_values_with_a_place() {
    let compiler = Compiler::new();
    let error = assert_fails(compiler.parse("in.mlir", SQUARE.replace("%x, %x", "%x, %z")), "%z");
    assert_eq!(error.position(), Some((2, 23)));
    assert!(error.to_string().starts_with("in.mlir:2:23: error: "), "{error}");
    assert_fails(compiler.run_passes(compiler.new_module("empty"), "builtin.module(nonsense)"), "nonsense");
    assert_fails(compiler.run_passes(compiler.new_module("empty"), "my.module(cse)"), "is for a `my.module`");
}

#[test]
fn an_op_without_a_lowering_or_a_hook_is_an_error() {
    let compiler = Compiler::new().allow_unregistered_dialects();
    let module = compiler.parse("in.mlir", "func.func @f() {\n  \"my.op\"() : () -> ()\n  return\n}").unwrap();
    assert_eq!(assert_fails(compiler.compile(&module, &Options::default()), "my.op").position(), Some((2, 3)));
    assert_eq!(assert_fails(compiler.jit(&module, &Options::default()), "my.op").position(), Some((2, 3)));
}

#[test]
fn a_function_writes_to_a_slice() {
    let (program, mut data) = (jit(SCALE, &Options::default()), [1, 2, 3, 4, 5, 6]);
    let results = call(&program, "scale", &mut [Argument::memref(&mut data, &[3, 2]), Number::I32(10).into()]);
    assert_eq!((results.unwrap(), data), (vec![Number::Index(3)], [1, 20, 3, 40, 5, 60]));
}

#[test]
fn arguments_are_checked_against_the_function() {
    let (program, two) = (jit(SCALE, &Options::default()), || Argument::from(Number::I32(2)));
    let scale = |first: Argument| call(&program, "scale", &mut [first, two()]);
    assert_fails(scale(two()), "argument #0 must be a `memref<?x2xi32>`");
    assert_fails(scale(Argument::memref(&mut [0f32; 2], &[1, 2])), "argument #0 must be");
    assert_fails(scale(Argument::memref(&mut [0; 3], &[1, 3])), "argument #0 must be");
    assert_fails(scale(Argument::memref(&mut [0; 2], &[2])), "argument #0 must be");
    assert_fails(scale(Argument::memref(&mut [0; 2], &[2, 2])), "has 2 elements");
    assert_fails(scale(Argument::memref(&mut [0; 2], &[usize::MAX, 2])), "has 2 elements");
    let wide = Number::I64(2).into();
    assert_fails(call(&program, "scale", &mut [Argument::memref(&mut [0; 2], &[1, 2]), wide]), "#1 must be a `i32`");
    assert_fails(call(&program, "scale", &mut []), "expected 2 arguments");
    assert_fails(call(&program, "absent", &mut []), "there is no function `@absent`");
    assert_fails(call(&program, "pointer", &mut [two()]), "#0 must be a `!llvm.ptr`");
}

#[test]
fn a_narrow_index_keeps_its_sign_and_takes_only_what_fits() {
    let text = "func.func @negate(%x: index) -> index {
          %zero = arith.constant 0 : index
          %y = arith.subi %zero, %x : index
          return %y : index
        }";
    let mut options = Options::default();
    options.index_width = Some(32);
    let negate = |x| call(&jit(text, &options), "negate", &mut [Number::Index(x).into()]);
    assert_eq!([negate(7).unwrap(), negate((1 << 32) - 1).unwrap()], [[Number::Index(-7)], [Number::Index(1)]]);
    assert_fails(negate(1 << 32), "is 4294967296, which an `index` of 32 bits cannot hold");
}

#[test]
fn global_constructors_run_once_before_the_first_call() {
    let text = "memref.global @count : memref<i32> = dense<0>
        llvm.mlir.global_ctors ctors = [@start], priorities = [0 : i32], data = [#llvm.zero]
        llvm.func @start() {
          %count = memref.get_global @count : memref<i32>
          %one = arith.constant 1 : i32
          %old = memref.atomic_rmw addi %one, %count[] : (i32, memref<i32>) -> i32
          llvm.return
        }
        func.func @read() -> i32 {
          %count = memref.get_global @count : memref<i32>
          %x = memref.load %count[] : memref<i32>
          return %x : i32
        }";
    let program = jit(text, &Options::default());
    (0..2).for_each(|_| assert_eq!(call(&program, "read", &mut []).unwrap(), [Number::I32(1)]));
}

#[test]
fn strings_and_declarations_are_made_once() {
    let compiler = Compiler::new();
    let module = built(&compiler, |b| {
        b.function("length", &[], &[Type::I64], |b, _| {
            let text = b.global_string("four").and_then(|_| b.global_string("four"))?;
            let mut declare = |inputs| b.declare_function("strlen", inputs, &[Type::I64]);
            let inputs = [rappel::dialects::llvm::pointer(compiler.context(), 0)];
            let callee = declare(&inputs[..]).and_then(|_| declare(&inputs[..]))?;
            let length = b.value_of(func::Call { callee, arguments: &[text], ..default() }, Type::I64)?;
            let (exit, arguments) = b.block(&[Type::I64])?;
            b.op(cf::Br { dest: exit, values: &[length] }, &[])?;
            b.at_end(exit).op(func::Return { values: &arguments }, &[]).map(drop)
        })
    });
    let module = module.unwrap();
    assert_eq!(module.items().len(), 3);
    let program = compiler.jit(&module, &Options::default()).unwrap();
    assert_eq!(call(&program, "length", &mut []).unwrap(), [Number::I64(4)]);
}

#[test]
fn misuse_of_the_builder_is_an_error() {
    let compiler = Compiler::new();
    let fails =
        |build: &dyn Fn(&mut Builder) -> Result<Op>, message: &str| assert_fails(built(&compiler, build), message);
    let one = arith::Constant { value: compiler.context().int(Type::I32, 1) };
    fails(&|b| b.op(arith::AddI::default(), &[Type::I32]), "arith.addi: the operand `lhs` is missing");
    fails(&|b| b.op(one, &[]), "result");
    fails(&|b| b.op(arith::Constant { value: Attr::UNIT }, &[Type::I32]), "`value` must be");
    fails(&|b| b.value(func::Return { values: &[] }).map(|_| Op::default()), "does not imply one result type");
    fails(&|b| b.before(Op::default())?.op(one, &[Type::I32]), "in no block");
    fails(&|b| b.at_end(Block::default()).op(one, &[Type::I32]), "not in a block of this module");
    fails(&|b| b.function("f", &[], &[], |_, _| Ok(())), "terminator");
    fails(
        &|b| {
            let body = b.region(&[], |_, _| Ok(()))?;
            b.op(builtin::ModuleOp { body, ..default() }, &[])?;
            b.op(builtin::ModuleOp { body, ..default() }, &[])
        },
        "the region `body` belongs to another op",
    );
    fails(
        &|b| {
            b.declare_function("f", &[], &[])?;
            b.declare_function("f", &[Type::I1], &[]).map(|_| Op::default())
        },
        "`@f` is already",
    );
    assert_fails(compiler.new_module_of("built", |body| func::Func { body, ..default() }), "`Root`");
}

#[test]
fn an_error_in_built_code_has_the_place_that_it_was_given() {
    let compiler = Compiler::new();
    let module = built(&compiler, |b| {
        b.function("f", &[], &[Type::I32], |b, _| {
            b.locate("mine.toy", 7, 3).op(func::Return { values: &[] }, &[])?;
            b.locate("mine.toy", 1, 1);
            Ok(())
        })
    });
    let error = assert_fails(module, "func.return");
    assert_eq!(error.position(), Some((7, 3)));
    assert!(error.to_string().starts_with("mine.toy:7:3: error: "), "{error}");
}

#[test]
fn every_dialect_has_its_structs() {
    let (library, compiler) = (include_str!("../../src/lib.rs"), Compiler::new());
    let (_, exported) = library.split_once("pub mod dialects").unwrap();
    let words: Vec<_> = exported.split_once("};").unwrap().0.split([' ', ',', ':', ';']).collect();
    for dialect in compiler.context().dialects() {
        assert!(words.contains(&dialect.name), "`rappel::dialects` lacks `{}`", dialect.name);
    }
}
