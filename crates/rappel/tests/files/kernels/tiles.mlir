// RUN: rappel compile %s -O1 --target x86_64-linux-gnu --emit mlir | FileCheck %s --check-prefix=SSE
// RUN: rappel compile %s -O1 --target x86_64-linux-gnu --cpu x86-64-v3 --emit mlir | FileCheck %s --check-prefix=AVX
// RUN: rappel compile %s -O1 --target x86_64-linux-gnu --cpu x86-64-v3 --strict-float --emit mlir | FileCheck %s --check-prefix=STRICT
// RUN: rappel compile %s -O1 --target x86_64-linux-gnu --cpu x86-64-v4 --mattr=-avx512f --emit mlir | FileCheck %s --check-prefix=AVX
// RUN: rappel compile %s -O1 --target aarch64-linux-gnu --emit mlir | FileCheck %s --check-prefix=NEON
// RUN: rappel compile %s -O1 --target riscv64-linux-gnu --emit mlir | FileCheck %s --check-prefix=LOOPS
// RUN: rappel compile %s -O1 --target x86_64-linux-gnu --index-bitwidth 32 --emit mlir | FileCheck %s --check-prefix=LOOPS
// RUN: rappel compile %s --target x86_64-linux-gnu --emit mlir | FileCheck %s --check-prefix=LOOPS

// SSE: llvm.func internal @rappel.tile.f32.6x8
// SSE-NOT: llvm.intr.fma
// AVX: llvm.func internal @rappel.tile.f32.6x16
// AVX: llvm.intr.fma{{.*}} vector<8xf32>
// STRICT: llvm.func internal @rappel.tile.f32.6x16
// STRICT-NOT: llvm.intr.fma
// NEON: llvm.func internal @rappel.tile.f32.6x16
// NEON: llvm.intr.fma{{.*}} vector<4xf32>
// STRICT: llvm.intr.pow
// LOOPS: llvm.func @product
// LOOPS-NOT: @rappel.tile
func.func @product(%a: memref<192x192xf32>, %b: memref<192x192xf32>, %c: memref<192x192xf32>) {
  linalg.matmul ins(%a, %b : memref<192x192xf32>, memref<192x192xf32>) outs(%c : memref<192x192xf32>)
  return
}

func.func @square(%x: tensor<64xf32>) -> tensor<64xf32> {
  %twos = arith.constant dense<2.0> : tensor<64xf32>
  %y = math.powf %x, %twos : tensor<64xf32>
  return %y : tensor<64xf32>
}
