// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | FileCheck %s

// CHECK: memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 16 : i64}
memref.global "private" constant @table : memref<2xi32> = dense<[1, 2]> {alignment = 16}
// CHECK: memref.global @scratch : memref<f32> = uninitialized
memref.global @scratch : memref<f32> = uninitialized

// CHECK-LABEL: @buffers
func.func @buffers(%n: index) {
  // CHECK-NEXT: %alloc = memref.alloc(%arg0)[%arg0] {alignment = 8 : i64} : memref<?xf32, strided<[?]>>
  %a = memref.alloc(%n)[%n] {alignment = 8} : memref<?xf32, strided<[?]>>
  // CHECK-NEXT: %alloca = memref.alloca() : memref<4xi8>
  %b = memref.alloca() : memref<4xi8>
  // CHECK-NEXT: %0 = memref.realloc %alloca(%arg0) : memref<4xi8> to memref<?xi8>
  %c = memref.realloc %b(%n) : memref<4xi8> to memref<?xi8>
  // CHECK-NEXT: %1 = memref.alloca_scope -> (index) {
  // CHECK-NEXT: memref.alloca_scope.return %arg0 : index
  %d = memref.alloca_scope -> index { memref.alloca_scope.return %n : index }
  // CHECK: memref.get_global @table : memref<2xi32>
  %e = memref.get_global @table : memref<2xi32>
  return
}

// CHECK-LABEL: @views
func.func @views(%m: memref<4x6xf32>, %n: index) {
  // CHECK-NEXT: %subview = memref.subview %arg0[%arg1, 0] [1, 3] [1, 2] :
  %a = memref.subview %m[%n, 0] [1, 3] [1, 2] : memref<4x6xf32> to memref<3xf32, strided<[2], offset: ?>>
  // CHECK-NEXT: %reinterpret_cast = memref.reinterpret_cast %arg0 to offset: [0], sizes: [%arg1], strides: [1] :
  %b = memref.reinterpret_cast %m to offset: [0], sizes: [%n], strides: [1] : memref<4x6xf32> to memref<?xf32>
  // CHECK-NEXT: %expand_shape = memref.expand_shape %reinterpret_cast {{\[\[}}0, 1]] output_shape [%arg1, 2] :
  %c = memref.expand_shape %b [[0, 1]] output_shape [%n, 2] : memref<?xf32> into memref<?x2xf32>
  // CHECK-NEXT: %transpose = memref.transpose %arg0 (d0, d1) -> (d1, d0) :
  %d = memref.transpose %m (i, j) -> (j, i) : memref<4x6xf32> to memref<6x4xf32, strided<[1, 6]>>
  // CHECK-NEXT: %base_buffer, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %arg0
  %e:6 = memref.extract_strided_metadata %m : memref<4x6xf32> -> memref<f32>, index, index, index, index, index
  // CHECK-NEXT: %memspacecast = memref.memory_space_cast
  %f = memref.memory_space_cast %m : memref<4x6xf32> to memref<4x6xf32, 1>
  // CHECK-NEXT: %assume_align = memref.assume_alignment %arg0, 16 :
  %g = memref.assume_alignment %m, 16 : memref<4x6xf32>
  // CHECK-NEXT: %intptr = memref.extract_aligned_pointer_as_index %arg0 : memref<4x6xf32> -> index
  %h = memref.extract_aligned_pointer_as_index %m : memref<4x6xf32> -> index
  return
}

// CHECK-LABEL: @accesses
func.func @accesses(%m: memref<4xi32>, %tag: memref<i32>, %i: index, %x: i32) {
  // CHECK-NEXT: memref.prefetch %arg0[%arg2], write, locality<2>, instr : memref<4xi32>
  memref.prefetch %m[%i], write, locality<2>, instr : memref<4xi32>
  // CHECK-NEXT: memref.atomic_rmw maxu %arg3, %arg0[%arg2] : (i32, memref<4xi32>) -> i32
  %a = memref.atomic_rmw maxu %x, %m[%i] : (i32, memref<4xi32>) -> i32
  // CHECK-NEXT: memref.dma_start %arg0[%arg2], %arg0[%arg2], %arg2, %arg1[], %arg2, %arg2 : memref<4xi32>, memref<4xi32>, memref<i32>
  memref.dma_start %m[%i], %m[%i], %i, %tag[], %i, %i : memref<4xi32>, memref<4xi32>, memref<i32>
  // CHECK-NEXT: memref.dma_wait %arg1[], %arg2 : memref<i32>
  memref.dma_wait %tag[], %i : memref<i32>
  // CHECK-NEXT: memref.generic_atomic_rmw %arg1[] : memref<i32> {
  // CHECK-NEXT: ^bb0(%arg4: i32):
  // CHECK-NEXT: memref.atomic_yield %arg4 : i32
  %b = memref.generic_atomic_rmw %tag[] : memref<i32> {
  ^bb0(%old: i32):
    memref.atomic_yield %old : i32
  }
  return
}
