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

// CHECK-LABEL: define {{.*}} @large(
// CHECK: __kmpc_fork_call
func.func @large(%a: memref<?x?xf32>, %c: memref<?x?xf32>) {
  linalg.matmul ins(%a, %a : memref<?x?xf32>, memref<?x?xf32>) outs(%c : memref<?x?xf32>)
  return
}
