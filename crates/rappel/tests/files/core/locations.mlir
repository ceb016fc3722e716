// RUN: rappel opt %s --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: rappel opt %s --mlir-print-debuginfo | FileCheck %s --check-prefix ALIAS

// An argument's location is defined before the module, and an op's after it.
// ALIAS: #[[ARGUMENT:.*]] = loc("x")
// ALIAS: module
// ALIAS: } loc(#loc)
// ALIAS: = loc("a.c":1:2 to 3:4)

// CHECK: @f(%arg0: i1 loc("x"))
func.func @f(%x: i1 loc(#later)) {
  // CHECK: loc("a.c":1:2 to 3:4)
  cf.assert %x, "" loc("a.c":1:2 to 3:4)
  // CHECK: loc(callsite("f"("a.c":5:0) at unknown))
  cf.assert %x, "" loc(callsite("f"("a.c":5) at unknown))
  // CHECK: loc(fused["a", "b"])
  cf.assert %x, "" loc(fused["a", unknown, fused["b", "a"]])
  // CHECK: return loc("{{.*}}locations.mlir":[[@LINE+1]]:3)
  return
}

#later = loc("x")
