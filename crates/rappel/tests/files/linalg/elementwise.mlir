// RUN: rappel opt %s --convert-elementwise-to-linalg | FileCheck %s

// CHECK-LABEL: @result_of_another_type
// CHECK: %[[N:.*]] = tensor.dim %arg0, %c1
// CHECK: %[[OUT:.*]] = tensor.empty(%[[N]]) : tensor<2x?xi1>
// CHECK: linalg.generic {{.*}} outs(%[[OUT]] :
// CHECK: arith.cmpf olt, %in, %in_{{.*}} : f32
// CHECK: arith.select %arg1, %arg0, %arg0 : tensor<2x?xf32>
func.func @result_of_another_type(%a: tensor<2x?xf32>, %c: i1) -> (tensor<2x?xi1>, tensor<2x?xf32>) {
  %0 = arith.cmpf olt, %a, %a : tensor<2x?xf32>
  %1 = arith.select %c, %a, %a : tensor<2x?xf32>
  return %0, %1 : tensor<2x?xi1>, tensor<2x?xf32>
}

// CHECK-LABEL: @carried_tensor_is_the_destination
// CHECK: iter_args(%[[SUM:.*]] = %arg0)
// CHECK: linalg.generic {{.*}} outs(%[[SUM]] :
func.func @carried_tensor_is_the_destination(%a: tensor<f32>, %n: index) -> tensor<f32> {
  %0 = scf.for %i = %n to %n step %n iter_args(%sum = %a) -> tensor<f32> {
    %next = arith.addf %a, %sum : tensor<f32>
    scf.yield %next : tensor<f32>
  }
  return %0 : tensor<f32>
}
