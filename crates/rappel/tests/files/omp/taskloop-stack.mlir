// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s --match-full-lines

// Flang puts a task's slots into its loop. These rounds would take 4 GB if each kept its own.
func.func @main() {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %many = arith.constant 65536 : i64
  omp.taskloop num_tasks(%c1 : i64) {
    omp.loop_nest (%i) : i64 = (%c0) to (%many) step (%c1) {
      %slot = llvm.alloca %many x i8 : (i64) -> !llvm.ptr
      llvm.store volatile %i, %slot : i64, !llvm.ptr
      omp.yield
    }
  }
  // CHECK: 1
  vector.print %c1 : i64
  return
}
