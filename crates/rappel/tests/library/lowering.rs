//! LLVM IR and the JIT come from one lowering.

use rappel::dialects::arith;
use rappel::prelude::*;
use rappel::rewrite::Steps;
use rappel::{Compiler, Extension, Number, Options};

use crate::{SQUARE, assert_fails, call, jit};

static NO_OPS: Dialect = Dialect { name: "sums", ..Dialect::EMPTY };

fn sums_for_products(steps: &mut Steps) {
    steps.add("sums-for-products", [arith::MulI::DEF], |_, rw, products| {
        for &product in products {
            let (lhs, rhs) = (rw.at(product).operands()[0], rw.at(product).operands()[1]);
            let _ = rw.take(product).replace_with(arith::AddI { lhs, rhs, ..default() });
        }
        Ok(())
    });
}

#[test]
fn each_output_is_prepared() {
    let compiler = Compiler::new().register(Extension::new(&NO_OPS).prepare(sums_for_products));
    let module = compiler.parse("in.mlir", SQUARE).unwrap();
    assert!(compiler.compile(&module, &Options::default()).unwrap().contains("add i32"));
    let program = compiler.jit(&module, &Options::default()).unwrap();
    assert_eq!(call(&program, "square", &mut [Number::I32(5).into()]).unwrap(), [Number::I32(10)]);
}

#[test]
fn the_jit_refuses_what_compiling_does() {
    let text = "func.func @f(%tag: memref<i32>, %n: index) { memref.dma_wait %tag[], %n : memref<i32>  return }";
    let compiler = Compiler::new();
    assert_fails(compiler.jit(&compiler.parse("in.mlir", text).unwrap(), &Options::default()), "no DMA engine");
}

#[test]
fn the_jit_passes_over_nested_modules_and_users_names() {
    let text = format!(
        "{SQUARE}
         func.func @rappel.call.0.() {{ return }}
         module @other {{ func.func private @f(!llvm.ptr, memref<4xf32, affine_map<(i) -> (i mod 2)>>) }}"
    );
    let program = jit(&text, &Options::default());
    assert_eq!(call(&program, "square", &mut [Number::I32(5).into()]).unwrap(), [Number::I32(25)]);
}
