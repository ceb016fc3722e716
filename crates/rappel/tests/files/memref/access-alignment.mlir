// RUN: rappel compile %s --target x86_64-linux-gnu | FileCheck %s
// RUN: rappel compile %s --target i686-linux-gnu | FileCheck %s --check-prefix I686
// RUN: rappel compile %s --target s390x-linux-gnu | FileCheck %s --check-prefix BIG

// A view or a cast may put a vector or a wide number wherever its lanes may be.
// CHECK-LABEL: @elements(
// CHECK: load <8 x float>, {{.*}} align 4
// CHECK: store <8 x float> {{.*}} align 4
// CHECK: load <8 x float>, {{.*}} align 4
// CHECK: store <8 x float> {{.*}} align 4
// CHECK: load i128, {{.*}} align 8
// CHECK: load <8 x float>, {{.*}} align 32
func.func @elements(%m: memref<?xvector<8xf32>>, %wide: memref<i128>, %i: index) -> (i128, vector<8xf32>) {
  %v = memref.load %m[%i] : memref<?xvector<8xf32>>
  memref.store %v, %m[%i] : memref<?xvector<8xf32>>
  %w = vector.transfer_read %m[%i], %v {in_bounds = [true]} : memref<?xvector<8xf32>>, vector<1x8xf32>
  vector.transfer_write %w, %m[%i] {in_bounds = [true]} : vector<1x8xf32>, memref<?xvector<8xf32>>
  %x = memref.load %wide[] : memref<i128>
  %stated = memref.load %m[%i] {alignment = 32} : memref<?xvector<8xf32>>
  return %x, %stated : i128, vector<8xf32>
}

// CHECK-LABEL: @lanes(
// CHECK: @llvm.masked.gather{{.*}} align 8
// I686: @llvm.masked.gather{{.*}} align 4
func.func @lanes(%m: memref<?xf64>, %i: index, %at: vector<2xi32>, %mask: vector<2xi1>, %v: vector<2xf64>) -> vector<2xf64> {
  %0 = vector.gather %m[%i][%at], %mask, %v {alignment = 64} : memref<?xf64>, vector<2xi32>, vector<2xi1>, vector<2xf64> into vector<2xf64>
  return %0 : vector<2xf64>
}

// CHECK-LABEL: @padded(
// CHECK: load <4 x i32>
// BIG: call <4 x i24> @llvm.masked.gather
func.func @padded(%m: memref<?xi24>, %i: index) -> vector<4xi24> {
  %0 = vector.load %m[%i] : memref<?xi24>, vector<4xi24>
  return %0 : vector<4xi24>
}
