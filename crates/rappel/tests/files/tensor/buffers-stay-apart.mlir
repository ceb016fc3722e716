// RUN: rappel opt %s --cse | rappel run - | FileCheck %s

// A store to one buffer of a tensor does not show in the next.
// CHECK: 1
func.func @f(%x: i32, %y: i32) {
  %t = tensor.from_elements %x : tensor<i32>
  %a = bufferization.to_buffer %t : tensor<i32> to memref<i32>
  memref.store %y, %a[] : memref<i32>
  %b = bufferization.to_buffer %t : tensor<i32> to memref<i32>
  %v = memref.load %b[] : memref<i32>
  vector.print %v : i32
  return
}

func.func @main() {
  %x = arith.constant 1 : i32
  %y = arith.constant 2 : i32
  call @f(%x, %y) : (i32, i32) -> ()
  return
}
