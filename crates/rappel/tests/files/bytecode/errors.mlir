// An error is at the op's own location, or else at the file. Either way it has its offset.
// RUN: rappel opt %s --emit-bytecode -o %t.mlirbc
// RUN: not rappel compile %t.mlirbc 2>&1 | FileCheck %s
// CHECK: model.py:12:7: error: {{.*}} 0 bits (at byte offset {{[0-9]+}} of the bytecode)
// CHECK-NEXT: main.py:40:3: note: it is called from here
// CHECK-NEXT: .mlirbc:0:0: error: {{.*}} 0 bits (at byte offset {{[0-9]+}} of the bytecode)
// RUN: head -c 60 %t.mlirbc | not rappel opt 2>&1 | FileCheck %s --check-prefix=SHORT
// SHORT: <stdin>:0:0: error: the bytecode is damaged: the file ends after {{.*}} (at byte offset {{[0-9]+}} of the bytecode)

func.func @located(%p: !llvm.ptr) -> i32 {
  %x = arith.constant 0 : i0 loc(callsite("model.py":12:7 at "main.py":40:3))
  %y = arith.extui %x : i0 to i32
  return %y : i32
}

func.func @lost(%p: !llvm.ptr) -> i32 {
  %x = arith.constant 0 : i0 loc(unknown)
  %y = arith.extui %x : i0 to i32
  return %y : i32
}
