// RUN: rappel opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{has 1 dynamic sizes, but 0 are given}}
  %0 = memref.alloc() : memref<?xf32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{the layout has 1 symbols}}
  %0 = memref.alloc() : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be a power of two}}
  %0 = memref.alloc() {alignment = 3} : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{the same element type}}
  %0 = memref.realloc %m : memref<4xf32> to memref<8xi32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{must be 1 value,}}
  %0 = memref.alloca_scope -> i32 {}
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{takes 1 indices}}
  %0 = memref.load %m[] : memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %n: memref<5xf32>) {
  // expected-error @+1 {{the same shape}}
  memref.copy %m, %n : memref<4xf32> to memref<5xf32>
  return
}

// -----

func.func @f(%m: memref<f32>) {
  // expected-error @+1 {{from 0 to 3}}
  memref.prefetch %m[], read, locality<4>, data : memref<f32>
  return
}

// -----

func.func @f(%m: memref<f32>, %x: f32) {
  // expected-error @+1 {{does not apply to `f32`}}
  %0 = memref.atomic_rmw addi %x, %m[] : (f32, memref<f32>) -> f32
  return
}

// -----

func.func @f(%m: memref<*xf32>) {
  // expected-error @+1 {{must be ranked}}
  %0 = memref.cast %m : memref<*xf32> to memref<*xf32>
  return
}

// -----

func.func @f(%m: memref<1xf32>) {
  // expected-error @+1 {{contradict each other}}
  %0 = memref.cast %m : memref<1xf32> to memref<1xf32, strided<[2]>>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{only in memory space}}
  %0 = memref.memory_space_cast %m : memref<4xf32> to memref<?xf32, 1>
  return
}

// -----

func.func @f(%m: memref<2x3xf32>) {
  // expected-error @+1 {{strided<[1, 3]>}}
  %0 = memref.transpose %m (i, j) -> (j, i) : memref<2x3xf32> to memref<3x2xf32>
  return
}

// -----

func.func @f(%m: memref<4xi8, strided<[2]>>, %i: index) {
  // expected-error @+1 {{the identity layout}}
  %0 = memref.view %m[%i][] : memref<4xi8, strided<[2]>> to memref<f32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{offset: 1}}
  %0 = memref.subview %m[1] [2] [1] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{reaches index 4 of dimension 0}}
  %0 = memref.subview %m[0] [3] [2] : memref<4xf32> to memref<3xf32, strided<[2]>>
  return
}

// -----

func.func @f(%m: memref<4x4xf32>) {
  // expected-error @+1 {{less some dimensions of size 1}}
  %0 = memref.subview %m[0, 0] [2, 2] [1, 1] : memref<4x4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{fixes the offset}}
  %0 = memref.reinterpret_cast %m to offset: [1], sizes: [2], strides: [1] : memref<4xf32> to memref<2xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{group 0 has 6 elements}}
  %0 = memref.expand_shape %m [[0, 1]] output_shape [2, 3] : memref<4xf32> into memref<2x3xf32>
  return
}

// -----

func.func @f(%m: memref<2x2xf32>) {
  // expected-error @+1 {{in order}}
  %0 = memref.collapse_shape %m [[1, 0]] : memref<2x2xf32> into memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<2x2xf32, strided<[3, 1]>>) {
  // expected-error @+1 {{must be contiguous}}
  %0 = memref.collapse_shape %m [[0, 1]] : memref<2x2xf32, strided<[3, 1]>> into memref<4xf32, strided<[1]>>
  return
}

// -----

func.func @f(%m: memref<4xf32>, %s: memref<2xi32>) {
  // expected-error @+1 {{the result has rank 1}}
  %0 = memref.reshape %m(%s) : (memref<4xf32>, memref<2xi32>) -> memref<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  // expected-error @+1 {{has 4 parts}}
  %0:2 = memref.extract_strided_metadata %m : memref<4xf32> -> memref<f32>, index
  return
}

// -----

func.func @f(%m: memref<f32>, %i: index) {
  // expected-error @+1 {{must be given together}}
  memref.dma_start %m[], %m[], %i, %m[], %i : memref<f32>, memref<f32>, memref<f32>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{there is no `memref.global`}}
  %0 = memref.get_global @f : memref<f32>
  return
}

// -----

// expected-error @+1 {{needs a function}}
%0 = memref.alloca() : memref<f32>

// -----

// expected-error @+1 {{static shape}}
memref.global @g : memref<?xf32>

// -----

func.func @f(%m: memref<f32>) {
  %0 = memref.generic_atomic_rmw %m[] : memref<f32> {
  ^bb0(%old: f32):
    // expected-error @+1 {{effects on memory}}
    %1 = memref.load %m[] : memref<f32>
    memref.atomic_yield %1 : f32
  }
  return
}

// -----

// expected-error @+1 {{a global of memrefs cannot have an initial value}}
memref.global @g : memref<2xmemref<2xi32>> = sparse<>
