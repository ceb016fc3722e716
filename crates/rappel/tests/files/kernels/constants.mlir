// RUN: rappel run %s > %t
// RUN: rappel run %s -O2 --backend rappel --remarks 2> %t.remarks | diff - %t
// RUN: FileCheck %s < %t.remarks

// What is worked out while compiling has the bits that it would have at run time.
// CHECK-NOT: a kernel
// CHECK: worked out while compiling
// CHECK-NOT: a kernel

func.func @show(%t: tensor<8xf32>) attributes {no_inline} {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %all = vector.transfer_read %t[%c0], %zero : tensor<8xf32>, vector<8xf32>
  %bits = arith.bitcast %all : vector<8xf32> to vector<8xi32>
  vector.print %bits : vector<8xi32>
  return
}

func.func @main() {
  %halves = arith.constant dense<[0x0001, 0x83FF, 0x7C00, 0xFC00, 0x7BFF, 0x8000, 1.5, 0.1]> : tensor<8xf16>
  %widened = arith.extf %halves : tensor<8xf16> to tensor<8xf32>
  call @show(%widened) : (tensor<8xf32>) -> ()

  %x = arith.constant dense<[0.1, 3.0, 1.0e-40, 1.0e38, 7.0, 0.0, 2.5, 11.0]> : tensor<8xf32>
  %root = math.rsqrt %x : tensor<8xf32>
  %three = arith.constant dense<3.0> : tensor<8xf32>
  %third = arith.divf %root, %three : tensor<8xf32>
  call @show(%third) : (tensor<8xf32>) -> ()

  %bytes = arith.constant dense<[[-128, 127, -1], [5, 0, 64]]> : tensor<2x3xi8>
  %minus = arith.constant -7 : i8
  %padded = tensor.pad %bytes low[0, 1] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %minus : i8
  } : tensor<2x3xi8> to tensor<2x4xi8>
  %room = tensor.empty() : tensor<4x2xi8>
  %turned = linalg.transpose ins(%padded : tensor<2x4xi8>) outs(%room : tensor<4x2xi8>) permutation = [1, 0]
  %row = tensor.collapse_shape %turned [[0, 1]] : tensor<4x2xi8> into tensor<8xi8>
  %wrapped = arith.addi %row, %row : tensor<8xi8>
  %signed = arith.extsi %wrapped : tensor<8xi8> to tensor<8xi32>
  %unsigned = arith.extui %row : tensor<8xi8> to tensor<8xi32>
  %product = arith.muli %signed, %unsigned : tensor<8xi32>
  %floats = arith.sitofp %product : tensor<8xi32> to tensor<8xf32>
  call @show(%floats) : (tensor<8xf32>) -> ()
  return
}
