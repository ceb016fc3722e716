// RUN: rappel compile %s --split-input-file --verify-diagnostics | FileCheck %s
// A cast is refused where the elements would not stay in place.

// CHECK-LABEL: @in_place(
// CHECK: load <3 x i32>
// CHECK-NEXT: store <3 x i32>
func.func @in_place(%a: memref<3xi32>, %b: memref<vector<3xi32>>, %rows: memref<2xvector<5x3xi1>>, %column: memref<4x1xi1>) {
  %0 = vector.type_cast %a : memref<3xi32> to memref<vector<3xi32>>
  memref.copy %b, %0 : memref<vector<3xi32>> to memref<vector<3xi32>>
  %1 = vector.type_cast %rows : memref<2xvector<5x3xi1>> to memref<2x5xvector<3xi1>>
  %2 = vector.type_cast %column : memref<4x1xi1> to memref<vector<4x1xi1>>
  return
}

// -----

func.func @rows_of_three(%m: memref<2x3xi32>) {
  // expected-error @+1 {{padded to a power of two}}
  %0 = vector.type_cast %m : memref<2x3xi32> to memref<vector<2x3xi32>>
  return
}

// -----

func.func @back_to_scalars(%m: memref<2xvector<6xf32>>) {
  // expected-error @+1 {{padded to a power of two}}
  %0 = vector.type_cast %m : memref<2xvector<6xf32>> to memref<2x6xf32>
  return
}

// -----

func.func @bits(%m: memref<8xi1>) {
  // expected-error @+1 {{bit to bit}}
  %0 = vector.type_cast %m : memref<8xi1> to memref<vector<8xi1>>
  return
}

// -----

func.func @scalable(%m: memref<4xf32>) {
  // expected-error @+1 {{a scalable dimension for a fixed one}}
  %0 = vector.type_cast %m : memref<4xf32> to memref<vector<[4]xf32>>
  return
}
