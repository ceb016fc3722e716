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

func.func @f(%t: tensor<?xf32>, %x: f32) -> tensor<?xf32> {
  // expected-error @+1 {{cannot be padded by a negative amount}}
  %r = tensor.pad %t low[-1] high[0] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32> to tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

// expected-error @+1 {{--sparsi}}
func.func private @f(tensor<8xf32, #sparse_tensor.encoding<{map = (i) -> (i : compressed)}>>)
