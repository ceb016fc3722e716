// RUN: rappel run %s | FileCheck %s --match-full-lines
// `f80` and `f128` print in their whole range, and have the extremes that LLVM's x86 back end lacks.

func.func @main() {
  %0 = arith.constant dense<[1.0e400, -1.2345678e-400, 9.9999999e999, 2.5, -0.0]> : vector<5xf80>
  // CHECK: ( 1e+400, -1.23457e-400, 1e+1000, 2.5, -0 )
  vector.print %0 : vector<5xf80>
  %least = arith.constant 0x00000000000000000000000000000001 : f128
  // CHECK-NEXT: 6.47518e-4966
  vector.print %least : f128
  %greatest = arith.constant 0x7FFEFFFFFFFFFFFFFFFFFFFFFFFFFFFF : f128
  // CHECK-NEXT: 1.18973e+4932
  vector.print %greatest : f128
  %infinity = arith.addf %greatest, %greatest : f128
  // CHECK-NEXT: inf
  vector.print %infinity : f128
  %subnormal = arith.constant 1.23456e-322 : f128
  // CHECK-NEXT: 1.23456e-322
  vector.print %subnormal : f128

  %max = vector.reduction <maximumf>, %0 : vector<5xf80> into f80
  // CHECK-NEXT: 1e+1000
  vector.print %max : f80
  %zeros = arith.constant dense<[0.0, -0.0, 0.0]> : vector<3xf128>
  %min = vector.reduction <minimumf>, %zeros : vector<3xf128> into f128
  // CHECK-NEXT: -0
  vector.print %min : f128
  %cell = memref.alloca() : memref<f128>
  memref.store %min, %cell[] : memref<f128>
  memref.atomic_rmw maximumf %greatest, %cell[] : (f128, memref<f128>) -> f128
  %new = memref.load %cell[] : memref<f128>
  // CHECK-NEXT: 1.18973e+4932
  vector.print %new : f128
  return
}
