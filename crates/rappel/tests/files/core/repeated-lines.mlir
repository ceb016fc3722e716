// RUN: rappel opt %s --threads 1 --split-input-file --verify-diagnostics --mlir-print-local-scope --mlir-print-debuginfo \
// RUN:   --allow-unregistered-dialect | FileCheck %s

// From its third time on, a line is copied and not parsed. So in each function the later lines are the test.

// CHECK-LABEL: @names
func.func @names(%a: i32, %long_name: i32) {
  %0 = arith.subi %a, %long_name : i32 loc("first")
  %1 = arith.subi %0, %a : i32 loc("second")
  // CHECK: %2 = arith.subi %arg1, %1 : i32 loc("third")
  %2 = arith.subi %long_name, %1 : i32 loc("third")
  // CHECK: %3 = arith.subi %2, %2 : i32 loc("fourth")
  %3 = arith.subi %2, %2 : i32 loc("fourth")
  return
}

// CHECK-LABEL: @one_dimension_for_a_value
func.func @one_dimension_for_a_value(%m: memref<4x4xf32>, %i: index, %j: index) {
  affine.load %m[%i, %i] : memref<4x4xf32>
  affine.load %m[%j, %j] : memref<4x4xf32>
  // CHECK: %2 = affine.load %arg0[%arg1, %arg2]
  affine.load %m[%i, %j] : memref<4x4xf32>
  affine.load %m[%i, %j] : memref<4x4xf32>
  affine.load %m[%i, %j] : memref<4x4xf32>
  // CHECK: %5 = affine.load %arg0[%arg2, %arg1]
  affine.load %m[%j, %i] : memref<4x4xf32>
  // CHECK: %6 = affine.load %arg0[%arg2, %arg2]
  affine.load %m[%j, %j] : memref<4x4xf32>
  return
}

// CHECK-LABEL: @sigil_in_a_string
func.func @sigil_in_a_string(%a: i1, %b: i1) {
  cf.assert %a, "%a"
  cf.assert %a, "%a"
  cf.assert %a, "%a"
  // CHECK: cf.assert %arg1, "%b"
  cf.assert %b, "%b"
  return
}

// CHECK-LABEL: @numbered_results
func.func @numbered_results(%a: i32) {
  %p:2 = arith.mului_extended %a, %a : i32
  %q:2 = arith.mulsi_extended %a, %a : i32
  %0 = math.absi %p#1 : i32
  %1 = math.absi %p#1 : i32
  // CHECK: %2 = math.absi %high_1 :
  %2 = math.absi %q#1 : i32
  %3 = math.absi %p#0 : i32
  %4 = math.absi %p#0 : i32
  // CHECK: %5 = math.absi %low_0 :
  %5 = math.absi %q#0 : i32
  return
}

// CHECK-LABEL: @successors
func.func @successors(%c: i1) {
  cf.cond_br %c, ^a, ^b
^a:
  cf.cond_br %c, ^b, ^c
// CHECK: ^bb2:
// CHECK-NEXT: cf.cond_br %arg0, ^bb3, ^bb1
^b:
  cf.cond_br %c, ^c, ^a
^c:
  return
}

// CHECK-LABEL: @longer_than_its_line
func.func @longer_than_its_line(%a: i32, %b: i32) {
  "some.op"(%a) : (i32) -> i32
  "some.op"(%a) : (i32) -> i32
  "some.op"(%a) : (i32) -> i32
  // CHECK: "some.op"(%arg1) : (i32) -> i32 loc("below")
  "some.op"(%b) : (i32) -> i32
    loc("below")
  llvm.br ^first
^first:
  llvm.br ^second
^second:
  // CHECK: llvm.br ^bb3(%arg1 : i32)
  llvm.br ^third
    (%b : i32)
^third(%c: i32):
  return
}

// -----

func.func @wrong_type(%a: i32, %wide: i64) {
  %0 = math.absi %a : i32
  %1 = math.absi %a : i32
  %2 = math.absi %a : i32
  // expected-error @+1 {{i64}}
  %3 = math.absi %wide : i32
  return
}
