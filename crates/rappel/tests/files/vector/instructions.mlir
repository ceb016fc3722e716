// RUN: rappel compile %s | FileCheck %s --implicit-check-not alloca --implicit-check-not extractelement
// Whole rows are moved and multiplied, and nothing passes through the stack.

#product = {
  indexing_maps = [affine_map<(i, j, k) -> (i, k)>, affine_map<(i, j, k) -> (k, j)>, affine_map<(i, j, k) -> (i, j)>],
  iterator_types = ["parallel", "parallel", "reduction"]
}

// CHECK-LABEL: @matrix_product(
// CHECK-COUNT-6: fmul <8 x float>
// CHECK-NOT: call
// CHECK: ret
func.func @matrix_product(%a: vector<2x3xf32>, %b: vector<3x8xf32>, %c: vector<2x8xf32>) -> vector<2x8xf32> {
  %0 = vector.contract #product %a, %b, %c : vector<2x3xf32>, vector<3x8xf32> into vector<2x8xf32>
  return %0 : vector<2x8xf32>
}

// CHECK-LABEL: @transposed_read(
// CHECK-COUNT-2: load <4 x float>
// CHECK-COUNT-4: shufflevector
// CHECK-NOT: shufflevector
func.func @transposed_read(%m: memref<8x8xf32>, %pad: f32) -> vector<4x2xf32> {
  %c1 = arith.constant 1 : index
  %0 = vector.transfer_read %m[%c1, %c1], %pad {permutation_map = affine_map<(i, j) -> (j, i)>} : memref<8x8xf32>, vector<4x2xf32>
  return %0 : vector<4x2xf32>
}
