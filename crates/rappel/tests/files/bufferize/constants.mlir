// RUN: rappel compile %s | FileCheck %s
// RUN: rappel opt %s --one-shot-bufferize | FileCheck %s --check-prefix=OPT

// Equal constants share a global, across functions too.
// CHECK: @__constant_{{.*}} = private constant [2 x i32] [i32 1, i32 2]
// CHECK-NEXT: @__constant_{{.*}} = private constant [2 x i32]
// CHECK-NOT: @__constant_{{.*}} = private
// OPT: memref.global "private" constant @[[ONE:.*]] : memref<2xi32> = dense<[1, 2]>
// OPT-NEXT: memref.global {{.*}} = dense_resource<weights>
// OPT-NEXT: func.func @f
// OPT: memref.get_global @[[ONE]]
// OPT: memref.get_global @[[ONE]]
func.func @f(%i: index) -> i32 {
  %t = arith.constant dense<[1, 2]> : tensor<2xi32>
  %x = tensor.extract %t[%i] : tensor<2xi32>
  return %x : i32
}

func.func @g(%i: index) -> (i32, i32) {
  %t = arith.constant dense<[1, 2]> : tensor<2xi32>
  %u = arith.constant dense_resource<weights> : tensor<2xi32>
  %x = tensor.extract %t[%i] : tensor<2xi32>
  %y = tensor.extract %u[%i] : tensor<2xi32>
  return %x, %y : i32, i32
}

{-# dialect_resources: { builtin: { weights: "0x040000000300000004000000" } } #-}
