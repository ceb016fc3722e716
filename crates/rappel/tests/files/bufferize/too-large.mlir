// RUN: not rappel run %s -e overflows | FileCheck %s
// RUN: not rappel run %s -e fails | FileCheck %s
// RUN: not rappel run %s -e wraps | FileCheck %s
// CHECK: error: there is no memory for a tensor of this size

func.func private @make(%rows: index, %columns: index) -> tensor<?x?xi32> {
  %x = arith.constant 1 : i32
  %t = tensor.splat %x[%rows, %columns] : tensor<?x?xi32>
  return %t : tensor<?x?xi32>
}

func.func @overflows() {
  %size = arith.constant 0x100000000 : index
  %t = call @make(%size, %size) : (index, index) -> tensor<?x?xi32>
  return
}

func.func @fails() {
  %size = arith.constant 0x20000000 : index
  %t = call @make(%size, %size) : (index, index) -> tensor<?x?xi32>
  return
}

func.func @wraps() {
  %most = arith.constant 0x7FFFFFFFFFFFFFFF : index
  %x = arith.constant 1 : i32
  %t = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %padded = tensor.pad %t low[%most] high[%most] {
  ^bb0(%i: index):
    tensor.yield %x : i32
  } : tensor<4xi32> to tensor<?xi32>
  %y = tensor.extract %padded[%most] : tensor<?xi32>
  vector.print %y : i32
  return
}
