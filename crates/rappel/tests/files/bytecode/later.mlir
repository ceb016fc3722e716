// IREE 3.14, which is on the way to MLIR 24, wrote later.mlirbc from this file. It encodes what MLIR 22 stores as text.
// RUN: rappel opt %s -o %t && rappel opt %S/later.mlirbc | cmp - %t
// RUN: rappel run %S/later.mlirbc | FileCheck %s

// It wrote later-property.mlirbc from an `arith.addf` that rounds `upward`.
// RUN: not rappel opt %S/later-property.mlirbc 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: error: the property `roundingmode` came after MLIR 22, and is not supported

module attributes {
  my.floats = [tf32, f8E5M2, f8E4M3, f8E4M3FN, f8E5M2FNUZ, f8E4M3FNUZ, f8E4M3B11FNUZ, f8E3M4, f4E2M1FN, f6E2M3FN, f6E3M2FN, f8E8M0FNU],
  my.maps = [
    affine_map<() -> ()>,
    affine_map<(i, j, k) -> (k, i, j)>,
    affine_map<(i, j)[a, b, c] -> (j + c, i * 5, i mod 7, i floordiv 9, j ceildiv b, -3)>
  ],
  my.set = affine_set<(i, j)[a] : (i - 4 >= 0, j + a == 0)>,
  my.strides = strided<[4, ?], offset: 7>
} {
  func.func @main() {
    %rows = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
    %zeros = arith.constant dense<0.0> : tensor<2xf32>
    %sums = linalg.generic {
      indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>], iterator_types = ["reduction", "parallel"]
    } ins(%rows : tensor<2x2xf32>) outs(%zeros : tensor<2xf32>) {
    ^bb0(%x: f32, %so_far: f32):
      %sum = arith.addf %x, %so_far : f32
      linalg.yield %sum : f32
    } -> tensor<2xf32>
    %c1 = arith.constant 1 : index
    %last = tensor.extract %sums[%c1] : tensor<2xf32>
    // CHECK: 6
    vector.print %last : f32
    return
  }
}
