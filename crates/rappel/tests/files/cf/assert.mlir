// RUN: not rappel run %s | FileCheck %s

// CHECK-NOT: holds
// CHECK: 100% "wrong"
func.func @main() {
  %yes = arith.constant true
  %no = arith.constant false
  cf.assert %yes, "holds"
  cf.assert %no, "100% \"wrong\""
  return
}
