// RUN: rappel opt %s --convert-func-to-llvm | FileCheck %s --check-prefix=FUNC
// FUNC: llvm.func @f(%{{.*}}: !llvm.ptr, %{{.*}}: !llvm.ptr, %{{.*}}: i64,
// FUNC: builtin.unrealized_conversion_cast
// FUNC: memref.alloc
// RUN: rappel opt %s '--convert-func-to-llvm=index-bitwidth=32 use-bare-ptr-memref-call-conv' | FileCheck %s --check-prefix=BARE
// RUN: rappel opt %s -p 'builtin.module(convert-func-to-llvm{index-bitwidth=32 use-bare-ptr-memref-call-conv=1},convert-to-llvm)' \
// RUN:   | FileCheck %s --check-prefix=BARE
// BARE: llvm.func @f(%{{[^:]*}}: !llvm.ptr, %{{[^:]*}}: i32, %{{[^:]*}}: vector<4xf32>)
// RUN: rappel opt %s --convert-to-llvm --convert-func-to-llvm=use-bare-ptr-memref-call-conv | FileCheck %s --check-prefix=LATE
// LATE: llvm.func @f(%{{[^:]*}}: !llvm.ptr, %{{[^:]*}}: !llvm.ptr, %{{[^:]*}}: i64,
// RUN: rappel opt %s --finalize-memref-to-llvm=use-aligned-alloc | FileCheck %s --check-prefix=ALIGNED
// ALIGNED: func.func @f
// ALIGNED: llvm.call @aligned_alloc
// RUN: rappel opt %s --finalize-memref-to-llvm=use-generic-functions | FileCheck %s --check-prefix=GENERIC
// GENERIC: llvm.call @_mlir_memref_to_llvm_alloc
// RUN: rappel opt %s --convert-vector-to-llvm=reassociate-fp-reductions | FileCheck %s --check-prefix=REASSOCIATE
// REASSOCIATE: llvm.intr.vector.reduce.fadd{{.*}}reassoc
// RUN: rappel opt %s -p 'builtin.module(convert-to-llvm{filter-dialects={func,vector}})' | FileCheck %s --check-prefix=FILTER
// FILTER: llvm.func @f
// FILTER: memref.alloc
// FILTER: llvm.intr.vector.reduce.fadd
// RUN: rappel opt %s --llvm-request-c-wrappers --set-llvm-module-datalayout=data-layout=e-p:32:32 --convert-to-llvm \
// RUN:   --reconcile-unrealized-casts --ensure-debug-info-scope-on-llvm-func=emission-kind=Full --mlir-print-debuginfo \
// RUN:   | FileCheck %s --check-prefix=ALL --implicit-check-not=unrealized_conversion_cast
// ALL: module attributes {llvm.data_layout = "e-p:32:32"}
// ALL: llvm.func @_mlir_ciface_f
// ALL: emissionKind = Full
// RUN: rappel opt %s --strip-debuginfo --mlir-print-debuginfo | FileCheck %s --check-prefix=STRIPPED --implicit-check-not=.mlir
// STRIPPED: loc(unknown)

func.func @f(%m: memref<4xf32>, %i: index, %v: vector<4xf32>) {
  %new = memref.alloc(%i) : memref<?xf32>
  %sum = vector.reduction <add>, %v : vector<4xf32> into f32
  memref.store %sum, %m[%i] : memref<4xf32>
  memref.dealloc %new : memref<?xf32>
  return
}
