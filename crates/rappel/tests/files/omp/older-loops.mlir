// REQUIRES: libomp
// RUN: rappel run %s | FileCheck %s --match-full-lines
// RUN: rappel upgrade %s | rappel run - --mlir-version 22 | FileCheck %s --match-full-lines

omp.reduction.declare @add : i32 init {
^bb0(%original: i32):
  %zero = llvm.mlir.constant(0 : i32) : i32
  omp.yield(%zero : i32)
} combiner {
^bb0(%a: i32, %b: i32):
  %sum = llvm.add %a, %b : i32
  omp.yield(%sum : i32)
}

func.func @main() {
  %c1 = arith.constant 1 : i32
  %c4 = arith.constant 4 : i32
  %sum = llvm.alloca %c1 x i32 : (i32) -> !llvm.ptr<i32>
  llvm.store %c1, %sum : !llvm.ptr<i32>
  omp.parallel {
    omp.wsloop schedule(dynamic = %c4 : i32, monotonic) reduction(@add -> %sum : !llvm.ptr<i32>)
    for (%i, %j) : i32 = (%c1, %c1) to (%c4, %c4) inclusive step (%c1, %c1) {
      %product = arith.muli %i, %j : i32
      omp.reduction %product, %sum : !llvm.ptr<i32>
      omp.yield
    }
    omp.wsloop nowait reduction(@add %sum -> %own : !llvm.ptr) for (%i) : i32 = (%c1) to (%c4) step (%c1) {
      %old = llvm.atomicrmw add %own, %i monotonic : !llvm.ptr, i32
      omp.yield
    }
    omp.terminator
  }
  %value = llvm.load %sum : !llvm.ptr<i32>
  // CHECK: 107
  vector.print %value : i32
  // CHECK-NEXT: 1
  "omp.wsloop"(%c1, %c4, %c4) ({
  ^bb0(%i: i32):
    vector.print %i : i32
    "omp.yield"() : () -> ()
  }) {operand_segment_sizes = dense<[1, 1, 1, 0, 0, 0, 0]> : vector<7xi32>, schedule_val = #omp<schedulekind static>} : (i32, i32, i32) -> ()
  // CHECK-NEXT: 1
  // CHECK-NEXT: 4
  %yes = arith.constant true
  %c3 = arith.constant 3 : i32
  omp.simdloop aligned(%sum : !llvm.ptr<i32> -> 4 : i64) if(%yes) nontemporal(%sum : !llvm.ptr<i32>) simdlen(2)
  for (%i) : i32 = (%c1) to (%c4) inclusive step (%c3) {
    vector.print %i : i32
    omp.yield
  }
  // CHECK-NEXT: 3
  "omp.simdloop"(%c3, %c4, %c1, %yes) ({
  ^bb0(%i: i32):
    vector.print %i : i32
    "omp.yield"() : () -> ()
  }) {operand_segment_sizes = dense<1> : vector<4xi32>} : (i32, i32, i32, i1) -> ()
  return
}
