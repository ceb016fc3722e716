// RUN: rappel opt %s --allow-unregistered-dialect --convert-func-to-llvm --convert-cf-to-llvm --finalize-memref-to-llvm | FileCheck %s

// CHECK-LABEL: llvm.func @constant_first_used_in_foreign_op
// CHECK: llvm.mlir.constant(8 :
// CHECK: "x.region"
// CHECK: llvm.mlir.constant(8 :
func.func @constant_first_used_in_foreign_op(%m: memref<4x8xf32>, %i: index) -> f32 {
  "x.region"() ({
    %v = memref.load %m[%i, %i] : memref<4x8xf32>
    "x.end"(%v) : (f32) -> ()
  }) : () -> ()
  %w = memref.load %m[%i, %i] : memref<4x8xf32>
  return %w : f32
}

// CHECK-LABEL: llvm.func @block_shared_with_foreign_branch
// CHECK: cf.cond_br %{{.*}}, ^bb1(%{{.*}} : index), ^bb2(%{{.*}} : index)
func.func @block_shared_with_foreign_branch(%c: i1, %i: index) -> index {
  cf.cond_br %c, ^a(%i : index), ^b(%i : index)
^a(%j: index):
  "x.br"(%j)[^b] : (index) -> ()
^b(%k: index):
  return %k : index
}

// CHECK-LABEL: func.func @takes_tensor
// CHECK: {{ }}return %{{.*}} : index
func.func @takes_tensor(%t: tensor<4xf32>, %i: index) -> index {
  return %i : index
}

// CHECK-LABEL: llvm.func @names_function_that_is_left
// CHECK: func.constant @takes_tensor
func.func @names_function_that_is_left() {
  %f = func.constant @takes_tensor : (tensor<4xf32>, index) -> index
  return
}
