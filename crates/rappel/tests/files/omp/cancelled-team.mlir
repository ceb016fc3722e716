// REQUIRES: libomp
// RUN: OMP_CANCELLATION=true rappel run %s | FileCheck %s --match-full-lines

// The first thread cancels, and never comes to a construct for which the runtime counts on the whole team.

func.func private @omp_get_thread_num() -> i32

func.func @is_first() -> i1 {
  %zero = arith.constant 0 : i32
  %thread = func.call @omp_get_thread_num() : () -> i32
  %is_first = arith.cmpi eq, %thread, %zero : i32
  return %is_first : i1
}

func.func @copy(%to: !llvm.ptr, %from: !llvm.ptr) {
  return
}

func.func @main() {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c3 = arith.constant 3 : i64
  %c100 = arith.constant 100 : i64
  %count = llvm.alloca %c1 x i64 : (i64) -> !llvm.ptr
  llvm.store %c0, %count : i64, !llvm.ptr

  omp.parallel num_threads(%c3 : i64) {
    %is_first = func.call @is_first() : () -> i1
    scf.if %is_first {
      omp.cancel cancellation_construct_type(parallel)
    }
    omp.wsloop schedule(dynamic, monotonic) {
      omp.loop_nest (%i) : i64 = (%c0) to (%c100) step (%c1) { omp.yield }
    }
    omp.terminator
  }
  omp.parallel num_threads(%c3 : i64) {
    omp.wsloop schedule(dynamic, monotonic) {
      omp.loop_nest (%i) : i64 = (%c0) to (%c100) step (%c1) {
        %old = llvm.atomicrmw add %count, %c1 monotonic : !llvm.ptr, i64
        omp.yield
      }
    }
    omp.terminator
  }
  // CHECK: 100
  %rounds = llvm.load %count : !llvm.ptr -> i64
  vector.print %rounds : i64

  omp.parallel num_threads(%c3 : i64) {
    %is_first = func.call @is_first() : () -> i1
    scf.if %is_first {
      omp.cancel cancellation_construct_type(parallel)
    }
    omp.wsloop ordered(0) {
      omp.loop_nest (%i) : i64 = (%c0) to (%c100) step (%c1) {
        omp.ordered.region { omp.terminator }
        omp.yield
      }
    }
    omp.terminator
  }
  // CHECK-NEXT: 1
  vector.print %c1 : i64

  omp.parallel num_threads(%c3 : i64) {
    %is_first = func.call @is_first() : () -> i1
    scf.if %is_first {
      omp.cancel cancellation_construct_type(parallel)
    }
    omp.single copyprivate(%count -> @copy : !llvm.ptr) { omp.terminator }
    omp.terminator
  }
  // CHECK-NEXT: 3
  vector.print %c3 : i64
  return
}
