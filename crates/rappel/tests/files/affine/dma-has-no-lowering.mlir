// RUN: rappel compile %s --verify-diagnostics

func.func @f(%tag: memref<1xi32>, %n: index) {
  // expected-error @+1 {{LLVM IR has no DMA transfers}}
  affine.dma_wait %tag[0], %n : memref<1xi32>
  return
}
