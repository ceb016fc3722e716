// RUN: rappel opt %s --affine-loop-normalize --mlir-print-local-scope | FileCheck %s
// RUN: rappel opt %s --affine-loop-normalize=promote-single-iter | FileCheck %s --check-prefix=ONCE

// CHECK-LABEL: @counts_from_zero_by_one
// CHECK-NEXT: affine.for %[[I:.*]] = 0 to affine_map<()[s0] -> ((s0 - 2) ceildiv 4)>
// CHECK-NEXT: %[[TILE:.*]] = affine.apply affine_map<(d0) -> (d0 * 4 + 2)>(%[[I]])
// CHECK-NEXT: affine.for %[[J:.*]] = 0 to min affine_map<(d0)[s0] -> (4, -d0 + s0)>(%[[TILE]])
// CHECK-NEXT: %[[POINT:.*]] = affine.apply affine_map<(d0, d1) -> (d0 + d1)>(%[[TILE]], %[[J]])
// CHECK-NEXT: affine.load %{{.*}}[%[[POINT]]]
func.func @counts_from_zero_by_one(%m: memref<?xf32>, %n: index) {
  affine.for %i = 2 to %n step 4 {
    affine.for %j = affine_map<(d) -> (d)>(%i) to min affine_map<(d)[s] -> (d + 4, s)>(%i)[%n] {
      %0 = affine.load %m[%j] : memref<?xf32>
    }
  }
  return
}

// CHECK-LABEL: @a_parallel_loop_too
// CHECK-NEXT: affine.parallel (%[[I:.*]], %[[J:.*]]) = (0, 0) to (4, 8) {
// CHECK-NEXT: %[[OLD:.*]] = affine.apply affine_map<(d0) -> (d0 * 2 + 1)>(%[[I]])
// CHECK-NEXT: affine.load %{{.*}}[%[[OLD]], %[[J]]]
func.func @a_parallel_loop_too(%m: memref<8x8xf32>) {
  affine.parallel (%i, %j) = (1, 0) to (8, 8) step (2, 1) {
    %0 = affine.load %m[%i, %j] : memref<8x8xf32>
  }
  return
}

// CHECK-LABEL: @several_lower_bounds_stay
// CHECK-NEXT: affine.for %{{.*}} = max {{.*}} to 8 step 2
func.func @several_lower_bounds_stay(%n: index) {
  affine.for %i = max affine_map<()[s] -> (s, 1)>()[%n] to 8 step 2 {}
  return
}

// ONCE-LABEL: @one_turn_needs_no_loop
// ONCE-NEXT: %[[FIVE:.*]] = arith.constant 5
// ONCE-NEXT: %[[SUM:.*]] = arith.addi %{{.*}}, %[[FIVE]]
// ONCE-NEXT: return %[[SUM]]
func.func @one_turn_needs_no_loop(%n: index) -> index {
  %0 = affine.for %i = 5 to 7 step 2 iter_args(%sum = %n) -> index {
    %1 = arith.addi %sum, %i : index
    affine.yield %1 : index
  }
  return %0 : index
}
