// RUN: rappel compile %s | FileCheck %s
// RUN: rappel compile %s --target aarch64-linux-gnu | FileCheck %s --check-prefix=FLAG
// RUN: rappel opt %s --convert-to-llvm | FileCheck %s --check-prefix=OPT
// RUN: rappel run %s | FileCheck %s --check-prefix=RUNS
// RUN: not rappel compile %s --target z80 2>&1 | FileCheck %s --check-prefix=UNKNOWN

// CHECK: target datalayout = "E-m:e-p:32:32-Fn32-i64:64-n32"
// CHECK: target triple = "powerpc-unknown-linux-gnu"
// FLAG: target triple = "aarch64-unknown-linux-gnu"
// UNKNOWN: LLVM knows no target `z80`
module attributes {llvm.target_triple = "powerpc-unknown-linux-gnu"} {
  // CHECK: @table = constant [80000 x i8] c"ABCDABCD
  // FLAG: @table = constant [80000 x i8] c"DCBADCBA
  memref.global constant @table : memref<20000xi32> = dense<0x41424344>

  // CHECK: define i32 @same(i32 %0)
  // FLAG: define i64 @same(i64 %0)
  // OPT: llvm.func @same(%arg0: i32) -> i32
  func.func @same(%n: index) -> index { return %n : index }

  // RUNS: 64
  func.func @main() {
    %bits = index.sizeof
    vector.print %bits : index
    return
  }
}
