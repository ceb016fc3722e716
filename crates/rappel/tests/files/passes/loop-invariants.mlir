// RUN: rappel opt %s --loop-invariant-code-motion | FileCheck %s

// CHECK-LABEL: @each_op_goes_as_far_as_its_operands_allow
// CHECK-NEXT: arith.muli
// CHECK-NEXT: arith.xori
// CHECK-NEXT: affine.for
// CHECK-NEXT: arith.addi
// CHECK-NEXT: scf.parallel
// CHECK-NEXT: arith.subi
func.func @each_op_goes_as_far_as_its_operands_allow(%n: index, %m: memref<?xindex>) {
  affine.for %i = 0 to 8 {
    scf.parallel (%j) = (%n) to (%n) step (%n) {
      %0 = arith.muli %n, %n : index
      %1 = arith.xori %0, %n : index
      %2 = arith.addi %1, %i : index
      %3 = arith.subi %2, %j : index
      memref.store %3, %m[%j] : memref<?xindex>
    }
  }
  return
}

// CHECK-LABEL: @what_may_trap_or_has_effects_stays
// CHECK-NEXT: arith.constant 3
// CHECK-NEXT: arith.divui
// CHECK-NEXT: affine.for
// CHECK-NEXT: arith.divsi
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.alloca
// CHECK-NEXT: affine.load
// CHECK-NEXT: vector.mask %{{.*}} { vector.reduction
func.func @what_may_trap_or_has_effects_stays(%n: index, %m: memref<f32>, %v: vector<4xf32>) {
  affine.for %i = 0 to %n {
    %three = arith.constant 3 : index
    %0 = arith.divsi %three, %n : index
    %1 = arith.divui %n, %three : index
    %2 = memref.load %m[] : memref<f32>
    %3 = memref.alloca() : memref<vector<4xi1>>
    %mask = affine.load %3[] : memref<vector<4xi1>>
    %4 = vector.mask %mask { vector.reduction <add>, %v : vector<4xf32> into f32 } : vector<4xi1> -> f32
  }
  return
}

// CHECK-LABEL: @a_conditional_moves_whole_or_not_at_all
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.muli
// CHECK: affine.for
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.addi
func.func @a_conditional_moves_whole_or_not_at_all(%c: i1, %n: index) {
  affine.for %i = 0 to 8 {
    %0 = scf.if %c -> index {
      %1 = arith.addi %n, %n : index
      scf.yield %1 : index
    } else {
      scf.yield %i : index
    }
    %2 = scf.if %c -> index {
      %3 = arith.muli %n, %n : index
      scf.yield %3 : index
    } else {
      scf.yield %n : index
    }
  }
  return
}
