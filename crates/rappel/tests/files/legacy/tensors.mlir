// RUN: rappel upgrade %s -o %t
// RUN: FileCheck %s < %t
// RUN: rappel opt %t

func.func @of_19(%t: tensor<?xf32>, %m: memref<4xf32>, %tiles: tensor<2x2xf32>) {
  // CHECK: tensor.dim %t
  // CHECK: %rows = tensor.expand_shape %t {{.*}} output_shape [%{{.*}}, 2]
  %rows = tensor.expand_shape %t [[0, 1]] : tensor<?xf32> into tensor<?x2xf32>
  // CHECK: %v = bufferization.to_tensor %m restrict writable : memref<4xf32> to tensor<4xf32>
  %v = bufferization.to_tensor %m restrict writable : memref<4xf32>
  // CHECK: %a = bufferization.to_buffer %v read_only : tensor<4xf32> to memref<4xf32>
  %a = bufferization.to_memref %v read_only : memref<4xf32>
  // CHECK: %b = bufferization.to_buffer %v : tensor<4xf32> to memref<4xf32>
  %b = bufferization.to_memref %v : tensor<4xf32> to memref<4xf32>
  // CHECK: %p = linalg.pack %v
  %p = tensor.pack %v inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<4xf32> -> tensor<2x2xf32>
  // CHECK: %u = linalg.unpack %p
  %u = tensor.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %v : tensor<2x2xf32> -> tensor<4xf32>
  // CHECK: bufferization.materialize_in_destination %u in writable %m
  memref.tensor_store %u, %m : memref<4xf32>
  // CHECK: %new = bufferization.alloc_tensor() : tensor<4xf32>
  %new = bufferization.alloc_tensor() {bufferization.escape = [true]} : tensor<4xf32>
  return
}

func @of_2020(%m: memref<?xf32>, %i: index) {
  // CHECK: %t = bufferization.to_tensor %m : memref<?xf32> to tensor<?xf32>
  %t = tensor_load %m : memref<?xf32>
  // CHECK: %n = tensor.dim %t, %i
  %n = dim %t, %i : tensor<?xf32>
  // CHECK: %x = tensor.extract %t[%i]
  %x = extract_element %t[%i] : tensor<?xf32>
  // CHECK: %s = tensor.splat %x
  %s = splat %x : tensor<2xf32>
  // CHECK: %u = tensor.insert_slice %s into %t
  %u = subtensor_insert %s into %t[0] [2] [1] : tensor<2xf32> into tensor<?xf32>
  return
}
