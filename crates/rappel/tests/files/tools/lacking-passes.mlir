// RUN: rappel opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect -convert-async-to-llvm --tosa-to-linalg=aggressive-reduce-constant --sparsification --affine-loop-tile=tile-size=4 --cse --tosa-to-linalg | FileCheck %s
// RUN: rappel opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect '--pass-pipeline=builtin.module(convert-async-to-llvm,func.func(tosa-to-linalg{aggressive-reduce-constant},cse),sparsification,affine-loop-tile)' | FileCheck %s

// CHECK: func.func @nothing_to_do
// CHECK-NEXT: "other.tosa.op"() {name = "async.token"}
// CHECK-NEXT: return
func.func @nothing_to_do() {
  %unused = arith.constant 1 : i32
  "other.tosa.op"() {name = "async.token"} : () -> ()
  return
}

// -----

func.func @op() {
  // expected-error @+1 {{MLIR's pass `tosa-to-linalg` is not supported}}
  %0 = "tosa.const"() : () -> tensor<f32>
  return
}

// -----

func.func @op_of_a_known_dialect() {
  // expected-error @+1 {{MLIR's pass `affine-loop-tile` is not supported}}
  affine.for %i = 0 to 8 { vector.print %i : index }
  return
}

// -----

// expected-error @+1 {{a type or an attribute of the `async` dialect}}
module { func.func private @type(tuple<!async.token>) }

// -----

// expected-error @+1 {{a type or an attribute of the `sparse_tensor` dialect}}
module { func.func private @attribute(tensor<4xf32, #sparse_tensor.encoding<{}>>) }
