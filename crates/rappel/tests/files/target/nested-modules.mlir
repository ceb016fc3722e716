// RUN: rappel compile %s --module first | FileCheck %s
// RUN: rappel compile %s -o %t.ll 2>&1 | FileCheck %s --check-prefix=NOTE

// CHECK: target triple = "wasm32"
// CHECK: declare void @take(i32)
// NOTE: this nested module is left out, like 1 more;
// NOTE-NOT: left out
module attributes {llvm.target_triple = "wasm32"} {
  module @first { func.func private @take(index) }
  module @second { func.func private @take(index) }
}
