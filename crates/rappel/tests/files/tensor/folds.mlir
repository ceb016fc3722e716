// RUN: rappel opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: @sizes
// CHECK: return %arg0, %c4, %arg0, %c2
func.func @sizes(%n: index, %x: f32) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %empty = tensor.empty(%n) : tensor<?x4xf32>
  %updated = tensor.insert %x into %empty[%c0, %c0] : tensor<?x4xf32>
  %vague = tensor.cast %updated : tensor<?x4xf32> to tensor<*xf32>
  %row = tensor.extract_slice %empty[0, 0] [%n, 1] [1, 1] : tensor<?x4xf32> to tensor<?xf32>
  %a = tensor.dim %vague, %c0 : tensor<*xf32>
  %b = tensor.dim %vague, %c1 : tensor<*xf32>
  %c = tensor.dim %row, %c0 : tensor<?xf32>
  %d = tensor.rank %vague : tensor<*xf32>
  return %a, %b, %c, %d : index, index, index, index
}

// CHECK-LABEL: @elements
// CHECK: %[[OTHER:.*]] = tensor.extract %inserted
// CHECK: return %c3_i32, %arg0, %arg1, %arg0, %[[OTHER]]
func.func @elements(%x: i32, %y: i32, %i: index, %t: tensor<4xi32>) -> (i32, i32, i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %flat = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi32>
  %square = tensor.expand_shape %flat [[0, 1]] output_shape [2, 2] : tensor<4xi32> into tensor<2x2xi32>
  %splat = tensor.splat %x : tensor<4xi32>
  %pair = tensor.from_elements %x, %y : tensor<2xi32>
  %updated = tensor.insert %x into %t[%i] : tensor<4xi32>
  %a = tensor.extract %square[%c1, %c0] : tensor<2x2xi32>
  %b = tensor.extract %splat[%i] : tensor<4xi32>
  %c = tensor.extract %pair[%c1] : tensor<2xi32>
  %d = tensor.extract %updated[%i] : tensor<4xi32>
  %e = tensor.extract %updated[%c0] : tensor<4xi32>
  return %a, %b, %c, %d, %e : i32, i32, i32, i32, i32
}

// CHECK-LABEL: @slices
// CHECK-NEXT: return %arg0, %arg0, %arg1
func.func @slices(%t: tensor<4xi32>, %part: tensor<2xi32>, %i: index) -> (tensor<4xi32>, tensor<4xi32>, tensor<2xi32>) {
  %whole = tensor.extract_slice %t[0] [4] [1] : tensor<4xi32> to tensor<4xi32>
  %taken = tensor.extract_slice %t[%i] [2] [1] : tensor<4xi32> to tensor<2xi32>
  %back = tensor.insert_slice %taken into %t[%i] [2] [1] : tensor<2xi32> into tensor<4xi32>
  %put = tensor.insert_slice %part into %t[%i] [2] [1] : tensor<2xi32> into tensor<4xi32>
  %again = tensor.extract_slice %put[%i] [2] [1] : tensor<4xi32> to tensor<2xi32>
  return %whole, %back, %again : tensor<4xi32>, tensor<4xi32>, tensor<2xi32>
}

// CHECK-LABEL: @reshapes
// CHECK: %[[OTHER:.*]] = tensor.expand_shape
// CHECK: return %arg0, %[[OTHER]]
func.func @reshapes(%a: tensor<?x2xi32>, %b: tensor<?x?xi32>, %n: index) -> (tensor<?x2xi32>, tensor<?x?xi32>) {
  %flat_a = tensor.collapse_shape %a [[0, 1]] : tensor<?x2xi32> into tensor<?xi32>
  %same = tensor.expand_shape %flat_a [[0, 1]] output_shape [%n, 2] : tensor<?xi32> into tensor<?x2xi32>
  %flat_b = tensor.collapse_shape %b [[0, 1]] : tensor<?x?xi32> into tensor<?xi32>
  %other = tensor.expand_shape %flat_b [[0, 1]] output_shape [%n, %n] : tensor<?xi32> into tensor<?x?xi32>
  return %same, %other : tensor<?x2xi32>, tensor<?x?xi32>
}

// CHECK-LABEL: @buffers
// CHECK-NOT: bufferization.dealloc
// CHECK: %[[AFTER:.*]] = bufferization.to_tensor
// CHECK: return %arg0, %[[AFTER]], %false
func.func @buffers(%t: tensor<i32>, %x: i32) -> (tensor<i32>, tensor<i32>, i1) {
  %no = arith.constant false
  %m = bufferization.to_buffer %t : tensor<i32> to memref<i32>
  %before = bufferization.to_tensor %m : memref<i32> to tensor<i32>
  memref.store %x, %m[] : memref<i32>
  %owns = bufferization.dealloc (%m : memref<i32>) if (%no) retain (%m : memref<i32>)
  %after = bufferization.to_tensor %m : memref<i32> to tensor<i32>
  return %before, %after, %owns : tensor<i32>, tensor<i32>, i1
}
