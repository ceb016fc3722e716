// RUN: rappel opt %s --llvm-legalize-for-export | FileCheck %s

// CHECK: llvm.cond_br %arg0, ^[[END:bb[0-9]]](%arg1 : i32), ^[[DETOUR:bb[0-9]]](%arg2 : i32)
// CHECK: ^[[DETOUR]](%[[B:.*]]: i32):
// CHECK-NEXT: llvm.br ^[[END]](%[[B]] : i32)
llvm.func @pick(%c: i1, %a: i32, %b: i32) -> i32 {
  llvm.cond_br %c, ^end(%a : i32), ^end(%b : i32)
^end(%x: i32):
  llvm.return %x : i32
}
