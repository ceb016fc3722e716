// RUN: rappel run %s | FileCheck %s

func.func @main() {
  %a = arith.constant dense<200> : tensor<1x1x1xi8>
  %z = arith.constant dense<0> : tensor<1x1xi32>
  %r = linalg.batch_reduce_matmul {cast = #linalg.type_fn<cast_unsigned>}
      ins(%a, %a : tensor<1x1x1xi8>, tensor<1x1x1xi8>) outs(%z : tensor<1x1xi32>) -> tensor<1x1xi32>
  %c = arith.constant 0 : index
  %x = tensor.extract %r[%c, %c] : tensor<1x1xi32>
  // CHECK: 40000
  vector.print %x : i32
  return
}
