// RUN: rappel opt %s --split-input-file --verify-diagnostics

func.func @f(%a: memref<2x3xf32>, %b: memref<4x2xf32>, %c: memref<2x2xf32>) {
  // expected-error @+1 {{dimension 0 of operand #1, `memref<4x2xf32>`, must be 3}}
  linalg.matmul ins(%a, %b : memref<2x3xf32>, memref<4x2xf32>) outs(%c : memref<2x2xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: memref<2xf32>) {
  // expected-error @+1 {{must be at least 5}}
  linalg.conv_1d ins(%a, %b : memref<4xf32>, memref<2xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{expected 3 operands in `ins` and `outs`, but found 2}}
  linalg.add ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xi32>) {
  // expected-error @+1 {{`exp` cannot be applied to `i32`}}
  linalg.exp ins(%a : memref<4xi32>) outs(%a : memref<4xi32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %b: tensor<4xf32>) {
  // expected-error @+1 {{tensors or memrefs, and not both}}
  linalg.copy ins(%b : tensor<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{1 of the outputs are tensors, but there are 0 results}}
  linalg.copy ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>, %x: f64) {
  // expected-error @+1 {{the value is `f64`, but the output holds `f32`}}
  linalg.fill ins(%x : f64) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{loop #0 has no size}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i * 2)>], iterator_types = ["parallel"]} outs(%a : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{there is no loop #1}}
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%a : memref<4xf32>) { ^bb0(%x: f32): %i = linalg.index 1 : index
    linalg.yield %x : f32
  }
  return
}

// -----

func.func @f(%a: memref<4x4xf32>) {
  // expected-error @+1 {{may only transpose or broadcast}}
  linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, n)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>] ins(%a, %a : memref<4x4xf32>, memref<4x4xf32>) outs(%a : memref<4x4xf32>)
  return
}

// -----

func.func @f(%a: memref<4xf32>) {
  // expected-error @+1 {{must index both inputs and not the output}}
  linalg.contract indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>, affine_map<(i) -> (i)>] ins(%a, %a : memref<4xf32>, memref<4xf32>) outs(%a : memref<4xf32>)
  return
}

// -----

func.func @f(%a: memref<4x4xf32>) {
  // expected-error @+1 {{`permutation` has dimension 0 twice}}
  linalg.transpose ins(%a : memref<4x4xf32>) outs(%a : memref<4x4xf32>) permutation = [0, 0]
  return
}

// -----

func.func @f(%a: memref<4x2xf32>, %b: memref<2xf32>) {
  // expected-error @+1 {{each output must have the shape of `tensor<4xf32>`}}
  linalg.reduce { arith.addf } ins(%a : memref<4x2xf32>) outs(%b : memref<2xf32>) dimensions = [1]
  return
}

// -----

func.func @f(%a: memref<1x4x1xf32>, %b: memref<1xf32>) {
  // expected-error @+1 {{`strides` must be a list of 1 numbers}}
  linalg.pooling_nwc_sum {strides = dense<1> : vector<2xi64>} ins(%a, %b : memref<1x4x1xf32>, memref<1xf32>) outs(%a : memref<1x4x1xf32>)
  return
}

// -----

func.func @f(%a: tensor<5xf32>, %b: tensor<3x2xf32>) {
  // expected-error @+1 {{a `padding_value` is needed}}
  %0 = linalg.pack %a inner_dims_pos = [0] inner_tiles = [2] into %b : tensor<5xf32> -> tensor<3x2xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>) {
  // expected-error @+1 {{there is no dimension 1}}
  %0 = linalg.softmax dimension(1) ins(%a : tensor<4xf32>) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<1x2x2x1xf32>) {
  // expected-error @+1 {{a filter must be 3 by 3}}
  %0 = linalg.winograd_filter_transform fmr(F_2_3) ins(%a : tensor<1x2x2x1xf32>) outs(%a : tensor<1x2x2x1xf32>) -> tensor<1x2x2x1xf32>
  return
}

// -----

// Only the program's run makes this wrong, so a pass may put the constant there.
func.func @f(%a: tensor<8xf32>, %b: tensor<?x?xf32>) {
  %tile = arith.constant -4 : index
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [%tile] into %b : tensor<8xf32> -> tensor<?x?xf32>
  return
}
