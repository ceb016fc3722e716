// RUN: rappel compile %s -o %t.o && cc %S/c-wrappers.c %t.o -o %t && %t | FileCheck %s

// CHECK: 2 of 3: 30

func.func private @last(memref<?xi32>) -> (i32, index) attributes {llvm.emit_c_interface}

func.func @ask_c(%m: memref<?xi32>) -> (memref<?xi32>, i32, index) attributes {llvm.emit_c_interface} {
  %value, %position = call @last(%m) : (memref<?xi32>) -> (i32, index)
  return %m, %value, %position : memref<?xi32>, i32, index
}
