// REQUIRES: libomp
// RUN: rappel run %s -O2 --backend rappel > %t.alone
// RUN: OMP_NUM_THREADS=3 rappel run %s -O2 --backend rappel --openmp | diff - %t.alone
// RUN: OMP_NUM_THREADS=2 rappel run %s -O2 --backend rappel --openmp | diff - %t.alone
// RUN: rappel run %s > %t.loops
// RUN: OMP_NUM_THREADS=3 rappel run %s -O2 --backend rappel --openmp --strict-float | diff - %t.loops
// RUN: rappel compile %s -O2 --target x86_64-linux-gnu --openmp --emit mlir | FileCheck %s

// CHECK-LABEL: llvm.func @small(
// CHECK-NOT: .threads
// CHECK: llvm.return
func.func @small(%x: tensor<8x8xf32>) -> tensor<8x8xf32> {
  %y = math.exp %x : tensor<8x8xf32>
  return %y : tensor<8x8xf32>
}

// The sum's last bits depend on the order of every addition before it.
// CHECK-LABEL: llvm.func @main(
// CHECK: llvm.call @rappel.contraction.{{.*}}.threads
// CHECK: llvm.call @rappel.reduction.{{.*}}.threads
func.func @main() {
  %x = tensor.generate {
  ^bb0(%i: index, %j: index):
    %place = affine.apply affine_map<(i, j) -> ((i * 37 + j * 11) mod 101 - 50)>(%i, %j)
    %whole = arith.index_cast %place : index to i32
    %number = arith.sitofp %whole : i32 to f32
    %scale = arith.constant 0.013 : f32
    %element = arith.mulf %number, %scale : f32
    tensor.yield %element : f32
  } : tensor<200x200xf32>
  %product = linalg.matmul ins(%x, %x : tensor<200x200xf32>, tensor<200x200xf32>) outs(%x : tensor<200x200xf32>) -> tensor<200x200xf32>
  %bent = math.tanh %product : tensor<200x200xf32>
  %zero = arith.constant dense<0.0> : tensor<f32>
  %sum = linalg.reduce { arith.addf } ins(%bent : tensor<200x200xf32>) outs(%zero : tensor<f32>) dimensions = [0, 1]
  %total = tensor.extract %sum[] : tensor<f32>
  %bits = arith.bitcast %total : f32 to i32
  vector.print %bits : i32
  return
}
