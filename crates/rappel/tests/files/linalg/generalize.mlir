// RUN: rappel opt %s --linalg-generalize-named-ops --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @strided_window
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1, d2, d3) -> (d0, d1 * 2 + d3 * 3, d2)>, affine_map<(d0, d1, d2, d3) -> (d3)>,
// CHECK-SAME: iterator_types = ["parallel", "parallel", "parallel", "reduction"]
// CHECK-SAME: attrs = {kept}
// CHECK: %[[WIDE:.*]] = arith.extui %in : i8 to i32
// CHECK: arith.maxui %out, %[[WIDE]]
func.func @strided_window(%a: memref<?x?x?xi8>, %w: memref<?xf32>, %b: memref<?x?x?xi32>) {
  linalg.pooling_nwc_max_unsigned {kept, strides = dense<2> : tensor<1xi64>, dilations = dense<3> : tensor<1xi64>}
      ins(%a, %w : memref<?x?x?xi8>, memref<?xf32>) outs(%b : memref<?x?x?xi32>)
  return
}

// CHECK-LABEL: @three_way_transpose
// CHECK: [affine_map<(d0, d1, d2) -> (d2, d0, d1)>, affine_map<(d0, d1, d2) -> (d0, d1, d2)>]
func.func @three_way_transpose(%a: tensor<2x3x4xf32>, %b: tensor<3x4x2xf32>) -> tensor<3x4x2xf32> {
  %0 = linalg.transpose ins(%a : tensor<2x3x4xf32>) outs(%b : tensor<3x4x2xf32>) permutation = [1, 2, 0]
  return %0 : tensor<3x4x2xf32>
}

// CHECK-LABEL: @bools_and_complex_numbers
// CHECK: arith.andi
// CHECK: arith.ori
// CHECK: arith.sitofp
// CHECK: complex.create
func.func @bools_and_complex_numbers(%a: memref<4xi1>, %any: memref<i1>, %z: memref<4xcomplex<f32>>) {
  linalg.dot ins(%a, %a : memref<4xi1>, memref<4xi1>) outs(%any : memref<i1>)
  linalg.copy ins(%a : memref<4xi1>) outs(%z : memref<4xcomplex<f32>>)
  return
}
