// RUN: rappel opt %s --canonicalize | FileCheck %s

func.func private @effect(index)

// CHECK-LABEL: @known_branches_leave_one_block
// CHECK-NEXT: call @effect(%arg0)
// CHECK-NEXT: return
// CHECK-NEXT: }
func.func @known_branches_leave_one_block(%x: index) {
  %true = arith.constant true
  %flag = arith.constant 5 : i32
  cf.assert %true, "never"
  cf.cond_br %true, ^choose, ^cycle
^cycle:
  func.call @effect(%x) : (index) -> ()
  cf.cond_br %true, ^cycle, ^end
^choose:
  cf.switch %flag : i32, [default: ^cycle, 5: ^five(%x : index)]
^five(%y: index):
  func.call @effect(%y) : (index) -> ()
  cf.br ^end
^end:
  return
}

// CHECK-LABEL: @empty_cycle_stays
// CHECK: cf.br ^bb1
// CHECK: cf.br ^bb1
func.func @empty_cycle_stays() {
  cf.br ^a
^a:
  cf.br ^b
^b:
  cf.br ^a
}

// CHECK-LABEL: @trivial_loops
// CHECK-NEXT: arith.constant 3
// CHECK-NEXT: call @effect(%c3)
// CHECK-NEXT: call @effect(%c3)
// CHECK-NEXT: return %arg0
func.func @trivial_loops(%x: index) -> index {
  %c3 = arith.constant 3 : index
  %c4 = arith.constant 4 : index
  %0 = scf.for %i = %c4 to %c3 step %c3 iter_args(%carried = %x) -> index {
    func.call @effect(%i) : (index) -> ()
    scf.yield %i : index
  }
  scf.for %i = %c3 to %c4 step %c3 {
    func.call @effect(%i) : (index) -> ()
  }
  affine.for %i = 3 to 5 step 2 {
    affine.if affine_set<(i) : (i - 3 == 0)>(%i) {
      func.call @effect(%i) : (index) -> ()
    }
  }
  return %0 : index
}

// CHECK-LABEL: @unsigned_bound_is_not_negative
// CHECK: scf.for unsigned
func.func @unsigned_bound_is_not_negative(%x: index) {
  %c1 = arith.constant 1 : i8
  %c200 = arith.constant -56 : i8
  scf.for unsigned %i = %c1 to %c200 step %c1 : i8 {
    func.call @effect(%x) : (index) -> ()
  }
  return
}

// CHECK-LABEL: @idle_carries
// CHECK-NEXT: %[[SUM:.*]] = scf.for {{.*}} iter_args(%{{[a-z0-9]*}} = %arg0) -> (index)
// CHECK: return %arg1, %[[SUM]]
func.func @idle_carries(%x: index, %y: index) -> (index, index) {
  %0:3 = scf.for %i = %x to %y step %x iter_args(%same = %y, %sum = %x, %unused = %x) -> (index, index, index) {
    %next = arith.addi %sum, %same : index
    scf.yield %same, %next, %i : index, index, index
  }
  return %0#0, %0#1 : index, index
}

// CHECK-LABEL: @conditional_becomes_select
// CHECK-NEXT: arith.select %arg0, %arg1, %arg2
// CHECK-NEXT: return
func.func @conditional_becomes_select(%c: i1, %x: index, %y: index) -> index {
  %0:2 = scf.if %c -> (index, index) {
    %unused = arith.muli %x, %y : index
    scf.yield %x, %unused : index, index
  } else {
    scf.yield %y, %y : index, index
  }
  return %0#0 : index
}

// CHECK-LABEL: @regions_that_run_once
// CHECK-NEXT: call @effect(%arg0)
// CHECK-NEXT: return %arg0
func.func @regions_that_run_once(%x: index) -> index {
  %false = arith.constant false
  %0 = scf.execute_region -> index {
    %1 = scf.while (%a = %x) : (index) -> index {
      %f = func.constant @effect : (index) -> ()
      func.call_indirect %f(%a) : (index) -> ()
      scf.condition(%false) %a : index
    } do {
    ^bb0(%b: index):
      scf.yield %b : index
    }
    scf.yield %1 : index
  }
  return %0 : index
}
