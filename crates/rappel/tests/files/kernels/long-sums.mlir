// REQUIRES: libomp
// RUN: rappel run %s > %t
// RUN: rappel run %s -O2 --backend rappel | diff - %t
// RUN: OMP_NUM_THREADS=3 rappel run %s -O2 --backend rappel --openmp | diff - %t

// A matrix too large for the caches, times a column and a row. Its rows do not come in fours.
func.func @main() {
  %matrix = tensor.generate {
  ^bb0(%i: index, %j: index):
    %place = affine.apply affine_map<(i, j) -> ((i * 37 + j * 11) mod 101 - 50)>(%i, %j)
    %element = arith.index_cast %place : index to i32
    tensor.yield %element : i32
  } : tensor<403x404xi32>
  %column = tensor.extract_slice %matrix[5, 0] [1, 404] [1, 1] : tensor<403x404xi32> to tensor<404xi32>
  %start = tensor.extract_slice %matrix[0, 3] [403, 1] [1, 1] : tensor<403x404xi32> to tensor<403xi32>
  %down = linalg.matvec ins(%matrix, %column : tensor<403x404xi32>, tensor<404xi32>) outs(%start : tensor<403xi32>) -> tensor<403xi32>
  %across = linalg.vecmat ins(%down, %matrix : tensor<403xi32>, tensor<403x404xi32>) outs(%column : tensor<404xi32>) -> tensor<404xi32>
  %even = tensor.extract_slice %matrix[0, 0] [400, 404] [1, 1] : tensor<403x404xi32> to tensor<400x404xi32>
  %part = tensor.extract_slice %across[2] [400] [1] : tensor<404xi32> to tensor<400xi32>
  %again = linalg.vecmat ins(%part, %even : tensor<400xi32>, tensor<400x404xi32>) outs(%across : tensor<404xi32>) -> tensor<404xi32>
  %zero = arith.constant dense<0> : tensor<i32>
  %sum = linalg.dot ins(%again, %across : tensor<404xi32>, tensor<404xi32>) outs(%zero : tensor<i32>) -> tensor<i32>
  %total = tensor.extract %sum[] : tensor<i32>
  vector.print %total : i32
  return
}
