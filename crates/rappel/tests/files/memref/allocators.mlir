// RUN: rappel opt %s --finalize-memref-to-llvm=use-aligned-alloc | FileCheck %s
// RUN: rappel opt %s --finalize-memref-to-llvm=use-generic-functions | FileCheck %s --check-prefix=GENERIC

// `aligned_alloc` wants a multiple of the alignment.
// CHECK-DAG: %[[ALIGNMENT:.*]] = llvm.mlir.constant(64 :
// CHECK-DAG: %[[SIZE:.*]] = llvm.mlir.constant(128 :
// CHECK: llvm.call @aligned_alloc(%[[ALIGNMENT]], %[[SIZE]])
// CHECK: llvm.call @free
// GENERIC: llvm.call @_mlir_memref_to_llvm_alloc
// GENERIC: llvm.call @_mlir_memref_to_llvm_free
func.func @f() {
  %m = memref.alloc() {alignment = 64} : memref<17xf32>
  memref.dealloc %m : memref<17xf32>
  return
}
