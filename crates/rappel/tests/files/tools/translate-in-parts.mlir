// LLVM IR has no `//` comments, so nothing is written between the parts unless it is asked for.
// RUN: rappel translate %s -mlir-to-llvmir -split-input-file -mlir-print-debuginfo -verify-diagnostics=false | FileCheck %s
// RUN: rappel translate %s --mlir-to-llvmir --split-input-file --output-split-marker=';next' | FileCheck %s --check-prefix=MARKED

// CHECK: @first
// CHECK-NOT: ---
// CHECK: @second
// MARKED: @first
// MARKED: ;next
// MARKED: @second
llvm.func @first()

// -----

llvm.func @second()
