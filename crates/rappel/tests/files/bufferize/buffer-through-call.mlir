// RUN: rappel compile %s --mlir-print-ir-after=prepare -o /dev/null 2>&1 | FileCheck %s

func.func private @same(%m: memref<4xi32>) -> memref<4xi32> {
  return %m : memref<4xi32>
}

func.func private @copied(%m: memref<4xi32>) -> memref<4xi32> {
  %new = memref.alloc() : memref<4xi32>
  memref.copy %m, %new : memref<4xi32> to memref<4xi32>
  return %new : memref<4xi32>
}

// CHECK-LABEL: @outlives_the_function
// CHECK-NOT: dealloc
// CHECK: return
func.func @outlives_the_function(%x: i32) -> memref<4xi32> {
  %t = tensor.splat %x : tensor<4xi32>
  %m = bufferization.to_buffer %t : tensor<4xi32> to memref<4xi32>
  %back = call @same(%m) : (memref<4xi32>) -> memref<4xi32>
  return %back : memref<4xi32>
}

// CHECK-LABEL: @is_freed_since_the_callee_copies
// CHECK: call @copied
// CHECK-NEXT: memref.dealloc
func.func @is_freed_since_the_callee_copies(%x: i32) -> memref<4xi32> {
  %t = tensor.splat %x : tensor<4xi32>
  %m = bufferization.to_buffer %t : tensor<4xi32> to memref<4xi32>
  %back = call @copied(%m) : (memref<4xi32>) -> memref<4xi32>
  return %back : memref<4xi32>
}
