// A shared library has its own runtime, and may leave a function to the program that loads it.
// RUN: rappel compile %s -o %t.so && cc %S/library.c %t.so -o %t && %t | FileCheck %s
// RUN: rappel compile %s --index-bitwidth 16 -o %t.so.1 && cc %S/library.c %t.so.1 -o %t && %t | FileCheck %s

// The runtime can also be written out.
// RUN: rappel compile %s -o %t.o && rappel runtime -o %t.a && cc %S/library.c %t.o %t.a -o %t && %t | FileCheck %s
// CHECK: 42

// RUN: not rappel compile %s -o %t 2>&1 | FileCheck %s --check-prefix=PROGRAM
// PROGRAM: error: a program needs a function `@main`

func.func private @half() -> i32

func.func @show() {
  %half = call @half() : () -> i32
  %whole = arith.addi %half, %half : i32
  vector.print %whole : i32
  return
}
