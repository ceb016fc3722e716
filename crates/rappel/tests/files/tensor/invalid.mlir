// RUN: rappel opt %s --split-input-file --verify-diagnostics

func.func @f(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{takes 1 indices, but there are 2}}
  %r = tensor.extract %a[%i, %i] : tensor<4xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{reaches index 4 of dimension 0}}
  %r = tensor.extract_slice %a[2] [2] [2] : tensor<4xf32> to tensor<2xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{the slice must be `tensor<2xf32>`}}
  %r = tensor.extract_slice %a[0] [2] [1] : tensor<4xf32> to tensor<3xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{the same shape}}
  %r = tensor.cast %a : tensor<4xf32> to tensor<5xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{differ in width}}
  %r = tensor.bitcast %a : tensor<4xf32> to tensor<4xi16>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{only dimensions of size 1}}
  %r = tensor.collapse_shape %a [] : tensor<4xf32> into tensor<f32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{must have the size 8}}
  %r = tensor.concat dim(0) %a, %a : (tensor<4xf32>, tensor<4xf32>) -> tensor<7xf32>
  return
}

// -----

func.func @f(%a: tensor<2x1xindex>, %i: index) {
  // expected-error @+1 {{the slices must be `tensor<2x2x1xindex>` or}}
  %r = tensor.gather %a[%a] gather_dims([1]) : (tensor<2x1xindex>, tensor<2x1xindex>) -> tensor<2xindex>
  return
}

// -----

func.func @f(%a: f32, %i: index) {
  // expected-error @+1 {{has 2 elements, but 1 are given}}
  %r = tensor.from_elements %a : tensor<2xf32>
  return
}

// -----

func.func @f(%a: f32, %i: index) {
  // expected-error @+1 {{has 1 dynamic sizes, but 0 are given}}
  %r = tensor.splat %a : tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<4xf32>, %i: index) {
  // expected-error @+1 {{the same shape}}
  %r = bufferization.to_buffer %a : tensor<4xf32> to memref<?xf32>
  return
}

// -----

func.func @f(%a: f32, %i: index) {
  // expected-error @+1 {{there is no `ml_program.global` named `@missing`}}
  %r = ml_program.global_load @missing : f32
  return
}

// -----

func.func @f(%t: tensor<2x2xf32>) {
  // expected-error @+1 {{group 1 must have a dimension}}
  %r = tensor.collapse_shape %t [[0, 1], []] : tensor<2x2xf32> into tensor<4x1xf32>
  return
}
