// RUN: rappel opt %s --buffer-deallocation-pipeline | FileCheck %s

// The caller frees the argument.
// CHECK-LABEL: @grow
// CHECK-NOT: memref.dealloc
// CHECK: return
func.func @grow(%first: memref<?xi32>, %n: index) {
  %c1 = arith.constant 1 : index
  %box = memref.alloca() : memref<memref<?xi32>>
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%old = %first) -> memref<?xi32> {
    %new = memref.realloc %old(%i) : memref<?xi32> to memref<?xi32>
    scf.yield %new : memref<?xi32>
  }
  memref.store %last, %box[] : memref<memref<?xi32>>
  return
}
