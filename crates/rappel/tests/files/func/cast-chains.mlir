// RUN: rappel run %s | FileCheck %s

// Casts that lead back to where they started are nothing, whatever types lie between.
// CHECK: 7
// CHECK-NEXT: 7
func.func @main() {
  %c7 = arith.constant 7 : index
  %narrow = builtin.unrealized_conversion_cast %c7 : index to i8
  %size = builtin.unrealized_conversion_cast %narrow : i8 to index
  vector.print %size : index

  %c0 = arith.constant 0 : index
  %m = memref.alloca(%size) : memref<?xf32>
  %pieces:2 = builtin.unrealized_conversion_cast %m : memref<?xf32> to tensor<?xf32>, i8
  %again = builtin.unrealized_conversion_cast %pieces#0, %pieces#1 : tensor<?xf32>, i8 to memref<?xf32>
  %length = memref.dim %again, %c0 : memref<?xf32>
  vector.print %length : index
  return
}
