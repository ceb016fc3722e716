// MLIR 19 wrote older-ops.mlirbc from this file. Its ops are gone or have changed, and its atomic kinds have other numbers.
// RUN: rappel run %S/older-ops.mlirbc | FileCheck %s
// RUN: rappel upgrade %S/older-ops.mlirbc -o %t && rappel run %t --mlir-version 22 | FileCheck %s
// RUN: rappel opt %S/older-ops.mlirbc | FileCheck %s --check-prefix=TEXT
// TEXT: memref.atomic_rmw maxs

llvm.func @twice(%x: i32) -> i32 {
  %y = llvm.add %x, %x overflow<nsw> : i32
  llvm.return %y : i32
}

func.func @main() {
  %three = arith.constant 3 : i32
  %six = llvm.call @twice(%three) : (i32) -> i32
  %all = vector.splat %six : vector<4xi32>
  %one = vector.extractelement %all[%three : i32] : vector<4xi32>
  %cell = memref.alloca() : memref<i32>
  memref.store %one, %cell[] : memref<i32>
  %old = memref.atomic_rmw maxs %three, %cell[] : (i32, memref<i32>) -> i32
  %new = memref.load %cell[] : memref<i32>
  // CHECK: 6
  vector.print %new : i32
  return
}
