// RUN: rappel opt %s --canonicalize --cse | FileCheck %s

!m = tensor<2x4xf32>
!t = tensor<4x2xf32>

// CHECK-LABEL: @there_and_back
// CHECK-NEXT: return %arg0, %arg0, %arg0
func.func @there_and_back(%a: !m, %b: !t, %other: !m, %tiles: tensor<2x2x2xf32>) -> (!m, !m, !m) {
  %0 = linalg.transpose ins(%a : !m) outs(%b : !t) permutation = [1, 0]
  %1 = linalg.transpose ins(%0 : !t) outs(%other : !m) permutation = [1, 0]
  %2 = linalg.pack %a inner_dims_pos = [1] inner_tiles = [2] into %tiles : !m -> tensor<2x2x2xf32>
  %3 = linalg.unpack %2 inner_dims_pos = [1] inner_tiles = [2] into %other : tensor<2x2x2xf32> -> !m
  %4 = linalg.copy ins(%a : !m) outs(%other : !m) -> !m
  return %1, %3, %4 : !m, !m, !m
}

// CHECK-LABEL: @fills
// CHECK-NEXT: %[[F:.*]] = linalg.fill ins(%arg0 : f32) outs(%arg2 :
// CHECK-NEXT: return %[[F]], %arg0
func.func @fills(%x: f32, %a: !m, %b: !t, %i: index) -> (!t, f32) {
  %0 = linalg.fill ins(%x : f32) outs(%a : !m) -> !m
  %1 = linalg.transpose ins(%0 : !m) outs(%b : !t) permutation = [1, 0]
  %3 = tensor.extract %0[%i, %i] : !m
  return %1, %3 : !t, f32
}

// CHECK-LABEL: @memrefs
// CHECK-NEXT: linalg.fill ins(%arg0 : f32) outs(%arg1 : memref<4xf32>)
// CHECK-NEXT: return
func.func @memrefs(%x: f32, %a: memref<4xf32>, %none: memref<0xf32>) {
  %view = memref.cast %a : memref<4xf32> to memref<4xf32, strided<[?]>>
  linalg.fill ins(%x : f32) outs(%view : memref<4xf32, strided<[?]>>)
  linalg.fill ins(%x : f32) outs(%none : memref<0xf32>)
  linalg.copy ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

// CHECK-LABEL: @inner_counter_is_not_the_outer
// CHECK-COUNT-2: linalg.index 0
// CHECK-NOT: linalg.index
func.func @inner_counter_is_not_the_outer(%a: memref<4xindex>, %b: memref<4x1xindex>) {
  linalg.map outs(%a : memref<4xindex>) (%old: index) {
    %i = linalg.index 0 : index
    linalg.map outs(%b : memref<4x1xindex>) (%older: index) {
      %j = linalg.index 0 : index
      %zero = linalg.index 1 : index
      %sum = arith.addi %j, %zero : index
      linalg.yield %sum : index
    }
    linalg.yield %i : index
  }
  return
}
