// RUN: rappel run %s | FileCheck %s
// RUN: rappel run %s -O2 | FileCheck %s

// The memrefs of three turns are in use at once. A stack that grew with each turn would overflow.
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %turns = arith.constant 6000000 : index
  %buffer = memref.alloca() : memref<1xf32>
  %none = ub.poison : memref<*xf32>
  %last:2 = scf.for %i = %c0 to %turns step %c1 iter_args(%new = %none, %old = %none) -> (memref<*xf32>, memref<*xf32>) {
    %view = memref.reinterpret_cast %buffer to offset: [0], sizes: [%i], strides: [0] : memref<1xf32> to memref<?xf32, strided<[0]>>
    %next = memref.cast %view : memref<?xf32, strided<[0]>> to memref<*xf32>
    scf.yield %next, %new : memref<*xf32>, memref<*xf32>
  }
  %newer = memref.dim %last#0, %c0 : memref<*xf32>
  vector.print %newer : index // CHECK: 5999999
  %older = memref.dim %last#1, %c0 : memref<*xf32>
  vector.print %older : index // CHECK-NEXT: 5999998
  return
}
