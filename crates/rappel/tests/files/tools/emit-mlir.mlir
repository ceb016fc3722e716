// RUN: rappel compile %s --split-input-file --verify-diagnostics --emit mlir | FileCheck %s
// This is the lowering that LLVM IR comes from: it has the same flags, and refuses the same ops.

// CHECK-LABEL: @bounded
// CHECK: llvm.mul {{.*}} overflow<nsw> :
func.func @bounded(%out: memref<index>) {
  affine.for %i = 0 to 100 {
    %scaled = affine.apply affine_map<(i) -> (i * 8)>(%i)
    affine.store %scaled, %out[] : memref<index>
  }
  return
}

// -----

func.func @has_no_lowering(%tag: memref<i32>, %n: index) {
  // expected-error @+1 {{no DMA engine}}
  memref.dma_wait %tag[], %n : memref<i32>
  return
}

// -----

func.func @leads_nowhere(%x: f32) -> i64 {
  // expected-error @+1 {{cast}}
  %y = builtin.unrealized_conversion_cast %x : f32 to i64
  return %y : i64
}
