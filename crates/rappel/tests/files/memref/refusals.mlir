// RUN: rappel compile %s --split-input-file --verify-diagnostics

func.func @f(%m: memref<f32>, %i: index) {
  // expected-error @+1 {{no DMA engine}}
  memref.dma_wait %m[], %i : memref<f32>
  return
}

// -----

func.func @f(%i: index) {
  // expected-error @+1 {{not all known}}
  %0 = memref.alloc()[%i] : memref<4xf32, strided<[?]>>
  memref.prefetch %0[%i], read, locality<0>, data : memref<4xf32, strided<[?]>>
  return
}

// -----

func.func @f(%m: memref<i300>, %x: i300) {
  // expected-error @+1 {{no atomic access}}
  %0 = memref.atomic_rmw addi %x, %m[] : (i300, memref<i300>) -> i300
  return
}

// -----

func.func @f(%m: memref<i32>, %x: i32) {
  // expected-error @+1 {{has no meaning}}
  %0 = memref.atomic_rmw maxnumf %x, %m[] : (i32, memref<i32>) -> i32
  return
}

// -----

func.func @buffer_that_nothing_reads_needs_no_layout(%i: index, %x: f32) {
  %0 = memref.alloc() : memref<4xf32, affine_map<(i) -> (i mod 2)>>
  memref.store %x, %0[%i] : memref<4xf32, affine_map<(i) -> (i mod 2)>>
  return
}
