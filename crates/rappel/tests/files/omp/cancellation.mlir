// REQUIRES: libomp
// RUN: OMP_CANCELLATION=true rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | OMP_CANCELLATION=true rappel run - -O2 | FileCheck %s --match-full-lines
// RUN: OMP_CANCELLATION=false rappel run %s | FileCheck %s --match-full-lines --check-prefix=OFF

omp.private {type = private} @counted : i64 init {
^bb0(%original: !llvm.ptr, %own: !llvm.ptr):
  omp.yield(%original : !llvm.ptr)
} dealloc {
^bb0(%own: !llvm.ptr):
  %many = arith.constant 100 : i64
  func.call @add_to(%own, %many) : (!llvm.ptr, i64) -> ()
  omp.yield
}

func.func @add_to(%address: !llvm.ptr, %value: i64) {
  %old = llvm.atomicrmw add %address, %value monotonic : !llvm.ptr, i64
  return
}

func.func @print_and_clear(%address: !llvm.ptr) {
  %zero = arith.constant 0 : i64
  %value = llvm.atomicrmw xchg %address, %zero monotonic : !llvm.ptr, i64
  vector.print %value : i64
  return
}

// A cancelled loop ends no other, and does not end its team. There are more loops than the runtime has buffers.
func.func @loops(%sum: !llvm.ptr, %threads: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c10 = arith.constant 10 : i64
  %no = arith.constant false
  omp.parallel num_threads(%threads : i64) {
    omp.cancel cancellation_construct_type(parallel) if(%no)
    scf.for %turn = %c0 to %c10 step %c1 : i64 {
      omp.wsloop schedule(dynamic) {
        omp.loop_nest (%i) : i64 = (%c0) to (%c10) step (%c1) {
          omp.cancel cancellation_construct_type(loop)
          func.call @add_to(%sum, %c10) : (!llvm.ptr, i64) -> ()
          omp.yield
        }
      }
      omp.sections {
        omp.section {
          omp.cancellation_point cancellation_construct_type(sections)
          func.call @add_to(%sum, %c1) : (!llvm.ptr, i64) -> ()
          omp.terminator
        }
        omp.terminator
      }
    }
    omp.terminator
  }
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()
  return
}

func.func private @omp_get_thread_num() -> i32

func.func @main() {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c10 = arith.constant 10 : i64
  %sum = llvm.alloca %c1 x i64 : (i64) -> !llvm.ptr
  llvm.store %c0, %sum : i64, !llvm.ptr
  // CHECK-COUNT-2: 10
  // OFF-COUNT-2: 1010
  func.call @loops(%sum, %c1) : (!llvm.ptr, i64) -> ()
  func.call @loops(%sum, %c3) : (!llvm.ptr, i64) -> ()

  // One thread cancels. The others learn of it at a barrier, or run to the end.
  %zero = arith.constant 0 : i32
  omp.parallel num_threads(%c3 : i64) {
    %thread = func.call @omp_get_thread_num() : () -> i32
    %is_first = arith.cmpi eq, %thread, %zero : i32
    omp.cancel cancellation_construct_type(parallel) if(%is_first)
    omp.taskgroup {
      omp.barrier
      omp.terminator
    }
    func.call @add_to(%sum, %c1) : (!llvm.ptr, i64) -> ()
    omp.terminator
  }
  omp.parallel num_threads(%c3 : i64) {
    %thread = func.call @omp_get_thread_num() : () -> i32
    %is_first = arith.cmpi eq, %thread, %zero : i32
    scf.if %is_first {
      omp.cancel cancellation_construct_type(parallel)
    }
    func.call @add_to(%sum, %c10) : (!llvm.ptr, i64) -> ()
    omp.terminator
  }
  // CHECK-NEXT: 20
  // OFF-NEXT: 33
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()

  // A task that never starts still ends its private variables.
  omp.taskloop num_tasks(%c3 : i64) private(@counted %sum -> %own : !llvm.ptr) {
    omp.loop_nest (%i) : i64 = (%c0) to (%c10) step (%c1) {
      func.call @add_to(%sum, %c1) : (!llvm.ptr, i64) -> ()
      omp.cancel cancellation_construct_type(taskgroup)
      omp.yield
    }
  }
  // CHECK-NEXT: 301
  // OFF-NEXT: 310
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()
  return
}
