// REQUIRES: libomp
// RUN: rappel run %s --openmp | FileCheck %s --match-full-lines
// RUN: rappel opt %s --lower-affine --convert-scf-to-openmp=num-threads=7 | rappel run - | FileCheck %s
// RUN: rappel compile %s --openmp | FileCheck %s --check-prefix=IR

// The inner `scf.parallel` stays within its thread.
// IR-COUNT-4: call void (ptr, i32, ptr, ...) @__kmpc_fork_call
// IR-NOT: call {{.*}} @__kmpc_fork_call

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %n = arith.constant 100 : index
  %m = memref.alloc(%n) : memref<?x3xindex>
  scf.forall (%i) in (%n) {
    scf.parallel (%j) = (%c0) to (%c3) step (%c1) {
      %value = arith.addi %i, %j : index
      memref.store %value, %m[%i, %j] : memref<?x3xindex>
    }
  }
  // The initial value counts once, however many threads there are.
  // CHECK: 15153
  %sum = scf.parallel (%i, %j) = (%c0, %c0) to (%n, %c3) step (%c1, %c1) init (%c3) -> index {
    %value = memref.load %m[%i, %j] : memref<?x3xindex>
    scf.reduce(%value : index) {
    ^bb0(%a: index, %b: index):
      %c = arith.addi %a, %b : index
      scf.reduce.return %c : index
    }
  }
  vector.print %sum : index

  // CHECK-NEXT: 64
  // CHECK-NEXT: 1
  %two = arith.constant 2.0 : f64
  %power = affine.parallel (%i, %j) = (0, 0) to (2, 3) reduce ("mulf") -> f64 {
    affine.yield %two : f64
  }
  vector.print %power : f64
  %empty = affine.parallel (%i) = (5) to (0) reduce ("mulf") -> f64 {
    affine.yield %two : f64
  }
  vector.print %empty : f64
  memref.dealloc %m : memref<?x3xindex>
  return
}
