// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | rappel run - -O2 | FileCheck %s --match-full-lines
// RUN: rappel compile %s --emit mlir | rappel opt | FileCheck %s --check-prefix=SLOTS
// RUN: rappel opt %s --convert-arith-to-llvm | rappel opt --convert-to-llvm | rappel run - | FileCheck %s --match-full-lines

omp.declare_reduction @add : i64 init {
^bb0(%original: i64):
  %zero = arith.constant 0 : i64
  omp.yield(%zero : i64)
} combiner {
^bb0(%a: i64, %b: i64):
  %sum = arith.addi %a, %b : i64
  omp.yield(%sum : i64)
}

omp.private {type = firstprivate} @copied : i64 copy {
^bb0(%original: !llvm.ptr, %own: !llvm.ptr):
  %value = llvm.load %original : !llvm.ptr -> i64
  llvm.store %value, %own : i64, !llvm.ptr
  omp.yield(%own : !llvm.ptr)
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

// Prints the round, and its place within its task.
func.func @count(%round: i64, %counter: !llvm.ptr) {
  %c1 = arith.constant 1 : i64
  %c10 = arith.constant 10 : i64
  %place = llvm.atomicrmw add %counter, %c1 monotonic : !llvm.ptr, i64
  %tens = arith.muli %round, %c10 : i64
  %both = arith.addi %tens, %place : i64
  vector.print %both : i64
  return
}

func.func @first_size(%unranked: memref<*xi64>) -> i64 {
  %first = arith.constant 0 : index
  %size = memref.dim %unranked, %first : memref<*xi64>
  %number = arith.index_cast %size : index to i64
  return %number : i64
}

func.func @main() {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c10 = arith.constant 10 : i64
  %sum = llvm.alloca %c1 x i64 : (i64) -> !llvm.ptr
  llvm.store %c0, %sum : i64, !llvm.ptr
  %c5 = arith.constant 5 : i64
  %no = arith.constant false

  // CHECK: 10
  // CHECK-NEXT: 21
  // CHECK-NEXT: 32
  // CHECK-NEXT: 40
  // CHECK-NEXT: 51
  omp.taskloop grainsize(%c2 : i64) if(%no) private(@copied %sum -> %own : !llvm.ptr) {
    omp.loop_nest (%i) : i64 = (%c1) to (%c5) inclusive step (%c1) {
      func.call @count(%i, %own) : (i64, !llvm.ptr) -> ()
      omp.yield
    }
  }
  // CHECK-NEXT: 10
  // CHECK-NEXT: 21
  // CHECK-NEXT: 30
  omp.taskloop grainsize(strict, %c2 : i64) if(%no) private(@copied %sum -> %own : !llvm.ptr) {
    omp.loop_nest (%i) : i64 = (%c1) to (%c3) inclusive step (%c1) {
      func.call @count(%i, %own) : (i64, !llvm.ptr) -> ()
      omp.yield
    }
  }
  // CHECK-NEXT: 10
  // CHECK-NEXT: 20
  omp.taskloop if(%no) nogroup num_tasks(%c5 : i64) private(@copied %sum -> %own : !llvm.ptr) {
    omp.loop_nest (%i) : i64 = (%c1) to (%c3) step (%c1) {
      func.call @count(%i, %own) : (i64, !llvm.ptr) -> ()
      omp.yield
    }
  }

  // Each task has stack slots of its own, here for the descriptor of an unranked memref.
  %pair = memref.alloca() : memref<2xi64>
  omp.parallel num_threads(%c3 : i64) {
    omp.single {
      %down = arith.constant -3 : i64
      omp.taskloop reduction(@add %sum -> %own : !llvm.ptr) {
        omp.simd {
          omp.loop_nest (%i, %j) : i64 = (%c10, %c0) to (%c0, %c2) step (%down, %c1) collapse(2) {
            // SLOTS: collapse(2)
            // SLOTS-NEXT: llvm.intr.stacksave
            // SLOTS-NEXT: llvm.alloca
            %unranked = memref.cast %pair : memref<2xi64> to memref<*xi64>
            %size = func.call @first_size(%unranked) : (memref<*xi64>) -> i64
            %value = arith.muli %i, %size : i64
            func.call @add_to(%own, %value) : (!llvm.ptr, i64) -> ()
            omp.yield
          }
        } {omp.composite}
      } {omp.composite}
      // CHECK-NEXT: 88
      func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()
      omp.terminator
    }
    omp.terminator
  }
  return
}
