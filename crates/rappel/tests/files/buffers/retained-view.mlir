// RUN: rappel run %s | FileCheck %s

// A view that starts within a buffer retains it.
func.func @main() {
  %true = arith.constant true
  %c16 = arith.constant 16 : index
  %bytes = memref.alloc() : memref<64xi8>
  %view = memref.view %bytes[%c16][] : memref<64xi8> to memref<8xf32>
  %owns = bufferization.dealloc (%bytes : memref<64xi8>) if (%true) retain (%view : memref<8xf32>)
  // CHECK: 1
  vector.print %owns : i1
  bufferization.dealloc (%bytes : memref<64xi8>) if (%owns)
  return
}
