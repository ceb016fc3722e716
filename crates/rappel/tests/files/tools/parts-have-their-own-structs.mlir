// RUN: rappel opt %s --split-input-file | FileCheck %s
// RUN: rappel compile %s --split-input-file | FileCheck %s --check-prefix=IR

// CHECK: "pair", (i32, i32)
// IR: %pair = type { i32, i32 }
llvm.func @f(!llvm.struct<"pair", (i32, i32)>)

// -----

// CHECK: "pair", (f64, f64)
// IR: %pair = type { double, double }
llvm.func @f(!llvm.struct<"pair", (f64, f64)>)
