// RUN: rappel opt %s --allow-unregistered-dialect --one-shot-bufferize=allow-unknown-ops | FileCheck %s --check-prefix=INNER
// RUN: rappel opt %s --allow-unregistered-dialect '--one-shot-bufferize=allow-unknown-ops bufferize-function-boundaries' | FileCheck %s
// RUN: rappel opt %s --allow-unregistered-dialect '--one-shot-bufferize=allow-unknown-ops bufferize-function-boundaries \
// RUN:   copy-before-write buffer-alignment=16 function-boundary-type-conversion=identity-layout-map' | FileCheck %s --check-prefix=COPY
// RUN: rappel opt %s --allow-unregistered-dialect --one-shot-bufferize=dialect-filter=linalg | FileCheck %s --check-prefix=FILTER
// RUN: rappel opt %s --allow-unregistered-dialect --eliminate-empty-tensors | FileCheck %s --check-prefix=EMPTY
// RUN: not rappel opt %s --allow-unregistered-dialect --one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// INNER: func.func @update(%{{.*}}: tensor<4xf32>
// INNER: bufferization.to_buffer
// INNER: memref.copy
// INNER: bufferization.to_tensor
// CHECK: func.func @update(%[[T:.*]]: memref<4xf32, strided<[?], offset: ?>>,
// CHECK-NEXT: memref.store %{{.*}}, %[[T]]
// COPY: func.func @update(%{{.*}}: memref<4xf32>,
// COPY-NEXT: memref.alloc() {alignment = 16 : i64}
// COPY-NEXT: memref.copy
// FILTER: tensor.insert
// FILTER: linalg.fill ins(%{{.*}} : f32) outs(%{{.*}} : memref<2xf32
func.func @update(%t: tensor<4xf32>, %x: f32, %i: index) -> tensor<4xf32> {
  %r = tensor.insert %x into %t[%i] : tensor<4xf32>
  return %r : tensor<4xf32>
}

// EMPTY-LABEL: @into_a_slice
// EMPTY-NEXT: %[[SLICE:.*]] = tensor.extract_slice %arg0[1] [2] [1]
// EMPTY-NEXT: linalg.fill {{.*}} outs(%[[SLICE]] :
func.func @into_a_slice(%t: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %room = tensor.empty() : tensor<2xf32>
  %full = linalg.fill ins(%x : f32) outs(%room : tensor<2xf32>) -> tensor<2xf32>
  %r = tensor.insert_slice %full into %t[1] [2] [1] : tensor<2xf32> into tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @unknown
// CHECK: %[[T:.*]] = bufferization.to_tensor %arg0
// CHECK: "their.op"(%[[T]])
// UNKNOWN: error: their.op: nothing says what this op does to the buffers of its tensors; `allow-unknown-ops`
func.func @unknown(%t: tensor<4xf32>) {
  "their.op"(%t) : (tensor<4xf32>) -> ()
  return
}
