// A location that is only a position is looked up when it is needed.
// RUN: rappel opt %s --emit-bytecode -o %t
// RUN: rappel opt %t --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: rappel opt %t --inline --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s --check-prefix=INLINED
// INLINED: memref.load {{.*}} loc(callsite("model.py":12:7 at "main.py":40:3))
// RUN: rappel compile %t -g | FileCheck %s --check-prefix=LINES
// LINES-DAG: !DIFile(filename: "model.py"
// LINES-DAG: !DILocation(line: 12, column: 7
// RUN: rappel compile %t --runtime-checks | FileCheck %s --check-prefix=CHECKED
// CHECKED: model.py:12:7: error: memref.load

// CHECK: @get(%{{.*}}: memref<?xi32> loc("model.py":11:9),
func.func @get(%m: memref<?xi32> loc("model.py":11:9), %i: index) -> i32 {
  // CHECK: memref.load {{.*}} loc("model.py":12:7)
  %x = memref.load %m[%i] : memref<?xi32> loc("model.py":12:7)
  return %x : i32
}

func.func @caller(%m: memref<?xi32>, %i: index) -> i32 {
  %x = call @get(%m, %i) : (memref<?xi32>, index) -> i32 loc("main.py":40:3)
  return %x : i32
}
