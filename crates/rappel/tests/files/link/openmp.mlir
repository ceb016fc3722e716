// REQUIRES: libomp
// RUN: rappel compile %s --openmp -o %t && %t | FileCheck %s
// CHECK: 4950

func.func @main() {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %count = arith.constant 100 : index
  %sum = scf.parallel (%i) = (%zero) to (%count) step (%one) init (%zero) -> index {
    scf.reduce(%i : index) {
    ^bb0(%a: index, %b: index):
      %both = arith.addi %a, %b : index
      scf.reduce.return %both : index
    }
  }
  vector.print %sum : index
  return
}
