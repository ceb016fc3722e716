// RUN: rappel run %s --dump-object-file --object-filename=%t.o | FileCheck %s
// RUN: rappel compile %s --cpu native -o %t.same.o
// RUN: cmp %t.o %t.same.o

// RUN: cp %s %t.mlir
// RUN: rappel run %t.mlir -O2 -dump-object-file | FileCheck %s
// RUN: test -s %t.mlir.o

// CHECK: 7
func.func @main() {
  %x = arith.constant 7 : i32
  vector.print %x : i32
  return
}
