// Each part has one old spelling of linalg, which is enough to show that it is old.
// RUN: rappel compile %s --split-input-file -o %t.ll
// RUN: rappel upgrade %s | rappel opt --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @init_tensor
func.func @init_tensor(%n: index) {
  // CHECK-COUNT-2: tensor.empty(%arg0) : tensor<4x?xf32>
  %0 = linalg.init_tensor [4, %n] : tensor<4x?xf32>
  %1 = "linalg.init_tensor"(%n) {static_sizes = [4, -1]} : (index) -> tensor<4x?xf32>
  return
}

// -----

// CHECK-LABEL: @elemwise
func.func @elemwise(%a: memref<4xf32>, %x: f32, %bytes: memref<4xi8>) {
  // CHECK: linalg.elementwise kind=#linalg.elementwise_kind<exp> ins(
  linalg.elemwise_unary ins(%a : memref<4xf32>) outs(%a : memref<4xf32>)
  // CHECK: linalg.elementwise kind=#linalg.elementwise_kind<mul> indexing_maps = [{{.*}}, affine_map<(d0) -> ()>,
  linalg.elemwise_binary {fun = #linalg.binary_fn<mul>} ins(%a, %x : memref<4xf32>, f32) outs(%a : memref<4xf32>)
  // CHECK: linalg.generic
  // CHECK: arith.uitofp
  // CHECK: arith.addf
  linalg.elemwise_binary {cast = #linalg.type_fn<cast_unsigned>} ins(%a, %bytes : memref<4xf32>, memref<4xi8>) outs(%a : memref<4xf32>)
  return
}

// -----

// CHECK-LABEL: @products
func.func @products(%a: memref<3x2xf32>, %c: memref<2x2xf32>, %b: memref<5x2x3xi8>, %d: memref<5x2x2xi32>) {
  // CHECK: linalg.matmul indexing_maps = [affine_map<(d0, d1, d2) -> (d2, d0)>, affine_map<(d0, d1, d2) -> (d2, d1)>,
  linalg.matmul_transpose_a ins(%a, %a : memref<3x2xf32>, memref<3x2xf32>) outs(%c : memref<2x2xf32>)
  // CHECK: linalg.batch_matmul indexing_maps = [{{.*}}, affine_map<(d0, d1, d2, d3) -> (d0, d2, d3)>,
  linalg.batch_matmul_transpose_b ins(%b, %b : memref<5x2x3xi8>, memref<5x2x3xi8>) outs(%d : memref<5x2x2xi32>)
  return
}

// -----

// CHECK-LABEL: @strings
func.func @strings(%a: memref<4xf32>) {
  // CHECK: iterator_types = ["parallel"]
  "linalg.generic"(%a) ({
  ^bb0(%x: f32):
    "linalg.yield"(%x) : (f32) -> ()
  }) {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"], operand_segment_sizes = dense<[0, 1]> : vector<2xi32>} : (memref<4xf32>) -> ()
  return
}

// -----

// CHECK-LABEL: @window
func.func @window(%a: memref<4xf32>) {
  // CHECK: iterator_types = ["reduction"]
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["window"]} ins(%a : memref<4xf32>) {
  ^bb0(%x: f32):
    linalg.yield
  }
  return
}

// -----

// CHECK-LABEL: @fills
func.func @fills(%a: memref<4xf32>, %x: f32, %wide: f64) {
  // CHECK: linalg.fill ins(%arg1 : f32) outs(%arg0 :
  linalg.fill(%x, %a) : f32, memref<4xf32>
  // CHECK: linalg.copy ins(%arg2 : f64) outs(%arg0 :
  linalg.fill ins(%wide : f64) outs(%a : memref<4xf32>)
  return
}

// -----

// CHECK-LABEL: @map
func.func @map(%a: memref<4xf32>) {
  // CHECK: (%in: f32, %init: f32)
  linalg.map ins(%a : memref<4xf32>) outs(%a : memref<4xf32>) (%x: f32) {
    linalg.yield %x : f32
  }
  return
}
