// RUN: rappel run %s | FileCheck %s --match-full-lines

memref.global "private" @word : memref<i32> = dense<6>
memref.global "private" @odd : memref<2xi3> = dense<[3, 1]>
memref.global "private" @real : memref<f32> = dense<1.5>
memref.global "private" @tiny : memref<f8E4M3FN> = dense<1.5>

func.func @main() {
  %word = memref.get_global @word : memref<i32>
  %seven = arith.constant 7 : i32
  // CHECK: 6
  // CHECK-NEXT: 42
  // CHECK-NEXT: 49
  %0 = memref.atomic_rmw muli %seven, %word[] : (i32, memref<i32>) -> i32
  %1 = memref.atomic_rmw addi %seven, %word[] : (i32, memref<i32>) -> i32
  %2 = memref.atomic_rmw assign %seven, %word[] : (i32, memref<i32>) -> i32
  vector.print %0 : i32
  vector.print %1 : i32
  vector.print %2 : i32

  // A width that LLVM has no atomic instruction for wraps at that width, and spares its neighbour.
  // CHECK-NEXT: -2
  // CHECK-NEXT: 1
  %odd = memref.get_global @odd : memref<2xi3>
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %three = arith.constant 3 : i3
  %3 = memref.atomic_rmw addi %three, %odd[%c0] : (i3, memref<2xi3>) -> i3
  %4 = memref.atomic_rmw maxs %three, %odd[%c0] : (i3, memref<2xi3>) -> i3
  %5 = memref.load %odd[%c1] : memref<2xi3>
  vector.print %4 : i3
  vector.print %5 : i3

  // The region's loop ends even when the element is a NaN.
  // CHECK-NEXT: 3
  // CHECK-NEXT: nan
  %real = memref.get_global @real : memref<f32>
  %two = arith.constant 2.0 : f32
  %nan = arith.constant 0x7FC00000 : f32
  %6 = memref.atomic_rmw mulf %two, %real[] : (f32, memref<f32>) -> f32
  %7 = memref.atomic_rmw maximumf %nan, %real[] : (f32, memref<f32>) -> f32
  %8 = memref.generic_atomic_rmw %real[] : memref<f32> {
  ^bb0(%old: f32):
    %new = arith.maxnumf %old, %two : f32
    memref.atomic_yield %new : f32
  }
  vector.print %7 : f32
  vector.print %8 : f32
  // CHECK-NEXT: 2
  %9 = memref.load %real[] : memref<f32>
  vector.print %9 : f32

  // CHECK-NEXT: 3.5
  %tiny = memref.get_global @tiny : memref<f8E4M3FN>
  %step = arith.constant 2.0 : f8E4M3FN
  %10 = memref.atomic_rmw addf %step, %tiny[] : (f8E4M3FN, memref<f8E4M3FN>) -> f8E4M3FN
  %11 = memref.load %tiny[] : memref<f8E4M3FN>
  %12 = arith.extf %11 : f8E4M3FN to f32
  vector.print %12 : f32
  return
}
