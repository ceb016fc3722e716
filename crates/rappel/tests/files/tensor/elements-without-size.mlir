// RUN: rappel compile %s --split-input-file --verify-diagnostics

// expected-error @+1 {{`!llvm.token` has no size, so a buffer cannot hold it}}
ml_program.global public @token(#ml_program.extern : i8) : !llvm.token

// -----

// expected-error @+1 {{`!llvm.void` has no size, so a buffer cannot hold it}}
func.func @same(%t: tensor<2x!llvm.void>) -> tensor<2x!llvm.void> {
  return %t : tensor<2x!llvm.void>
}

// -----

!hidden = !llvm.struct<"hidden", opaque>

// expected-error @+1 {{has no size, so a buffer cannot hold it}}
func.func @same(%t: tensor<*x!hidden>) -> tensor<*x!hidden> {
  return %t : tensor<*x!hidden>
}

// -----

!endless = !llvm.array<2 x struct<"s", (i2, struct<"s">)>>

// expected-error @+1 {{has no size, so a buffer cannot hold it}}
func.func @same(%t: tensor<2x!endless>) -> tensor<2x!endless> {
  return %t : tensor<2x!endless>
}
