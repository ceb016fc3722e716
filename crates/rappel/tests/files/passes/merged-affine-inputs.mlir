// RUN: rappel opt %s --cse | rappel opt | FileCheck %s
// Once a dimension and a symbol are one value, the access can still be read back.

// CHECK: affine.load %{{.*}}[symbol(%[[TWO:.*]]) * symbol(%[[TWO]])]
func.func @product(%m: memref<?xi32>) -> i32 {
  %a = arith.constant 2 : index
  %b = arith.constant 2 : index
  %x = affine.load %m[%a * symbol(%b)] : memref<?xi32>
  return %x : i32
}
