// RUN: rappel opt %s --convert-scf-to-cf --convert-cf-to-llvm | rappel run - | FileCheck %s

// Each turn needs a descriptor of its own, though the branches no longer show that they carry an unranked memref.
// CHECK: 0
// CHECK-NEXT: 1
// CHECK-NEXT: 2
func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %empty = memref.alloca(%c0) : memref<?xf32>
  %first = memref.cast %empty : memref<?xf32> to memref<*xf32>
  scf.for %i = %c1 to %c4 step %c1 iter_args(%previous = %first) -> memref<*xf32> {
    %m = memref.alloca(%i) : memref<?xf32>
    %next = memref.cast %m : memref<?xf32> to memref<*xf32>
    %size = memref.dim %previous, %c0 : memref<*xf32>
    vector.print %size : index
    scf.yield %next : memref<*xf32>
  }
  return
}
