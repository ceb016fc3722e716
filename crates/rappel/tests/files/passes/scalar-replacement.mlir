// RUN: rappel opt %s --affine-scalrep | FileCheck %s

func.func private @unknown()

// CHECK-LABEL: @a_store_reaches_a_load_past_its_neighbours
// CHECK-SAME: %[[X:[^:]*]]: f32, %[[Y:[^:]*]]: f32)
// CHECK: affine.apply
// CHECK-NEXT: affine.store %[[Y]]
// CHECK-NEXT: %[[SUM:.*]] = arith.addf %[[X]], %[[Y]]
// CHECK-NEXT: affine.store %[[SUM]]
func.func @a_store_reaches_a_load_past_its_neighbours(%m: memref<9xf32>, %x: f32, %y: f32) {
  affine.for %i = 0 to 8 {
    %next = affine.apply affine_map<(d) -> (d + 1)>(%i)
    affine.store %x, %m[%i] : memref<9xf32>
    affine.store %y, %m[%i + 1] : memref<9xf32>
    %0 = affine.load %m[%i] : memref<9xf32>
    %1 = affine.load %m[%next] : memref<9xf32>
    %2 = arith.addf %0, %1 : f32
    affine.store %2, %m[%i] : memref<9xf32>
  }
  return
}

// CHECK-LABEL: @arguments_may_be_the_same_memory
// CHECK-NEXT: affine.store
// CHECK-NEXT: affine.load
// CHECK-NEXT: affine.store
// CHECK-NEXT: affine.store
// CHECK-NEXT: affine.load
func.func @arguments_may_be_the_same_memory(%a: memref<2xf32>, %b: memref<2xf32>, %x: f32) -> f32 {
  affine.store %x, %a[0] : memref<2xf32>
  %0 = affine.load %b[1] : memref<2xf32>
  affine.store %0, %a[0] : memref<2xf32>
  affine.store %x, %b[1] : memref<2xf32>
  %1 = affine.load %a[0] : memref<2xf32>
  return %1 : f32
}

// CHECK-LABEL: @a_call_cannot_reach_a_private_buffer
// CHECK-SAME: (%[[X:.*]]: f32)
// CHECK-NEXT: call @unknown
// CHECK-NEXT: return %[[X]]
func.func @a_call_cannot_reach_a_private_buffer(%x: f32) -> f32 {
  %m = memref.alloc() : memref<f32>
  affine.store %x, %m[] : memref<f32>
  func.call @unknown() : () -> ()
  %0 = affine.load %m[] : memref<f32>
  memref.dealloc %m : memref<f32>
  return %0 : f32
}

// CHECK-LABEL: @a_view_or_a_choice_may_be_the_buffer
// CHECK: %[[FIRST:.*]] = affine.load
// CHECK: %[[SECOND:.*]] = affine.load
// CHECK: return %[[FIRST]], %[[SECOND]]
func.func @a_view_or_a_choice_may_be_the_buffer(%c: i1, %other: memref<2xf32>, %x: f32, %y: f32) -> (f32, f32) {
  %m = memref.alloc() : memref<2xf32>
  %view = memref.subview %m[1] [1] [1] : memref<2xf32> to memref<1xf32, strided<[1], offset: 1>>
  %choice = arith.select %c, %m, %other : memref<2xf32>
  affine.store %x, %m[1] : memref<2xf32>
  affine.store %y, %view[0] : memref<1xf32, strided<[1], offset: 1>>
  %0 = affine.load %m[1] : memref<2xf32>
  affine.store %x, %choice[1] : memref<2xf32>
  %1 = affine.load %m[1] : memref<2xf32>
  return %0, %1 : f32, f32
}

// CHECK-LABEL: @a_loop_sees_its_own_stores_and_may_not_run
// CHECK-NEXT: affine.store
// CHECK-NEXT: affine.for
// CHECK-NEXT: affine.load
// CHECK: }
// CHECK-NEXT: affine.load
func.func @a_loop_sees_its_own_stores_and_may_not_run(%m: memref<f32>, %x: f32, %n: index) -> f32 {
  affine.store %x, %m[] : memref<f32>
  affine.for %i = 0 to %n {
    %0 = affine.load %m[] : memref<f32>
    %1 = arith.addf %0, %0 : f32
    affine.store %1, %m[] : memref<f32>
  }
  %2 = affine.load %m[] : memref<f32>
  return %2 : f32
}

// CHECK-LABEL: @vectors_overlap
// CHECK: affine.vector_load
func.func @vectors_overlap(%m: memref<8xf32>, %v: vector<4xf32>) -> vector<4xf32> {
  affine.vector_store %v, %m[0] : memref<8xf32>, vector<4xf32>
  affine.vector_store %v, %m[1] : memref<8xf32>, vector<4xf32>
  %0 = affine.vector_load %m[0] : memref<8xf32>, vector<4xf32>
  return %0 : vector<4xf32>
}

// CHECK-LABEL: @another_thread_may_write_at_a_barrier
// CHECK: omp.barrier
// CHECK-NEXT: memref.load
func.func @another_thread_may_write_at_a_barrier() {
  %m = memref.alloca() : memref<f32>
  omp.parallel {
    %0 = memref.load %m[] : memref<f32>
    omp.barrier
    %1 = memref.load %m[] : memref<f32>
    omp.terminator
  }
  return
}
