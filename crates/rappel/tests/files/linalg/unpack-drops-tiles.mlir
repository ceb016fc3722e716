// RUN: rappel run %s --runtime-checks | FileCheck %s
// RUN: rappel run %s -O2 | FileCheck %s

// An unpack writes only its destination, however many tiles there are.
// CHECK: ( 7, 8, 3, 4 )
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
  %c2 = arith.constant 2 : index
  %tiles = arith.constant dense<[[7], [8], [9], [10]]> : tensor<4x1xi32>
  %part = tensor.extract_slice %t[0] [%c2] [1] : tensor<4xi32> to tensor<?xi32>
  %new = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [1] into %part : tensor<4x1xi32> -> tensor<?xi32>
  %all = tensor.insert_slice %new into %t[0] [%c2] [1] : tensor<?xi32> into tensor<4xi32>
  bufferization.materialize_in_destination %all in writable %m : (tensor<4xi32>, memref<4xi32>) -> ()
  call @show(%m) : (memref<4xi32>) -> ()
  return
}
