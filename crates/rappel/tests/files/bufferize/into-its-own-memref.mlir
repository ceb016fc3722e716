// RUN: rappel run %s | FileCheck %s

// CHECK: ( 4, 3, 2, 1 )
memref.global "private" @numbers : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func private @show(%m: memref<4xi32>) {
  %c0 = arith.constant 0 : index
  %v = vector.load %m[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func @main() {
  %m = memref.get_global @numbers : memref<4xi32>
  %t = bufferization.to_tensor %m restrict writable : memref<4xi32> to tensor<4xi32>
  %back = tensor.extract_slice %t[3] [4] [-1] : tensor<4xi32> to tensor<4xi32>
  bufferization.materialize_in_destination %back in writable %m : (tensor<4xi32>, memref<4xi32>) -> ()
  call @show(%m) : (memref<4xi32>) -> ()
  return
}
