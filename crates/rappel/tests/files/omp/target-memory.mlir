// REQUIRES: libLLVM
// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --convert-to-llvm | rappel opt | rappel compile - -O1 | FileCheck %s --check-prefix=SIZE

// SIZE: @malloc(i64 48)
func.func @allocate() -> i64 {
  %host = arith.constant 0 : i32
  %two = arith.constant 2 : i32
  %three = arith.constant 3 : index
  %memory = omp.target_allocmem %host : i32, f64(%two : i32), %three {uniq_name = "a"}
  return %memory : i64
}

func.func @main() {
  %host = arith.constant 0 : i32
  %memory = func.call @allocate() : () -> i64
  %address = llvm.inttoptr %memory : i64 to !llvm.ptr
  %half = arith.constant 0.5 : f64
  llvm.store %half, %address : f64, !llvm.ptr
  %value = llvm.load %address : !llvm.ptr -> f64
  // CHECK: 0.5
  vector.print %value : f64
  omp.target_freemem %host, %memory : i32, i64
  return
}
