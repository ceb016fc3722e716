// REQUIRES: libomp
// RUN: KMP_TEAMS_THREAD_LIMIT=8 OMP_WAIT_POLICY=passive rappel run %s | FileCheck %s

// Each round adds to a digit of its own, in base 16.
func.func @mark(%sum: !llvm.ptr, %round: i64) {
  %c1 = arith.constant 1 : i64
  %c4 = arith.constant 4 : i64
  %shift = arith.muli %round, %c4 : i64
  %digit = arith.shli %c1, %shift : i64
  %old = llvm.atomicrmw add %sum, %digit monotonic : !llvm.ptr, i64
  return
}

func.func @check(%sum: !llvm.ptr, %n: i64) {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %found = llvm.atomicrmw xchg %sum, %c0 monotonic : !llvm.ptr, i64
  scf.for %i = %c0 to %n step %c1 : i64 {
    func.call @mark(%sum, %i) : (!llvm.ptr, i64) -> ()
  }
  %wanted = llvm.atomicrmw xchg %sum, %c0 monotonic : !llvm.ptr, i64
  %is_same = arith.cmpi eq, %found, %wanted : i64
  cf.assert %is_same, "a round has not run just once"
  return
}

func.func @main() {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c6 = arith.constant 6 : i64
  %c12 = arith.constant 12 : i64
  %sum = llvm.alloca %c1 x i64 : (i64) -> !llvm.ptr
  llvm.store %c0, %sum : i64, !llvm.ptr
  scf.for %n = %c0 to %c12 step %c1 : i64 {
    scf.for %size = %c0 to %c6 step %c1 : i64 {
      omp.taskloop grainsize(%size : i64) {
        omp.loop_nest (%i) : i64 = (%c0) to (%n) step (%c1) {
          func.call @mark(%sum, %i) : (!llvm.ptr, i64) -> ()
          omp.yield
        }
      }
      func.call @check(%sum, %n) : (!llvm.ptr, i64) -> ()
      omp.taskloop grainsize(strict, %size : i64) {
        omp.loop_nest (%i) : i64 = (%c0) to (%n) step (%c1) {
          func.call @mark(%sum, %i) : (!llvm.ptr, i64) -> ()
          omp.yield
        }
      }
      func.call @check(%sum, %n) : (!llvm.ptr, i64) -> ()
      omp.taskloop num_tasks(%size : i64) {
        omp.loop_nest (%i) : i64 = (%c0) to (%n) step (%c1) {
          func.call @mark(%sum, %i) : (!llvm.ptr, i64) -> ()
          omp.yield
        }
      }
      func.call @check(%sum, %n) : (!llvm.ptr, i64) -> ()
      omp.teams num_teams(to %c3 : i64) {
        omp.distribute {
          omp.loop_nest (%i) : i64 = (%c0) to (%n) step (%c1) {
            func.call @mark(%sum, %i) : (!llvm.ptr, i64) -> ()
            omp.yield
          }
        }
        omp.terminator
      }
      func.call @check(%sum, %n) : (!llvm.ptr, i64) -> ()
      omp.teams num_teams(to %c2 : i64) thread_limit(%c2 : i64) {
        omp.parallel {
          omp.distribute dist_schedule_static dist_schedule_chunk_size(%size : i64) {
            omp.wsloop {
              omp.loop_nest (%i) : i64 = (%c0) to (%n) step (%c1) {
                func.call @mark(%sum, %i) : (!llvm.ptr, i64) -> ()
                omp.yield
              }
            } {omp.composite}
          } {omp.composite}
          omp.terminator
        } {omp.composite}
        omp.terminator
      }
      func.call @check(%sum, %n) : (!llvm.ptr, i64) -> ()
    }
  }
  // CHECK: done
  vector.print str "done\n"
  return
}
