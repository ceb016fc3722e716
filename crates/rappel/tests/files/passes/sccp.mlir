// RUN: rappel opt %s --sccp --split-input-file --allow-unregistered-dialect | FileCheck %s

// The value changes only on a way that its first value rules out.
// CHECK-LABEL: @around_a_loop
// CHECK: %[[ONE:.*]] = arith.constant 1 : i32
// CHECK: return %[[ONE]]
func.func @around_a_loop(%again: i1) -> i32 {
  %one = arith.constant 1 : i32
  cf.br ^head(%one : i32)
^head(%x: i32):
  %same = arith.cmpi eq, %x, %one : i32
  cf.cond_br %same, ^latch(%x : i32), ^change
^change:
  %more = arith.addi %x, %one : i32
  cf.br ^latch(%more : i32)
^latch(%y: i32):
  cf.cond_br %again, ^head(%y : i32), ^end
^end:
  return %y : i32
}

// CHECK-LABEL: @through_regions
// CHECK: %[[TWO:.*]] = arith.constant 2 : i32
// CHECK: %[[LOOP:.*]]:2 = scf.for
// CHECK: return %[[TWO]], %[[LOOP]]#1
func.func @through_regions(%n: index, %end: index, %other: i32) -> (i32, i32) {
  %two = arith.constant 2 : i32
  %r:2 = scf.for %i = %n to %end step %n iter_args(%x = %two, %sum = %two) -> (i32, i32) {
    %same = arith.cmpi eq, %x, %two : i32
    %y = scf.if %same -> i32 { scf.yield %x : i32 } else { scf.yield %other : i32 }
    %more = arith.addi %sum, %y : i32
    scf.yield %y, %more : i32, i32
  }
  return %r#0, %r#1 : i32, i32
}

// CHECK-LABEL: @unknown_ops
// CHECK: "a.use"(%{{arg[0-9]+}})
func.func @unknown_ops() {
  %two = arith.constant 2 : i32
  "a.loop"(%two) ({
  ^body(%x: i32):
    "a.use"(%x) : (i32) -> ()
  }) : (i32) -> ()
  return
}

// -----

// CHECK-LABEL: @closed
// CHECK-NEXT: arith.constant 9
// CHECK-NOT: arith.muli
func.func private @closed(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}
// CHECK-LABEL: @public
// CHECK-NEXT: arith.muli
func.func @public(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}
// CHECK-LABEL: @escapes
// CHECK-NEXT: arith.muli
func.func private @escapes(%x: i32) -> i32 {
  %y = arith.muli %x, %x : i32
  return %y : i32
}
func.func @weak() -> i32 attributes {llvm.linkage = #llvm.linkage<weak>} {
  %c = arith.constant 1 : i32
  return %c : i32
}
// CHECK-LABEL: @across_calls
// CHECK: %[[NINE:.*]] = arith.constant 9
// CHECK: call @closed
// CHECK: %[[WEAK:.*]] = call @weak
// CHECK: return %[[NINE]], %[[WEAK]]
func.func @across_calls() -> (i32, i32, (i32) -> i32) {
  %three = arith.constant 3 : i32
  %a = call @closed(%three) : (i32) -> i32
  %b = call @public(%three) : (i32) -> i32
  %c = call @escapes(%three) : (i32) -> i32
  %d = call @weak() : () -> i32
  %f = constant @escapes : (i32) -> i32
  return %a, %d, %f : i32, i32, (i32) -> i32
}

// -----

llvm.func @one() -> i64 {
  %c = llvm.mlir.constant(1 : index) : i64
  llvm.return %c : i64
}
// CHECK-LABEL: @forced_tail_call
// CHECK-NEXT: %[[R:.*]] = llvm.call musttail
// CHECK-NEXT: llvm.return %[[R]]
llvm.func @forced_tail_call() -> i64 {
  %r = llvm.call musttail @one() : () -> i64
  llvm.return %r : i64
}
// CHECK-LABEL: @own_kind_of_constant
// CHECK-NEXT: %[[C:.*]] = llvm.mlir.constant(1 : index) : i64
// CHECK: llvm.return %[[C]]
llvm.func @own_kind_of_constant() -> i64 {
  %r = llvm.call @one() : () -> i64
  llvm.return %r : i64
}
