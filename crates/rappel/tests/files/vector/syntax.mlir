// RUN: rappel opt %s | FileCheck %s
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | FileCheck %s

func.func @every_op(%f: f32, %i: index, %v: vector<4xf32>, %w: vector<2x4xf32>, %n: vector<4xi32>, %k: vector<4xi1>,
    %s: vector<[4]xf32>, %m: memref<?x8xf32>, %t: tensor<8xf32>, %z: vector<f32>, %q: memref<8xf32>) {
  // CHECK: vector.broadcast %arg2 : vector<4xf32> to vector<2x4xf32>
  %0 = vector.broadcast %v : vector<4xf32> to vector<2x4xf32>
  // CHECK: vector.extract %arg3[%arg1, -1] : f32 from vector<2x4xf32>
  %1 = vector.extract %w[%i, -1] : f32 from vector<2x4xf32>
  // CHECK: vector.insert %arg2, %arg3 [%arg1] : vector<4xf32> into vector<2x4xf32>
  %2 = vector.insert %v, %w [%i] : vector<4xf32> into vector<2x4xf32>
  // CHECK: %3:4 = vector.to_elements %arg2 : vector<4xf32>
  %3:4 = vector.to_elements %v : vector<4xf32>
  // CHECK: vector.from_elements %arg0, %arg0 : vector<2x1xf32>
  %4 = vector.from_elements %f, %f : vector<2x1xf32>
  // CHECK: vector.step : vector<[4]xindex>
  %5 = vector.step : vector<[4]xindex>
  // CHECK: %vscale = vector.vscale
  %6 = vector.vscale
  // CHECK: vector.print %arg2 : vector<4xf32> punctuation <comma>
  vector.print %v : vector<4xf32> punctuation <comma>
  // CHECK: vector.print str "hello"
  vector.print str "hello"
  // CHECK: vector.shuffle %arg9, %arg9 [1, -1] : vector<f32>, vector<f32>
  %7 = vector.shuffle %z, %z [1, -1] : vector<f32>, vector<f32>
  // CHECK: vector.interleave %arg6, %arg6 : vector<[4]xf32> -> vector<[8]xf32>
  %8 = vector.interleave %s, %s : vector<[4]xf32> -> vector<[8]xf32>
  // CHECK: %res1, %res2 = vector.deinterleave %arg3 : vector<2x4xf32> -> vector<2x2xf32>
  %9:2 = vector.deinterleave %w : vector<2x4xf32> -> vector<2x2xf32>
  // CHECK: vector.scalable.insert %arg2, %arg6[4] : vector<4xf32> into vector<[4]xf32>
  %10 = vector.scalable.insert %v, %s[4] : vector<4xf32> into vector<[4]xf32>
  // CHECK: vector.scalable.extract %arg6[2] : vector<2xf32> from vector<[4]xf32>
  %11 = vector.scalable.extract %s[2] : vector<2xf32> from vector<[4]xf32>
  // CHECK: vector.insert_strided_slice %arg2, %arg3 {offsets = [1, 0], strides = [1]} : vector<4xf32> into vector<2x4xf32>
  %12 = vector.insert_strided_slice %v, %w {offsets = [1, 0], strides = [1]} : vector<4xf32> into vector<2x4xf32>
  // CHECK: vector.extract_strided_slice %arg3 {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
  %13 = vector.extract_strided_slice %w {offsets = [1], sizes = [1], strides = [1]} : vector<2x4xf32> to vector<1x4xf32>
  // CHECK: vector.shape_cast %arg3 : vector<2x4xf32> to vector<8xf32>
  %14 = vector.shape_cast %w : vector<2x4xf32> to vector<8xf32>
  // CHECK: vector.bitcast %arg2 : vector<4xf32> to vector<2xi64>
  %15 = vector.bitcast %v : vector<4xf32> to vector<2xi64>
  // CHECK: vector.transpose %arg3, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  %16 = vector.transpose %w, [1, 0] : vector<2x4xf32> to vector<4x2xf32>
  // CHECK: vector.reduction <add>, %arg2, %arg0 fastmath<reassoc> : vector<4xf32> into f32
  %17 = vector.reduction <add>, %v, %f fastmath<reassoc> : vector<4xf32> into f32
  // CHECK: vector.multi_reduction <mul>, %arg3, %arg2 [0] : vector<2x4xf32> to vector<4xf32>
  %18 = vector.multi_reduction <mul>, %w, %v [0] : vector<2x4xf32> to vector<4xf32>
  // CHECK: %dest, %accumulated_value = vector.scan <add>, %arg3, %arg2 {inclusive = true, reduction_dim = 0 : i64} : vector<2x4xf32>, vector<4xf32>
  %19:2 = vector.scan <add>, %w, %v {inclusive = true, reduction_dim = 0} : vector<2x4xf32>, vector<4xf32>
  // CHECK: vector.fma %arg2, %arg2, %arg2 : vector<4xf32>
  %20 = vector.fma %v, %v, %v : vector<4xf32>
  // CHECK: vector.outerproduct %arg2, %arg0, %arg2 {kind = #vector.kind<add>} : vector<4xf32>, f32
  %21 = vector.outerproduct %v, %f, %v : vector<4xf32>, f32
  // CHECK: vector.contract {indexing_maps = [#map, #map, #map1], iterator_types = ["reduction", "parallel"], kind = #vector.kind<add>} %arg3, %arg3, %arg2 : vector<2x4xf32>, vector<2x4xf32> into vector<4xf32>
  %22 = vector.contract {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (j)>], iterator_types = ["reduction", "parallel"]} %w, %w, %v : vector<2x4xf32>, vector<2x4xf32> into vector<4xf32>
  // CHECK: vector.constant_mask [1, 3] : vector<2x4xi1>
  %23 = vector.constant_mask [1, 3] : vector<2x4xi1>
  // CHECK: vector.create_mask %arg1 : vector<[4]xi1>
  %24 = vector.create_mask %i : vector<[4]xi1>
  // CHECK: vector.mask %arg5, %arg2 { vector.transfer_read %arg8[%arg1], %arg0 : tensor<8xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  %25 = vector.mask %k, %v { vector.transfer_read %t[%i], %f : tensor<8xf32>, vector<4xf32> } : vector<4xi1> -> vector<4xf32>
  // CHECK: vector.load %arg7[%arg1, %arg1] {nontemporal = true} : memref<?x8xf32>, vector<2x4xf32>
  %26 = vector.load %m[%i, %i] {nontemporal = true} : memref<?x8xf32>, vector<2x4xf32>
  // CHECK: vector.store %arg2, %arg7[%arg1, %arg1] {alignment = 16 : i64} : memref<?x8xf32>, vector<4xf32>
  vector.store %v, %m[%i, %i] {alignment = 16} : memref<?x8xf32>, vector<4xf32>
  // CHECK: vector.maskedload %arg7[%arg1, %arg1], %arg5, %arg2 : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %27 = vector.maskedload %m[%i, %i], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  // CHECK: vector.maskedstore %arg7[%arg1, %arg1], %arg5, %arg2 : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
  vector.maskedstore %m[%i, %i], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
  // CHECK: vector.expandload %arg7[%arg1, %arg1], %arg5, %arg2 : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %28 = vector.expandload %m[%i, %i], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  // CHECK: vector.compressstore %arg7[%arg1, %arg1], %arg5, %arg2 : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
  vector.compressstore %m[%i, %i], %k, %v : memref<?x8xf32>, vector<4xi1>, vector<4xf32>
  // CHECK: vector.gather %arg8[%arg1] [%arg4], %arg5, %arg2 : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  %29 = vector.gather %t[%i][%n], %k, %v : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> into vector<4xf32>
  // CHECK: vector.scatter %arg8[%arg1] [%arg4], %arg5, %arg2 : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<8xf32>
  %30 = vector.scatter %t[%i][%n], %k, %v : tensor<8xf32>, vector<4xi32>, vector<4xi1>, vector<4xf32> -> tensor<8xf32>
  // CHECK: vector.type_cast %arg10 : memref<8xf32> to memref<vector<8xf32>>
  %31 = vector.type_cast %q : memref<8xf32> to memref<vector<8xf32>>
  // CHECK: vector.transfer_read %arg7[%arg1, %arg1], %arg0, %arg5 {in_bounds = [true, false], permutation_map = #map2} : memref<?x8xf32>, vector<2x4xf32>
  %32 = vector.transfer_read %m[%i, %i], %f, %k {in_bounds = [true, false], permutation_map = affine_map<(i, j) -> (0, i)>} : memref<?x8xf32>, vector<2x4xf32>
  // CHECK: vector.transfer_write %arg2, %arg8[%arg1] : vector<4xf32>, tensor<8xf32>
  %33 = vector.transfer_write %v, %t[%i] {in_bounds = [false]} : vector<4xf32>, tensor<8xf32>
  return
}
