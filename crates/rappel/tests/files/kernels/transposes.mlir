// RUN: rappel run %s > %t
// RUN: rappel run %s -O2 --backend rappel | diff - %t
// RUN: rappel run %s -O2 --backend rappel --cpu generic | diff - %t

// Each element counts with a weight for its place.
func.func @show(%t: tensor<?x?xi64>) attributes {no_inline} {
  %zero = arith.constant dense<0> : tensor<i64>
  %sum = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> ()>], iterator_types = ["reduction", "reduction"]}
      ins(%t : tensor<?x?xi64>) outs(%zero : tensor<i64>) {
  ^bb0(%element: i64, %so_far: i64):
    %factor = arith.constant 1000003 : i64
    %shifted = arith.muli %so_far, %factor : i64
    %next = arith.addi %shifted, %element : i64
    linalg.yield %next : i64
  } -> tensor<i64>
  %total = tensor.extract %sum[] : tensor<i64>
  vector.print %total : i64
  return
}

func.func @numbered(%rows: index, %columns: index) -> tensor<?x?xi32> attributes {no_inline} {
  %t = tensor.generate %rows, %columns {
  ^bb0(%i: index, %j: index):
    %place = affine.apply affine_map<(i, j) -> (i * 100 + j)>(%i, %j)
    %element = arith.index_cast %place : index to i32
    tensor.yield %element : i32
  } : tensor<?x?xi32>
  return %t : tensor<?x?xi32>
}

func.func @copied(%x: tensor<?x?xi32>, %room: tensor<?x?xi32>) -> tensor<?x?xi32> attributes {no_inline} {
  %turned = linalg.transpose ins(%x : tensor<?x?xi32>) outs(%room : tensor<?x?xi32>) permutation = [1, 0]
  return %turned : tensor<?x?xi32>
}

func.func @case(%rows: index, %columns: index) attributes {no_inline} {
  %x = call @numbered(%rows, %columns) : (index, index) -> tensor<?x?xi32>
  %y = call @numbered(%columns, %rows) : (index, index) -> tensor<?x?xi32>
  %copy = call @copied(%x, %y) : (tensor<?x?xi32>, tensor<?x?xi32>) -> tensor<?x?xi32>
  %wide = arith.extsi %copy : tensor<?x?xi32> to tensor<?x?xi64>
  call @show(%wide) : (tensor<?x?xi64>) -> ()

  // One operand lies across the others.
  %turned = linalg.transpose ins(%x : tensor<?x?xi32>) outs(%y : tensor<?x?xi32>) permutation = [1, 0]
  %product = arith.muli %y, %turned : tensor<?x?xi32>
  %mixed = arith.extsi %product : tensor<?x?xi32> to tensor<?x?xi64>
  call @show(%mixed) : (tensor<?x?xi64>) -> ()

  // The result lies across its operands.
  %room = tensor.empty(%rows, %columns) : tensor<?x?xi64>
  %both = arith.addi %wide, %mixed : tensor<?x?xi64>
  %back = linalg.transpose ins(%both : tensor<?x?xi64>) outs(%room : tensor<?x?xi64>) permutation = [1, 0]
  call @show(%back) : (tensor<?x?xi64>) -> ()
  return
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %c32 = arith.constant 32 : index
  %c45 = arith.constant 45 : index
  %c70 = arith.constant 70 : index
  call @case(%c45, %c70) : (index, index) -> ()
  call @case(%c32, %c3) : (index, index) -> ()
  call @case(%c0, %c45) : (index, index) -> ()
  return
}
