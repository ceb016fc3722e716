// RUN: rappel opt %s --convert-elementwise-to-linalg --linalg-generalize-named-ops --linalg-fuse-elementwise-ops --mlir-print-local-scope \
// RUN:   | FileCheck %s --implicit-check-not=linalg.generic

!v = tensor<?xf32>
!m = tensor<2x3xindex>

// CHECK-LABEL: @diamond
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<?xf32>) outs(%arg0 :
// CHECK: %[[E:.*]] = math.exp %in
// CHECK-DAG: %[[S:.*]] = math.sqrt %[[E]]
// CHECK-DAG: %[[N:.*]] = arith.negf %[[E]]
// CHECK: arith.addf %[[S]], %[[N]]
func.func @diamond(%a: !v) -> (!v, index) {
  %c0 = arith.constant 0 : index
  %e = math.exp %a : !v
  %size = tensor.dim %e, %c0 : !v
  %s = math.sqrt %e : !v
  %n = arith.negf %e : !v
  %sum = arith.addf %s, %n : !v
  return %sum, %size : !v, index
}

// CHECK-LABEL: @also_returned
// CHECK-COUNT-2: linalg.generic
func.func @also_returned(%a: !v) -> (!v, !v) {
  %e = math.exp %a : !v
  %s = math.sqrt %e : !v
  return %e, %s : !v, !v
}

// CHECK-LABEL: @counters_follow_a_transpose
// CHECK: linalg.generic
// CHECK: %[[J:.*]] = linalg.index 1
// CHECK-NEXT: linalg.yield %[[J]]
func.func @counters_follow_a_transpose(%a: !m, %b: tensor<3x2xindex>) -> tensor<3x2xindex> {
  %rows = linalg.map outs(%a : !m) (%old: index) {
    %i = linalg.index 0 : index
    linalg.yield %i : index
  }
  %0 = linalg.transpose ins(%rows : !m) outs(%b : tensor<3x2xindex>) permutation = [1, 0]
  return %0 : tensor<3x2xindex>
}

// The fill's output stays, since nothing else tells how many terms there are.
// CHECK-LABEL: @into_a_reduction
// CHECK: linalg.generic {{.*}} ins(%arg2, %arg0 : f32, tensor<?xf32>) outs(%arg1 : tensor<f32>)
// CHECK: arith.addf %out, %in
func.func @into_a_reduction(%a: !v, %sum: tensor<f32>, %x: f32) -> tensor<f32> {
  %all = linalg.fill ins(%x : f32) outs(%a : !v) -> !v
  %0 = linalg.reduce { arith.addf } ins(%all : !v) outs(%sum : tensor<f32>) dimensions = [0]
  return %0 : tensor<f32>
}

// CHECK-LABEL: @splat
// CHECK: %[[TWO:.*]] = arith.constant 2.0{{.*}} : f32
// CHECK: linalg.generic {{.*}} ins(%arg0 : tensor<4xf32>)
// CHECK: arith.mulf %in, %[[TWO]]
func.func @splat(%a: tensor<4xf32>) -> tensor<4xf32> {
  %two = arith.constant dense<2.0> : tensor<4xf32>
  %0 = arith.mulf %a, %two : tensor<4xf32>
  return %0 : tensor<4xf32>
}

// CHECK-LABEL: @load_stays_before_store
// CHECK: linalg.generic
// CHECK: memref.store
// CHECK: linalg.generic
func.func @load_stays_before_store(%a: !v, %cell: memref<f32>, %x: f32) -> !v {
  %0 = linalg.map outs(%a : !v) (%old: f32) {
    %y = memref.load %cell[] : memref<f32>
    linalg.yield %y : f32
  }
  memref.store %x, %cell[] : memref<f32>
  %1 = math.exp %0 : !v
  return %1 : !v
}
