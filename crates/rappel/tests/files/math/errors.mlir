// RUN: rappel opt %s --split-input-file --verify-diagnostics

func.func @f(%x: vector<2xf32>, %n: i8) {
  // expected-error @+1 {{must have the same shape}}
  %0 = math.fpowi %x, %n : vector<2xf32>, i8
  return
}
