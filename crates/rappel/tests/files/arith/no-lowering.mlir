// RUN: rappel compile %s --split-input-file --verify-diagnostics

func.func @cast(%m: memref<4xi32>) {
  // expected-error @+1 {{cannot change the width of a memref's elements}}
  %0 = arith.index_cast %m : memref<4xi32> to memref<4xindex>
  return
}

// -----

func.func @elided() {
  // expected-error @+1 {{leaves out this resource's data}}
  %0 = arith.constant dense_resource<__elided__> : vector<4xi32>
  return
}

// -----

func.func @in_memory() {
  // expected-error @+1 {{must be a `memref.global`}}
  %0 = arith.constant dense<1> : memref<4xi32>
  return
}
