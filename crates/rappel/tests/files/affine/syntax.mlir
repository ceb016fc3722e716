// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | FileCheck %s
// RUN: rappel opt %s | FileCheck %s --check-prefix=ONCE

// ONCE: affine_map<(d0, d1)[s0] -> (d1 + -(d0 floordiv 8) + s0)>
func.func @round_trip(%n: index, %m: memref<8xf32>, %tag: memref<1xi32>) {
  %0 = affine.apply affine_map<(i, j)[n] -> (n + j - i floordiv 8)>(%n, %n)[%n]
  // CHECK: affine.linearize_index disjoint [%arg0, %arg0] by (2, %arg0) : index
  %1 = affine.linearize_index disjoint [%n, %n] by (2, %n) : index
  // CHECK: affine.dma_start %arg1[%arg0], %arg1[%arg0 + 1], %arg2[0], %arg0 : memref<8xf32>, memref<8xf32>, memref<1xi32>
  affine.dma_start %m[%n], %m[%n + 1], %tag[0], %n : memref<8xf32>, memref<8xf32>, memref<1xi32>
  // CHECK: affine.dma_wait %arg2[0], %arg0 : memref<1xi32>
  affine.dma_wait %tag[0], %n : memref<1xi32>
  // CHECK: affine.parallel (%arg3, %arg4) = (max(0, %arg0), %arg0) to (symbol(%arg0), 3) step (1, 2) {
  affine.parallel (%i, %j) = (max(0, %n), %n) to (symbol(%n), 3) step (1, 2) {}
  // CHECK: affine.for %arg3 = 0 to %arg0 step 2 {
  affine.for %i = 0 to %n step 2 {}
  return
}
