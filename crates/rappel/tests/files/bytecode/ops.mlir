// Each version holds the same program. MLIR 22 wrote ops-N.mlirbc from this file with --cse, so that it has orders of uses.
// RUN: rappel opt %s --cse --mlir-print-op-generic -o %t.mlir
// RUN: rappel opt %S/ops-0.mlirbc --mlir-print-op-generic | cmp - %t.mlir
// RUN: rappel opt %S/ops-3.mlirbc --mlir-print-op-generic | cmp - %t.mlir
// RUN: rappel opt %S/ops-5.mlirbc --mlir-print-op-generic | cmp - %t.mlir
// RUN: rappel opt %S/ops-6.mlirbc --mlir-print-op-generic | cmp - %t.mlir
// RUN: rappel opt %s --emit-bytecode --emit-bytecode-version=1 | rappel opt --emit-bytecode --emit-bytecode-version=2 \
// RUN:   | rappel opt --emit-bytecode --emit-bytecode-version=3 | rappel opt --emit-bytecode --emit-bytecode-version=4 \
// RUN:   | rappel opt --emit-bytecode --emit-bytecode-version=5 | rappel opt --emit-bytecode \
// RUN:   | rappel opt --cse --mlir-print-op-generic | cmp - %t.mlir

// Every command knows it.
// RUN: rappel run %S/ops-6.mlirbc | FileCheck %s
// RUN: rappel compile %S/ops-6.mlirbc --split-input-file --drop-transform-script -o %t.mlirbc
// RUN: rappel run %t.mlirbc | FileCheck %s
// RUN: rappel translate --mlir-to-llvmir < %t.mlirbc | FileCheck %s --check-prefix=IR
// RUN: rappel upgrade %S/ops-6.mlirbc | cmp - %S/ops-6.mlirbc
// IR: define void @main

// MLIR 16, 17, 19 and 21 wrote these, each with its own properties.
// RUN: rappel run %S/ops-by-16.mlirbc | FileCheck %s
// RUN: rappel run %S/ops-by-17.mlirbc | FileCheck %s
// RUN: rappel run %S/ops-by-19.mlirbc | FileCheck %s
// RUN: rappel run %S/ops-by-21.mlirbc | FileCheck %s

// So did the builds on the way to 23 and 24 that are in JAX 0.10 and IREE 3.14.
// RUN: rappel run %S/ops-by-23.mlirbc | FileCheck %s
// RUN: rappel run %S/ops-by-24.mlirbc | FileCheck %s
// RUN: rappel upgrade %S/ops-by-24.mlirbc | not cmp - %S/ops-by-24.mlirbc

memref.global "private" constant @table : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func private @sum(%m: memref<2xi32, strided<[1], offset: 1>>) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %zero = arith.constant 0 : i32
  %sum = scf.for %i = %c0 to %c2 step %c1 iter_args(%so_far = %zero) -> i32 {
    %x = memref.load %m[%i] : memref<2xi32, strided<[1], offset: 1>>
    %again = arith.constant 0 : i32
    %y = arith.addi %x, %again : i32
    %next = arith.addi %so_far, %y : i32
    scf.yield %next : i32
  }
  return %sum : i32
}

// A value is used above its definition.
func.func private @square_if_small(%x: i32) -> i32 {
  cf.br ^test
^square:
  %square = arith.muli %x, %same : i32
  cf.br ^done(%square : i32)
^test:
  %ten = arith.constant 10 : i32
  %same = arith.minsi %x, %ten : i32
  %is_small = arith.cmpi slt, %same, %ten : i32
  cf.cond_br %is_small, ^square, ^done(%x : i32)
^done(%result: i32):
  return %result : i32
}

func.func @main() {
  %table = memref.get_global @table : memref<4xi32>
  %middle = memref.subview %table[1] [2] [1] : memref<4xi32> to memref<2xi32, strided<[1], offset: 1>>
  %sum = call @sum(%middle) : (memref<2xi32, strided<[1], offset: 1>>) -> i32
  %square = call @square_if_small(%sum) : (i32) -> i32
  // CHECK: 25
  vector.print %square : i32
  return
}
