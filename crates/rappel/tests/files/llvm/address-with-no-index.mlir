// RUN: rappel opt %s | FileCheck %s

llvm.func @f(%p: !llvm.ptr) {
  // CHECK: llvm.getelementptr %arg0[] : (!llvm.ptr) -> !llvm.ptr, i32
  %same = llvm.getelementptr %p[] : (!llvm.ptr) -> !llvm.ptr, i32
  llvm.return
}
