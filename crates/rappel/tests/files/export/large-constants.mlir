// REQUIRES: libLLVM
// RUN: rappel run %s | FileCheck %s
// RUN: rappel compile %s --cpu generic | FileCheck %s --check-prefix=BYTES
// RUN: rappel compile %s | FileCheck %s --check-prefix=TEXT

// A code generator gets bytes, and a reader the type.
// BYTES: @odd = constant [80000 x i8] c"CBA\00CBA\00
// TEXT: @odd = constant [20000 x i24] [i24 4276803,
llvm.mlir.global constant @odd(dense<0x414243> : tensor<20000xi24>) : !llvm.array<20000 x i24>
// BYTES: @sparse = constant [160000 x i8]
llvm.mlir.global constant @sparse(sparse<[[19999]], [7]> : tensor<20000xi64>) : !llvm.array<20000 x i64>
// TEXT: @zeroes = global [20000 x i64] zeroinitializer
memref.global @zeroes : memref<20000xi64> = dense<0>

func.func @main() {
  %odd = llvm.mlir.addressof @odd : !llvm.ptr
  %last = llvm.getelementptr %odd[19999] : (!llvm.ptr) -> !llvm.ptr, i24
  %x = llvm.load %last : !llvm.ptr -> i24
  // CHECK: 4276803
  vector.print %x : i24
  %sparse = llvm.mlir.addressof @sparse : !llvm.ptr
  %set = llvm.getelementptr %sparse[19999] : (!llvm.ptr) -> !llvm.ptr, i64
  %y = llvm.load %set : !llvm.ptr -> i64
  // CHECK: 7
  vector.print %y : i64
  return
}
