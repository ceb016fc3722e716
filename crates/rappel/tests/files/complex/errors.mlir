// RUN: rappel opt %s --split-input-file --verify-diagnostics

func.func @f() {
  // expected-error @+1 {{has 2 parts}}
  %0 = complex.constant [1.0] : complex<f64>
  return
}

// -----

func.func @f() {
  // expected-error @+1 {{cannot be a part of}}
  %0 = complex.constant [1.0, 2.0] : complex<f32>
  return
}

// -----

func.func @f(%z: complex<f32>) {
  // expected-error @+1 {{the same number of bits}}
  %0 = complex.bitcast %z : complex<f32> to i32
  return
}

// -----

func.func @f(%x: f32) {
  // expected-error @+1 {{just one side must be complex}}
  %0 = complex.bitcast %x : f32 to i32
  return
}
