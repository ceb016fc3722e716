// RUN: rappel opt %s --convert-linalg-to-loops | FileCheck %s
// RUN: rappel opt %s --convert-linalg-to-affine-loops | FileCheck %s --check-prefix=AFFINE
// RUN: rappel opt %s --convert-linalg-to-parallel-loops | FileCheck %s --check-prefix=PARALLEL

// CHECK-LABEL: @window
// CHECK: %[[N:.*]] = memref.dim %arg2
// CHECK: scf.for %[[I:.*]] = %c0 to %[[N]]
// CHECK: scf.for %[[K:.*]] = %c0 to %c3
// CHECK: affine.apply #{{.*}}(%[[I]], %[[K]])
// CHECK: memref.store %{{.*}}, %arg2[%[[I]]]
// AFFINE-LABEL: @window
// AFFINE: affine.for %[[I:.*]] = 0 to %dim
// AFFINE: affine.for %[[K:.*]] = 0 to 3
// AFFINE: affine.load %arg0[%[[I]] + %[[K]]]
// PARALLEL-LABEL: @window
// PARALLEL: scf.parallel
// PARALLEL-NEXT: scf.for
func.func @window(%a: memref<?xf32>, %w: memref<3xf32>, %b: memref<?xf32>) {
  linalg.conv_1d ins(%a, %w : memref<?xf32>, memref<3xf32>) outs(%b : memref<?xf32>)
  return
}

// AFFINE-LABEL: @size_is_no_symbol
// AFFINE-NOT: affine.for
// AFFINE: memref.store
func.func @size_is_no_symbol(%n: index, %x: f32) {
  scf.for %i = %n to %n step %n {
    %a = memref.alloca(%i) : memref<?xf32>
    linalg.fill ins(%x : f32) outs(%a : memref<?xf32>)
  }
  return
}

// PARALLEL-LABEL: @all_turns_store_to_one_place
// PARALLEL-NOT: scf.parallel
// PARALLEL: return
func.func @all_turns_store_to_one_place(%a: memref<4xf32>, %b: memref<f32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> ()>], iterator_types = ["parallel"]}
      ins(%a : memref<4xf32>) outs(%b : memref<f32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %x : f32
  }
  return
}

// CHECK-LABEL: @tensors_stay
// CHECK: linalg.fill
func.func @tensors_stay(%x: f32, %a: tensor<4xf32>) -> tensor<4xf32> {
  %0 = linalg.fill ins(%x : f32) outs(%a : tensor<4xf32>) -> tensor<4xf32>
  return %0 : tensor<4xf32>
}
