// RUN: rappel run %s | FileCheck %s
// RUN: rappel compile %s --target i686-linux-gnu | FileCheck %s --check-prefix=I686

// I686: @size = constant i64 12
llvm.mlir.global constant @size() : i64 {
  %null = llvm.mlir.zero : !llvm.ptr
  %next = llvm.getelementptr %null[1] : (!llvm.ptr) -> !llvm.ptr, !llvm.struct<(i8, i64)>
  %size = llvm.ptrtoint %next : !llvm.ptr to i64
  llvm.return %size : i64
}

// CHECK: 16
llvm.func @main() -> i64 {
  %address = llvm.mlir.addressof @size : !llvm.ptr
  %size = llvm.load %address : !llvm.ptr -> i64
  llvm.return %size : i64
}
