// RUN: rappel compile %s -O2 --target x86_64-linux-gnu --cpu x86-64-v3 --emit mlir --remarks -o %t 2>&1 | FileCheck %s
// RUN: FileCheck %s --check-prefix=CODE < %t

// CHECK: remark: this is worked out while compiling
// CHECK: remark: 3 ops are fused here into a kernel with tiles of 6 by 16, for which one operand is packed while compiling
// CODE-LABEL: llvm.func @layer(
// CODE-NOT: @rappel.map
// CODE: llvm.call @[[LAYER:rappel.contraction.[0-9a-f]+]](
// CODE-NOT: llvm.call @rappel.map
// CODE: llvm.return
func.func @layer(%x: tensor<40x2xf32>, %bias: tensor<16xf32>) -> tensor<40x16xf32> {
  %stored = arith.constant dense<[[1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0], [1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0],
                                  [1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 8.0], [1.0, 2.0], [3.0, 4.0], [5.0, 6.0], [7.0, 9.0]]> : tensor<16x2xf32>
  %scaled = arith.mulf %stored, %stored : tensor<16x2xf32>
  %room = tensor.empty() : tensor<2x16xf32>
  %weights = linalg.transpose ins(%scaled : tensor<16x2xf32>) outs(%room : tensor<2x16xf32>) permutation = [1, 0]
  %zeros = arith.constant dense<0.0> : tensor<40x16xf32>
  %product = linalg.matmul ins(%x, %weights : tensor<40x2xf32>, tensor<2x16xf32>) outs(%zeros : tensor<40x16xf32>) -> tensor<40x16xf32>
  %wide = linalg.broadcast ins(%bias : tensor<16xf32>) outs(%zeros : tensor<40x16xf32>) dimensions = [0]
  %sum = arith.addf %product, %wide : tensor<40x16xf32>
  %result = func.call @activate(%sum) : (tensor<40x16xf32>) -> tensor<40x16xf32>
  return %result : tensor<40x16xf32>
}

// CODE-LABEL: llvm.func @activate(
func.func @activate(%x: tensor<40x16xf32>) -> tensor<40x16xf32> {
  %y = math.tanh %x : tensor<40x16xf32>
  return %y : tensor<40x16xf32>
}

// Two temporaries share an allocation, the result has another, and the layers share their code.
// CHECK: remark: this is a kernel with tiles of 6 by 16, for which one operand is packed at run time
// CODE-LABEL: llvm.func @layers(
// CODE: llvm.call @rappel.checked.malloc
// CODE: llvm.call @rappel.checked.malloc
// CODE: llvm.call @[[SAME:rappel.contraction.[0-9a-f]+]](
// CODE-NOT: malloc
// CODE: llvm.call @[[SAME]](
// CODE: llvm.call @rappel.checked.malloc
// CODE: llvm.call @[[SAME]](
// CODE-NOT: malloc
// CODE: llvm.return
func.func @layers(%x: tensor<32x32xf32>) -> tensor<32x32xf32> {
  %zeros = arith.constant dense<0.0> : tensor<32x32xf32>
  %a = linalg.matmul ins(%x, %x : tensor<32x32xf32>, tensor<32x32xf32>) outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  %b = linalg.matmul ins(%a, %a : tensor<32x32xf32>, tensor<32x32xf32>) outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  %c = linalg.matmul ins(%b, %b : tensor<32x32xf32>, tensor<32x32xf32>) outs(%zeros : tensor<32x32xf32>) -> tensor<32x32xf32>
  return %c : tensor<32x32xf32>
}

// CHECK: remark: an earlier op is not fused with this one
// CHECK: remark: 2 ops are fused here into a kernel with vectors of 8 along its reduction
// CODE-LABEL: llvm.func @softmax(
func.func @softmax(%x: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %y = linalg.softmax dimension(1) ins(%x : tensor<?x?xf32>) outs(%x : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %y : tensor<?x?xf32>
}

// CHECK: remark: this is a kernel that transposes blocks in registers
func.func @transpose(%x: tensor<50x70xf32>) -> tensor<70x50xf32> {
  %room = tensor.empty() : tensor<70x50xf32>
  %y = linalg.transpose ins(%x : tensor<50x70xf32>) outs(%room : tensor<70x50xf32>) permutation = [1, 0]
  return %y : tensor<70x50xf32>
}

// CHECK: remark: this is a kernel with no vectors, since its reduction must keep its order
func.func @ordered(%x: tensor<64xf32>, %start: tensor<f32>) -> tensor<f32> {
  %y = linalg.reduce { arith.mulf } ins(%x : tensor<64xf32>) outs(%start : tensor<f32>) dimensions = [0]
  return %y : tensor<f32>
}

// CHECK: remark: this stays plain loops, since its body has an op other than arithmetic on plain numbers
// CHECK-NOT: stays plain loops
func.func @calls(%x: tensor<64xf32>) -> tensor<64xf32> {
  %y = linalg.map ins(%x : tensor<64xf32>) outs(%x : tensor<64xf32>) (%element: f32, %old: f32) {
    %new = func.call @unknown(%element) : (f32) -> f32
    linalg.yield %new : f32
  }
  return %y : tensor<64xf32>
}

func.func private @unknown(f32) -> f32

// CODE-NOT: llvm.intr.exp
// CODE-NOT: tanh
