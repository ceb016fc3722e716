// RUN: not rappel compile %s -o /dev/null 2>&1 | FileCheck %s

func.func @is_read_later(%t: tensor<2xi32> {bufferization.writable = true}, %new: tensor<2xi32>, %i: index) -> i32 {
  // CHECK: error: {{.*}}it would have no effect
  %a = bufferization.materialize_in_destination %new in %t : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  %old = tensor.extract %t[%i] : tensor<2xi32>
  return %old : i32
}
