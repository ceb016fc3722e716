// RUN: rappel opt %s --split-input-file --verify-diagnostics

func.func @named(%m: memref<4xf32>) {
  // expected-error @+1 {{there must be 2 inputs and one output}}
  "linalg.max"(%m, %m) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  }) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}

// -----

#same = affine_map<(i) -> (i)>

func.func @by_kind(%m: memref<4xf32>) {
  // expected-error @+1 {{there must be 2 inputs and one output}}
  "linalg.elementwise"(%m, %m)
      <{kind = #linalg.elementwise_kind<add>, indexing_maps = [#same, #same], operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  }) : (memref<4xf32>, memref<4xf32>) -> ()
  return
}
