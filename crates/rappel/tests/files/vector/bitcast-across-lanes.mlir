// REQUIRES: libLLVM
// The lanes of one vector straddle those of the other, which LLVM 22 would fold wrongly.
// RUN: rappel run %s --backend rappel | FileCheck %s
// RUN: rappel run %s --backend llvm | FileCheck %s
// RUN: rappel run %s -O2 | FileCheck %s

func.func @main() {
  %twelves = arith.constant dense<[1, 2, 3, 4]> : vector<4xi12>
  %sixteens = vector.bitcast %twelves : vector<4xi12> to vector<3xi16>
  // CHECK: ( 8193, 768, 64 )
  vector.print %sixteens : vector<3xi16>
  return
}
