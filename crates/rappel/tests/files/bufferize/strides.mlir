// RUN: rappel compile %s --mlir-print-ir-after=prepare -o %t.ll 2>&1 | FileCheck %s --check-prefix=IR
// RUN: rappel run %s | FileCheck %s

// A public function takes any strides, and what it writes to a writable argument arrives there.
// IR: func.func @double(%{{.*}}: memref<2xi32, strided<[?], offset: ?>>)
func.func @double(%t: tensor<2xi32> {bufferization.writable = true}) {
  %sum = arith.addi %t, %t : tensor<2xi32>
  %same = bufferization.materialize_in_destination %sum in %t : (tensor<2xi32>, tensor<2xi32>) -> tensor<2xi32>
  return
}

memref.global "private" @numbers : memref<4xi32> = dense<[1, 2, 3, 4]>

func.func @main() {
  %c0 = arith.constant 0 : index
  %all = memref.get_global @numbers : memref<4xi32>
  %odd = memref.subview %all[1] [2] [2] : memref<4xi32> to memref<2xi32, strided<[2], offset: 1>>
  %t = bufferization.to_tensor %odd restrict writable : memref<2xi32, strided<[2], offset: 1>> to tensor<2xi32>
  call @double(%t) : (tensor<2xi32>) -> ()
  // CHECK: ( 1, 4, 3, 8 )
  %v = vector.load %all[%c0] : memref<4xi32>, vector<4xi32>
  vector.print %v : vector<4xi32>
  return
}
