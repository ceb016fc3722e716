// RUN: not rappel run %s
// RUN: rappel run %s --entry-point-result=i32 --O3 | FileCheck %s --check-prefix=I32
// I32: 3
// RUN: rappel run %s -e half -entry-point-result f32 | FileCheck %s --check-prefix=F32
// F32: 5.000000e-01
// RUN: rappel run %s -e large | FileCheck %s --check-prefix=I64
// I64: -5000000000
// RUN: rappel run %s -e echo -- -first second | FileCheck %s --check-prefix=ARGUMENTS
// ARGUMENTS: {{^}}-first
// RUN: not rappel run %s -e half --entry-point-result=void 2>&1 | FileCheck %s --check-prefix=MISMATCH
// MISMATCH: error: `@half` returns f32, not void
// RUN: not rappel run %s -e absent 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: error: cannot run `@absent`: the file does not define
// RUN: not rappel run %s -e identity 2>&1 | FileCheck %s --check-prefix=UNFIT
// UNFIT: error: cannot run `@identity`: it must take no arguments
// RUN: not rappel run %s -e crash | FileCheck %s --check-prefix=CRASH
// CRASH: 7

func.func @main() -> i32 {
  %status = arith.constant 3 : i32
  return %status : i32
}

func.func @half() -> f32 {
  %half = arith.constant 0.5 : f32
  return %half : f32
}

func.func @large() -> i64 {
  %large = arith.constant -5000000000 : i64
  return %large : i64
}

func.func @identity(%x: f32) -> f32 {
  return %x : f32
}

llvm.func @puts(!llvm.ptr) -> i32

func.func @echo(%argc: i32, %argv: !llvm.ptr) {
  %slot = llvm.getelementptr %argv[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.ptr
  %word = llvm.load %slot : !llvm.ptr -> !llvm.ptr
  llvm.call @puts(%word) : (!llvm.ptr) -> i32
  return
}

func.func @crash() {
  %seven = arith.constant 7 : i32
  vector.print %seven : i32
  %null = llvm.mlir.zero : !llvm.ptr
  llvm.store volatile %seven, %null : i32, !llvm.ptr
  return
}
