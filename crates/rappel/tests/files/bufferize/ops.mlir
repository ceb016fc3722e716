// RUN: rappel run %s | FileCheck %s

!t = tensor<4xi32>

ml_program.global private mutable @state(dense<[1, 2, 3, 4]> : !t) : !t
ml_program.global private @fixed(dense<7> : !t) : tensor<?xi32>
ml_program.global private mutable @steps(5 : i32) : i32

ml_program.subgraph private @unordered() -> !t {
  %b = arith.addi %a, %a : !t
  %a, %token = ml_program.global_load_graph @state ordering(() -> !ml_program.token) : !t
  ml_program.output %b : !t
}

func.func private @show(%t: !t) {
  %c0 = arith.constant 0 : index
  %pad = arith.constant 0 : i32
  %v = vector.transfer_read %t[%c0], %pad : !t, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}

func.func private @square(%t: tensor<*xi32>) -> tensor<*xi32> {
  %r = arith.muli %t, %t : tensor<*xi32>
  return %r : tensor<*xi32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %nine = arith.constant 9 : i32
  %grid = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi32>
  %pair = tensor.from_elements %nine, %nine : tensor<2xi32>

  // CHECK: ( 2, 3, 5, 6 )
  %gaps = tensor.extract_slice %grid[0, 1] [2, 2] [1, 1] : tensor<2x3xi32> to tensor<2x2xi32>
  %flat = tensor.collapse_shape %gaps [[0, 1]] : tensor<2x2xi32> into !t
  call @show(%flat) : (!t) -> ()

  // CHECK-NEXT: ( 4, 9, 25, 36 )
  %any = tensor.cast %gaps : tensor<2x2xi32> to tensor<*xi32>
  %squares = call @square(%any) : (tensor<*xi32>) -> tensor<*xi32>
  %length = arith.constant dense<4> : tensor<1xindex>
  %row = tensor.reshape %squares(%length) : (tensor<*xi32>, tensor<1xindex>) -> !t
  call @show(%row) : (!t) -> ()

  // CHECK-NEXT: ( 3, 6, 9, 9 )
  %column = tensor.extract_slice %grid[0, 2] [2, 1] [1, 1] : tensor<2x3xi32> to tensor<2xi32>
  %nothing = tensor.empty() : tensor<0xi32>
  %joined = tensor.concat dim(0) %column, %nothing, %pair : (tensor<2xi32>, tensor<0xi32>, tensor<2xi32>) -> !t
  call @show(%joined) : (!t) -> ()

  // The region runs for the padding alone.
  // CHECK-NEXT: 0
  // CHECK-NEXT: 3
  // CHECK-NEXT: ( 9, 3, 6, 9 )
  %padded = tensor.pad %column low[1] high[1] {
  ^bb0(%i: index):
    vector.print %i : index
    tensor.yield %nine : i32
  } : tensor<2xi32> to !t
  call @show(%padded) : (!t) -> ()

  // CHECK-NEXT: ( 6, 1, 5, 3 )
  %places = arith.constant dense<[[1, 2], [0, 0], [1, 1], [0, 2]]> : tensor<4x2xi8>
  %picked = tensor.gather %grid[%places] gather_dims([0, 1]) : (tensor<2x3xi32>, tensor<4x2xi8>) -> !t
  call @show(%picked) : (!t) -> ()

  // CHECK-NEXT: ( 6, 9, 5, 9 )
  %odd = arith.constant dense<[[3], [1]]> : tensor<2x1xindex>
  %scattered = tensor.scatter %pair into %picked[%odd] scatter_dims([0]) unique : (tensor<2xi32>, !t, tensor<2x1xindex>) -> !t
  call @show(%scattered) : (!t) -> ()

  // CHECK-NEXT: ( 1065353216, 1065353216, 1065353216, 1065353216 )
  %ones = arith.constant dense<1.0> : tensor<4xf32>
  %unsigned = tensor.bitcast %ones : tensor<4xf32> to tensor<4xui32>
  %bits = tensor.bitcast %unsigned : tensor<4xui32> to !t
  call @show(%bits) : (!t) -> ()

  // CHECK-NEXT: ( 0, 0, 5, 6 )
  %mask = vector.constant_mask [2] : vector<4xi1>
  %zeros = arith.constant dense<0> : vector<4xi32>
  %masked = vector.mask %mask { vector.transfer_write %zeros, %flat[%c0] : vector<4xi32>, !t } : vector<4xi1> -> !t
  call @show(%masked) : (!t) -> ()

  // A load keeps its elements past a store.
  // CHECK-NEXT: ( 1, 2, 3, 4 )
  // CHECK-NEXT: ( 2, 3, 5, 6 )
  // CHECK-NEXT: 7
  // CHECK-NEXT: 5
  %before = ml_program.global_load @state : !t
  ml_program.global_store @state = %flat : !t
  %after = ml_program.global_load @state : !t
  call @show(%before) : (!t) -> ()
  call @show(%after) : (!t) -> ()
  %fixed = ml_program.global_load_const @fixed : tensor<?xi32>
  %seven = tensor.extract %fixed[%c1] : tensor<?xi32>
  vector.print %seven : i32
  %steps = ml_program.global_load @steps : i32
  vector.print %steps : i32

  // Neither a write to a tensor's buffer, nor one to a buffer's tensor, shows in the other.
  // CHECK-NEXT: ( 9, 3, 5, 6 )
  // CHECK-NEXT: ( 2, 3, 5, 6 )
  %buffer = bufferization.to_buffer %flat : !t to memref<4xi32>
  memref.store %nine, %buffer[%c0] : memref<4xi32>
  %snapshot = bufferization.to_tensor %buffer : memref<4xi32> to !t
  memref.store %nine, %buffer[%c1] : memref<4xi32>
  call @show(%snapshot) : (!t) -> ()
  call @show(%flat) : (!t) -> ()

  // CHECK-NEXT: 3
  %large = arith.constant dense<3> : tensor<100000xi32>
  %three = tensor.extract %large[%c1] : tensor<100000xi32>
  vector.print %three : i32

  // CHECK-NEXT: 9
  %clone = bufferization.clone %buffer : memref<4xi32> to memref<4xi32>
  %copied = memref.load %clone[%c1] : memref<4xi32>
  vector.print %copied : i32
  memref.dealloc %clone : memref<4xi32>
  return
}
