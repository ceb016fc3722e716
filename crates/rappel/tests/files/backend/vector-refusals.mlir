// RUN: not rappel compile %s --backend rappel --cpu x86-64 -o %t.o 2>&1 | FileCheck %s

// Its callers from other compilers would use a register that this processor lacks.
// CHECK: cannot compile passing `<8 x float>` with `target-features` that have wider registers
llvm.func @wide(%a: vector<8xf32>) -> vector<8xf32> attributes {target_features = #llvm.target_features<["+avx"]>} {
  llvm.return %a : vector<8xf32>
}
