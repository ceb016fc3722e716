// RUN: rappel compile %s --openmp | FileCheck %s

// CHECK-LABEL: define {{.*}} @small(
// CHECK-NOT: __kmpc_fork_call
// CHECK: ret void
func.func @small(%x: f32, %a: memref<8x8xf32>) {
  linalg.fill ins(%x : f32) outs(%a : memref<8x8xf32>)
  return
}

// CHECK-LABEL: define {{.*}} @one_sum(
// CHECK-NOT: __kmpc_fork_call
// CHECK: ret void
func.func @one_sum(%a: memref<?xf32>, %sum: memref<f32>) {
  linalg.dot ins(%a, %a : memref<?xf32>, memref<?xf32>) outs(%sum : memref<f32>)
  return
}

// CHECK-LABEL: define {{.*}} @reads_its_output_elsewhere(
// CHECK-NOT: __kmpc_fork_call
// CHECK: ret void
func.func @reads_its_output_elsewhere(%a: memref<?x?xf32>) {
  linalg.transpose ins(%a : memref<?x?xf32>) outs(%a : memref<?x?xf32>) permutation = [1, 0]
  return
}

// CHECK-LABEL: define {{.*}} @looks_up_in_a_branch(
// CHECK: __kmpc_fork_call
func.func private @looks_up_in_a_branch(%a: tensor<9999xf32>, %b: tensor<5000x2xf32>, %x: f32) -> tensor<5000x2xf32> {
  %r = linalg.pack %a padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [2] into %b : tensor<9999xf32> -> tensor<5000x2xf32>
  return %r : tensor<5000x2xf32>
}

// CHECK-LABEL: define {{.*}} @large(
// CHECK: __kmpc_fork_call
func.func @large(%a: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %a : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}
