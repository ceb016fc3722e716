// RUN: rappel translate --mlir-to-llvmir %s --split-input-file --verify-diagnostics | FileCheck %s --implicit-check-not 4711

%unused = llvm.mlir.constant(4711 : i32) : i32
%null = llvm.mlir.zero : !llvm.ptr
// CHECK: declare void @f(ptr)
llvm.func @f(!llvm.ptr)

// -----

// expected-error @+1 {{outside any function}}
%null = llvm.mlir.zero : !llvm.ptr
llvm.call @f(%null) : (!llvm.ptr) -> ()
llvm.func @f(!llvm.ptr)
