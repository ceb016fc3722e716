// RUN: rappel opt %s --mlir-print-local-scope | FileCheck %s
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt --mlir-print-local-scope | FileCheck %s

!m = tensor<4x4xf32>
!v = tensor<4xf32>
#same = affine_map<(i) -> (i)>

// CHECK-LABEL: @generic
func.func @generic(%v: !v) {
  // CHECK: %0:2 = linalg.generic {doc = "twice", indexing_maps = [{{.*}}], iterator_types = ["parallel"]} ins(%arg0 : tensor<4xf32>)
  // CHECK-SAME: attrs = {first, second} {
  // CHECK-NEXT: ^bb0(%in: f32, %out: f32, %out_0: f32):
  // CHECK-NEXT: linalg.index 0 : index
  // CHECK-NEXT: linalg.yield %in, %in : f32, f32
  // CHECK-NEXT: } -> (tensor<4xf32>, tensor<4xf32>)
  %0:2 = linalg.generic {second, doc = "twice", indexing_maps = [#same, #same, #same], iterator_types = ["parallel"]}
      ins(%v : !v) outs(%v, %v : !v, !v) attrs = {first} {
  ^bb0(%x: f32, %y: f32, %z: f32):
    %i = linalg.index 0 : index
    linalg.yield %x, %x : f32, f32
  } -> (!v, !v)
  return
}

// CHECK-LABEL: @short_forms
func.func @short_forms(%m: !m, %v: !v) {
  // CHECK: %mapped = linalg.map { arith.addf {fastmath = #arith.fastmath<fast>} } ins(
  %0 = linalg.map { arith.addf {fastmath = #arith.fastmath<fast>} } ins(%m, %m : !m, !m) outs(%m : !m)
  // CHECK: %reduced = linalg.reduce { arith.subf } ins({{.*}} dimensions = [1]
  %1 = linalg.reduce ins(%m : !m) outs(%v : !v) dimensions = [1] (%x: f32, %sum: f32) {
    %next = arith.subf %sum, %x : f32
    linalg.yield %next : f32
  }
  // CHECK: linalg.reduce ins(
  // CHECK-NEXT: (%in: f32, %init: f32) {
  %2 = linalg.reduce ins(%m : !m) outs(%v : !v) dimensions = [1] (%x: f32, %sum: f32) {
    %next = arith.subf %x, %sum : f32
    linalg.yield %next : f32
  }
  // CHECK: %transposed = linalg.transpose ins({{.*}} permutation = [1, 0]
  %3 = linalg.transpose ins(%m : !m) outs(%m : !m) permutation = [1, 0]
  // CHECK: %broadcasted = linalg.broadcast ins({{.*}} dimensions = [0]
  %4 = linalg.broadcast ins(%v : !v) outs(%m : !m) dimensions = [0]
  return
}

// CHECK-LABEL: @usual_maps_are_left_out
func.func @usual_maps_are_left_out(%m: !m, %v: !v) {
  // CHECK: linalg.matmul ins(
  %0 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>]
      ins(%m, %m : !m, !m) outs(%m : !m) -> !m
  // CHECK: linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d2)>, {{.*}}] {cast = #linalg.type_fn<cast_unsigned>} ins(
  %1 = linalg.matmul indexing_maps = [affine_map<(m, n, k) -> (k)>, affine_map<(m, n, k) -> (n, k)>, affine_map<(m, n, k) -> (m, n)>]
      {cast = #linalg.type_fn<cast_unsigned>} ins(%v, %m : !v, !m) outs(%m : !m) -> !m
  // CHECK: linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(
  %2 = linalg.elementwise kind=#linalg.elementwise_kind<exp> indexing_maps = [#same, #same] ins(%v : !v) outs(%v : !v) -> !v
  return
}

// CHECK-LABEL: @others
func.func @others(%v: !v, %tiles: tensor<?x?xf32>, %x: f32, %n: index, %image: memref<1x9x1xf32>, %filter: memref<2x1x1xf32>, %out: memref<1x4x1xf32>) {
  // CHECK: %pack = linalg.pack %arg0 padding_value(%arg2 : f32) inner_dims_pos = [0] inner_tiles = [%arg3] into %arg1
  %0 = linalg.pack %v padding_value(%x : f32) outer_dims_perm = [] inner_dims_pos = [0] inner_tiles = [%n] into %tiles : !v -> tensor<?x?xf32>
  // CHECK: %unpack = linalg.unpack %pack outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [%arg3] into %arg0
  %1 = linalg.unpack %0 outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [%n] into %v : tensor<?x?xf32> -> !v
  // CHECK: linalg.softmax dimension(0) ins(%arg0 : tensor<4xf32>) outs(%arg0 : tensor<4xf32>) -> tensor<4xf32>
  %2 = linalg.softmax dimension(0) ins(%v : !v) outs(%v : !v) -> !v
  // CHECK: linalg.conv_1d_nwc_wcf {strides = dense<2> : vector<1xi64>} ins(
  linalg.conv_1d_nwc_wcf {strides = dense<2> : vector<1xi64>} ins(%image, %filter : memref<1x9x1xf32>, memref<2x1x1xf32>) outs(%out : memref<1x4x1xf32>)
  return
}
