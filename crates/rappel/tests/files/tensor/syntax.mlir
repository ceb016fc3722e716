// RUN: rappel opt %s | FileCheck %s
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | FileCheck %s

// CHECK-NOT: #map
// CHECK: ml_program.global private mutable @state(dense<4> : tensor<4xi32>) : tensor<?xi32>
ml_program.global private mutable @state(dense<4> : tensor<4xi32>) : tensor<?xi32>
// CHECK: ml_program.global public @weights(#extern) : tensor<4xi32>
ml_program.global public @weights(#ml_program.extern : tensor<4xi32>) : tensor<4xi32>

// CHECK: ml_program.subgraph @graph
ml_program.subgraph @graph() -> tensor<?xi32> {
  // CHECK: %result, %produceToken = ml_program.global_load_graph @state ordering(() -> !ml_program.token)
  %old, %read = ml_program.global_load_graph @state ordering(() -> !ml_program.token) : tensor<?xi32>
  // CHECK: ml_program.global_store_graph @state = %result ordering(%produceToken -> !ml_program.token)
  %written = ml_program.global_store_graph @state = %old ordering(%read -> !ml_program.token) : tensor<?xi32>
  ml_program.output %old : tensor<?xi32>
}

// CHECK: @parts(%arg0: tensor<?x4xf32> {bufferization.buffer_layout = affine_map<(d0, d1) -> (d1, d0)>}
func.func @parts(%t: tensor<?x4xf32> {bufferization.buffer_layout = affine_map<(i, j) -> (j, i)>}, %i: index, %x: f32) {
  // CHECK: %extracted_slice = tensor.extract_slice %arg0[%arg1, 0] [1, 2] [1, 2] : tensor<?x4xf32> to tensor<2xf32>
  %row = tensor.extract_slice %t[%i, 0] [1, 2] [1, 2] : tensor<?x4xf32> to tensor<2xf32>
  // CHECK: %padded = tensor.pad %extracted_slice nofold low[%arg1] high[1] {
  %wide = tensor.pad %row nofold low[%i] high[1] {
  ^bb0(%at: index):
    tensor.yield %x : f32
  } : tensor<2xf32> to tensor<?xf32>
  // CHECK: %expanded = tensor.expand_shape %padded [{{\[}}0, 1]] output_shape [%arg1, 2]
  %pairs = tensor.expand_shape %wide [[0, 1]] output_shape [%i, 2] : tensor<?xf32> into tensor<?x2xf32>
  // CHECK: bufferization.alloc_tensor() copy(%arg0) size_hint=%arg1 : tensor<?x4xf32>
  %own = bufferization.alloc_tensor() copy(%t) size_hint=%i : tensor<?x4xf32>
  %buffer = bufferization.to_buffer %own read_only : tensor<?x4xf32> to memref<?x4xf32>
  %yes = arith.constant true
  // CHECK: = bufferization.dealloc (%1 : memref<?x4xf32>) if (%true) retain (%1 : memref<?x4xf32>)
  %owned = bufferization.dealloc (%buffer : memref<?x4xf32>) if (%yes) retain (%buffer : memref<?x4xf32>)
  memref.alloca_scope {
    %size = tensor.dim %t, %i : tensor<?x4xf32>
    // CHECK: affine.for %{{.*}} = 0 to %dim
    affine.for %j = 0 to %size {}
  }
  return
}
