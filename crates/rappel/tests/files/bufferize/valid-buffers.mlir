// What the pass gives is verified.
// RUN: rappel opt %s --eliminate-empty-tensors --one-shot-bufferize --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @branch_keeps_the_memory_space
// CHECK: scf.if {{.*}} -> (memref<4xf32, 1>)
func.func @branch_keeps_the_memory_space(%m: memref<4xf32, 1>, %x: f32, %i: index, %c: i1) -> f32 {
  %t = bufferization.to_tensor %m restrict : memref<4xf32, 1> to tensor<4xf32>
  %r = scf.if %c -> tensor<4xf32> {
    %u = tensor.insert %x into %t[%i] : tensor<4xf32>
    scf.yield %u : tensor<4xf32>
  } else {
    scf.yield %t : tensor<4xf32>
  }
  %b = bufferization.to_buffer %r read_only : tensor<4xf32> to memref<4xf32, 1>
  %y = memref.load %b[%i] : memref<4xf32, 1>
  return %y : f32
}

// CHECK-LABEL: @last_part_must_be_empty
// CHECK-COUNT-1: memref.copy
// CHECK-NOT: memref.copy
func.func @last_part_must_be_empty(%a: tensor<4xf32>, %b: tensor<?xf32>) -> tensor<4xf32> {
  %r = tensor.concat dim(0) %a, %b : (tensor<4xf32>, tensor<?xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

// CHECK-LABEL: @tensor_outlives_the_contents_of_its_destination
// CHECK: %[[OWN:.*]] = memref.alloc
// CHECK: memref.load %[[OWN]]
func.func @tensor_outlives_the_contents_of_its_destination(%m: memref<4xf32>, %x: f32, %y: f32, %i: index) -> f32 {
  %empty = tensor.empty() : tensor<4xf32>
  %t = linalg.fill ins(%x : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  bufferization.materialize_in_destination %t in restrict writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
  memref.store %y, %m[%i] : memref<4xf32>
  %z = tensor.extract %t[%i] : tensor<4xf32>
  return %z : f32
}

// -----

func.func @f(%p: !llvm.ptr) -> tensor<2x!llvm.ptr> {
  // expected-error @+1 {{a memref cannot hold `!llvm.ptr`}}
  %r = tensor.splat %p : tensor<2x!llvm.ptr>
  return %r : tensor<2x!llvm.ptr>
}
