// A network of two layers, for a batch of any size: softmax(relu(x · w1 + b1) · w2).
//
//   rappel run examples/model.mlir
//   rappel compile examples/model.mlir -o model.o

#each = affine_map<(row, column) -> (row, column)>
#column = affine_map<(row, column) -> (column)>

func.func @classify(%x: tensor<?x3xf32>) -> tensor<?x2xf32> attributes {llvm.emit_c_interface} {
  %w1 = arith.constant dense<[[1.0, 0.0, -1.0, 0.5], [0.0, 1.0, -1.0, 0.5], [0.5, -0.5, 0.0, 0.0]]> : tensor<3x4xf32>
  %b1 = arith.constant dense<[0.5, 0.5, 1.0, 0.5]> : tensor<4xf32>
  %w2 = arith.constant dense<[[1.0, 0.0], [0.0, 1.0], [1.0, -1.0], [0.0, 0.5]]> : tensor<4x2xf32>
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %batch = tensor.dim %x, %c0 : tensor<?x3xf32>

  %room1 = tensor.empty(%batch) : tensor<?x4xf32>
  %zeros1 = linalg.fill ins(%zero : f32) outs(%room1 : tensor<?x4xf32>) -> tensor<?x4xf32>
  %sums = linalg.matmul ins(%x, %w1 : tensor<?x3xf32>, tensor<3x4xf32>) outs(%zeros1 : tensor<?x4xf32>) -> tensor<?x4xf32>
  %hidden = linalg.generic {indexing_maps = [#column, #each], iterator_types = ["parallel", "parallel"]}
      ins(%b1 : tensor<4xf32>) outs(%sums : tensor<?x4xf32>) {
  ^bb0(%bias: f32, %sum: f32):
    %biased = arith.addf %sum, %bias : f32
    %active = arith.maximumf %biased, %zero : f32
    linalg.yield %active : f32
  } -> tensor<?x4xf32>

  %room2 = tensor.empty(%batch) : tensor<?x2xf32>
  %zeros2 = linalg.fill ins(%zero : f32) outs(%room2 : tensor<?x2xf32>) -> tensor<?x2xf32>
  %scores = linalg.matmul ins(%hidden, %w2 : tensor<?x4xf32>, tensor<4x2xf32>) outs(%zeros2 : tensor<?x2xf32>) -> tensor<?x2xf32>
  %odds = linalg.softmax dimension(1) ins(%scores : tensor<?x2xf32>) outs(%room2 : tensor<?x2xf32>) -> tensor<?x2xf32>
  return %odds : tensor<?x2xf32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %zero = arith.constant 0.0 : f32
  %sample = arith.constant dense<[[1.0, 2.0, 3.0]]> : tensor<1x3xf32>
  %batch = tensor.cast %sample : tensor<1x3xf32> to tensor<?x3xf32>
  %odds = call @classify(%batch) : (tensor<?x3xf32>) -> tensor<?x2xf32>
  %row = vector.transfer_read %odds[%c0, %c0], %zero : tensor<?x2xf32>, vector<2xf32>
  vector.print %row : vector<2xf32>
  return
}
