// RUN: rappel opt %s --buffer-deallocation-pipeline | FileCheck %s

// CHECK-LABEL: @loop_starts_from_a_stored_buffer
// CHECK: scf.for
// CHECK: memref.dealloc
// CHECK: scf.yield
// CHECK: call @use
// CHECK: memref.dealloc
func.func @loop_starts_from_a_stored_buffer(%box: memref<memref<i32>>, %n: index) {
  %c1 = arith.constant 1 : index
  %a = memref.alloc() : memref<i32>
  memref.store %a, %box[] : memref<memref<i32>>
  %last = scf.for %i = %c1 to %n step %c1 iter_args(%old = %a) -> memref<i32> {
    %new = memref.alloc() : memref<i32>
    memref.copy %old, %new : memref<i32> to memref<i32>
    scf.yield %new : memref<i32>
  }
  call @use(%last) : (memref<i32>) -> ()
  return
}

func.func private @use(memref<i32>)
