// RUN: rappel run %s | FileCheck %s
// RUN: rappel opt %s --convert-elementwise-to-linalg --linalg-decompose-ops --linalg-generalize-named-ops --linalg-fuse-elementwise-ops \
// RUN:   | rappel run - | FileCheck %s

func.func @show(%a: tensor<2x3xf32>) {
  %c0 = arith.constant 0 : index
  %nothing = arith.constant 0.0 : f32
  %v = vector.transfer_read %a[%c0, %c0], %nothing {in_bounds = [true, true]} : tensor<2x3xf32>, vector<2x3xf32>
  vector.print %v : vector<2x3xf32>
  return
}

func.func @packing(%size: index) {
  %a = arith.constant dense<[[1.0, 2.0, 3.0], [4.0, 5.0, 6.0]]> : tensor<2x3xf32>
  %pad = arith.constant 9.0 : f32
  %c0 = arith.constant 0 : index
  %room = tensor.empty(%size) : tensor<2x2x?xf32>
  %tiles = linalg.pack %a padding_value(%pad : f32) outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [%size]
      into %room : tensor<2x3xf32> -> tensor<2x2x?xf32>
  %all = vector.transfer_read %tiles[%c0, %c0, %c0], %pad : tensor<2x2x?xf32>, vector<2x2x2xf32>
  // CHECK: ( ( ( 1, 2 ), ( 4, 5 ) ), ( ( 3, 9 ), ( 6, 9 ) ) )
  vector.print %all : vector<2x2x2xf32>
  %negated = arith.negf %tiles : tensor<2x2x?xf32>
  %back = linalg.unpack %negated outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [%size]
      into %a : tensor<2x2x?xf32> -> tensor<2x3xf32>
  // CHECK: ( ( -1, -2, -3 ), ( -4, -5, -6 ) )
  call @show(%back) : (tensor<2x3xf32>) -> ()
  return
}

func.func @softmax() {
  %a = arith.constant dense<[[900.0, 900.0, 0.0], [-900.0, 0.0, -900.0]]> : tensor<2x3xf32>
  %0 = linalg.softmax dimension(1) ins(%a : tensor<2x3xf32>) outs(%a : tensor<2x3xf32>) -> tensor<2x3xf32>
  // CHECK: ( ( 0.5, 0.5, 0 ), ( 0, 1, 0 ) )
  call @show(%0) : (tensor<2x3xf32>) -> ()
  return
}

func.func @main() {
  %c2 = arith.constant 2 : index
  call @packing(%c2) : (index) -> ()
  call @softmax() : () -> ()
  return
}
