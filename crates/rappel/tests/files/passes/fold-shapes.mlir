// RUN: rappel opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @sizes_of_a_buffer_that_is_never_read
// CHECK-NEXT: arith.constant 4
// CHECK-NEXT: return %c4, %arg0
func.func @sizes_of_a_buffer_that_is_never_read(%n: index, %x: f32) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = memref.alloc(%n) : memref<4x?xf32>
  %any = memref.cast %m : memref<4x?xf32> to memref<?x?xf32>
  memref.store %x, %any[%c0, %c0] : memref<?x?xf32>
  %0 = memref.dim %any, %c0 : memref<?x?xf32>
  %1 = memref.dim %any, %c1 : memref<?x?xf32>
  memref.dealloc %m : memref<4x?xf32>
  return %0, %1 : index, index
}

// CHECK-LABEL: @views_that_change_nothing
// CHECK-NEXT: return %arg0
func.func @views_that_change_nothing(%m: memref<4xf32>) -> memref<4xf32> {
  %0 = memref.subview %m[0] [4] [1] : memref<4xf32> to memref<4xf32>
  %1 = memref.cast %0 : memref<4xf32> to memref<*xf32>
  %2 = memref.cast %1 : memref<*xf32> to memref<4xf32>
  memref.copy %2, %m : memref<4xf32> to memref<4xf32>
  return %2 : memref<4xf32>
}

// CHECK-LABEL: @affine_maps
// CHECK: return %c1, %c-3, %arg0
func.func @affine_maps(%x: index) -> (index, index, index) {
  %n = arith.constant -5 : index
  %0 = affine.apply affine_map<()[n] -> (n mod 3)>()[%n]
  %1 = affine.min affine_map<()[n] -> (n floordiv 2, 0)>()[%n]
  %2 = affine.apply affine_map<(a)[b] -> (b)>(%n)[%x]
  return %0, %1, %2 : index, index, index
}

// CHECK-LABEL: @known_elements
// CHECK: %[[ROW:.*]] = arith.constant dense<[3, 9]> : vector<2xi32>
// CHECK-NEXT: return %[[ROW]], %arg0, %arg0
func.func @known_elements(%x: i32, %v: vector<2xi32>) -> (vector<2xi32>, i32, i32) {
  %flat = arith.constant dense<[1, 2, 3, 4]> : vector<4xi32>
  %nine = arith.constant 9 : i32
  %grid = vector.shape_cast %flat : vector<4xi32> to vector<2x2xi32>
  %changed = vector.insert %nine, %grid[1, 1] : i32 into vector<2x2xi32>
  %0 = vector.extract %changed[1] : vector<2xi32> from vector<2x2xi32>
  %first = vector.insert %x, %v[0] : i32 into vector<2xi32>
  %both = vector.insert %nine, %first[1] : i32 into vector<2xi32>
  %1 = vector.extract %both[0] : i32 from vector<2xi32>
  %all = vector.broadcast %x : i32 to vector<8xi32>
  %2 = vector.extract %all[5] : i32 from vector<8xi32>
  return %0, %1, %2 : vector<2xi32>, i32, i32
}

// Each new constant would take many times the room of its text.
// CHECK-LABEL: @very_wide_elements
// CHECK: vector.insert
// CHECK: vector.from_elements
func.func @very_wide_elements() -> (vector<4xi4096>, vector<2xi4096>) {
  %one = arith.constant 1 : i4096
  %two = arith.constant 2 : i4096
  %zeros = arith.constant dense<0> : vector<4xi4096>
  %inserted = vector.insert %one, %zeros[1] : i4096 into vector<4xi4096>
  %listed = vector.from_elements %one, %two : vector<2xi4096>
  return %inserted, %listed : vector<4xi4096>, vector<2xi4096>
}
