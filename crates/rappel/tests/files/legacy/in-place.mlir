// A file that cannot be upgraded is left alone, and the others are still done.
// RUN: cp %s %t.old && cp %S/errors.mlir %t.bad && cp %S/another-meaning.mlir %t.current
// RUN: not rappel upgrade --in-place %t.bad %t.old %t.current
// RUN: cmp %S/errors.mlir %t.bad && cmp %S/another-meaning.mlir %t.current
// RUN: FileCheck %s --match-full-lines < %t.old

// CHECK: func.func private @f()
func @f()
