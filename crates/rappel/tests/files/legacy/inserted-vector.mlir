// Up to MLIR 17 the part came before the whole, which only the release shows where both have one type.
// RUN: rappel upgrade %s --mlir-version 17 | rappel opt | FileCheck %s --check-prefix=IN17
// RUN: rappel upgrade %s --mlir-version 21 | rappel opt | FileCheck %s --check-prefix=LATER

// IN17: llvm.intr.vector.insert %arg0, %arg1[0]
// LATER: llvm.intr.vector.insert %arg1, %arg0[0]
llvm.func @f(%a: vector<4xi32>, %b: vector<4xi32>) -> vector<4xi32> {
  %c = "llvm.intr.vector.insert"(%a, %b) {pos = 0 : i64} : (vector<4xi32>, vector<4xi32>) -> vector<4xi32>
  llvm.return %c : vector<4xi32>
}
