// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel opt %s --mlir-print-op-generic | rappel opt | rappel run - -O2 | FileCheck %s --match-full-lines
// RUN: rappel opt %s --convert-arith-to-llvm | rappel opt --convert-to-llvm | rappel run - | FileCheck %s --match-full-lines

func.func @append(%digits: !llvm.ptr, %i: i64, %j: i64) {
  %c3 = arith.constant 3 : i64
  %c10 = arith.constant 10 : i64
  %old = llvm.load %digits : !llvm.ptr -> i64
  %shifted = arith.muli %old, %c10 : i64
  %row = arith.muli %i, %c3 : i64
  %digit = arith.addi %row, %j : i64
  %new = arith.addi %shifted, %digit : i64
  llvm.store %new, %digits : i64, !llvm.ptr
  return
}

func.func @print_and_clear(%address: !llvm.ptr) {
  %zero = arith.constant 0 : i64
  %value = llvm.atomicrmw xchg %address, %zero monotonic : !llvm.ptr, i64
  vector.print %value : i64
  return
}

func.func @main() {
  %c0 = arith.constant 0 : i64
  %c1 = arith.constant 1 : i64
  %c2 = arith.constant 2 : i64
  %c3 = arith.constant 3 : i64
  %c10 = arith.constant 10 : i64
  %sum = llvm.alloca %c1 x i64 : (i64) -> !llvm.ptr
  llvm.store %c0, %sum : i64, !llvm.ptr

  %rows = omp.new_cli
  %columns = omp.new_cli
  omp.canonical_loop(%rows) %i : i64 in range(%c3) {
    omp.canonical_loop(%columns) %j : i64 in range(%c3) {
      func.call @append(%sum, %i, %j) : (!llvm.ptr, i64, i64) -> ()
      omp.terminator
    }
    omp.terminator
  }
  %a = omp.new_cli
  %b = omp.new_cli
  %c = omp.new_cli
  %d = omp.new_cli
  %size = arith.constant 2 : i32
  omp.tile (%a, %b, %c, %d) <- (%rows, %columns) sizes(%size, %c2 : i32, i64)
  omp.tile <- (%c) sizes(%c1 : i64)
  omp.unroll_heuristic(%d)
  // CHECK: 13425678
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()

  omp.wsloop {
    omp.loop_nest (%i, %j) : i64 = (%c0, %c0) to (%c3, %c3) step (%c1, %c1) collapse(2) tiles(3, 2) {
      func.call @append(%sum, %i, %j) : (!llvm.ptr, i64, i64) -> ()
      omp.yield
    }
  }
  // CHECK-NEXT: 13467258
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()

  // Each row waits for the end of the one below it.
  %down = arith.constant -1 : i64
  omp.parallel num_threads(%c3 : i64) {
    omp.wsloop ordered(2) schedule(dynamic) {
      omp.loop_nest (%i, %j) : i64 = (%c2, %c0) to (%c0, %c2) inclusive step (%down, %c1) {
        %below = arith.addi %i, %c1 : i64
        omp.ordered depend_type(dependsink) depend_vec(%below, %c2 : i64, i64) {doacross_num_loops = 2 : i64}
        func.call @append(%sum, %i, %j) : (!llvm.ptr, i64, i64) -> ()
        omp.ordered depend_type(dependsource) depend_vec(%i, %j : i64, i64) {doacross_num_loops = 2 : i64}
        omp.yield
      }
    }
    omp.terminator
  }
  // CHECK-NEXT: 678345012
  func.call @print_and_clear(%sum) : (!llvm.ptr) -> ()
  return
}
