// RUN: rappel opt %s --buffer-deallocation-pipeline | FileCheck %s

// A buffer is freed only if it is not the one that comes back.
// CHECK-LABEL: @by_way_of_a_struct
// CHECK: arith.cmpi
// CHECK: scf.if
// CHECK-NEXT: memref.dealloc
func.func @by_way_of_a_struct() -> memref<i32> {
  %a = memref.alloc() : memref<i32>
  %s = builtin.unrealized_conversion_cast %a : memref<i32> to !llvm.struct<(ptr, ptr, i64)>
  %m = builtin.unrealized_conversion_cast %s : !llvm.struct<(ptr, ptr, i64)> to memref<i32>
  return %m : memref<i32>
}

// CHECK-LABEL: @by_way_of_a_tensor
// CHECK: arith.cmpi
// CHECK: scf.if
// CHECK-NEXT: memref.dealloc
func.func @by_way_of_a_tensor() -> memref<i32> {
  %a = memref.alloc() : memref<i32>
  %t = bufferization.to_tensor %a restrict : memref<i32> to tensor<i32>
  %m = bufferization.to_buffer %t read_only : tensor<i32> to memref<i32>
  return %m : memref<i32>
}
