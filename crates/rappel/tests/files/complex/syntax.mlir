// RUN: rappel opt %s | FileCheck %s
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | FileCheck %s

func.func @forms(%z: complex<f32>, %n: i8) {
  // CHECK: %cst = complex.constant [1 : i8, 2 : i8] : complex<i8>
  %cst = complex.constant [1 : i8, 2 : i8] : complex<i8>
  // CHECK: %{{.*}} = complex.powi %{{.*}}, %{{.*}} fastmath<fast> : complex<f32>, i8
  %0 = complex.powi %z, %n fastmath<fast> : complex<f32>, i8
  // CHECK: %{{.*}} = complex.abs %{{.*}} {near = #complex.number<:f32 1.000000e+00, 2.000000e+00> : complex<f32>} : complex<f32>
  %1 = complex.abs %z {near = #complex.number<:f32 1.000000e+00, 2.000000e+00> : complex<f32>} : complex<f32>
  return
}
