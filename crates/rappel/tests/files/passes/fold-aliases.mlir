// RUN: rappel opt %s --fold-memref-alias-ops | FileCheck %s

// CHECK-LABEL: @a_slice_scales_and_shifts
// CHECK-SAME: (%[[M:.*]]: memref<8x8xf32>, %[[I:.*]]: index, %[[ROW:.*]]: index)
// CHECK-NOT: memref.subview
// CHECK: %[[TWICE:.*]] = arith.muli %[[I]], %c2
// CHECK-NEXT: %[[COLUMN:.*]] = arith.addi %[[TWICE]], %c1
// CHECK-NEXT: memref.load %[[M]][%[[ROW]], %[[COLUMN]]]
func.func @a_slice_scales_and_shifts(%m: memref<8x8xf32>, %i: index, %row: index) -> f32 {
  %s = memref.subview %m[%row, 1] [1, 3] [1, 2] : memref<8x8xf32> to memref<3xf32, strided<[2], offset: ?>>
  %0 = memref.load %s[%i] : memref<3xf32, strided<[2], offset: ?>>
  return %0 : f32
}

// CHECK-LABEL: @an_affine_access_stays_affine
// CHECK-SAME: (%[[M:.*]]: memref<4x6xf32>, %[[X:.*]]: f32)
// CHECK-NEXT: affine.for %[[I:.*]] = 0
// CHECK-NEXT: affine.store %[[X]], %[[M]][(%[[I]] * 3 + 1) floordiv 6, (%[[I]] * 3 + 1) mod 6]
func.func @an_affine_access_stays_affine(%m: memref<4x6xf32>, %x: f32) {
  %flat = memref.collapse_shape %m [[0, 1]] : memref<4x6xf32> into memref<24xf32>
  %wide = memref.expand_shape %flat [[0, 1]] output_shape [8, 3] : memref<24xf32> into memref<8x3xf32>
  affine.for %i = 0 to 8 {
    affine.store %x, %wide[%i, 1] : memref<8x3xf32>
  }
  return
}

// CHECK-LABEL: @an_offset_that_is_not_affine_keeps_its_view
// CHECK: %[[VIEW:.*]] = memref.subview
// CHECK-NEXT: affine.load %[[VIEW]][0]
func.func @an_offset_that_is_not_affine_keeps_its_view(%m: memref<64xf32>) {
  affine.for %i = 0 to 8 {
    %square = arith.muli %i, %i : index
    %s = memref.subview %m[%square] [2] [1] : memref<64xf32> to memref<2xf32, strided<[1], offset: ?>>
    %0 = affine.load %s[0] : memref<2xf32, strided<[1], offset: ?>>
  }
  return
}

!row = memref<4xf32, strided<[1], offset: 18>>

// CHECK-LABEL: @only_a_transfer_in_bounds_leaves_its_view
// CHECK-SAME: (%[[M:.*]]: memref<8x8xf32>, %[[I:.*]]: index,
// CHECK: %[[VIEW:.*]] = memref.subview
// CHECK-NEXT: %[[COLUMN:.*]] = arith.addi %[[I]], %c2
// CHECK-NEXT: vector.mask %{{.*}} { vector.transfer_read %[[M]][%c2, %[[COLUMN]]], %{{.*}} {in_bounds = [true]} :
// CHECK-NEXT: vector.transfer_read %[[VIEW]]
func.func @only_a_transfer_in_bounds_leaves_its_view(%m: memref<8x8xf32>, %i: index, %pad: f32, %mask: vector<4xi1>) {
  %s = memref.subview %m[2, 2] [1, 4] [1, 1] : memref<8x8xf32> to !row
  %0 = vector.mask %mask { vector.transfer_read %s[%i], %pad {in_bounds = [true]} : !row, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %1 = vector.transfer_read %s[%i], %pad : !row, vector<4xf32>
  return
}

!plane = memref<4x4xf32, strided<[8, 1], offset: ?>>
!column = memref<2xf32, strided<[16], offset: ?>>

// CHECK-LABEL: @a_slice_of_a_slice_is_one_slice
// CHECK-SAME: (%[[M:.*]]: memref<8x8x8xf32>, %[[I:.*]]: index)
// CHECK-NOT: memref.subview
// CHECK: %[[ROW:.*]] = arith.addi %[[I]], %c1
// CHECK-NEXT: memref.subview %[[M]][3, %[[ROW]], 5] [1, 2, 1] [1, 2, 1]
// CHECK-NEXT: return
func.func @a_slice_of_a_slice_is_one_slice(%m: memref<8x8x8xf32>, %i: index) -> !column {
  %0 = memref.subview %m[3, %i, 2] [1, 4, 4] [1, 1, 1] : memref<8x8x8xf32> to !plane
  %1 = memref.subview %0[1, 3] [2, 1] [2, 1] : !plane to !column
  return %1 : !column
}
