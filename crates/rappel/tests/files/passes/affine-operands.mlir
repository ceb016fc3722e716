// RUN: rappel opt %s --convert-arith-to-llvm | rappel run | FileCheck %s
// RUN: rappel opt %s --convert-func-to-llvm | rappel run | FileCheck %s
// RUN: rappel opt %s --convert-to-llvm | rappel run | FileCheck %s
// What was a symbol before a conversion is one after it, for the affine ops that remain.

func.func @show(%n: index) {
  %one = arith.constant 1 : index
  %twice = arith.addi %n, %n : index
  affine.for %i = 0 to 1 {
    affine.for %j = affine_map<()[a, b, c] -> (a + b + c)>()[%one, %twice, %n] to 8 {
      vector.print %j : index // CHECK: 7
    }
  }
  return
}

func.func @main() {
  %two = arith.constant 2 : index
  call @show(%two) : (index) -> ()
  return
}
