// RUN: rappel opt %s | FileCheck %s
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | FileCheck %s

func.func @forms(%x: f32, %n: i8) {
  // CHECK: %sin, %cos = math.sincos %{{.*}} fastmath<afn> : f32
  %sin, %cos = math.sincos %x fastmath<afn> : f32
  // CHECK: %{{.*}} = math.clampf %{{.*}} to {{\[}}%sin, %cos] : f32
  %0 = math.clampf %x to [%sin, %cos] : f32
  // CHECK: %{{.*}} = math.fpowi %{{.*}}, %{{.*}} : f32, i8
  %1 = math.fpowi %x, %n : f32, i8
  // CHECK: %{{.*}} = math.isnan %{{.*}} {fastmath = #arith.fastmath<ninf>} : f32
  %2 = math.isnan %x {fastmath = #arith.fastmath<ninf>} : f32
  return
}
