// RUN: rappel run %s | FileCheck %s
// An affine op may be hoisted out of a loop that never runs, so it must not trap.

func.func @share(%x: index, %n: index) -> index {
  %each = affine.apply affine_map<(x)[n] -> (x floordiv n)>(%x)[%n]
  %place:2 = affine.delinearize_index %x into (%n) : index, index
  %last = affine.for %i = 0 to %n iter_args(%sum = %x) -> index {
    %both = arith.addi %each, %place#1 : index
    affine.yield %both : index
  }
  return %last : index
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %0 = call @share(%c7, %c0) : (index, index) -> index
  // CHECK: 7
  vector.print %0 : index
  return
}
