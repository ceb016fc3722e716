// The ops directly in a nested module may pass values to one another.
// RUN: rappel opt %s --canonicalize --cse --convert-to-llvm | FileCheck %s
// RUN: rappel opt %s -p 'builtin.module(builtin.module(canonicalize,convert-to-llvm))' | FileCheck %s

// CHECK: module @inner
// CHECK-NEXT: %[[TWO:.*]] = llvm.mlir.constant(2 : i32)
// CHECK-NEXT: llvm.call @use(%[[TWO]])
module @inner {
  %one = arith.constant 1 : i32
  %two = arith.addi %one, %one : i32
  func.call @use(%two) : (i32) -> ()
  func.func private @use(i32)
}
func.func private @beside()
