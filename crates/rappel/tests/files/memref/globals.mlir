// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel compile %s | FileCheck %s --check-prefix=IR

// IR-DAG: @elsewhere = external global [2 x i32]
memref.global "private" @elsewhere : memref<2xi32>
// IR-DAG: @loose = global [2 x double] undef, align 8
memref.global @loose : memref<2xf64> = uninitialized {alignment = 2}
memref.global "private" @backwards : memref<3xi32, strided<[-2], offset: 1>> = dense<[4, 5, 6]>
memref.global "private" @sparse : memref<2x2xi32> = sparse<[[1, 0]], [9]>
memref.global "private" @indices : memref<2xindex> = dense_resource<pair>
memref.global "private" @number : memref<complex<f32>> = dense<(1.0, 2.0)>

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index

  // CHECK: 6
  %backwards = memref.get_global @backwards : memref<3xi32, strided<[-2], offset: 1>>
  %0 = memref.load %backwards[%c2] : memref<3xi32, strided<[-2], offset: 1>>
  vector.print %0 : i32

  // CHECK-NEXT: 9
  // CHECK-NEXT: 0
  %sparse = memref.get_global @sparse : memref<2x2xi32>
  %1 = memref.load %sparse[%c1, %c0] : memref<2x2xi32>
  %2 = memref.load %sparse[%c0, %c1] : memref<2x2xi32>
  vector.print %1 : i32
  vector.print %2 : i32

  // CHECK-NEXT: 8
  %indices = memref.get_global @indices : memref<2xindex>
  %3 = memref.load %indices[%c1] : memref<2xindex>
  vector.print %3 : index

  // CHECK-NEXT: 2
  %number = memref.get_global @number : memref<complex<f32>>
  %4 = memref.load %number[] : memref<complex<f32>>
  %5 = complex.im %4 : complex<f32>
  vector.print %5 : f32
  return
}

{-# dialect_resources: { builtin: { pair: "0x0800000007000000000000000800000000000000" } } #-}
