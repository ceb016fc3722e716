//! Tensors through the library: as arguments and results, and in a user's ops.

use rappel::dialects::memref;
use rappel::prelude::*;
use rappel::rewrite::Rewrites;
use rappel::session::Output;
use rappel::{Argument, Compiler, Extension, Number, Options};

use super::{assert_fails, call, jit};

const DOUBLE: &str = "func.func @double(%t: tensor<?x2xi32>) -> (index, tensor<?x2xi32>) {
  %c0 = arith.constant 0 : index
  %rows = tensor.dim %t, %c0 : tensor<?x2xi32>
  %sum = arith.addi %t, %t : tensor<?x2xi32>
  return %rows, %sum : index, tensor<?x2xi32>
}";

#[test]
fn a_function_takes_and_gives_tensors() {
    let (program, mut data) = (jit(DOUBLE, &Options::default()), [1, 2, 3, 4]);
    // SAFETY: the function stays within its tensors.
    let outputs =
        unsafe { program.function("double") }.unwrap().call(&mut [Argument::memref(&mut data, &[2, 2])]).unwrap();
    let [Output::Number(Number::Index(2)), Output::Buffer(sum)] = &outputs[..] else { panic!("{outputs:?}") };
    assert_eq!(
        (sum.shape(), sum.as_slice::<i32>(), sum.as_slice::<f32>()),
        (&[2, 2][..], Some(&[2, 4, 6, 8][..]), None)
    );
    assert_eq!(data, [1, 2, 3, 4]);
    assert_fails(call(&program, "double", &mut [Argument::memref(&mut data, &[2, 2])]), "Program::function");
}

static DIALECT: Dialect = Dialect { name: "box", ops: &[OPS], ..Dialect::EMPTY };

ops! {
    /// A tensor of rank 0 that holds the value.
    Wrap = "box.wrap" {
        operands { value: Any }
        results { result: Any }
        traits [Pure]
    }

    /// Says nothing of itself.
    Mystery = "box.mystery" {
        operands { value: Any }
    }
}

fn bufferize(table: &mut Rewrites) {
    table.add::<Wrap>(|b, op| {
        let memref = b.allocate(b.result_type(), &[])?;
        b.rw.effect(memref::Store { value: op.operands[0], memref, ..default() })?;
        Ok([memref].into_iter().collect())
    });
}

fn compile(body: &str) -> Result<String, rappel::Diagnostic> {
    let compiler = Compiler::new().register(Extension::new(&DIALECT).bufferize(bufferize));
    let text = format!("func.func @f(%x: i32) -> i32 {{\n%t = \"box.wrap\"(%x) : (i32) -> tensor<i32>\n{body}\n}}");
    compiler.compile(&compiler.parse("in.mlir", text)?, &Options::default())
}

#[test]
fn a_buffer_that_a_rewrite_makes_is_freed() {
    let ir = compile("%y = tensor.extract %t[] : tensor<i32>\nreturn %y : i32").unwrap();
    assert_eq!(ir.matches("call void @free").count(), 1, "{ir}");
}

#[test]
fn an_op_that_says_nothing_of_its_tensors_is_refused() {
    assert_fails(
        compile("\"box.mystery\"(%t) : (tensor<i32>) -> ()\nreturn %x : i32"),
        "nothing says what this op does",
    );
}

#[test]
fn the_rank_of_a_tensor_with_a_buffer_has_a_limit() {
    let (compiler, ty) = (Compiler::new(), format!("tensor<{}f32>", "1x".repeat(1001)));
    let module = compiler.parse("in", format!("func.func @f(%t: {ty}) -> {ty} {{ return %t : {ty} }}")).unwrap();
    assert_fails(compiler.compile(&module, &Options::default()), "at most 1000 dimensions");
}

#[test]
fn the_frees_on_the_edges_of_a_function_have_a_limit() {
    let block = |n| {
        format!(
            "%m{n} = memref.alloc() : memref<i8>\ncf.cond_br %c, ^end, ^next{n}\n\
             ^next{n}: memref.store %x, %m{n}[] : memref<i8>\n"
        )
    };
    let blocks: String = (0..400).map(block).collect();
    let compiler = Compiler::new();
    let module = compiler.parse("in", format!("func.func @f(%c: i1, %x: i8) {{ {blocks} cf.br ^end ^end: return }}"));
    assert_fails(compiler.run_passes(module.unwrap(), "builtin.module(buffer-deallocation-pipeline)"), "so many edges");
}

#[test]
fn the_tensors_that_end_on_the_edges_of_a_function_have_a_limit() {
    let made: String = (0..500).map(|n| format!("%t{n} = tensor.from_elements %x : tensor<i8>\n")).collect();
    let block = |n| {
        format!(
            "cf.cond_br %c, ^end, ^b{n}\n^b{n}: %x{n} = tensor.extract %t{n}[] : tensor<i8>\nvector.print %x{n} : i8\n"
        )
    };
    let (compiler, blocks) = (Compiler::new(), (0..500).map(block).collect::<String>());
    let module =
        compiler.parse("in", format!("func.func @f(%c: i1, %x: i8) {{ {made}{blocks} cf.br ^end ^end: return }}"));
    assert_fails(compiler.compile(&module.unwrap(), &Options::default()), "so many edges");
}

#[test]
fn the_tensors_that_end_in_nested_branches_have_a_limit() {
    let made: String = (0..2000).map(|n| format!("%t{n} = tensor.from_elements %x : tensor<i8>\n")).collect();
    let read = |n| format!("%x{n} = tensor.extract %t{n}[] : tensor<i8>\nvector.print %x{n} : i8\n");
    let innermost = (0..2000).map(read).collect::<String>() + "%r0 = arith.addi %x, %x : i8\n";
    let nested = (0..80).fold(innermost, |inner, n| {
        format!("%r{} = scf.if %c -> i8 {{ scf.yield %x : i8 }} else {{ {inner} scf.yield %r{n} : i8 }}\n", n + 1)
    });
    let compiler = Compiler::new();
    let module =
        compiler.parse("in", format!("func.func @f(%c: i1, %x: i8) -> i8 {{ {made}{nested} return %r80 : i8 }}"));
    assert_fails(compiler.compile(&module.unwrap(), &Options::default()), "so many edges");
}
