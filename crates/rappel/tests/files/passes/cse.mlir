// RUN: rappel opt %s --cse | FileCheck %s

// CHECK-LABEL: @only_a_dominating_op_is_reused
// CHECK-NEXT: %[[SUM:.*]] = arith.addi
// CHECK: ^bb1:
// CHECK-NEXT: %[[FIRST:.*]] = arith.muli
// CHECK-NEXT: return %[[SUM]], %[[FIRST]]
// CHECK-NEXT: ^bb2:
// CHECK-NEXT: %[[SECOND:.*]] = arith.muli
// CHECK-NEXT: return %[[SUM]], %[[SECOND]]
func.func @only_a_dominating_op_is_reused(%c: i1, %x: i32, %y: i32) -> (i32, i32) {
  %0 = arith.addi %x, %y : i32
  %dead = arith.subi %x, %y : i32
  cf.cond_br %c, ^yes, ^no
^yes:
  %1 = arith.addi %y, %x : i32
  %2 = arith.muli %x, %y : i32
  return %1, %2 : i32, i32
^no:
  %3 = arith.muli %x, %y : i32
  return %0, %3 : i32, i32
}

// CHECK-LABEL: @a_write_parts_two_reads
// CHECK-NEXT: %[[BEFORE:.*]] = memref.load
// CHECK-NEXT: memref.store
// CHECK-NEXT: %[[AFTER:.*]] = memref.load
// CHECK-NEXT: return %[[BEFORE]], %[[BEFORE]], %[[AFTER]]
func.func @a_write_parts_two_reads(%m: memref<i32>, %n: memref<i32>, %x: i32) -> (i32, i32, i32) {
  %0 = memref.load %m[] : memref<i32>
  %1 = memref.load %m[] : memref<i32>
  memref.store %x, %n[] : memref<i32>
  %2 = memref.load %m[] : memref<i32>
  return %0, %1, %2 : i32, i32, i32
}

// CHECK-LABEL: @buffers_stay_apart
// CHECK-COUNT-2: memref.alloc
func.func @buffers_stay_apart() -> (memref<i32>, memref<i32>) {
  %0 = memref.alloc() : memref<i32>
  %1 = memref.alloc() : memref<i32>
  return %0, %1 : memref<i32>, memref<i32>
}

// CHECK-LABEL: @a_mask_makes_a_difference
// CHECK-COUNT-2: vector.reduction
func.func @a_mask_makes_a_difference(%mask: vector<2xi1>, %v: vector<2xi32>) -> (i32, i32) {
  %0 = vector.reduction <add>, %v : vector<2xi32> into i32
  %1 = vector.mask %mask { vector.reduction <add>, %v : vector<2xi32> into i32 } : vector<2xi1> -> i32
  return %0, %1 : i32, i32
}
