// RUN: rappel run %s | FileCheck %s
// RUN: rappel run %s -O2 | FileCheck %s
// RUN: rappel opt %s --convert-func-to-llvm | rappel run - | FileCheck %s
// Functions of one type are each called in their own way.

!pick = (memref<2xi32>, i32) -> i32

func.func @plain(%m: memref<2xi32>, %n: i32) -> i32 {
  %x = affine.load %m[0] : memref<2xi32>
  %sum = arith.addi %x, %n : i32
  return %sum : i32
}

func.func @bare(%m: memref<2xi32>, %n: i32) -> i32 attributes {llvm.bareptr} {
  %x = affine.load %m[1] : memref<2xi32>
  %sum = arith.addi %x, %n : i32
  return %sum : i32
}

func.func @also_bare(%m: memref<2xi32>, %n: i32) -> i32 attributes {llvm.bareptr} {
  return %n : i32
}

func.func @fast(%m: memref<2xi32>, %n: i32) -> i32 attributes {CConv = #llvm.cconv<fastcc>} {
  %twice = arith.addi %n, %n : i32
  return %twice : i32
}

memref.global @data : memref<2xi32> = dense<[10, 20]>

func.func @show(%f: !pick) {
  %m = memref.get_global @data : memref<2xi32>
  %n = arith.constant 3 : i32
  %x = func.call_indirect %f(%m, %n) : !pick
  vector.print %x : i32
  return
}

func.func @main() {
  %plain = func.constant @plain : !pick
  call @show(%plain) : (!pick) -> () // CHECK: 13
  %bare = func.constant @bare : !pick
  call @show(%bare) : (!pick) -> () // CHECK-NEXT: 23
  %also_bare = func.constant @also_bare : !pick
  call @show(%also_bare) : (!pick) -> () // CHECK-NEXT: 3
  %fast = func.constant @fast : !pick
  call @show(%fast) : (!pick) -> () // CHECK-NEXT: 6
  return
}
