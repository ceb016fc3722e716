// REQUIRES: libomp
// RUN: KMP_TEAMS_THREAD_LIMIT=8 rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | KMP_TEAMS_THREAD_LIMIT=8 rappel run - -O2 | FileCheck %s --match-full-lines
// RUN: rappel opt %s --convert-arith-to-llvm | rappel opt --convert-to-llvm | KMP_TEAMS_THREAD_LIMIT=8 rappel run - | FileCheck %s --match-full-lines

omp.declare_reduction @add : i64 init {
^bb0(%original: i64):
  %zero = arith.constant 0 : i64
  omp.yield(%zero : i64)
} combiner {
^bb0(%a: i64, %b: i64):
  %sum = arith.addi %a, %b : i64
  omp.yield(%sum : i64)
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

func.func private @omp_get_team_num() -> i32
func.func private @omp_get_num_teams() -> i32

func.func @main() {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c10 = arith.constant 10 : i64
  %sum = llvm.alloca %c1 x i64 : (i64) -> !llvm.ptr
  llvm.store %c0, %sum : i64, !llvm.ptr
  %no = arith.constant false
  %three = arith.constant 3 : index

  // Chunks go to the teams in turn: the second team has 3, 4, 5 and 9.
  omp.teams num_teams(to %c2 : i64) reduction(@add %sum -> %own : !llvm.ptr) {
    %number = func.call @omp_get_team_num() : () -> i32
    %team = arith.extui %number : i32 to i64
    omp.distribute dist_schedule_static dist_schedule_chunk_size(%three : index) {
      omp.loop_nest (%i) : i64 = (%c0) to (%c10) step (%c1) {
        %value = arith.muli %i, %team : i64
        func.call @add_to(%own, %value) : (!llvm.ptr, i64) -> ()
        omp.yield
      }
    }
    omp.terminator
  }
  // CHECK: 21
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()

  omp.teams num_teams(%c2 : i64 to %c2 : i64) thread_limit(%c2 : i64) {
    omp.parallel {
      omp.distribute {
        omp.wsloop schedule(dynamic = %three : index) reduction(@add %sum -> %own : !llvm.ptr) {
          omp.simd {
            omp.loop_nest (%i, %j) : i64 = (%c1, %c1) to (%c10, %c10) inclusive step (%c1, %c3) collapse(2) {
              %value = arith.muli %i, %j : i64
              func.call @add_to(%own, %value) : (!llvm.ptr, i64) -> ()
              omp.yield
            }
          } {omp.composite}
        } {omp.composite}
      } {omp.composite}
      omp.terminator
    } {omp.composite}
    omp.terminator
  }
  // CHECK-NEXT: 1210
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()

  omp.teams if(%no) num_teams(to %c2 : i64) {
    %number = func.call @omp_get_num_teams() : () -> i32
    // CHECK-NEXT: 1
    vector.print %number : i32
    omp.terminator
  }
  return
}
