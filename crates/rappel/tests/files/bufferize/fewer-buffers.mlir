// RUN: rappel compile %s --mlir-print-ir-after=prepare -o %t.ll 2>&1 | FileCheck %s

!t = tensor<1x4x1xf32>

// One buffer serves: the window has none, `exp` overwrites its input, and what is not used is not worked out.
// CHECK-LABEL: @pool
// CHECK: memref.alloc
// CHECK-NOT: memref.alloc
// CHECK: return
func.func private @pool(%input: tensor<1x5x1xf32>, %x: f32) -> !t {
  %window = tensor.empty() : tensor<2xf32>
  %least = tensor.splat %x : !t
  %pooled = linalg.pooling_nwc_max ins(%input, %window : tensor<1x5x1xf32>, tensor<2xf32>) outs(%least : !t) -> !t
  %room = tensor.empty() : !t
  %r = linalg.exp ins(%pooled : !t) outs(%room : !t) -> !t
  %unused = arith.addf %input, %input : tensor<1x5x1xf32>
  return %r : !t
}

// CHECK-LABEL: @views
// CHECK-NOT: memref.alloc
// CHECK: arith.divui
// CHECK-NOT: memref.alloc
// CHECK: return
func.func private @views(%t: tensor<?xf32>, %n: index) -> (f32, f32) {
  %c2 = arith.constant 2 : index
  %shape = tensor.from_elements %c2, %c2 : tensor<2xindex>
  %square = tensor.reshape %t(%shape) : (tensor<?xf32>, tensor<2xindex>) -> tensor<2x2xf32>
  %rows = tensor.expand_shape %t [[0, 1]] output_shape [%n, 2] : tensor<?xf32> into tensor<?x2xf32>
  %a = tensor.extract %square[%n, %n] : tensor<2x2xf32>
  %b = tensor.extract %rows[%n, %n] : tensor<?x2xf32>
  return %a, %b : f32, f32
}
