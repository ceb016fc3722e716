// RUN: rappel run %s | FileCheck %s

func.func private @swap(%a: i32, %b: f32) -> (f32, i32) {
  return %b, %a : f32, i32
}

func.func private @by_reference(%x: index {llvm.byref = index}) -> index {
  return %x : index
}

func.func private @bare(%m: memref<2xi32>) -> memref<2xi32> attributes {llvm.bareptr} {
  return %m : memref<2xi32>
}

func.func private @erase(%m: memref<2xi32>) -> memref<*xi32> {
  %unranked = memref.cast %m : memref<2xi32> to memref<*xi32>
  return %unranked : memref<*xi32>
}

func.func @main() {
  %seven = arith.constant 7 : i32
  %half = arith.constant 0.5 : f32
  %swap = constant @swap : (i32, f32) -> (f32, i32)
  %swapped:2 = call_indirect %swap(%seven, %half) : (i32, f32) -> (f32, i32)
  // CHECK: 0.5
  vector.print %swapped#0 : f32

  %nine = arith.constant 9 : index
  %same = call @by_reference(%nine) : (index) -> index
  // CHECK-NEXT: 9
  vector.print %same : index

  %one = arith.constant 1 : index
  %m = memref.alloc() {alignment = 4096} : memref<2xi32>
  memref.store %seven, %m[%one] : memref<2xi32>
  %back = call @bare(%m) : (memref<2xi32>) -> memref<2xi32>
  %x = memref.load %back[%one] : memref<2xi32>
  // CHECK-NEXT: 7
  vector.print %x : i32

  // The stack would overflow if each call left a descriptor on it.
  %zero = arith.constant 0 : index
  %ranks = affine.for %i = 0 to 10000000 iter_args(%sum = %zero) -> index {
    %unranked = func.call @erase(%m) : (memref<2xi32>) -> memref<*xi32>
    %rank = memref.rank %unranked : memref<*xi32>
    %next = arith.addi %sum, %rank : index
    affine.yield %next : index
  }
  // CHECK-NEXT: 10000000
  vector.print %ranks : index
  return
}
