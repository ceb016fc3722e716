// RUN: rappel run %s -O2 --backend rappel | FileCheck %s
// RUN: rappel compile %s -O2 --target x86_64-linux-gnu --emit mlir --remarks -o %t 2>&1 | FileCheck %s --check-prefix=REMARK
// RUN: FileCheck %s --check-prefix=CODE < %t

// A sum of no terms reads nothing, so `%at` may be anything.
func.func @no_terms(%x: tensor<?xf32>, %at: index) -> f32 attributes {no_inline} {
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce ins(%x : tensor<?xf32>) outs(%zero : tensor<f32>) dimensions = [0] (%element: f32, %so_far: f32) {
    %scale = tensor.extract %x[%at] : tensor<?xf32>
    %term = arith.mulf %element, %scale : f32
    %next = arith.addf %so_far, %term : f32
    linalg.yield %next : f32
  }
  %total = tensor.extract %sum[] : tensor<f32>
  return %total : f32
}

func.func @narrow_sizes(%x: tensor<6xf32>, %rows: i32, %columns: i32) -> f32 attributes {no_inline} {
  %c1 = arith.constant 1 : index
  %shape = tensor.from_elements %rows, %columns : tensor<2xi32>
  %matrix = tensor.reshape %x(%shape) : (tensor<6xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  %twice = arith.addf %matrix, %matrix : tensor<?x?xf32>
  %element = tensor.extract %twice[%c1, %c1] : tensor<?x?xf32>
  return %element : f32
}

// Its result is a copy, which it would not be if it were inlined.
// REMARK: is copied
func.func @snapshot(%buffer: memref<f32>) -> tensor<f32> {
  %tensor = bufferization.to_tensor %buffer restrict : memref<f32> to tensor<f32>
  return %tensor : tensor<f32>
}

// The row is set aside before the matrix changes, so that the matrix need not be.
// REMARK-NOT: is copied
func.func @read_after_update(%x: tensor<64x64xf32>, %i: index, %value: f32) -> (tensor<64x64xf32>, tensor<64xf32>) {
  %matrix = arith.addf %x, %x : tensor<64x64xf32>
  %slice = tensor.extract_slice %matrix[%i, 0] [1, 64] [1, 1] : tensor<64x64xf32> to tensor<64xf32>
  %room = tensor.empty() : tensor<64xf32>
  %row = linalg.copy ins(%slice : tensor<64xf32>) outs(%room : tensor<64xf32>) -> tensor<64xf32>
  %changed = tensor.insert %value into %matrix[%i, %i] : tensor<64x64xf32>
  %square = arith.mulf %row, %row : tensor<64xf32>
  return %changed, %square : tensor<64x64xf32>, tensor<64xf32>
}

// No temporary is held while the function calls itself.
// CODE-LABEL: llvm.func @recursion(
// CODE: llvm.call @free
// CODE: llvm.call @recursion
// CODE: llvm.call @rappel.checked.malloc
// CODE: llvm.return
func.func @recursion(%x: tensor<32x32xf32>) -> f32 {
  %c0 = arith.constant 0 : index
  %a = linalg.matmul ins(%x, %x : tensor<32x32xf32>, tensor<32x32xf32>) outs(%x : tensor<32x32xf32>) -> tensor<32x32xf32>
  %before = tensor.extract %a[%c0, %c0] : tensor<32x32xf32>
  %inner = call @recursion(%x) : (tensor<32x32xf32>) -> f32
  %b = linalg.fill ins(%inner : f32) outs(%x : tensor<32x32xf32>) -> tensor<32x32xf32>
  %c = linalg.matmul ins(%x, %x : tensor<32x32xf32>, tensor<32x32xf32>) outs(%b : tensor<32x32xf32>) -> tensor<32x32xf32>
  %after = tensor.extract %c[%c0, %c0] : tensor<32x32xf32>
  %both = arith.addf %before, %after : f32
  return %both : f32
}

// CODE-LABEL: llvm.func @reordered(
// CODE-NOT: overflow<nsw> : vector
func.func @reordered(%x: tensor<1024xi32>, %start: tensor<i32>) -> tensor<i32> {
  %sum = linalg.reduce ins(%x : tensor<1024xi32>) outs(%start : tensor<i32>) dimensions = [0] (%element: i32, %so_far: i32) {
    %next = arith.addi %element, %so_far overflow<nsw> : i32
    linalg.yield %next : i32
  }
  return %sum : tensor<i32>
}

func.func @main() {
  %c0 = arith.constant 0 : index
  %far = arith.constant 1000000000000 : index
  %nothing = tensor.empty(%c0) : tensor<?xf32>
  %sum = call @no_terms(%nothing, %far) : (tensor<?xf32>, index) -> f32
  // CHECK: {{^}}0{{$}}
  vector.print %sum : f32

  %two = arith.constant 2 : i32
  %three = arith.constant 3 : i32
  %six = arith.constant dense<[1.0, 2.0, 3.0, 4.0, 5.0, 6.0]> : tensor<6xf32>
  %element = call @narrow_sizes(%six, %two, %three) : (tensor<6xf32>, i32, i32) -> f32
  // CHECK-NEXT: {{^}}10{{$}}
  vector.print %element : f32

  %buffer = memref.alloca() : memref<f32>
  memref.store %element, %buffer[] : memref<f32>
  %earlier = call @snapshot(%buffer) : (memref<f32>) -> tensor<f32>
  memref.store %sum, %buffer[] : memref<f32>
  %kept = tensor.extract %earlier[] : tensor<f32>
  // CHECK-NEXT: {{^}}10{{$}}
  vector.print %kept : f32
  return
}
