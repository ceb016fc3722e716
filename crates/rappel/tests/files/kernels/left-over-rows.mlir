// RUN: rappel run %s -O2 --backend rappel | FileCheck %s

// Rows are summed four at a time, and which are left over depends on the number of threads. So equal rows must give
// equal bits wherever they lie, even where all four would share a product that is fused with its sum.
func.func @differences(%a: tensor<259x512xf32>, %x: tensor<512xf32>) -> tensor<259xf32> attributes {no_inline} {
  %zeros = arith.constant dense<0.0> : tensor<259xf32>
  %sums = linalg.generic {
    indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i)>],
    iterator_types = ["parallel", "reduction"]
  } ins(%a, %x : tensor<259x512xf32>, tensor<512xf32>) outs(%zeros : tensor<259xf32>) {
  ^bb0(%element: f32, %side: f32, %so_far: f32):
    %square = arith.mulf %side, %side : f32
    %difference = arith.subf %element, %square : f32
    %next = arith.addf %so_far, %difference : f32
    linalg.yield %next : f32
  } -> tensor<259xf32>
  return %sums : tensor<259xf32>
}

func.func @main() {
  %a = arith.constant dense<0.01> : tensor<259x512xf32>
  %x = arith.constant dense<0.1> : tensor<512xf32>
  %sums = call @differences(%a, %x) : (tensor<259x512xf32>, tensor<512xf32>) -> tensor<259xf32>
  %c0 = arith.constant 0 : index
  %c258 = arith.constant 258 : index
  %first = tensor.extract %sums[%c0] : tensor<259xf32>
  %last = tensor.extract %sums[%c258] : tensor<259xf32>
  %are_equal = arith.cmpf oeq, %first, %last : f32
  // CHECK: 1
  vector.print %are_equal : i1
  return
}
