// RUN: rappel compile %s | FileCheck %s

// CHECK: ret [2 x <3 x i64>] poison
func.func @poison() -> vector<2x3xindex> {
  %0 = ub.poison : vector<2x3xindex>
  return %0 : vector<2x3xindex>
}

// CHECK: {{^ *}}unreachable
func.func @never() {
  ub.unreachable
}
