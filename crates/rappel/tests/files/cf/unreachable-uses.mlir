// RUN: rappel run %s | FileCheck %s

// CHECK: 7
func.func @main() {
  %c7 = arith.constant 7 : index
  vector.print %c7 : index
  return
^uses:
  %r:2 = scf.execute_region -> (index, memref<4xf32>) { scf.yield %i, %m : index, memref<4xf32> }
  %x = memref.load %r#1[%r#0] : memref<4xf32>
  cf.br ^defines
^defines:
  %i = arith.constant 1 : index
  %m = memref.alloca() : memref<4xf32>
  cf.br ^uses
}
