// RUN: rappel run %s | FileCheck %s

memref.global constant @one : memref<1xf32> = dense<1.0>
memref.global constant @two : memref<1xf32> = dense<2.0>

func.func @main() {
  %one = memref.get_global @one : memref<1xf32>
  %two = memref.get_global @two : memref<1xf32>
  %false = arith.constant false
  %chosen = arith.select %false, %one, %two : memref<1xf32>
  %bits = arith.bitcast %chosen : memref<1xf32> to memref<1xi32>
  %first = arith.constant 0 : index
  %value = memref.load %bits[%first] : memref<1xi32>
  // CHECK: 1073741824
  vector.print %value : i32
  return
}
