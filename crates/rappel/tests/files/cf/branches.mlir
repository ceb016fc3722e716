// RUN: rappel run %s | FileCheck %s
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | FileCheck %s --check-prefix SYNTAX

// SYNTAX: cf.cond_br %arg0 weights([1, 3]), ^bb1(%c1_i32 : i32), ^bb1(%c2_i32 : i32)
func.func private @same_successor(%c: i1) -> i32 {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  cf.cond_br %c weights([1, 3]), ^end(%one : i32), ^end(%two : i32)
^end(%x: i32):
  return %x : i32
}

// SYNTAX: 255: ^bb1(%arg1 : memref<?xi8>)
func.func private @size_of_one(%flag: i8, %a: memref<?xi8>, %b: memref<?xi8>) -> index {
  cf.switch %flag : i8, [default: ^end(%b : memref<?xi8>), -1: ^end(%a : memref<?xi8>)]
^end(%m: memref<?xi8>):
  %zero = arith.constant 0 : index
  %size = memref.dim %m, %zero : memref<?xi8>
  return %size : index
^unreached:
  %own = arith.addi %later, %later : index
  cf.br ^also_unreached
^also_unreached:
  %later = arith.addi %own, %own : index
  cf.br ^unreached
}

func.func @main() {
  %no = arith.constant false
  %x = call @same_successor(%no) : (i1) -> i32
  // CHECK: 2
  vector.print %x : i32

  %three = arith.constant 3 : index
  %four = arith.constant 4 : index
  %a = memref.alloca(%three) : memref<?xi8>
  %b = memref.alloca(%four) : memref<?xi8>
  %flag = arith.constant -1 : i8
  %size = call @size_of_one(%flag, %a, %b) : (i8, memref<?xi8>, memref<?xi8>) -> index
  // CHECK-NEXT: 3
  vector.print %size : index
  return
}
