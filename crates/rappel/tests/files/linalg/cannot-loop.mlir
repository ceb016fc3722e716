// The verifier lets these through, as MLIR's does.
// RUN: rappel opt %s --convert-linalg-to-loops --split-input-file --verify-diagnostics

func.func @f(%a: memref<?x3xf32>, %b: memref<4x2xf32>, %c: memref<?x2xf32>) {
  // expected-error @+1 {{dimension 0 of operand #1, `memref<4x2xf32>`, must be 3}}
  linalg.matmul ins(%a, %b : memref<?x3xf32>, memref<4x2xf32>) outs(%c : memref<?x2xf32>)
  return
}

// -----

func.func @f(%a: memref<4xi32>) {
  // expected-error @+1 {{only a tensor or a memref of floats has a softmax}}
  linalg.softmax dimension(0) ins(%a : memref<4xi32>) outs(%a : memref<4xi32>)
  return
}
