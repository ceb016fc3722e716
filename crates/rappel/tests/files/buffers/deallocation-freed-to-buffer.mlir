// RUN: rappel opt %s --buffer-deallocation-pipeline | FileCheck %s

// What `to_buffer` yields is the program's to free, so its free stays.
// CHECK: %[[M:.*]] = scf.if
// CHECK: memref.dealloc %[[M]]
// CHECK: memref.dealloc %alloc
func.func @f(%c: i1) {
  %c0 = arith.constant 0 : index
  %x = arith.constant 7 : i32
  %a = memref.alloc() : memref<4xi32>
  memref.store %x, %a[%c0] : memref<4xi32>
  %t = bufferization.to_tensor %a : memref<4xi32> to tensor<4xi32>
  %m = scf.if %c -> memref<4xi32> {
    %p = bufferization.to_buffer %t : tensor<4xi32> to memref<4xi32>
    scf.yield %p : memref<4xi32>
  } else {
    %p = bufferization.to_buffer %t : tensor<4xi32> to memref<4xi32>
    memref.store %x, %p[%c0] : memref<4xi32>
    scf.yield %p : memref<4xi32>
  }
  %v = memref.load %m[%c0] : memref<4xi32>
  vector.print %v : i32
  memref.dealloc %m : memref<4xi32>
  return
}
