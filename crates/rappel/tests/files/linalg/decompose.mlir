// RUN: rappel opt %s --linalg-decompose-ops --mlir-print-local-scope | FileCheck %s

// CHECK-LABEL: @whole_tiles_need_only_maps
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1, d2) -> (d1 * 2 + d2, d0)>,
// CHECK: linalg.generic {indexing_maps = [affine_map<(d0, d1) -> (d1, d0 floordiv 2, d0 mod 2)>,
func.func @whole_tiles_need_only_maps(%a: tensor<6x5xf32>, %tiles: tensor<5x3x2xf32>, %x: f32) -> tensor<6x5xf32> {
  %0 = linalg.pack %a padding_value(%x : f32) outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<6x5xf32> -> tensor<5x3x2xf32>
  %1 = linalg.unpack %0 outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [2] into %a : tensor<5x3x2xf32> -> tensor<6x5xf32>
  return %1 : tensor<6x5xf32>
}

// CHECK-LABEL: @padding_is_not_read_from_the_source
// CHECK: arith.cmpi ult, %[[AT:.*]], %c5
// CHECK: scf.if
// CHECK-NEXT: tensor.extract %arg0[%[[AT]]]
// CHECK: scf.yield %arg2
func.func @padding_is_not_read_from_the_source(%a: tensor<5xf32>, %tiles: tensor<3x2xf32>, %x: f32) -> tensor<3x2xf32> {
  %0 = linalg.pack %a padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [2] into %tiles : tensor<5xf32> -> tensor<3x2xf32>
  return %0 : tensor<3x2xf32>
}
