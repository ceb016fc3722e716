// A nested module is not compiled with the file, and the user is told.
// RUN: rappel compile %s 2> %t | FileCheck %s && FileCheck %s --check-prefix=NOTE < %t
// RUN: rappel compile %s --error-format json -o %t.ll 2>&1 | FileCheck %s --check-prefix=JSON

// CHECK-NOT: define
// JSON: "line":[[@LINE+3]],{{.*}}"severity":"note"
// NOTE: nested-module.mlir:[[@LINE+2]]:1: note: this nested module is left out
// NOTE-NOT: note
module @inner {
  func.func @f() { return }
}
module @empty {}
