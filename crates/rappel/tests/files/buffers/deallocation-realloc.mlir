// RUN: rappel opt %s --buffer-deallocation-pipeline | FileCheck %s

// CHECK-LABEL: @grows_in_a_box
// CHECK: %[[OLD:.*]] = memref.load
// CHECK: memref.copy
// CHECK-NEXT: memref.dealloc %[[OLD]]
// CHECK-NOT: memref.dealloc
func.func @grows_in_a_box(%box: memref<memref<?xi32>>, %size: index) {
  %old = memref.load %box[] : memref<memref<?xi32>>
  %new = memref.realloc %old(%size) : memref<?xi32> to memref<?xi32>
  memref.store %new, %box[] : memref<memref<?xi32>>
  return
}
