// RUN: rappel compile %s --split-input-file --verify-diagnostics

// expected-error @+1 {{must have a static shape}}
ml_program.global private mutable @cache(dense<0> : tensor<4xi32>) : tensor<?xi32>

// -----

// expected-error @+1 {{its value must be elements that fit}}
ml_program.global private @weights(dense<0> : tensor<4xi32>) : tensor<3xi32>

// -----

ml_program.subgraph @f() -> tensor<4xi32> {
  // expected-error @+1 {{depends on its own result}}
  %a = arith.addi %a, %a : tensor<4xi32>
  ml_program.output %a : tensor<4xi32>
}

// -----

// expected-error @+1 {{--sparsi}}
func.func private @f(tensor<8xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>)

// -----

func.func @f(%t: tensor<4xf32>, %x: i32) -> tensor<5xi32> {
  // expected-error @+1 {{the source holds `f32`, but the result `i32`}}
  %r = tensor.pad %t low[1] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : tensor<4xf32> to tensor<5xi32>
  return %r : tensor<5xi32>
}

// -----

func.func @f(%a: tensor<4xf32>, %b: tensor<?xf32>) -> tensor<2xf32> {
  // expected-error @+1 {{dimension 0 of the result, whose size is 2, is too small}}
  %r = tensor.concat dim(0) %a, %b : (tensor<4xf32>, tensor<?xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

func.func @f(%m: memref<4xf32>) -> memref<5xf32> {
  // expected-error @+1 {{a copy of `memref<4xf32>` cannot be a `memref<5xf32>`}}
  %r = bufferization.clone %m : memref<4xf32> to memref<5xf32>
  return %r : memref<5xf32>
}

// -----

func.func @f(%t: tensor<?x?xf32>) -> memref<?x?xf32, strided<[?, 2]>> {
  // expected-error @+1 {{a copy cannot be given the layout}}
  %r = bufferization.to_buffer %t : tensor<?x?xf32> to memref<?x?xf32, strided<[?, 2]>>
  return %r : memref<?x?xf32, strided<[?, 2]>>
}
