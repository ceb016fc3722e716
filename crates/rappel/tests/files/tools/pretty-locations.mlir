// RUN: rappel opt %s --verify-roundtrip --mlir-pretty-debuginfo --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: rappel opt %s --mlir-pretty-debuginfo --mlir-print-debuginfo | FileCheck %s --check-prefix=ALIASES

// CHECK: @f(%arg0: i32 a.py:1:2)
// CHECK-NEXT: : i32 "inner" at b.py:3:4
// CHECK-NEXT: : i32 a.py:1:2{{$}}
// CHECK-NEXT: at b.py:3:4
// CHECK-NEXT: return [unknown]
// CHECK-NEXT: } <"why">["x", "y"]
// ALIASES: return [unknown]
// ALIASES: #loc{{[0-9]+}} = b.py:3:4
func.func @f(%x: i32 loc("a.py":1:2)) {
  %0 = arith.addi %x, %x : i32 loc(callsite("inner" at "b.py":3:4))
  %1 = arith.addi %x, %x : i32 loc(callsite("a.py":1:2 at "b.py":3:4))
  return loc(unknown)
} loc(fused<"why">["x", "y"])
