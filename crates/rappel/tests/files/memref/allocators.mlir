// RUN: rappel opt %s --finalize-memref-to-llvm=use-aligned-alloc | FileCheck %s
// RUN: rappel opt %s --finalize-memref-to-llvm=use-generic-functions --convert-func-to-llvm | FileCheck %s --check-prefix=GENERIC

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

// The option is about buffers. A caller gives a returned descriptor to C's `free`.
// GENERIC: llvm.call @malloc
func.func @returns_unranked(%m: memref<*xf32>) -> memref<*xf32> {
  return %m : memref<*xf32>
}
