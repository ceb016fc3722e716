// RUN: rappel opt %s --strip-debuginfo --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --implicit-check-not=.mlir

// CHECK: @f(%arg0: i32 loc(unknown))
// CHECK-NEXT: return loc(unknown)
// CHECK-NEXT: } loc(unknown)
// CHECK-NEXT: } loc(unknown)
func.func @f(%x: i32 loc("a.c":1:2)) {
  return loc("a.c":3:4)
}
